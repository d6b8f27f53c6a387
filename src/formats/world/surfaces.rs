//! Surface definitions: inline, named in `Surface.Text`, or built in.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};

use super::arguments::{ArgumentParser, SourceLocation};
use super::lexer::TokenKind;
use super::material_properties::MaterialDefinition;
use super::{CommandResult, WorldParser};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, SourceText, find_closest_match, limits};
use crate::procedural;
use crate::scene::{Classic, FilterMode, Material, Texture, TextureBinding};

pub(super) const USAGE: &str = "\"name\", or material mirror trans diffuse specular concentration velocity, then (r g b) or \"texture\" scale";
const ENTRY_USAGE: &str = "\"name\", seven numbers, then (r g b) or \"texture\" scale";
const BUILT_IN_SURFACES: &[u8] = include_bytes!("../../../assets/Surface.Text");
/// The name prefix of a procedural texture.
const PROCEDURAL_PREFIX: &str = "paint:";
/// Albedos slightly above 1 are allowed, but a channel above this was probably written in the range 0 to 255.
const COLOR_WARNING_THRESHOLD: f32 = 16.0;

pub(super) struct SurfaceState {
    current: Material,
    filter: FilterMode,
    /// The index of `current` in `Scene::materials`, once a shape has used it.
    material_index: Option<usize>,
    /// The index of the most recently used material for each name, filter and color.
    material_cache: HashMap<(String, FilterMode, [u32; 3]), usize>,
    /// Loaded on the first lookup by name.
    named_surfaces: Option<HashMap<String, SurfaceEntry>>,
    procedural_textures: HashMap<String, Arc<Texture>>,
    /// The original name and the definition of each named `Material`, keyed by normalized name.
    pub named_materials: HashMap<String, (String, MaterialDefinition)>,
}

/// The current surface and filter, which a group with parameters captures at its definition.
#[derive(Clone)]
pub(super) struct SurfaceSelection(Material, FilterMode);

#[derive(Clone)]
struct SurfaceEntry {
    name: String,
    /// The entry's byte range in the scene's `Surface.Text`; `None` for a built-in surface.
    span: Option<Range<usize>>,
    definition: SurfaceDefinition,
}

#[derive(Clone)]
struct SurfaceDefinition {
    coefficients: Classic,
    base_color: BaseColor,
}

#[derive(Clone)]
pub(super) struct BaseColor {
    color: Vec3,
    texture: Option<TextureReference>,
}

#[derive(Clone)]
struct TextureReference {
    name: String,
    location: SourceLocation,
    /// World units per texel.
    scale: f32,
}

impl Default for SurfaceState {
    fn default() -> Self {
        Self {
            current: Material::new("Default surface", Vec3::ONE, Classic::default()),
            filter: FilterMode::Nearest,
            material_index: None,
            material_cache: HashMap::new(),
            named_surfaces: None,
            procedural_textures: HashMap::new(),
            named_materials: HashMap::new(),
        }
    }
}

impl SurfaceState {
    /// Combines the current surface with the current filter mode.
    pub(super) fn build_current_material(&self) -> Material {
        let mut material = self.current.clone();
        material.texture_bindings_mut().for_each(|binding| binding.filter = self.filter);
        material
    }

    pub(super) fn get_selection(&self) -> SurfaceSelection {
        SurfaceSelection(self.current.clone(), self.filter)
    }

    pub(super) fn set_selection(&mut self, SurfaceSelection(material, filter): SurfaceSelection) {
        self.filter = filter;
        self.set_current(material);
    }

    pub(super) fn set_current(&mut self, material: Material) {
        (self.current, self.material_index) = (material, None);
    }
}

impl BaseColor {
    /// Parses the scale of a texture whose `name` is the previous argument.
    pub(super) fn from_texture(name: String, arguments: &mut ArgumentParser) -> Result<Self, Diagnostic> {
        let (location, scale) = (arguments.previous_location(), arguments.parse_positive("scale")?);
        Ok(Self { color: Vec3::ONE, texture: Some(TextureReference { name, location, scale }) })
    }

    /// Returns the color and the color map.
    pub(super) fn load(
        self,
        world: &mut WorldParser,
        arguments: &ArgumentParser,
    ) -> Result<(Vec3, Option<TextureBinding>), Diagnostic> {
        check_color_range(self.color, world, arguments);
        let color_map = self.texture.map(|reference| load_texture_binding(world, &reference)).transpose()?;
        Ok((self.color, color_map.flatten()))
    }
}

/// Warns about the previous argument if it looks like an 8-bit color.
pub(super) fn check_color_range(color: Vec3, world: &mut WorldParser, arguments: &ArgumentParser) {
    if color.max_element() > COLOR_WARNING_THRESHOLD {
        let warning = Diagnostic::warning(format!(
            "color channel is {}, expected a value from 0 to 1",
            color.max_element()
        ));
        world.loader.warn(arguments.attach_span(warning.with_hint("divide 8-bit color values by 255")));
    }
}

