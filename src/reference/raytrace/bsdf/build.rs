//! Builds the BSDF at a surface point. The CPU counterpart of `shaders/raytrace/bsdf/build.wgsl`.

use glam::{DVec2, DVec3, FloatExt, Vec3, dvec2, vec3};

use super::fresnel::{FresnelParameters, compute_f0};
use super::ggx::compute_perpendicular;
use super::layers::Layers;
use super::{Bsdf, CLEARCOAT_LOBE, DIFFUSE_LOBE, DIFFUSE_TRANSMISSION_LOBE, GgxLobe, SPECULAR_LOBE, albedo};
use crate::geometry::bsdf_constants::{MIN_ALPHA, MIN_SHEEN_ROUGHNESS, MIN_VIEW_COSINE, TYPICAL_FILM_COSINE};
use crate::geometry::constants::MIN_WEIGHT_SUM;
use crate::reference::raytrace::interaction::SurfaceInteraction;
use crate::reference::raytrace::medium::MediumInterface;
use crate::scene::{Classic, MetallicRoughness, Scene, Surface, TextureBinding};

/// What a BSDF depends on besides its surface point.
#[derive(Clone, Copy)]
pub(crate) struct BsdfContext<'a> {
    pub scene: &'a Scene,
    pub media: MediumInterface,
    pub compensates_energy: bool,
}

impl Bsdf {
    /// `direction` is that of the incoming ray.
    pub(crate) fn new(surface: &SurfaceInteraction, context: BsdfContext, direction: DVec3) -> Self {
        let color = surface.compute_base_color();
        let bsdf = match &surface.material.surface {
            Surface::BlinnPhong(classic) => Self::from_blinn_phong(surface, classic, color, -direction),
            Surface::MetallicRoughness(pbr) if pbr.is_unlit => Self { emission: color, ..Self::default() },
            Surface::MetallicRoughness(pbr) => {
                let metallic = pbr.metallic * surface.sample_texture(&pbr.metallic_roughness_map).z;
                BsdfBuilder { surface, pbr, context, color, metallic, to_viewer: -direction }.build_bsdf()
            }
        };
        let albedo = bsdf.lobe_albedos.iter().sum::<Vec3>() + bsdf.transmission_albedo;
        Self { albedo: albedo.clamp(Vec3::ZERO, Vec3::ONE), ..bsdf }
    }

    /// The albedos are the weights of classic shading, whose sum may exceed 1. The lobes are scaled so that theirs
    /// does not.
    fn from_blinn_phong(
        surface: &SurfaceInteraction,
        classic: &Classic,
        color: Vec3,
        to_viewer: DVec3,
    ) -> Self {
        let normal = surface.geometry.shading_normal;
        let normal = if normal.dot(to_viewer) < 0.0 { -normal } else { normal };
        let eta =
            if surface.intersection.is_front_face { classic.velocity.recip() } else { classic.velocity };
        // An upper bound of the highlight's albedo, which is largest at normal incidence.
        let highlight_albedo = classic.specular * (8.0 / (classic.concentration + 6.0)).min(1.0);
        let total = classic.material * (classic.diffuse + highlight_albedo) + classic.mirror + classic.trans;
        let bounded_color = color / (total * color.max_element()).max(1.0);
        Self {
            normal,
            to_viewer,
            lobe_albedos: [classic.material, 0.0, classic.mirror, 0.0].map(|weight| color * weight),
            transmission_albedo: color * classic.trans,
            ambient_occlusion: 1.0,
            diffuse: bounded_color * classic.material * classic.diffuse,
            highlight: Some((bounded_color * classic.material * classic.specular, classic.concentration)),
            transmission: bounded_color * classic.trans,
            specular: GgxLobe::new_isotropic(normal, to_viewer, 0.0),
            fresnel: FresnelParameters {
                f0: bounded_color * classic.mirror,
                eta: (classic.trans > 0.0).then_some(eta.into()),
                ..FresnelParameters::default()
            },
            ..Self::default()
        }
    }

