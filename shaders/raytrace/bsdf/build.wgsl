// Builds the BSDF at a surface point from its material and textures.

// The sampled value of each texture slot that the scene uses.
alias TextureSamples = array<vec3f, max(countOneBits(USED_TEXTURE_SLOTS), 1u)>;

fn get_sample_index(slot: u32) -> u32 {
    return countOneBits(USED_TEXTURE_SLOTS & ((1u << slot) - 1u));
}

fn get_texture_sample(samples: TextureSamples, slot: u32) -> vec3f {
    if ((USED_TEXTURE_SLOTS >> slot) & 1u) == 0u {
        return vec3f(1.0);
    }
    return samples[get_sample_index(slot)];
}

// `direction` is that of the incoming ray.
fn build_bsdf(surface: SurfaceInteraction, material: Material, media: MediumInterface, direction: vec3f) -> Bsdf {
    var samples = TextureSamples();
    // One loop, so that the filtering code is inlined only once.
    var remaining_slots = USED_TEXTURE_SLOTS;
    for (var index = 0u; index < countOneBits(USED_TEXTURE_SLOTS); index++) {
        samples[index] = sample_material_texture(surface, firstTrailingBit(remaining_slots));
        remaining_slots &= remaining_slots - 1u;
    }
    let color = material.color * surface.geometry.vertex_color.rgb * get_texture_sample(samples, COLOR_TEXTURE);
    var bsdf = Bsdf();
    if HAS_BLINN_PHONG && (!HAS_METALLIC_ROUGHNESS || material.model == MODEL_BLINN_PHONG) {
        bsdf = build_blinn_phong_bsdf(surface, material, color, -direction);
    } else if material.model >= MODEL_UNLIT {
        bsdf.emission = color;
    } else {
        bsdf = build_metallic_roughness_bsdf(surface, material, media, color, samples, -direction);
    }
    bsdf.albedo = saturate(bsdf.lobe_albedos * vec4f(1.0) + bsdf.transmission_albedo);
    return bsdf;
}

// The albedos are the weights of classic shading, whose sum may exceed 1. The lobes are scaled so that theirs does not.
fn build_blinn_phong_bsdf(surface: SurfaceInteraction, material: Material, color: vec3f, to_viewer: vec3f) -> Bsdf {
    var bsdf = Bsdf();
    let normal = surface.geometry.shading_normal;
    let transmission = select(0.0, material.transmission, HAS_TRANSMISSION);
    bsdf.is_blinn_phong = true;
    bsdf.normal = select(normal, -normal, dot(normal, to_viewer) < 0.0);
    bsdf.to_viewer = to_viewer;
    bsdf.ambient_occlusion = 1.0;
    bsdf.lobe_albedos[DIFFUSE_LOBE] = color * material.local_weight;
    bsdf.lobe_albedos[SPECULAR_LOBE] = color * material.reflectance;
    bsdf.transmission_albedo = color * transmission;
    bsdf.specular = make_isotropic_ggx_lobe(bsdf.normal, to_viewer, 0.0);
    bsdf.fresnel.eta = select(material.ior, 1.0 / material.ior, surface.is_front_face);
    bsdf.layers.clearcoat_lobe = bsdf.specular;
    bsdf.layers.view_transmittance = LayerTransmittance(1.0, 1.0);

    // An upper bound of the highlight's albedo, which is largest at normal incidence.
    let highlight_albedo = material.specular * min(8.0 / (material.specular_exponent + 6.0), 1.0);
    let total = material.local_weight * (material.diffuse + highlight_albedo) + material.reflectance + transmission;
    let bounded_color = color / max(total * max_component(color), 1.0);
    bsdf.diffuse = bounded_color * material.local_weight * material.diffuse;
    bsdf.highlight = bounded_color * material.local_weight * material.specular;
    bsdf.highlight_exponent = material.specular_exponent;
    bsdf.fresnel.f0 = bounded_color * material.reflectance;
    bsdf.transmission = bounded_color * transmission;
    return bsdf;
}

fn apply_normal_map(normal: vec3f, surface: SurfaceInteraction, samples: TextureSamples, slot: u32, scale: f32) -> vec3f {
    if find_texture_binding(surface.material, slot) == NONE {
        return normal;
    }
    let local_normal = get_texture_sample(samples, slot) * 2.0 - 1.0;
    return normalize_or(
        normal * local_normal.z + compute_tangent_frame(surface, slot, normal) * local_normal.xy * scale,
        normal,
    );
}

// An interpolated or mapped normal may face away from the viewer; it is bent back until it faces the viewer.
fn face_viewer(surface: SurfaceInteraction, normal: vec3f, to_viewer: vec3f) -> vec3f {
    let oriented = orient_normal(surface, normal);
    return normalize(oriented + to_viewer * max(MIN_VIEW_COSINE - dot(oriented, to_viewer), 0.0));
}

