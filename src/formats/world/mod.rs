//! Parser for the World language of the Oberon ray tracer, with rayscope's extensions.
//!
//! Each command is a function that reads from an [`ArgumentParser`] and updates the [`WorldParser`]. After an
//! error, parsing resumes at the next command, so that one run reports every error.

mod aimed_lights;
mod arguments;
mod atmosphere;
mod blocks;
mod commands;
mod control_flow;
mod embedded_scene;
mod emitter_meshes;
mod expression;
mod group_builder;
mod groups;
mod landscape;
mod lexer;
mod light;
mod material;
mod material_properties;
mod objects;
mod placement;
mod prototypes;
mod shapes;
mod solid_shapes;
mod solids;
mod source;
mod stored_paths;
mod suggestions;
mod surfaces;
mod templates;
mod transform;
mod view;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::limits::{self, Limit};
use super::origin::{choose_scene_origin, create_scene};
use super::{Diagnostic, Diagnostics, Loader, SourceText};
use crate::scene::{Bounds, Geometry, Instance, Scene, Surface, ToneMapping, linear_from_srgb};
use arguments::{ArgumentParser, SourceLocation, format_vector};
use blocks::Block;
use commands::Command;
pub(crate) use embedded_scene::{EmbeddedScene, EmbeddedView};
use group_builder::GroupBuilder;
use landscape::Landscape;
use landscape::sky::Atmosphere;
use lexer::TokenKind;
use prototypes::PrototypeRegistry;
pub(crate) use source::SceneSource;
use surfaces::SurfaceState;
pub(crate) use transform::{is_textured, transform_shape};

const DEFAULT_SIZE: [u32; 2] = [100, 100];

type CommandResult = Result<(), Diagnostic>;

