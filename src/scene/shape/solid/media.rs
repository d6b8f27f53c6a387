//! The medium that fills a solid.

use glam::Vec3;

use crate::scene::{Material, Scene, Surface};

/// The properties of a transmissive material that belong to its interior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Medium {
    ior: f32,
    absorption: Option<Vec3>,
    dispersion: f32,
}

pub(super) fn find_medium(material: &Material) -> Option<Medium> {
    material.is_transmissive().then_some(match &material.surface {
        Surface::BlinnPhong(surface) => Medium { ior: surface.velocity, absorption: None, dispersion: 0.0 },
        Surface::MetallicRoughness(pbr) => {
            Medium { ior: pbr.ior, absorption: pbr.absorption, dispersion: pbr.dispersion }
        }
    })
}

/// The material of a face that an operand of material `cutter` cuts into a solid of material `body`. A ray that
/// passes through the face enters or leaves the medium of `body`.
pub(super) fn get_or_add_cut_material(scene: &mut Scene, cutter: usize, body: usize) -> usize {
    let medium = match [cutter, body].map(|index| find_medium(&scene.materials[index])) {
        [Some(cutter_medium), Some(medium)] if cutter_medium != medium => medium,
        _ => return cutter,
    };
    let mut material = scene.materials[cutter].clone();
    match (&mut material.surface, &scene.materials[body].surface) {
        (Surface::BlinnPhong(surface), Surface::BlinnPhong(_)) => surface.velocity = medium.ior,
        (Surface::MetallicRoughness(pbr), Surface::MetallicRoughness(_)) => {
            (pbr.ior, pbr.absorption, pbr.dispersion) = (medium.ior, medium.absorption, medium.dispersion);
        }
        // Only metallic-roughness materials track the media of a ray, so the two models cannot share a volume.
        _ => return body,
    }
    scene
        .materials
        .iter()
        .rposition(|other| *other == material)
        .unwrap_or_else(|| scene.add_material(material))
}