fn build_specular_lobe(surface: SurfaceInteraction, material: Material, samples: TextureSamples, to_viewer: vec3f) -> GgxLobe {
    var normal = apply_normal_map(surface.geometry.shading_normal, surface, samples, NORMAL_TEXTURE, material.normal_scale);
    normal = apply_normal_map(normal, surface, samples, SECOND_NORMAL_TEXTURE, material.normal_scale);
    normal = face_viewer(surface, normal, to_viewer);
    let roughness = material.roughness * get_texture_sample(samples, METALLIC_ROUGHNESS_TEXTURE).g;
    if HAS_ANISOTROPY && material.anisotropy > 0.0 {
        let has_texture = find_texture_binding(surface.material, ANISOTROPY_TEXTURE) != NONE;
        let texel = select(vec3f(1.0, 0.5, 1.0), get_texture_sample(samples, ANISOTROPY_TEXTURE), has_texture);
        let rotation = mat2x2f(material.anisotropy_direction, material.anisotropy_direction.yx * vec2f(-1.0, 1.0));
        let tangent_frame = compute_tangent_frame(surface, ANISOTROPY_TEXTURE, surface.geometry.shading_normal);
        let axis = tangent_frame * (rotation * (texel.rg * 2.0 - 1.0));
        let tangent = normalize_or(axis - normal * dot(axis, normal), compute_perpendicular(normal));
        let strength = material.anisotropy * texel.b;
        let alpha = max(vec2f(mix(roughness * roughness, 1.0, strength * strength), roughness * roughness), vec2f(MIN_ALPHA));
        return make_ggx_lobe(normal, tangent, to_viewer, alpha, sqrt(sqrt(alpha.x * alpha.y)));
    }
    return make_isotropic_ggx_lobe(normal, to_viewer, roughness);
}

fn build_layers(
    surface: SurfaceInteraction,
    material: Material,
    samples: TextureSamples,
    normal: vec3f,
    to_viewer: vec3f,
) -> Layers {
    var layers = Layers();
    if HAS_CLEARCOAT {
        let clearcoat_normal =
            apply_normal_map(
                surface.geometry.shading_normal,
                surface,
                samples,
                CLEARCOAT_NORMAL_TEXTURE,
                material.clearcoat_normal_scale,
            );
        let roughness = material.clearcoat_roughness * get_texture_sample(samples, CLEARCOAT_ROUGHNESS_TEXTURE).g;
        layers.clearcoat = material.clearcoat * get_texture_sample(samples, CLEARCOAT_TEXTURE).r;
        layers.clearcoat_lobe =
            make_isotropic_ggx_lobe(face_viewer(surface, clearcoat_normal, to_viewer), to_viewer, roughness);
    }
    if HAS_SHEEN {
        layers.sheen_color = material.sheen_color * get_texture_sample(samples, SHEEN_COLOR_TEXTURE);
        layers.sheen_roughness =
            max(material.sheen_roughness * get_texture_sample(samples, SHEEN_ROUGHNESS_TEXTURE).r, MIN_SHEEN_ROUGHNESS);
    }
    layers.view_transmittance = LayerTransmittance(1.0, 1.0);
    layers.view_transmittance = compute_layer_transmittance(layers, normal, to_viewer);
    return layers;
}

fn build_fresnel_parameters(
    material: Material,
    media: MediumInterface,
    color: vec3f,
    metallic: f32,
    samples: TextureSamples,
) -> FresnelParameters {
    var fresnel = FresnelParameters();
    var relative_ior = material.ior;
    if HAS_VOLUMES && material.has_volume != 0u {
        let etas = get_medium_iors(media.incident.x) / get_medium_iors(media.transmitted.x);
        relative_ior = etas.g;
        fresnel.eta = etas.g;
        fresnel.channel_etas = etas;
    }
    let specular_color = material.specular_color * get_texture_sample(samples, SPECULAR_COLOR_TEXTURE);
    fresnel.dielectric_f90 = material.specular_factor * get_texture_sample(samples, SPECULAR_TEXTURE).r;
    fresnel.dielectric_f0 = min(compute_f0(vec3f(relative_ior)) * specular_color, vec3f(1.0)) * fresnel.dielectric_f90;
    fresnel.f0 = mix(fresnel.dielectric_f0, color, metallic);
    fresnel.f90 = mix(fresnel.dielectric_f90, 1.0, metallic);
    if HAS_TRANSMISSION {
        fresnel.transmissive_fraction =
            (1.0 - metallic) * material.transmission * get_texture_sample(samples, TRANSMISSION_TEXTURE).r;
    }
    if HAS_IRIDESCENCE {
        let thickness = get_texture_sample(samples, IRIDESCENCE_THICKNESS_TEXTURE).g;
        fresnel.film_thickness = mix(material.min_film_thickness, material.max_film_thickness, thickness);
        fresnel.film_ior = material.film_ior;
        fresnel.iridescence =
            material.iridescence * get_texture_sample(samples, IRIDESCENCE_TEXTURE).r * f32(fresnel.film_thickness > 0.0);
    }
    return fresnel;
}