/// The scene under construction, and the state that applies to subsequent commands.
struct WorldParser<'a> {
    loader: &'a mut Loader,
    scene: Scene,
    /// The innermost open group, or else the scene itself.
    group: GroupBuilder,
    blocks: Vec<Block>,
    triangle_count: usize,
    operand_pair_count: usize,
    iteration_count: usize,
    group_build_count: usize,
    evaluated_byte_count: usize,
    /// Whether this is the second pass, which applies the origins that the first pass has chosen.
    is_recentered: bool,
    surfaces: SurfaceState,
    prototypes: PrototypeRegistry,
    landscape: Landscape,
    atmosphere: Atmosphere,
    /// Whether a command has enabled linear-light shading.
    is_linear: bool,
    exposure: f32,
    /// The argument of the last `Name` command.
    current_name: Option<String>,
    /// Object indices by name. Excludes objects that are named after a line of the root file outside
    /// any block: no later line can add to those, so only `current_line_objects` is kept, and a million shapes
    /// need no hash map.
    objects_by_name: HashMap<String, usize>,
    current_line_objects: Vec<(&'static str, usize)>,
    /// The argument of the last `Observer` or `LookAt` command.
    camera_location: Option<SourceLocation>,
    /// The point on which the last `Aperture` command focuses.
    focus_point: Option<(Vec3, SourceLocation)>,
    environment: Option<atmosphere::EnvironmentRequest>,

    /// The name of the current command, and its line number in the file that contains it.
    current_command: (&'static str, usize),
    /// The line number in the root file; that of the `Include` command while an included file is parsed.
    root_line: usize,
    /// The files being parsed, starting with the root file.
    include_stack: Vec<PathBuf>,
    /// The name of the file that contains the current command, unless that is the root file.
    include_name: Option<String>,
    included_byte_count: usize,
    source: SceneSource,
    /// The path of the PNG that the scene is embedded in, if any.
    container_path: Option<PathBuf>,
    embedded_source: Option<SceneSource>,
    errors: Vec<Diagnostic>,
    /// Whether an unknown command, which may be a misspelled block, can account for an unmatched `End`.
    has_unknown_command: bool,
    /// Set by an error that parsing cannot resume after.
    is_stopped: bool,
}

pub(super) fn read_scene(loader: &mut Loader, text: SourceText) -> Result<Scene, Diagnostics> {
    let shape_check = limits::check_shape_count(&text, |line| commands::starts_with_shape(line).into());
    shape_check.map_err(|error| error.with_file(&text.path))?;
    WorldParser::new(loader, text, DVec3::ZERO).parse_scene()
}

/// Whether `word` is a qualified command name such as `World.Sphere`.
pub(super) fn is_command(word: &str) -> bool {
    commands::find_command(word).is_some()
}

impl<'a> WorldParser<'a> {
    fn new(loader: &'a mut Loader, text: SourceText, origin: DVec3) -> Self {
        Self {
            loader,
            scene: Scene { size: Some(DEFAULT_SIZE), ..create_scene(origin) },
            group: GroupBuilder::new(None, origin),
            blocks: Vec::new(),
            triangle_count: 0,
            operand_pair_count: 0,
            iteration_count: 0,
            group_build_count: 0,
            evaluated_byte_count: 0,
            is_recentered: false,
            surfaces: SurfaceState::default(),
            prototypes: PrototypeRegistry::default(),
            landscape: Landscape::default(),
            atmosphere: Atmosphere::default(),
            is_linear: false,
            exposure: 1.0,
            current_name: None,
            objects_by_name: HashMap::new(),
            current_line_objects: Vec::new(),
            camera_location: None,
            focus_point: None,
            environment: None,
            current_command: ("", 1),
            root_line: 1,
            include_stack: Vec::new(),
            include_name: None,
            included_byte_count: 0,
            source: SceneSource::new(text),
            container_path: None,
            embedded_source: None,
            errors: Vec::new(),
            has_unknown_command: false,
            is_stopped: false,
        }
    }

    fn parse_scene(mut self) -> Result<Scene, Diagnostics> {
        let (text, warning_count) = (self.source.scene.clone(), self.loader.warnings.len());
        self.run_root_file(&text);
        let origin = choose_scene_origin(self.group.point_bounds, &self.scene.camera);
        let group_origins = std::mem::take(&mut self.prototypes.group_origins);
        if group_origins.iter().chain([&origin]).any(|&origin| origin != DVec3::ZERO) {
            self.loader.warnings.truncate(warning_count);
            let (container_path, embedded_source) = (self.container_path, self.embedded_source);
            self = Self {
                container_path,
                embedded_source,
                is_recentered: true,
                ..Self::new(self.loader, text.clone(), origin)
            };
            self.prototypes.group_origins = group_origins;
            self.run_root_file(&text);
        }
        if self.can_continue() {
            self.finalize_scene();
        }
        if !self.errors.is_empty() {
            return Err(Diagnostics(self.errors));
        }
        for (world_from_object, parts) in self.group.transformed_parts {
            let geometry = self.scene.geometries.len();
            self.scene.geometries.push(Arc::new(Geometry { parts }));
            self.scene.instances.push(Instance { geometry, world_from_object, object: None });
        }
        if !self.group.parts.is_empty() {
            self.scene.place(self.group.parts);
        }
        self.loader.source = Some(self.source);
        Ok(self.scene)
    }

    /// Runs the steps that need every command to have been parsed.
    fn finalize_scene(&mut self) {
        self.validate_camera();
        self.instantiate_prototypes();
        self.add_terrain_meshes();
        if self.is_linear {
            self.linearize_colors();
        }
        self.finalize_sky();
        let results = [view::resolve_focus_point(self), self.load_environment()];
        self.errors.extend(results.into_iter().filter_map(Result::err));
        if let Some(warning) = self.group.transforms.build_missing_pop_warning() {
            self.loader.warn(warning);
        }
        let has_shapes = !self.group.parts.is_empty() || !self.group.transformed_parts.is_empty();
        if !has_shapes && self.scene.instances.is_empty() && self.scene.environment.is_none() {
            self.loader.warn(Diagnostic::warning("the scene is empty").with_file(&self.source.scene.path));
        }
        if self.is_linear && !light::has_light(&self.scene) {
            let hint = "add World.Sky <0 -1 1> 10, or a World.Sun, Lamp or Ambient";
            self.loader.warn(Diagnostic::warning("the scene has no lights").with_hint(hint));
        }
    }

    /// Converts World's sRGB colors to linear. Metallic-roughness materials are already linear.
    fn linearize_colors(&mut self) {
        let Scene { materials, lamps: lights, background, ambient, fog, tone_mapping, .. } = &mut self.scene;
        let blinn_phong_materials =
            materials.iter_mut().filter(|material| matches!(material.surface, Surface::BlinnPhong(_)));
        let colors = blinn_phong_materials
            .map(|material| &mut material.color)
            .chain(lights.iter_mut().filter(|light| !light.role.is_proxy()).map(|light| &mut light.color))
            .chain(fog.as_mut().map(|fog| &mut fog.color));
        colors.chain([background, ambient]).for_each(|color| *color = linear_from_srgb(*color));
        *tone_mapping = ToneMapping::Linear { exposure: self.exposure };
    }

    fn run_root_file(&mut self, text: &SourceText) {
        self.include_stack.push(text.path.clone());
        let mut arguments = ArgumentParser::new(text);
        self.run_commands(&mut arguments);
        self.close_unterminated_blocks(0, &mut arguments);
    }

    fn run_commands(&mut self, arguments: &mut ArgumentParser) {
        while !matches!(arguments.next.kind, TokenKind::End) && self.can_continue() {
            let (token, block_count) = (arguments.consume_token(), self.blocks.len());
            arguments.is_body_scanned = false;
            let command = commands::resolve_command(arguments.text, &token);
            self.has_unknown_command |= command.is_err() && matches!(token.kind, TokenKind::Command);
            let is_block = command.as_ref().is_ok_and(|command| command.is_block);
            let result = command.and_then(|command| self.run_command(command, token.line, arguments));
            let Err(mut error) = arguments.report_decimal_comma(result, self.loader) else { continue };
            if !arguments.is_body_scanned {
                error.add_notes(arguments.iter_variable_notes(token.span.start));
            }
            self.errors.push(error);
            while !arguments.is_at_end() && self.can_continue() {
                if let TokenKind::Invalid(error) = arguments.skip_token().kind {
                    self.errors.push(error);
                }
            }
            // The `End` of a block that failed to open must not close another one.
            if is_block
                && !arguments.is_body_scanned
                && self.blocks.len() == block_count
                && self.can_continue()
            {
                let result = self.scan_body(arguments, false);
                self.errors.extend(result.err().filter(|_| self.is_stopped));
            }
        }
    }

    fn can_continue(&self) -> bool {
        !self.is_stopped && self.errors.len() < limits::MAX_REPORTED_ERRORS
    }

    fn run_command(
        &mut self,
        command: &Command,
        line: usize,
        arguments: &mut ArgumentParser,
    ) -> CommandResult {
        self.set_current_command((command.name, line));
        arguments.usage = [command.name, command.usage];
        arguments.origin = self.group.local_origin();
        arguments.point_bounds = Bounds::EMPTY;
        self.check_solid_command(arguments)?;
        let result = (command.handler)(self, arguments);
        self.group.include_bounds(arguments.point_bounds);
        result?;
        self.check_limit(limits::MATERIALS, self.scene.materials.len(), arguments)?;
        let group_light_count = self.group.lights.len() + self.group.nested_light_count;
        let light_count = self.scene.lamps.len() + group_light_count + usize::from(self.atmosphere.has_sky());
        self.check_limit(limits::LIGHTS, light_count, arguments)?;
        // A trailing identifier is more likely a misspelled command than an extra argument.
        if arguments.is_at_identifier() { Ok(()) } else { arguments.expect_end() }
    }

    fn validate_camera(&mut self) {
        if let Some(location) =
            self.camera_location.as_ref().filter(|_| self.scene.camera.eye == self.scene.camera.look_at)
        {
            let error = Diagnostic::error(format!(
                "Observer and LookAt are both {}, expected distinct points",
                format_vector(self.scene.camera.eye + self.scene.origin.as_vec3())
            ));
            self.errors
                .push(location.attach_span(error.with_hint("World.LookAt takes a point, not a direction")));
        }
    }

    /// Exceeding `limit` stops parsing, and only the first exceeded limit is reported.
    fn check_limit(&mut self, limit: Limit, count: usize, arguments: &ArgumentParser) -> CommandResult {
        if self.is_stopped {
            return Ok(());
        }
        let result = limit.check(count).map_err(|error| arguments.attach_span(error));
        self.is_stopped |= result.is_err();
        result
    }
}
