// Primary rays. The GPU counterpart of `scene::RayGenerator`.

fn generate_camera_ray(pixel: vec2u, seed: u32) -> Ray {
    var image_position = vec3f(vec2f(vec2i(pixel)) + dispatch.sample_offset, 1.0);
    if IS_PATH_TRACED && dispatch.frame_sample_count > 1u {
        image_position += vec3f(sample_sobol(seed).xy - 0.5, 0.0);
    }
    var origin = dispatch.ray_origin * image_position;
    var direction = dispatch.ray_direction * image_position;
    if HAS_LENS {
        // `direction` advances by 1 along the view axis, so all of a pixel's rays meet in the plane of focus.
        let offset = (dispatch.lens * map_to_disk(sample_lattice(dispatch.sample_index, seed))).xyz;
        origin += offset * dispatch.lens[0].w;
        direction -= offset;
    }
    return move_to_near_plane(Ray(origin, normalize(direction)));
}

// The van der Corput sequence and multiples of the golden ratio, shifted by `seed`. Every prefix covers the unit
// square evenly, and is uncorrelated with the R2 sequence of the subpixel offsets.
fn sample_lattice(index: u32, seed: u32) -> vec2f {
    let shift = hash_pcg(~seed);
    let fixed_point = vec2u(reverseBits(index) + shift, index * 0x9e3779b9u + hash_pcg(shift));
    return vec2f(vec2i(fixed_point >> vec2u(8u))) / 16777216.0;
}

// Maps the unit square to the unit disk, preserving area.
fn map_to_disk(u: vec2f) -> vec2f {
    let angle = 2.0 * PI * (u.y - 0.5);
    return vec2f(cos(angle), sin(angle)) * sqrt(u.x);
}
