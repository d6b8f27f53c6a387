//! The changes that advice proposes. Each is applied to a clone, never to the user's file.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::merge_instances::merge_instances;
use super::thin_primitives::split_thin_primitives;
use super::{CutOptions, cut_scene};
use crate::frame::Settings;
use crate::maze::{Fog, Maze};
use crate::render::Subject;
use crate::scene::{AlphaMode, Bounds, Geometry, Material, Part, Scene, Surface};

/// A change to a scene, a maze or the render settings that lowers the cost.
#[derive(Clone, Debug, PartialEq)]
pub enum Optimization {
    /// Cuts every alpha card to its outline, as [`cut_scene`] does.
    TrimAlphaCards(CutOptions),
    /// Sets `alphaMode` to `OPAQUE`.
    MakeOpaque {
        /// Index into [`Scene::materials`].
        material: usize,
    },
    /// Sets `alphaMode` to `MASK` with `alphaCutoff` 0.5.
    UseAlphaMask {
        /// Index into [`Scene::materials`].
        material: usize,
    },
    /// Sets the reflectance of a Blinn-Phong material to 0.
    RemoveReflection {
        /// Index into [`Scene::materials`].
        material: usize,
    },
    /// Makes shadow rays ignore objects.
    DisableShadows {
        /// Indices into [`Scene::objects`].
        objects: BTreeSet<usize>,
    },
    /// Removes the geometry of objects.
    RemoveObjects {
        /// Indices into [`Scene::objects`].
        objects: BTreeSet<usize>,
    },
    /// Cuts long thin triangles, cones and cylinders into pieces that form the same surface.
    SplitThinPrimitives {
        /// Indices into [`Scene::objects`].
        objects: BTreeSet<usize>,
        /// The length of a piece, in object space.
        max_length: f32,
    },
    /// Replaces instances with one geometry that has their transformed parts.
    MergeInstances {
        /// Indices into [`Scene::objects`].
        objects: BTreeSet<usize>,
        /// Only instances whose origin is in this world-space box are merged.
        region: Bounds,
    },
    /// Removes a light.
    RemoveLight {
        /// Index into [`Scene::lamps`].
        light_index: usize,
    },
    /// Sets [`Settings::max_depth`].
    SetMaxDepth(u32),
    /// Sets [`Settings::throughput_cutoff`].
    SetCutoff(f32),
    /// Sets the fog of a raycast maze.
    SetFog(Fog),
}

/// Returns clones with all `optimizations` applied, whose indices refer to `subject`. The result does not depend
/// on their order, unless two set the same value.
pub fn apply_optimizations(
    optimizations: &[Optimization],
    subject: &Subject,
    settings: &Settings,
) -> (Subject, Settings) {
    let mut settings = *settings;
    optimizations.iter().for_each(|optimization| optimization.edit_settings(&mut settings));
    (edit_subject(optimizations, subject), settings)
}

/// Keeps the `Arc` of `subject` if `optimizations` has only settings, so that it is not uploaded again.
pub(crate) fn edit_subject(optimizations: &[Optimization], subject: &Subject) -> Subject {
    let mut edits: Vec<_> = optimizations.iter().filter(|optimization| !optimization.is_setting()).collect();
    edits.sort_by_key(|optimization| optimization.compute_order_key());
    let mut subject = subject.clone();
    for optimization in edits {
        match (optimization, &mut subject) {
            (&Optimization::SetFog(fog), Subject::Raycast { maze, .. }) => {
                Arc::<Maze>::make_mut(maze).fog = Some(fog)
            }
            (_, Subject::Raycast { .. }) => {}
            (_, Subject::Traced { scene, .. }) => optimization.edit_scene(Arc::make_mut(scene)),
        }
    }
    subject
}

