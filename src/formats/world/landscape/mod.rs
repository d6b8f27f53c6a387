//! Landscape commands. They produce ordinary meshes, textures and materials, so the renderers need no
//! landscape-specific code.

pub(crate) mod effects;
pub(crate) mod plants;
mod scatter;
pub(crate) mod sky;
pub(crate) mod terrain;
mod tree;

use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::arguments::{ArgumentParser, MIN_LENGTH};
use super::{CommandResult, WorldParser};
use crate::formats::{Diagnostic, limits};
use crate::scene::{Material, MetallicRoughness, Texture, TextureBinding, linear_from_srgb};
pub(crate) use scatter::Scatter;
use terrain::Terrain;

/// The terrain, water and clearings that constrain instance positions.
#[derive(Default)]
pub(crate) struct Landscape {
    terrains: Vec<Terrain>,
    /// The region and height of each water plane.
    water_planes: Vec<(Region, f32)>,
    /// The center and radius of each clearing.
    clearings: Vec<(Vec2, f32)>,
    feature_count: usize,
    /// The normal map shared by all water planes.
    ripple_texture: Option<Arc<Texture>>,
}

/// An axis-aligned rectangle in the xy plane, with an optional z range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    min: Vec2,
    max: Vec2,
    /// `[min, max]`.
    height_range: Option<[f32; 2]>,
}

impl Region {
    /// Parses two opposite corners.
    pub(crate) fn parse(arguments: &mut ArgumentParser) -> Result<Self, Diagnostic> {
        let ((first, first_height), (second, second_height)) =
            (arguments.parse_xy_optional_z()?, arguments.parse_xy_optional_z()?);
        let height_range = match (first_height, second_height) {
            (Some(first), Some(second)) => Some([first.min(second), first.max(second)]),
            (None, None) => None,
            _ => {
                return Err(
                    arguments.build_error("only one corner has a z coordinate, expected both or neither")
                );
            }
        };
        Ok(Self { min: first.min(second), max: first.max(second), height_range })
    }

    /// Like [`Self::parse`], but requires a nonzero extent in x and y.
    fn parse_non_degenerate(arguments: &mut ArgumentParser) -> Result<Self, Diagnostic> {
        let region = Some(Self::parse(arguments)?).filter(|region| region.size().min_element() >= MIN_LENGTH);
        region.ok_or_else(|| arguments.build_value_error("corner", "x and y to differ from the first corner"))
    }

    fn size(&self) -> Vec2 {
        self.max - self.min
    }

    fn contains(&self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }
}

impl Landscape {
    /// Returns the maximum terrain height at `point`, or `None` if no terrain covers it.
    pub(crate) fn sample_height(&self, point: Vec2) -> Option<f32> {
        self.terrains.iter().filter_map(|terrain| terrain.sample_height(point)).reduce(f32::max)
    }

    fn is_unobstructed(&self, point: Vec3) -> bool {
        let xy = point.truncate();
        !self.water_planes.iter().any(|(region, level)| region.contains(xy) && point.z <= *level)
            && !self.clearings.iter().any(|(center, radius)| center.distance(xy) < *radius)
    }
}

pub(crate) fn parse_clearing(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let clearing = (arguments.parse_xy_optional_z()?.0, arguments.parse_positive("radius")?);
    world.landscape.clearings.push(clearing);
    world.register_feature(arguments)
}

impl WorldParser<'_> {
    /// Counts a command that affects the terrain, which has the scene's coordinates.
    fn register_feature(&mut self, arguments: &ArgumentParser) -> CommandResult {
        let command = self.current_command.0;
        let (restriction, hint) = match (self.group.is_scene(), self.group.transforms.is_identity()) {
            (true, true) => return self.count_feature(arguments),
            (false, _) => ("inside a group", "close the group with World.End first"),
            (_, false) => ("under a transform", "enclose the transform in World.Push and World.Pop"),
        };
        let error = Diagnostic::error(format!("World.{command} is not allowed {restriction}"));
        Err(arguments.attach_span(error.with_hint(hint)))
    }

    fn count_feature(&mut self, arguments: &ArgumentParser) -> CommandResult {
        self.landscape.feature_count += 1;
        self.check_limit(limits::LANDSCAPE_FEATURES, self.landscape.feature_count, arguments)
    }

    fn get_name_or_label(&self) -> String {
        self.current_name.clone().unwrap_or_else(|| self.format_label())
    }

    /// Binds a procedural texture that repeats once per UV unit.
    fn bind_procedural_texture(&mut self, name: &str) -> Option<TextureBinding> {
        self.get_procedural_texture(name).map(TextureBinding::new)
    }

    /// Builds a diffuse material from the sRGB `color` and a procedural texture.
    fn build_diffuse_material(&mut self, name: String, color: Vec3, texture_name: &str) -> Material {
        let material = Material::new(name, linear_from_srgb(color), MetallicRoughness::default());
        Material { color_map: self.bind_procedural_texture(texture_name), ..material }
    }

    /// Adds a metallic-roughness material with the current `Haze` fraction applied.
    fn add_pbr_material(&mut self, mut material: Material) -> usize {
        self.is_linear = true;
        if self.atmosphere.haze > 0.0 {
            material.color *= 1.0 - self.atmosphere.haze;
            self.atmosphere.haze_materials.push((self.scene.materials.len(), self.atmosphere.haze));
        }
        self.scene.add_material(material)
    }
}