// Sets the albedo of the specular lobe and its multiple scattering. Returns the fraction of light that passes
// the dielectric interface, from the viewer's direction and on average.
fn add_specular_reflection(bsdf: ptr<function, Bsdf>, color: vec3f, metallic: f32, terms: vec3f) -> vec2f {
    let fresnel = (*bsdf).fresnel;
    var f0 = fresnel.f0;
    var f90 = vec2f(fresnel.f90, fresnel.dielectric_f90);
    var metal_f0 = color;
    var dielectric_f0 = fresnel.dielectric_f0;
    if HAS_IRIDESCENCE && fresnel.iridescence > 0.0 {
        // Mean albedos must not depend on the viewer, or the lobes would not be reciprocal.
        let film_f0 = compute_equivalent_film_f0(fresnel, TYPICAL_FILM_COSINE);
        f0 = mix(f0, compute_equivalent_film_f0(fresnel, (*bsdf).specular.to_viewer.z), fresnel.iridescence);
        (*bsdf).typical_film_f0 = max_component(film_f0);
        f90 = mix(f90, vec2f(1.0), fresnel.iridescence);
        metal_f0 = mix(metal_f0, film_f0, fresnel.iridescence);
        dielectric_f0 = mix(dielectric_f0, film_f0, fresnel.iridescence);
    }
    let mean_terms = compute_mean_ggx_albedo_terms((*bsdf).albedo_roughness);
    let dielectric_color = compute_multiple_scattering_color(dielectric_f0, f90.y, mean_terms.y);
    let multiple_scattering =
        mix(dielectric_color, compute_multiple_scattering_color(metal_f0, 1.0, mean_terms.y), metallic) * terms.y;
    (*bsdf).multiple_scattering = multiple_scattering / max(mean_terms.y, MIN_WEIGHT_SUM);
    (*bsdf).lobe_albedos[DIFFUSE_LOBE] = multiple_scattering;
    (*bsdf).lobe_albedos[SPECULAR_LOBE] = compute_single_scattering_albedo(f0, f90.x, terms);

    let max_f0 = max_component(dielectric_f0);
    let weights = vec3f(max_f0, max_component(dielectric_color) - max_f0, f90.y - max_f0);
    (*bsdf).interface_albedo_weights = weights;
    let view_weights = compute_interface_albedo_weights(*bsdf, (*bsdf).specular.to_viewer.z);
    return saturate(1.0 - vec2f(dot(view_weights, terms), dot(weights, mean_terms)));
}

// `interface_transmittance` is from `add_specular_reflection`. Light that is lost to masking is restored by scaling
// (Turquin, 2019), which keeps it in the lobe.
fn add_specular_transmission(bsdf: ptr<function, Bsdf>, color: vec3f, interface_transmittance: f32, terms: vec3f) {
    let fresnel = (*bsdf).fresnel;
    let weights = compute_interface_albedo_weights(*bsdf, (*bsdf).specular.to_viewer.z);
    let single_scattering = compute_single_scattering_albedo(weights.xxx, weights.x + weights.z, terms).x;
    var transmittance = interface_transmittance;
    var scale = transmittance / max(1.0 - terms.y - single_scattering, MIN_ALPHA);
    if HAS_VOLUMES && fresnel.eta != 0.0 {
        let cosine = (*bsdf).specular.to_viewer.z;
        transmittance = evaluate_fresnel(*bsdf, cosine).transmittance;
        let albedo =
            (*bsdf).lobe_albedos[SPECULAR_LOBE] + fresnel.transmissive_fraction * (interface_transmittance - transmittance);
        (*bsdf).lobe_albedos[SPECULAR_LOBE] = max(albedo, vec3f());
        scale = 1.0 / (1.0 - compute_refraction_loss((*bsdf).albedo_roughness, cosine, fresnel.eta));
    }
    scale = select(1.0, scale, COMPENSATES_ENERGY && !is_delta_lobe((*bsdf).specular));
    (*bsdf).reflection_scale = mix(1.0, scale, select(0.0, fresnel.transmissive_fraction, fresnel.eta != 0.0));
    (*bsdf).transmission = color * (fresnel.transmissive_fraction * scale);
    (*bsdf).transmission_albedo = color * (fresnel.transmissive_fraction * transmittance);
}