impl Optimization {
    /// The value of `remedy` in `cost --json`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::TrimAlphaCards(_) => "trim",
            Self::MakeOpaque { .. } => "opaque",
            Self::UseAlphaMask { .. } => "cut-alpha",
            Self::RemoveReflection { .. } => "matte",
            Self::DisableShadows { .. } => "no-shadow",
            Self::RemoveObjects { .. } => "remove",
            Self::SplitThinPrimitives { .. } => "split-thin",
            Self::MergeInstances { .. } => "merge-instances",
            Self::RemoveLight { .. } => "drop-lamp",
            Self::SetMaxDepth(_) => "depth",
            Self::SetCutoff(_) => "cutoff",
            Self::SetFog(_) => "fog",
        }
    }

    /// Whether it changes the render settings, and not the subject.
    pub(crate) fn is_setting(&self) -> bool {
        matches!(self, Self::SetMaxDepth(_) | Self::SetCutoff(_))
    }

    /// Materials are edited before other edits copy them, and alpha cards are cut for the final materials.
    /// Removing a light shifts the indices of later ones, so lights are removed in descending order.
    fn compute_order_key(&self) -> (u8, Reverse<usize>) {
        match *self {
            Self::MakeOpaque { .. } | Self::UseAlphaMask { .. } | Self::RemoveReflection { .. } => {
                (0, Reverse(0))
            }
            Self::RemoveLight { light_index } => (1, Reverse(light_index)),
            Self::TrimAlphaCards(_) => (2, Reverse(0)),
            Self::SplitThinPrimitives { .. } => (3, Reverse(0)),
            Self::MergeInstances { .. } => (4, Reverse(0)),
            _ => (1, Reverse(0)),
        }
    }

    pub(crate) fn edit_settings(&self, settings: &mut Settings) {
        match *self {
            Self::SetMaxDepth(depth) => settings.max_depth = Some(depth),
            Self::SetCutoff(cutoff) => settings.throughput_cutoff = cutoff,
            _ => {}
        }
    }

    pub(crate) fn edit_scene(&self, scene: &mut Scene) {
        match self {
            Self::TrimAlphaCards(options) => (*scene, _) = cut_scene(scene, options),
            &Self::MakeOpaque { material } => scene.materials[material].alpha_mode = AlphaMode::Opaque,
            &Self::UseAlphaMask { material } => scene.materials[material].alpha_mode = AlphaMode::Mask(0.5),
            &Self::RemoveReflection { material } => {
                if let Surface::BlinnPhong(blinn_phong) = &mut scene.materials[material].surface {
                    blinn_phong.mirror = 0.0;
                }
            }
            Self::DisableShadows { objects } => {
                // Clone the materials, because other objects may use them too.
                let (mut materials, mut cloned_materials) =
                    (std::mem::take(&mut scene.materials), HashMap::new());
                edit_parts(scene, objects, |part| {
                    let material = *cloned_materials.entry(part.material).or_insert_with(|| {
                        materials.push(Material { casts_shadow: false, ..materials[part.material].clone() });
                        materials.len() - 1
                    });
                    Some(Part { material, ..part.clone() })
                });
                scene.materials = materials;
            }
            Self::RemoveObjects { objects } => edit_parts(scene, objects, |_| None),
            Self::SplitThinPrimitives { objects, max_length } => edit_parts(scene, objects, |part| {
                Some(Part { shape: split_thin_primitives(&part.shape, *max_length), ..*part })
            }),
            Self::MergeInstances { objects, region } => merge_instances(scene, objects, *region),
            &Self::RemoveLight { light_index } => _ = scene.lamps.remove(light_index),
            Self::SetMaxDepth(_) | Self::SetCutoff(_) | Self::SetFog(_) => {}
        }
    }
}

/// Replaces each part of `objects` with the result of `edit_part`, or removes it on `None`.
/// Instances that shared a geometry share the edited one. Every instance keeps its index, even with no parts.
fn edit_parts(
    scene: &mut Scene,
    objects: &BTreeSet<usize>,
    mut edit_part: impl FnMut(&Part) -> Option<Part>,
) {
    let (geometries, mut edited_geometries) = (&mut scene.geometries, HashMap::new());
    for instance in &mut scene.instances {
        let is_instance_selected = instance.object.map(|object| objects.contains(&object));
        let is_selected =
            |part: &Part| is_instance_selected.unwrap_or_else(|| objects.contains(&part.object));
        instance.geometry =
            *edited_geometries.entry((instance.geometry, is_instance_selected)).or_insert_with(|| {
                let parts = &geometries[instance.geometry].parts;
                if !parts.iter().any(is_selected) {
                    return instance.geometry;
                }
                let parts = parts
                    .iter()
                    .filter_map(|part| if is_selected(part) { edit_part(part) } else { Some(part.clone()) });
                let parts = parts.collect();
                geometries.push(Arc::new(Geometry { parts }));
                geometries.len() - 1
            });
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::maze::DEFAULT_FOG;
    use crate::scene::Lamp;

    #[test]
    fn light_indices_refer_to_the_unedited_scene_in_any_order() {
        let lamps = ["a", "b", "c"].map(|name| Lamp::sun(name, Vec3::Z, Vec3::ONE));
        let subject = Subject::from(Scene { lamps: lamps.to_vec(), ..Scene::default() });
        for indices in [[0, 1], [1, 0]] {
            let result =
                edit_subject(&indices.map(|light_index| Optimization::RemoveLight { light_index }), &subject);
            assert_eq!(result.as_scene().unwrap().lamps, lamps[2..]);
        }
    }

    #[test]
    fn remedy_values_are_stable() {
        let cases = [
            (Optimization::TrimAlphaCards(CutOptions::default()), "trim"),
            (Optimization::MakeOpaque { material: 0 }, "opaque"),
            (Optimization::UseAlphaMask { material: 0 }, "cut-alpha"),
            (Optimization::RemoveReflection { material: 0 }, "matte"),
            (Optimization::DisableShadows { objects: BTreeSet::new() }, "no-shadow"),
            (Optimization::RemoveObjects { objects: BTreeSet::new() }, "remove"),
            (Optimization::RemoveLight { light_index: 0 }, "drop-lamp"),
            (Optimization::SetMaxDepth(1), "depth"),
            (Optimization::SetCutoff(0.1), "cutoff"),
            (Optimization::SetFog(DEFAULT_FOG), "fog"),
        ];
        for (optimization, expected) in cases {
            assert_eq!(optimization.kind(), expected);
        }
    }
}
