// Converts radiance to a display color. The GPU counterpart of `frame/tonemap.rs`.

// Khronos PBR Neutral tone mapping, from the equations of its specification.
fn tonemap_pbr_neutral(radiance: vec3f) -> vec3f {
    const KNEE = TONEMAP_COMPRESSION_START;
    let minimum = min(radiance.x, min(radiance.y, radiance.z));
    let toe = minimum - minimum * minimum / (4.0 * TONEMAP_F0);
    let color = radiance - select(0.0, select(TONEMAP_F0, toe, minimum <= 2.0 * TONEMAP_F0), HAS_TOE);
    let peak = max(color.x, max(color.y, color.z));
    if peak <= KNEE {
        return color;
    }
    let new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3f(new_peak), color * (new_peak / peak), 1.0 / (TONEMAP_DESATURATION * (peak - new_peak) + 1.0));
}

fn encode_srgb(color: vec3f) -> vec3f {
    return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
}

// Tone maps the part of a pixel that is lit, and adds the `unlit` color, which is premultiplied by its coverage.
// `coverage` is that of all surfaces.
fn compute_display_color(exposed_radiance: vec3f, unlit: vec4f, coverage: f32) -> vec3f {
    let lit_coverage = max(coverage - unlit.w, TONEMAP_MIN_COVERAGE);
    let lit = tonemap_pbr_neutral(min(exposed_radiance, vec3f(1e30)) / lit_coverage);
    return lit * lit_coverage + min(unlit.rgb, vec3f(unlit.w));
}