pub(super) fn parse_surface(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (name, definition) = if arguments.is_at_string() {
        parse_named_surface(world, arguments)?
    } else {
        (world.format_label(), parse_definition(arguments)?)
    };
    let (color, color_map) = definition.base_color.load(world, arguments)?;
    world.surfaces.set_current(Material { color_map, ..Material::new(name, color, definition.coefficients) });
    Ok(())
}

pub(super) fn parse_filter(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.surfaces.filter =
        arguments.parse_keyword(&[("nearest", FilterMode::Nearest), ("smooth", FilterMode::Trilinear)])?;
    world.surfaces.material_index = None;
    Ok(())
}

impl WorldParser<'_> {
    /// Returns the material index of the current surface, adding the material to the scene on first use.
    pub(super) fn get_or_add_material(&mut self) -> usize {
        let index = self.surfaces.material_index.unwrap_or_else(|| {
            let current = self.surfaces.build_current_material();
            let key =
                (current.name.clone(), self.surfaces.filter, current.color.to_array().map(f32::to_bits));
            let cached_index = self
                .surfaces
                .material_cache
                .get(&key)
                .filter(|&&cached_index| self.scene.materials[cached_index] == current);
            let index = cached_index.copied().unwrap_or_else(|| self.scene.add_material(current));
            self.surfaces.material_cache.insert(key, index);
            index
        });
        *self.surfaces.material_index.insert(index)
    }

    /// Generates the texture on first use. `None` if `name` is unknown.
    pub(super) fn get_procedural_texture(&mut self, name: &str) -> Option<Arc<Texture>> {
        let name = name.to_lowercase();
        if !self.surfaces.procedural_textures.contains_key(&name) {
            let (_, generate_texture) =
                procedural::TEXTURE_GENERATORS.iter().find(|(texture_name, _)| *texture_name == name)?;
            self.surfaces
                .procedural_textures
                .insert(name.clone(), Arc::new(Texture::new(generate_texture())));
        }
        self.surfaces.procedural_textures.get(&name).cloned()
    }
}

fn parse_definition(arguments: &mut ArgumentParser) -> Result<SurfaceDefinition, Diagnostic> {
    let coefficients = Classic {
        material: arguments.parse_non_negative("material")?,
        mirror: arguments.parse_non_negative("mirror")?,
        trans: arguments.parse_non_negative("trans")?,
        diffuse: arguments.parse_non_negative("diffuse")?,
        specular: arguments.parse_non_negative("specular")?,
        concentration: arguments.parse_non_negative("concentration")?,
        velocity: arguments.parse_non_negative("velocity")?,
    };
    if coefficients.velocity == 0.0 && coefficients.trans > 0.0 {
        return Err(
            arguments.build_value_error("velocity", "an index of refraction above 0 when trans is above 0")
        );
    }
    let coefficients = Classic {
        velocity: if coefficients.velocity > 0.0 { coefficients.velocity } else { 1.0 },
        ..coefficients
    };
    Ok(SurfaceDefinition { coefficients, base_color: parse_color_or_texture(arguments)? })
}

pub(super) fn parse_color_or_texture(arguments: &mut ArgumentParser) -> Result<BaseColor, Diagnostic> {
    if !arguments.is_at_string() {
        return Ok(BaseColor { color: arguments.parse_color()?, texture: None });
    }
    BaseColor::from_texture(arguments.parse_string()?, arguments)
}

/// Returns `None` if the texture file of an embedded scene is missing.
fn load_texture_binding(
    world: &mut WorldParser,
    reference: &TextureReference,
) -> Result<Option<TextureBinding>, Diagnostic> {
    let (texture, (width, height)) = if let Some(name) = reference.name.strip_prefix(PROCEDURAL_PREFIX) {
        let texture = world.get_procedural_texture(name).ok_or_else(|| {
            let names: Vec<&str> = procedural::TEXTURE_GENERATORS.iter().map(|(name, _)| *name).collect();
            let error = Diagnostic::error(format!("unknown built-in texture \"{}\"", format_excerpt(name)));
            reference.location.attach_span(error.with_hint(format!("expected one of {}", names.join(", "))))
        })?;
        (texture.clone(), texture.image().dimensions())
    } else {
        let Some(path) = world.resolve_file("texture", &reference.name, &reference.location)? else {
            return Ok(None);
        };
        let loaded_texture = world
            .loader
            .load_texture_with_size(&path)
            .map_err(|error| reference.location.attach_span(error))?;
        (loaded_texture.texture, loaded_texture.original_size)
    };
    // Flips v, because in World row 0 is the bottom row of a texture.
    let extent = Vec2::new(width as f32, -(height as f32)) * reference.scale;
    let texture_from_uv = Affine2::from_scale_angle_translation(extent.recip(), 0.0, Vec2::Y);
    Ok(Some(TextureBinding { texture_from_uv, ..TextureBinding::new(texture) }))
}

