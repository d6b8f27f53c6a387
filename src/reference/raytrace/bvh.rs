//! Ray queries on a two-level BVH, traversed by `obvhs`.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3A};
use obvhs::bvh2::Bvh2;
use obvhs::ray::RayHit;
use rayon::prelude::*;

use super::{swept_spheres, triangle};
use crate::frame::AttributionKey;
use crate::geometry::bvh_builder::{BuildQuality, build_bvh2};
use crate::geometry::constants::HIT_TOLERANCE;
use crate::geometry::{OpacityClass, compute_hit_priority};
use crate::scene::shape::{Analytic, Intersection, Ray, ShapeRef};
use crate::scene::{Bounds, Geometry, Material, Part, Scene};

pub(crate) struct SceneBvh {
    tlas: Bvh<InstanceData>,
    blases: Vec<Arc<Blas>>,
    /// Indexed by geometry, then by part.
    opacity_classes: Vec<Vec<OpacityClass>>,
    local_origin: DVec3,
}

pub(crate) struct InstanceData {
    pub instance_index: usize,
    geometry_index: usize,
    pub object_from_world: DAffine3,
}

struct Blas {
    geometry: Arc<Geometry>,
    primitives: Bvh<Primitive>,
    finite_bounds: Bounds,
}

struct Primitive {
    part_index: u32,
    index: u32,
    primitive_id: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Hit<'a> {
    pub intersection: Intersection,
    pub instance: &'a InstanceData,
    pub part: &'a Part,
    pub primitive_index: usize,
    pub material: &'a Material,
    pub opacity_class: OpacityClass,
    /// Among coincident hits the highest comes first.
    pub priority: (u32, usize),
}

impl InstanceData {
    pub(crate) fn attribution_key(&self, scene: &Scene, part: &Part) -> AttributionKey {
        let object = scene.instances[self.instance_index].object.or(Some(part.object));
        AttributionKey { instance: Some(self.instance_index), object, material: Some(part.material) }
    }
}

impl Hit<'_> {
    pub(crate) fn attribution_key(&self, scene: &Scene) -> AttributionKey {
        self.instance.attribution_key(scene, self.part)
    }
}

/// A BVH, with its items in leaf order.
struct Bvh<Item> {
    bvh2: Bvh2,
    items: Vec<Item>,
    bounds: Bounds,
    /// Positions in `bvh2` are relative to this point.
    local_origin: DVec3,
}

impl<Item> Bvh<Item> {
    fn new(bounded_items: Vec<(Bounds, Item)>) -> Self {
        let bounds: Bounds = bounded_items.iter().map(|(bounds, _)| *bounds).collect();
        let bvh2 = build_bvh2(
            bounded_items.iter().map(|(item_bounds, _)| item_bounds.translated(-bounds.local_origin())),
            BuildQuality::from_leaf_count(bounded_items.len()),
        );
        let mut items: Vec<_> = bounded_items.into_iter().map(|(_, item)| Some(item)).collect();
        let items = bvh2.primitive_indices.iter().filter_map(|&index| items[index as usize].take()).collect();
        Self { bvh2, items, bounds, local_origin: bounds.local_origin().as_dvec3() }
    }

    /// `visit_item` returns the new `t_max`.
    #[inline]
    fn traverse<'a>(&'a self, ray: &Ray, t_max: f64, mut visit_item: impl FnMut(&'a Item) -> f64) {
        if let [single_item] = &self.items[..] {
            visit_item(single_item);
            return;
        }
        let round_up = |t_max: f64| t_max as f32 * 1.00001;
        let direction_scale = ray.direction.abs().max_element();
        let direction = (ray.direction * direction_scale.recip()).as_vec3a();
        let ray_f32 = obvhs::ray::Ray {
            origin: (ray.origin - self.local_origin).as_vec3a(),
            direction,
            // The reciprocal that `obvhs` computes changes the direction of a ray that is nearly parallel to
            // an axis.
            inv_direction: direction.recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20)),
            tmin: 0.0,
            tmax: round_up(t_max * direction_scale),
        };
        let visit_leaf = |_: &obvhs::ray::Ray, leaf_index: usize| {
            round_up(visit_item(&self.items[leaf_index]) * direction_scale)
        };
        self.bvh2.ray_traverse(ray_f32, &mut RayHit::none(), visit_leaf);
    }
}

impl Blas {
    fn new(geometry: &Arc<Geometry>) -> Self {
        let primitives = (0..).zip(&geometry.parts).flat_map(|(part_index, part)| {
            (0..part.shape.primitive_count())
                .map(move |index| (part.shape.primitive_bounds(index), part_index, index as u32))
        });
        let bounded_items = primitives.zip(0..).map(|((bounds, part_index, index), primitive_id)| {
            (bounds, Primitive { part_index, index, primitive_id })
        });
        let primitives = Bvh::new(bounded_items.filter(|(bounds, _)| !bounds.is_empty()).collect());
        Self { geometry: geometry.clone(), primitives, finite_bounds: geometry.bounds() }
    }
}

