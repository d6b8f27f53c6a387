// The volumes that a ray is inside of, which determine its absorption and the index of refraction on each side of a hit.

// The materials of the volumes that contain a point, innermost first and padded with NONE.
alias MediumStack = vec4u;

const VACUUM = MediumStack(NONE);

// The media on the two sides of a surface.
struct MediumInterface {
    incident: MediumStack,
    transmitted: MediumStack,
}

struct VolumeFace {
    t: f32,
    material: u32,
}

// The closest front and back faces of volumes in the last traversal. Where two volumes touch, only one face is shaded.
var<private> closest_entry: VolumeFace;
var<private> closest_exit: VolumeFace;

// Sums over the faces that a shadow ray has crossed, in any order. Each volume adds `absorption * (t_exit - t_entry)`
// to the optical depth, and the absorption of those that the ray never exits remains in `shadow_absorption`.
var<private> shadow_optical_depth: vec3f;
var<private> shadow_absorption: vec3f;

// The index of refraction for each color channel, as in KHR_materials_dispersion.
fn get_medium_iors(medium: u32) -> vec3f {
    if medium == NONE {
        return vec3f(1.0);
    }
    let ior = materials[medium].ior;
    if !HAS_DISPERSION {
        return vec3f(ior);
    }
    return max(ior + vec3f(-1.0, 0.0, 1.0) * (ior - 1.0) * materials[medium].dispersion * IOR_SPREAD_PER_DISPERSION, vec3f(min(ior, 1.0)));
}

fn get_medium_absorption(medium: u32) -> vec3f {
    if medium == NONE {
        return vec3f();
    }
    return materials[medium].absorption;
}

// Beer-Lambert transmittance of the innermost medium.
fn compute_medium_transmittance(media: MediumStack, distance: f32) -> vec3f {
    return exp(get_medium_absorption(media.x) * -distance);
}

// Removes the innermost occurrence of `medium`, if any. Volumes may overlap, so it need not be the first element.
fn remove_medium(media: MediumStack, medium: u32) -> MediumStack {
    var remaining = select(media, MediumStack(media.xyz, NONE), media.w == medium);
    remaining = select(remaining, MediumStack(media.xyw, NONE), media.z == medium);
    remaining = select(remaining, MediumStack(media.xzw, NONE), media.y == medium);
    return select(remaining, MediumStack(media.yzw, NONE), media.x == medium);
}

fn reset_volume_faces() {
    closest_entry = VolumeFace(FAR, NONE);
    closest_exit = VolumeFace(FAR, NONE);
}

fn record_volume_face(primitive: Primitive, intersection: Intersection) {
    // The lowest priority class is transmissive with full coverage, so no ray has been continued past this face.
    if primitive.priority >= 1u << PRIORITY_CLASS_SHIFT {
        return;
    }
    let face = VolumeFace(intersection.t, load_part(primitive).material);
    let is_volume = materials[face.material].has_volume != 0u;
    if is_volume & intersection.is_front_face & (face.t < closest_entry.t) {
        closest_entry = face;
    }
    if is_volume & !intersection.is_front_face & (face.t < closest_exit.t) {
        closest_exit = face;
    }
}

// `media` contains the origin of `ray`, and `material` is that of `hit`.
fn find_medium_interface(media: MediumStack, material: u32, hit: Hit, ray: Ray) -> MediumInterface {
    if materials[material].has_volume == 0u {
        return MediumInterface(media, media);
    }
    let is_entry = hit.is_front_face;
    let gap = abs(select(closest_entry.t, closest_exit.t, is_entry) - hit.key.t);
    let adjacent = select(
        NONE,
        select(closest_entry.material, closest_exit.material, is_entry),
        gap <= compute_hit_tolerance(ray, hit.key.t),
    );
    // A ray can exit a volume that it did not enter: the mesh may be open, or have several materials.
    let incident = MediumStack(select(material, media.x, is_entry | any(media == MediumStack(material))), media.yzw);
    let remaining = remove_medium(incident, select(material, adjacent, is_entry));
    let entered = select(adjacent, material, is_entry);
    return MediumInterface(incident, select(MediumStack(entered, remaining.xyz), remaining, entered == NONE));
}

fn sum_absorption(media: MediumStack) -> vec3f {
    return get_medium_absorption(media.x) + get_medium_absorption(media.y)
        + get_medium_absorption(media.z) + get_medium_absorption(media.w);
}

fn accumulate_optical_depth(primitive: Primitive, intersection: Intersection, coverage: f32) {
    let change = materials[load_part(primitive).material].absorption * select(-coverage, coverage, intersection.is_front_face);
    shadow_absorption += change;
    shadow_optical_depth -= change * intersection.t;
}

// Like `trace_occlusion`, with the absorption of volumes. `origin_absorption` is the coefficient at the ray's origin.
fn trace_shadow_ray(ray: Ray, light_distance: f32, origin_absorption: vec3f) -> vec3f {
    if HAS_ABSORPTION {
        shadow_optical_depth = vec3f();
        shadow_absorption = origin_absorption;
    }
    var transmittance = trace_occlusion(ray, light_distance);
    if HAS_ABSORPTION {
        // No volume contains a directional light. Only an open mesh makes either sum negative.
        let light_term = max(shadow_absorption, vec3f()) * select(0.0, light_distance, light_distance < FAR);
        transmittance *= exp(-max(shadow_optical_depth + light_term, vec3f()));
    }
    return transmittance;
}