fn parse_named_surface(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<(String, SurfaceDefinition), Diagnostic> {
    let name = &arguments.parse_string()?;
    let named_surfaces = match world.surfaces.named_surfaces.take() {
        Some(named_surfaces) => named_surfaces,
        None => load_named_surfaces(world)?,
    };
    let named_surfaces = world.surfaces.named_surfaces.insert(named_surfaces);
    let Some(entry) = named_surfaces.get(&normalize_name(name)) else {
        let mut names: Vec<&str> = named_surfaces.values().map(|entry| entry.name.as_str()).collect();
        names.sort_unstable();
        let hint = match find_closest_match(name, names) {
            _ if world.surfaces.named_materials.contains_key(&normalize_name(name)) => {
                format!("did you mean World.Material \"{}\"?", format_excerpt(name))
            }
            Some(suggestion) => format!("did you mean \"{suggestion}\"?"),
            None => "define it in a Surface.Text file in the scene's directory".to_owned(),
        };
        return Err(arguments.attach_span(
            Diagnostic::error(format!("unknown surface \"{}\"", format_excerpt(name))).with_hint(hint),
        ));
    };
    world.source.used_surface_spans.extend(entry.span.as_ref().map(|span| (span.start, span.end)));
    Ok((entry.name.clone(), entry.definition.clone()))
}

/// Folds case, and spells umlauts (precomposed or combining) as `ae`, `oe` and `ue`.
pub(super) fn normalize_name(name: &str) -> String {
    let lowercase = name.trim().to_lowercase().replace('\u{308}', "e");
    lowercase.replace('ä', "ae").replace('ö', "oe").replace('ü', "ue")
}

/// Entries of the scene's `Surface.Text` override built-in surfaces of the same name.
fn load_named_surfaces(world: &mut WorldParser) -> Result<HashMap<String, SurfaceEntry>, Diagnostic> {
    let built_in =
        parse_entries(world, &SourceText::decode(Path::new("built-in surfaces"), BUILT_IN_SURFACES));
    let built_in = built_in.into_iter().map(|entry| SurfaceEntry { span: None, ..entry });
    let scene_entries =
        world.load_surface_text()?.map(|text| parse_entries(world, &text)).unwrap_or_default();
    Ok(built_in.chain(scene_entries).map(|entry| (normalize_name(&entry.name), entry)).collect())
}

fn parse_entries(world: &mut WorldParser, text: &SourceText) -> Vec<SurfaceEntry> {
    let mut arguments = ArgumentParser::new(text);
    arguments.usage = ["", ENTRY_USAGE];
    let mut entries = Vec::new();
    while !matches!(arguments.next.kind, TokenKind::End) && world.errors.len() < limits::MAX_REPORTED_ERRORS {
        let first_token = arguments.consume_token();
        let result = match first_token.kind {
            TokenKind::StringLiteral => parse_entry(&mut arguments, first_token.lexeme),
            TokenKind::Invalid(error) => Err(error),
            _ => Err(arguments.build_error(format!(
                "expected a quoted surface name, found \"{}\"",
                format_excerpt(first_token.lexeme)
            ))),
        };
        match arguments.report_decimal_comma(result, world.loader) {
            Ok((names, definition)) => {
                let span = Some(first_token.span.start..arguments.previous_location().span.end);
                let build_entry =
                    |name| SurfaceEntry { name, span: span.clone(), definition: definition.clone() };
                entries.extend(names.into_iter().map(build_entry));
            }
            Err(error) => {
                world.errors.push(error);
                skip_to_next_entry(&mut arguments);
            }
        }
    }
    entries
}

/// An entry may have several names.
fn parse_entry(
    arguments: &mut ArgumentParser,
    first_name: &str,
) -> Result<(Vec<String>, SurfaceDefinition), Diagnostic> {
    let mut names = vec![first_name.to_owned()];
    while arguments.is_at_string() {
        names.push(arguments.parse_string()?);
    }
    let definition = parse_definition(arguments)?;
    if arguments.is_at_number() {
        return Err(arguments.build_expected_error("a quoted surface name"));
    }
    Ok((names, definition))
}

/// Skips to the next string at the start of a line. Any other string is assumed to be a texture path.
fn skip_to_next_entry(arguments: &mut ArgumentParser) {
    let mut is_line_start = arguments.text.content
        [arguments.previous_location().span.end..arguments.next.span.start]
        .contains(['\n', '\r']);
    while !(matches!(arguments.next.kind, TokenKind::End) || arguments.is_at_string() && is_line_start) {
        is_line_start = arguments.consume_token().line < arguments.next.line;
    }
}