impl SceneBvh {
    pub(crate) fn new(scene: &Scene, previous: Option<&SceneBvh>) -> Self {
        let build_blas = |(index, geometry): (usize, &Arc<Geometry>)| {
            let cached = previous.and_then(|previous_bvh| previous_bvh.blases.get(index));
            let unchanged = cached.filter(|cached| Arc::ptr_eq(&cached.geometry, geometry));
            unchanged.cloned().unwrap_or_else(|| Arc::new(Blas::new(geometry)))
        };
        let blases: Vec<_> = scene.geometries.par_iter().enumerate().map(build_blas).collect();
        let drawn_instances = scene.instances.iter().enumerate().filter(|(_, instance)| instance.is_drawn());
        let bounded_items = drawn_instances.map(|(instance_index, instance)| {
            let object_from_world = instance.world_from_object.as_daffine3().inverse();
            let bounds = blases[instance.geometry].primitives.bounds.transformed(instance.world_from_object);
            (bounds, InstanceData { instance_index, geometry_index: instance.geometry, object_from_world })
        });
        let tlas = Bvh::new(bounded_items.filter(|(bounds, _)| !bounds.is_empty()).collect());
        let classify_opacity =
            |part: &Part| OpacityClass::from_surface(&part.shape, &scene.materials[part.material]);
        let opacity_classes = scene
            .geometries
            .iter()
            .map(|geometry| geometry.parts.iter().map(classify_opacity).collect())
            .collect();
        let compute_finite_bounds = |instance: &InstanceData| {
            let world_from_object = scene.instances[instance.instance_index].world_from_object;
            blases[instance.geometry_index].finite_bounds.transformed(world_from_object)
        };
        let finite_bounds: Bounds = tlas.items.iter().map(compute_finite_bounds).collect();
        let local_origin =
            scene.grid.as_ref().map_or(finite_bounds.local_origin(), |grid| grid.local_origin());
        Self { local_origin: local_origin.as_dvec3(), tlas, blases, opacity_classes }
    }

    /// The distance from `t` within which another hit on `ray` is coincident.
    pub(crate) fn compute_hit_tolerance(&self, ray: &Ray, t: f64) -> f64 {
        f64::from(HIT_TOLERANCE) * ((ray.origin - self.local_origin).abs().max_element() + t)
    }

    /// Calls `on_hit` for each hit before `t_max`, in any order; it may reduce `t_max`. Calls
    /// `on_primitive_test` for each tested primitive, after its hits.
    #[inline]
    pub(crate) fn for_each_hit<'a>(
        &'a self,
        scene: &'a Scene,
        ray: &Ray,
        mut t_max: f64,
        mut on_primitive_test: impl FnMut(&InstanceData, &Part),
        mut on_hit: impl FnMut(Hit<'a>, &mut f64),
    ) {
        self.tlas.traverse(ray, t_max, |instance| {
            let local_ray = Ray {
                origin: instance.object_from_world.transform_point3(ray.origin),
                direction: instance.object_from_world.transform_vector3(ray.direction),
            };
            let blas = &self.blases[instance.geometry_index];
            blas.primitives.traverse(&local_ray, t_max, |&Primitive { part_index, index, primitive_id }| {
                let (part, primitive_index) = (&blas.geometry.parts[part_index as usize], index as usize);
                let mut on_intersection = |intersection: Intersection| {
                    if intersection.t > 0.0 && intersection.t < t_max {
                        let opacity_class =
                            self.opacity_classes[instance.geometry_index][part_index as usize];
                        let material = &scene.materials[part.material];
                        let primitive_priority =
                            opacity_class.compute_priority(material.is_transmissive(), primitive_id);
                        let priority = (
                            compute_hit_priority(primitive_priority, intersection.is_front_face),
                            instance.instance_index,
                        );
                        on_hit(
                            Hit {
                                intersection,
                                instance,
                                part,
                                primitive_index,
                                material,
                                opacity_class,
                                priority,
                            },
                            &mut t_max,
                        );
                    }
                };
                match part.shape.form() {
                    ShapeRef::Mesh(mesh) => {
                        triangle::intersect_triangle(mesh, primitive_index, &local_ray, on_intersection)
                    }
                    ShapeRef::SweptSpheres(shape) => swept_spheres::intersect_primitive(
                        shape,
                        primitive_index,
                        &local_ray,
                        on_intersection,
                    ),
                    ShapeRef::Analytic(shape) => shape.intersect(&local_ray, &mut on_intersection),
                    ShapeRef::Lathe(lathe) => {
                        lathe.segments()[primitive_index].intersect(&local_ray, &mut on_intersection)
                    }
                    ShapeRef::Solid(face) => {
                        let compute_tolerance = |t| self.compute_hit_tolerance(ray, t);
                        face.intersect_ray(primitive_index, &local_ray, compute_tolerance, on_intersection);
                    }
                }
                on_primitive_test(instance, part);
                t_max
            });
            t_max
        });
    }
}