    /// Attenuates the base material's albedos and emission, and adds the albedos of the layers.
    fn add_layers(&mut self, mut layers: Layers) {
        let transmittance = layers.compute_transmittance(self.normal, self.to_viewer);
        layers.view_transmittance = transmittance;
        let sheen_albedo =
            albedo::compute_sheen_albedo(layers.sheen_roughness, self.specular.to_viewer.z as f32);
        self.layers = layers;
        self.lobe_albedos = self.lobe_albedos.map(|albedo| albedo * transmittance.base);
        self.transmission_albedo *= transmittance.base;
        self.emission *= transmittance.sheen;
        self.lobe_albedos[DIFFUSE_LOBE] +=
            layers.sheen_color * sheen_albedo.max(MIN_ALPHA) * transmittance.sheen;
        self.lobe_albedos[CLEARCOAT_LOBE] = Vec3::splat(1.0 - transmittance.sheen);
    }
}

struct BsdfBuilder<'a> {
    surface: &'a SurfaceInteraction<'a>,
    pbr: &'a MetallicRoughness,
    context: BsdfContext<'a>,
    color: Vec3,
    metallic: f32,
    to_viewer: DVec3,
}

impl BsdfBuilder<'_> {
    fn build_bsdf(&self) -> Bsdf {
        let Self { surface, pbr, .. } = self;
        let (fresnel, mut specular) = (self.build_fresnel_parameters(), self.build_specular_lobe());
        // Between media of equal index every microfacet transmits in the same direction.
        let is_index_matched = fresnel.eta.is_some_and(|eta| (eta - 1.0).abs() < MIN_ALPHA.into());
        if is_index_matched && fresnel.transmissive_fraction > 0.0 {
            specular.roughness = 0.0;
        }
        let mean_alpha =
            if specular.is_delta() { 0.0 } else { (specular.alpha.length_squared() / 2.0).sqrt() };
        let mut bsdf = Bsdf {
            normal: specular.frame.z_axis,
            to_viewer: self.to_viewer,
            emission: pbr.emission
                * surface.sample_color_texture(&pbr.emission_map)
                * surface.get_pattern_color(),
            ambient_occlusion: 1.0.lerp(surface.sample_texture(&pbr.occlusion_map).x, pbr.occlusion_strength),
            reflection_scale: 1.0,
            albedo_roughness: mean_alpha.sqrt() as f32,
            specular,
            fresnel,
            ..Bsdf::default()
        };
        let terms = albedo::compute_ggx_terms(bsdf.albedo_roughness, specular.to_viewer.z as f32);
        let [view_transmittance, mean_transmittance] = self.add_specular_reflection(&mut bsdf, terms);
        if fresnel.transmissive_fraction > 0.0 {
            self.add_specular_transmission(&mut bsdf, view_transmittance, terms);
        }
        self.add_diffuse_lobes(&mut bsdf, view_transmittance, mean_transmittance);
        if pbr.clearcoat.factor > 0.0 || pbr.sheen.color != Vec3::ZERO {
            bsdf.add_layers(self.build_layers());
        }
        bsdf
    }

    /// An interpolated or mapped normal may face away from the viewer, so it is bent back toward it.
    fn compute_normal(&self, normal_maps: &[&Option<TextureBinding>], scale: f32) -> DVec3 {
        let normal = self.surface.face_forward(self.surface.apply_normal_maps(normal_maps, scale));
        (normal + self.to_viewer * (f64::from(MIN_VIEW_COSINE) - normal.dot(self.to_viewer)).max(0.0))
            .normalize()
    }

    fn build_specular_lobe(&self) -> GgxLobe {
        let Self { surface, pbr, .. } = self;
        let normal = self.compute_normal(&[&pbr.normal_map, &pbr.second_normal_map], pbr.normal_scale);
        let roughness = pbr.roughness * surface.sample_texture(&pbr.metallic_roughness_map).y;
        let anisotropy = &pbr.anisotropy;
        if anisotropy.strength == 0.0 {
            return GgxLobe::new_isotropic(normal, self.to_viewer, roughness);
        }
        let texel = if anisotropy.map.is_some() {
            surface.sample_texture(&anisotropy.map)
        } else {
            vec3(1.0, 0.5, 1.0)
        };
        let direction =
            DVec2::from_angle(anisotropy.rotation.into()).rotate((texel.truncate() * 2.0 - 1.0).as_dvec2());
        let [tangent, bitangent] =
            surface.geometry.compute_tangent_frame(anisotropy.map.as_ref(), surface.geometry.shading_normal);
        let axis = (tangent * direction.x + bitangent * direction.y).reject_from_normalized(normal);
        let alpha = f64::from(roughness).powi(2);
        let alpha = dvec2(alpha.lerp(1.0, f64::from(anisotropy.strength * texel.z).powi(2)), alpha);
        GgxLobe::new(normal, axis.normalize_or(compute_perpendicular(normal)), self.to_viewer, alpha)
    }

    fn build_layers(&self) -> Layers {
        let (surface, MetallicRoughness { clearcoat, sheen, .. }) = (self.surface, self.pbr);
        let normal = self.compute_normal(&[&clearcoat.normal_map], clearcoat.normal_scale);
        let roughness = clearcoat.roughness * surface.sample_texture(&clearcoat.roughness_map).y;
        let sheen_roughness = sheen.roughness * surface.sample_texture(&sheen.roughness_map).x;
        Layers {
            clearcoat: clearcoat.factor * surface.sample_texture(&clearcoat.map).x,
            clearcoat_lobe: GgxLobe::new_isotropic(normal, self.to_viewer, roughness),
            sheen_color: sheen.color * surface.sample_color_texture(&sheen.color_map),
            sheen_roughness: sheen_roughness.max(MIN_SHEEN_ROUGHNESS),
            ..Layers::default()
        }
    }

    fn build_fresnel_parameters(&self) -> FresnelParameters {
        let Self { surface, pbr, context: BsdfContext { scene, media, .. }, metallic, .. } = *self;
        let etas = (surface.material.volume())
            .map(|_| (media.incident.get_iors(scene) / media.transmitted.get_iors(scene)).as_dvec3());
        let relative_ior = etas.map_or(pbr.ior, |etas| etas.y as f32);
        let specular_color = pbr.specular.color * surface.sample_color_texture(&pbr.specular.color_map);
        let dielectric_f90 = pbr.specular.factor * surface.sample_texture(&pbr.specular.map).x;
        let dielectric_f0 =
            (compute_f0(Vec3::splat(relative_ior)) * specular_color).min(Vec3::ONE) * dielectric_f90;
        let transmission = pbr.transmission * surface.sample_texture(&pbr.transmission_map).x;
        let film = &pbr.iridescence;
        let film_thickness =
            film.min_thickness.lerp(film.max_thickness, surface.sample_texture(&film.thickness_map).y);
        FresnelParameters {
            f0: dielectric_f0.lerp(self.color, metallic),
            f90: dielectric_f90.lerp(1.0, metallic),
            dielectric_f0,
            dielectric_f90,
            transmissive_fraction: (1.0 - metallic) * transmission,
            eta: etas.map(|etas| etas.y),
            dispersed_etas: etas.filter(|etas| etas.x != etas.z),
            iridescence: film.factor * surface.sample_texture(&film.map).x * f32::from(film_thickness > 0.0),
            film_ior: film.ior,
            film_thickness,
        }
    }

    /// Sets the albedo of the specular lobe and its multiple scattering. Returns the fraction of light that passes
    /// the dielectric interface, from the viewer's direction and on average.
    fn add_specular_reflection(&self, bsdf: &mut Bsdf, terms: Vec3) -> [f32; 2] {
        let fresnel = bsdf.fresnel;
        let (mut f0, mut metal_f0, mut dielectric_f0) = (fresnel.f0, self.color, fresnel.dielectric_f0);
        let [f90, dielectric_f90] =
            [fresnel.f90, fresnel.dielectric_f90].map(|f90| f90.lerp(1.0, fresnel.iridescence));
        if fresnel.iridescence > 0.0 {
            f0 = f0.lerp(fresnel.compute_equivalent_film_f0(bsdf.specular.to_viewer.z), fresnel.iridescence);
            // Mean albedos must not depend on the viewer, or the lobes would not be reciprocal.
            let film_f0 = fresnel.compute_equivalent_film_f0(TYPICAL_FILM_COSINE.into());
            bsdf.typical_film_f0 = film_f0.max_element();
            [metal_f0, dielectric_f0] =
                [metal_f0, dielectric_f0].map(|f0| f0.lerp(film_f0, fresnel.iridescence));
        }
        let mean_terms = albedo::compute_mean_ggx_terms(bsdf.albedo_roughness);
        let [dielectric_color, metal_color] =
            [(dielectric_f0, dielectric_f90), (metal_f0, 1.0)].map(|(f0, f90)| {
                albedo::compute_multiple_scattering_color(f0, f90, mean_terms.y)
                    * f32::from(self.context.compensates_energy)
            });
        bsdf.lobe_albedos[DIFFUSE_LOBE] = dielectric_color.lerp(metal_color, self.metallic) * terms.y;
        bsdf.multiple_scattering = bsdf.lobe_albedos[DIFFUSE_LOBE] / mean_terms.y.max(MIN_WEIGHT_SUM);
        bsdf.lobe_albedos[SPECULAR_LOBE] = albedo::compute_single_scattering(f0, f90, terms);

        let max_f0 = dielectric_f0.max_element();
        let weights = vec3(max_f0, dielectric_color.max_element() - max_f0, dielectric_f90 - max_f0);
        bsdf.interface_albedo_weights = weights;
        let view_weights = bsdf.compute_interface_albedo_weights(bsdf.specular.to_viewer.z);
        [view_weights.dot(terms), weights.dot(mean_terms)].map(|albedo| (1.0 - albedo).clamp(0.0, 1.0))
    }

    /// Light that is lost to masking is restored by scaling (Turquin, 2019), which keeps it in the lobe.
    fn add_specular_transmission(&self, bsdf: &mut Bsdf, interface_transmittance: f32, terms: Vec3) {
        let weights = bsdf.compute_interface_albedo_weights(bsdf.specular.to_viewer.z);
        let fraction = bsdf.fresnel.transmissive_fraction;
        let single_scattering =
            albedo::compute_single_scattering(Vec3::splat(weights.x), weights.x + weights.z, terms).x;
        let mut transmittance = interface_transmittance;
        let mut scale = transmittance / (1.0 - terms.y - single_scattering).max(MIN_ALPHA);
        if let Some(eta) = bsdf.fresnel.eta {
            let cosine = bsdf.specular.to_viewer.z;
            transmittance = bsdf.evaluate_fresnel(cosine).transmittance;
            let albedo = &mut bsdf.lobe_albedos[SPECULAR_LOBE];
            *albedo = (*albedo + fraction * (interface_transmittance - transmittance)).max(Vec3::ZERO);
            scale = 1.0
                / (1.0 - albedo::compute_refraction_loss(bsdf.albedo_roughness, cosine as f32, eta as f32));
        }
        let scale = if self.context.compensates_energy && !bsdf.specular.is_delta() { scale } else { 1.0 };
        bsdf.reflection_scale = bsdf.fresnel.eta.map_or(1.0, |_| 1.0.lerp(scale, fraction));
        bsdf.transmission = self.color * fraction * scale;
        bsdf.transmission_albedo = self.color * fraction * transmittance;
    }

    fn add_diffuse_lobes(&self, bsdf: &mut Bsdf, view_transmittance: f32, mean_transmittance: f32) {
        let (surface, transmission) = (self.surface, &self.pbr.diffuse_transmission);
        let weight = (1.0 - self.metallic - bsdf.fresnel.transmissive_fraction).max(0.0) * view_transmittance;
        let fraction = transmission.factor * surface.sample_texture(&transmission.map).x;
        let tint = transmission.color
            * surface.sample_color_texture(&transmission.color_map)
            * surface.get_pattern_color();
        let albedos = [self.color * weight * (1.0 - fraction), tint * weight * fraction];
        bsdf.lobe_albedos[DIFFUSE_LOBE] += albedos[0];
        bsdf.lobe_albedos[DIFFUSE_TRANSMISSION_LOBE] = albedos[1];
        [bsdf.diffuse, bsdf.diffuse_transmission] =
            albedos.map(|albedo| albedo / mean_transmittance.max(MIN_ALPHA));
    }
}
