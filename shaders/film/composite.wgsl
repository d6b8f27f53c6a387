// Composites a pixel over the color that replaces the background. The GPU counterpart of `frame/background.rs`.

// Returns a color with straight alpha. `foreground` is premultiplied, and `backdrop` is opaque or zero.
fn composite_pixel(foreground: vec3f, transmittance: vec3f, backdrop: vec4f) -> vec4f {
    if backdrop.a > 0.0 {
        return vec4f(foreground + transmittance * backdrop.rgb, 1.0);
    }
    // A display color cannot exceed its alpha, so a bright reflection makes glass more opaque.
    let visible = min(transmittance, 1.0 - foreground);
    // The neutral part becomes transparency, and the rest is added to the color, which is exact over white.
    let transparency = saturate(min(visible.r, min(visible.g, visible.b)));
    let alpha = 1.0 - transparency;
    return select(vec4f(), vec4f((foreground + (visible - transparency)) / alpha, alpha), alpha * 255.0 >= 0.5);
}
