//! Applies `--point-size` and `--line-width`.

use std::sync::Arc;

use crate::scene::{Geometry, Scene, Shape};

/// Keeps its last result, so that a change to another option rebuilds no BVH.
#[derive(Default)]
pub(super) struct RadiusScaler {
    factors: [Option<f32>; 2],
    /// Each geometry of the last scene, before and after scaling.
    geometries: Vec<[Arc<Geometry>; 2]>,
}

impl RadiusScaler {
    /// `factors` is indexed by [`Topology`](crate::scene::Topology).
    pub(super) fn scale_radii(&mut self, scene: &mut Scene, factors: [Option<f32>; 2]) {
        let previous = std::mem::replace(self, Self { factors, geometries: Vec::new() });
        if factors == [None; 2] {
            return;
        }
        for (index, geometry) in scene.geometries.iter_mut().enumerate() {
            let source = geometry.clone();
            match previous.geometries.get(index) {
                Some([cached, scaled]) if previous.factors == factors && Arc::ptr_eq(cached, &source) => {
                    *geometry = scaled.clone()
                }
                _ => scale_radii(geometry, factors),
            }
            self.geometries.push([source, geometry.clone()]);
        }
    }
}

fn scale_radii(geometry: &mut Arc<Geometry>, factors: [Option<f32>; 2]) {
    if geometry.iter_swept_spheres().next().is_some() {
        for part in &mut Arc::make_mut(geometry).parts {
            if let Shape::SweptSpheres(shape) = &mut part.shape {
                shape.radius *= factors[shape.topology() as usize].unwrap_or(1.0);
            }
        }
    }
}
