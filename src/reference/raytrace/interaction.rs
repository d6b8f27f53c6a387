//! The surface at a hit. The CPU counterpart of `shaders/raytrace/interaction.wgsl`.

use glam::{DVec3, Vec3};

use super::bvh::Hit;
use super::{swept_spheres, triangle};
use crate::geometry::OpacityClass;
use crate::reference::texture::{sample_alpha, sample_color};
use crate::scene::shape::{Analytic, Intersection, Ray, ShapeRef, SurfaceGeometry};
use crate::scene::{Material, Surface, TextureBinding, linear_from_srgb};

/// A hit, with its geometry in world space and unit normals.
pub(crate) struct SurfaceInteraction<'a> {
    pub intersection: Intersection,
    pub material: &'a Material,
    opacity_class: OpacityClass,
    pub geometry: SurfaceGeometry,
    /// The width of the ray cone on the surface.
    pub footprint: f64,
    pub is_linear: bool,
}

impl<'a> SurfaceInteraction<'a> {
    /// `cone_width` is the width of the ray cone at the hit.
    pub(crate) fn new(hit: Hit<'a>, ray: &Ray, cone_width: f64, is_linear: bool) -> Self {
        let object_from_world = &hit.instance.object_from_world;
        let point = object_from_world.transform_point3(ray.at(hit.intersection.t));
        let local_geometry = match hit.part.shape.form() {
            ShapeRef::Mesh(mesh) => triangle::compute_surface_geometry(mesh, hit.primitive_index, point),
            ShapeRef::SweptSpheres(shape) => {
                swept_spheres::compute_surface_geometry(shape, hit.primitive_index, point)
            }
            ShapeRef::Analytic(shape) => shape.contact(point),
            ShapeRef::Lathe(lathe) => lathe.segments()[hit.primitive_index].contact(point),
            ShapeRef::Solid(face) => face.compute_surface_geometry(hit.primitive_index, point),
        };
        let transform_gradient =
            |local_gradient: DVec3| object_from_world.matrix3.transpose() * local_gradient;
        let (geometric_normal, normal_scale) =
            transform_gradient(local_geometry.geometric_normal.normalize()).normalize_and_length();
        let geometry = SurfaceGeometry {
            geometric_normal,
            shading_normal: transform_gradient(local_geometry.shading_normal).normalize_or(geometric_normal),
            tangent: local_geometry.transform_tangent(object_from_world.matrix3),
            uv_gradients: local_geometry
                .uv_gradients
                .map(|uv_gradients| uv_gradients.map(transform_gradient)),
            error_scale: local_geometry.error_scale / normal_scale,
            ..local_geometry
        };
        Self::from_geometry(
            hit.intersection,
            hit.material,
            hit.opacity_class,
            geometry,
            ray,
            cone_width,
            is_linear,
        )
    }

    pub(crate) fn from_geometry(
        intersection: Intersection,
        material: &'a Material,
        opacity_class: OpacityClass,
        geometry: SurfaceGeometry,
        ray: &Ray,
        cone_width: f64,
        is_linear: bool,
    ) -> Self {
        // A grazing footprint is elongated. A square of the same area balances aliasing against blur.
        let footprint = cone_width / geometry.geometric_normal.dot(ray.direction).abs().max(1e-4).sqrt();
        Self { intersection, material, opacity_class, geometry, footprint, is_linear }
    }

    pub(crate) fn compute_coverage(&self, alpha_lookup_count: &mut u64) -> f32 {
        let material = self.material;
        if self.opacity_class == OpacityClass::Opaque {
            return 1.0;
        }
        let alpha_map = material.alpha_map();
        *alpha_lookup_count += u64::from(alpha_map.is_some());
        let texture_value =
            alpha_map.map_or(1.0, |binding| sample_alpha(binding, self.geometry.uv[binding.uv_set]));
        material
            .alpha_mode
            .compute_coverage(material.alpha * self.geometry.vertex_color.w * texture_value)
            .clamp(0.0, 1.0)
    }

    /// Returns white if `binding` is `None`.
    pub(crate) fn sample_texture(&self, binding: &Option<TextureBinding>) -> Vec3 {
        let Some(binding) = binding else { return Vec3::ONE };
        let (image, [u_gradient, v_gradient]) =
            (binding.texture.image(), self.geometry.compute_texture_gradients(binding));
        let texel_density = (u_gradient.length() * f64::from(image.width()))
            .max(v_gradient.length() * f64::from(image.height()));
        sample_color(
            self.material,
            binding,
            self.geometry.uv[binding.uv_set],
            (texel_density * self.footprint) as f32,
        )
    }

    pub(crate) fn sample_color_texture(&self, binding: &Option<TextureBinding>) -> Vec3 {
        if self.is_linear && binding.is_some() {
            linear_from_srgb(self.sample_texture(binding))
        } else {
            self.sample_texture(binding)
        }
    }

    /// Returns the shading normal on the front side.
    pub(crate) fn apply_normal_maps(&self, normal_maps: &[&Option<TextureBinding>], scale: f32) -> DVec3 {
        normal_maps.iter().fold(self.geometry.shading_normal, |normal, normal_map| {
            let Some(binding) = normal_map else { return normal };
            let local_normal = (self.sample_texture(normal_map) * 2.0 - 1.0).as_dvec3();
            let [tangent, bitangent] = self.geometry.compute_tangent_frame(Some(binding), normal);
            let offset = (tangent * local_normal.x + bitangent * local_normal.y) * f64::from(scale);
            (normal * local_normal.z + offset).normalize_or(normal)
        })
    }

    /// White without a pattern. A pattern is stored in the vertex color.
    pub(crate) fn get_pattern_color(&self) -> Vec3 {
        self.material.solid_texture.pattern.map_or(Vec3::ONE, |_| self.geometry.vertex_color.truncate())
    }

    pub(crate) fn compute_base_color(&self) -> Vec3 {
        self.material.color
            * self.geometry.vertex_color.truncate()
            * self.sample_color_texture(&self.material.color_map)
    }

    /// The fraction of a shadow ray's light that the covered part of the surface transmits.
    pub(crate) fn compute_transmittance(&self) -> Vec3 {
        let scale = match &self.material.surface {
            _ if !self.material.is_transmissive() => return Vec3::ZERO,
            Surface::BlinnPhong(_) => 1.0,
            Surface::MetallicRoughness(pbr) => {
                self.sample_texture(&pbr.transmission_map).x
                    * (1.0 - pbr.metallic * self.sample_texture(&pbr.metallic_roughness_map).z)
            }
        };
        self.compute_base_color() * self.material.transmission() * scale
    }

    pub(crate) fn face_forward(&self, normal: DVec3) -> DVec3 {
        if self.intersection.is_front_face { normal } else { -normal }
    }
}