// Attenuates the base material's albedos and emission, and adds the albedos of the layers.
fn add_layers(bsdf: ptr<function, Bsdf>) {
    let layers = (*bsdf).layers;
    let transmittance = layers.view_transmittance;
    let sheen_albedo = compute_sheen_albedo(layers.sheen_roughness, (*bsdf).specular.to_viewer.z);
    (*bsdf).lobe_albedos *= transmittance.base;
    (*bsdf).transmission_albedo *= transmittance.base;
    (*bsdf).emission *= transmittance.sheen;
    (*bsdf).lobe_albedos[DIFFUSE_LOBE] += layers.sheen_color * (max(sheen_albedo, MIN_ALPHA) * transmittance.sheen);
    (*bsdf).lobe_albedos[CLEARCOAT_LOBE] = vec3f(1.0 - transmittance.sheen);
}

fn build_metallic_roughness_bsdf(
    surface: SurfaceInteraction,
    material: Material,
    media: MediumInterface,
    color: vec3f,
    samples: TextureSamples,
    to_viewer: vec3f,
) -> Bsdf {
    var bsdf = Bsdf();
    let metallic = select(0.0, material.metallic * get_texture_sample(samples, METALLIC_ROUGHNESS_TEXTURE).b, HAS_SPECULAR);
    bsdf.to_viewer = to_viewer;
    var pattern_color = vec3f(1.0);
    if HAS_PATTERNS && material.solid_texture.pattern != PATTERN_NONE {
        pattern_color = surface.geometry.vertex_color.rgb;
    }
    bsdf.emission = material.emission * get_texture_sample(samples, EMISSION_TEXTURE) * get_emission_scale() * pattern_color;
    bsdf.ambient_occlusion = mix(1.0, get_texture_sample(samples, OCCLUSION_TEXTURE).r, material.occlusion_strength);
    bsdf.fresnel = build_fresnel_parameters(material, media, color, metallic, samples);
    bsdf.specular = build_specular_lobe(surface, material, samples, to_viewer);
    // Between media of equal index every microfacet transmits in the same direction.
    let is_index_matched = abs(bsdf.fresnel.eta - 1.0) < MIN_ALPHA;
    if HAS_VOLUMES && HAS_ROUGH_LOBES && is_index_matched & (bsdf.fresnel.transmissive_fraction > 0.0) {
        bsdf.specular.roughness = 0.0;
    }
    bsdf.normal = bsdf.specular.frame[2];
    bsdf.albedo_roughness = bsdf.specular.roughness;
    if HAS_ANISOTROPY && bsdf.specular.roughness > 0.0 {
        bsdf.albedo_roughness = sqrt(length(bsdf.specular.alpha) * sqrt(0.5));
    }
    bsdf.reflection_scale = 1.0;

    var interface_transmittances = vec2f(1.0);
    if HAS_SPECULAR {
        let terms = compute_ggx_albedo_terms(bsdf.albedo_roughness, bsdf.specular.to_viewer.z);
        interface_transmittances = add_specular_reflection(&bsdf, color, metallic, terms);
        if HAS_TRANSMISSION && bsdf.fresnel.transmissive_fraction > 0.0 {
            add_specular_transmission(&bsdf, color, interface_transmittances.x, terms);
        }
    }
    let diffuse_weight = max(1.0 - metallic - bsdf.fresnel.transmissive_fraction, 0.0) * interface_transmittances.x;
    let normalization = 1.0 / max(interface_transmittances.y, MIN_ALPHA);
    var diffuse = color * diffuse_weight;
    if HAS_DIFFUSE_TRANSMISSION {
        let fraction = material.diffuse_transmission * get_texture_sample(samples, DIFFUSE_TRANSMISSION_TEXTURE).r;
        let tint = material.diffuse_transmission_color * get_texture_sample(samples, DIFFUSE_TRANSMISSION_COLOR_TEXTURE) * pattern_color;
        diffuse *= 1.0 - fraction;
        bsdf.lobe_albedos[DIFFUSE_TRANSMISSION_LOBE] = tint * (fraction * diffuse_weight);
        bsdf.diffuse_transmission = bsdf.lobe_albedos[DIFFUSE_TRANSMISSION_LOBE] * normalization;
    }
    bsdf.lobe_albedos[DIFFUSE_LOBE] += diffuse;
    bsdf.diffuse = diffuse * normalization;
    bsdf.layers = build_layers(surface, material, samples, bsdf.normal, to_viewer);
    if HAS_CLEARCOAT || HAS_SHEEN {
        add_layers(&bsdf);
    }
    return bsdf;
}
