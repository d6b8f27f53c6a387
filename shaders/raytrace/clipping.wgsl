// The camera's clipping planes, which apply only to primary rays; see `scene::ClipPlanes`.

fn move_to_near_plane(ray: Ray) -> Ray {
    let t = dispatch.near_plane / dot(ray.direction, dispatch.view_axis);
    return Ray(evaluate_ray(ray, t), ray.direction);
}

// `t` is the distance along a primary ray from the near plane.
fn is_beyond_far_plane(ray: Ray, t: f32) -> bool {
    return t * dot(ray.direction, dispatch.view_axis) > dispatch.depth_range;
}
