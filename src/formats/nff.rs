//! Parser for Eric Haines' Neutral File Format (NFF), the format of the Standard Procedural Databases (SPD).

use glam::{DVec3, Vec3};

use super::origin::{choose_scene_origin, create_scene, recenter_coordinate};
use super::text::{format_excerpt, is_line_end, parse_number};
use super::{Diagnostic, Diagnostics, Loader, SourceText, limits};
use crate::scene::{
    Bounds, Classic, Cone, Falloff, Lamp, Material, Mesh, Part, Projection, Scene, Shape, Sphere,
};

/// The ray depth of the published SPD ray counts.
const SPD_RAY_DEPTH: u32 = 5;

type EntityParser = fn(&mut Parser) -> Result<(), Diagnostic>;

/// The keyword, usage string and parser of each entity.
const ENTITIES: &[(&str, &str, EntityParser)] = &[
    ("s", "s x y z radius", parse_sphere),
    ("c", "c x y z radius x y z radius", parse_cone),
    ("p", "p n, then n vertices", |parser| parse_polygon(parser, false)),
    ("pp", "pp n, then n vertices, each followed by its normal", |parser| parse_polygon(parser, true)),
    ("f", "f r g b Kd Ks Shine T ior", parse_fill),
    ("l", "l x y z, or l x y z r g b", parse_light),
    ("b", "b r g b", |parser| parser.parse_vec3().map(|color| parser.scene.background = color)),
    ("v", "v", |_| Ok(())),
    ("from", "from x y z", |parser| parser.parse_point().map(|eye| parser.scene.camera.eye = eye)),
    ("at", "at x y z", |parser| parser.parse_point().map(|target| parser.scene.camera.look_at = target)),
    ("up", "up x y z", |parser| parser.parse_vector().map(|up| parser.scene.camera.up = up)),
    ("angle", "angle degrees", parse_angle),
    ("hither", "hither distance", |parser| parser.parse_number().map(drop)),
    ("resolution", "resolution width height", parse_resolution),
];

struct Parser<'a> {
    text: &'a SourceText,
    tokens: Tokenizer<'a>,
    /// The usage string and line number of the current entity.
    usage: &'static str,
    line: usize,
    scene: Scene,
    parts: Vec<Part>,
    /// Consecutive polygons, merged into one mesh.
    pending_mesh: Mesh,
    /// The number of analytic shapes and triangles so far, excluding `pending_mesh`.
    triangle_count: usize,
    fov_degrees: Option<f32>,
    /// The bounds of the shapes' and the camera's positions so far.
    point_bounds: Bounds,
}

/// Splits text into tokens and skips comments, with one token of lookahead.
struct Tokenizer<'a> {
    remaining: &'a str,
    /// `previous` is empty at the start of the text, and `next` at its end.
    previous: &'a str,
    next: &'a str,
    /// The line number of `next`.
    line: usize,
}

pub(super) fn read_scene(loader: &mut Loader, text: &SourceText) -> Result<Scene, Diagnostics> {
    let is_shape =
        |line: &str| matches!(line.as_bytes(), [b's' | b'c' | b'p', b' ', ..] | [b'p', b'p', b' ', ..]);
    limits::check_shape_count(text, |line| is_shape(line).into())
        .map_err(|error| error.with_file(&text.path))?;
    let (mut parser, mut errors) = parse_entities(text, DVec3::ZERO);
    let origin = choose_scene_origin(parser.point_bounds, &parser.scene.camera);
    if origin != DVec3::ZERO {
        drop(parser);
        (parser, errors) = parse_entities(text, origin);
    }
    if !errors.is_empty() {
        return Err(Diagnostics(errors));
    }
    let scene = parser.into_scene();
    if scene.instances.is_empty() {
        loader.warn(Diagnostic::warning("the scene is empty").with_file(&text.path));
    }
    if scene.camera.eye == scene.camera.look_at {
        let warning = Diagnostic::warning("\"from\" and \"at\" are the same point").with_file(&text.path);
        loader.warn(warning.with_hint("the view direction defaults to +x"));
    }
    Ok(scene)
}

fn parse_entities(text: &SourceText, origin: DVec3) -> (Parser<'_>, Vec<Diagnostic>) {
    let mut parser = Parser {
        text,
        tokens: Tokenizer::new(&text.content),
        usage: "",
        line: 1,
        scene: Scene { max_depth: Some(SPD_RAY_DEPTH), ..create_scene(origin) },
        parts: Vec::new(),
        pending_mesh: Mesh::default(),
        triangle_count: 0,
        fov_degrees: None,
        point_bounds: Bounds::EMPTY,
    };
    let mut errors = Vec::new();
    while !parser.tokens.next.is_empty() && errors.len() < limits::MAX_REPORTED_ERRORS {
        if let Err(error) = parser.parse_entity() {
            errors.push(error);
            while !parser.tokens.next.is_empty() && find_entity(parser.tokens.next).is_none() {
                parser.tokens.advance();
            }
        }
    }
    (parser, errors)
}

fn find_entity(token: &str) -> Option<&'static (&'static str, &'static str, EntityParser)> {
    ENTITIES.iter().find(|(keyword, ..)| keyword.eq_ignore_ascii_case(token))
}

impl<'a> Tokenizer<'a> {
    fn new(content: &'a str) -> Self {
        let mut tokenizer =
            Self { remaining: content, previous: &content[..0], next: &content[..0], line: 1 };
        tokenizer.advance();
        tokenizer
    }

    fn advance(&mut self) -> &'a str {
        let bytes = self.remaining.as_bytes();
        let (mut start, mut is_in_comment) = (0, false);
        while let Some(&byte) = bytes.get(start) {
            match byte {
                b'\n' | b'\r' => is_in_comment = false,
                b'#' => is_in_comment = true,
                _ if byte > b' ' && !is_in_comment => break,
                _ => {}
            }
            self.line += usize::from(is_line_end(bytes, start));
            start += 1;
        }
        let length = bytes[start..].iter().take_while(|&&byte| byte > b' ' && byte != b'#').count();
        self.previous = self.next;
        (self.next, self.remaining) = self.remaining[start..].split_at(length);
        self.previous
    }
}

impl Parser<'_> {
    fn parse_entity(&mut self) -> Result<(), Diagnostic> {
        self.line = self.tokens.line;
        let token = self.tokens.advance();
        let Some(&(_, usage, parse_arguments)) = find_entity(token) else {
            let error =
                self.build_error(&format!("expected an NFF entity, found \"{}\"", format_excerpt(token)));
            return Err(match parse_number(token) {
                Some(_) => error.with_hint("the previous entity has too many arguments"),
                None => error.with_hint("the entities are v, b, l, f, s, c, p and pp; # starts a comment"),
            });
        };
        self.usage = usage;
        parse_arguments(self)?;
        let count_check = (limits::TRIANGLES.check(self.triangle_count + self.pending_mesh.triangles.len()))
            .and_then(|()| limits::MATERIALS.check(self.scene.materials.len()))
            .and_then(|()| limits::LIGHTS.check(self.scene.lamps.len()));
        count_check.map_err(|error| {
            // Discards the remaining input, to stop parsing.
            self.tokens =
                Tokenizer { previous: self.tokens.previous, ..Tokenizer::new(&self.tokens.remaining[..0]) };
            self.attach_span(error)
        })
    }

    /// Builds an error located at the previous token, with `usage` as its hint.
    fn build_error(&self, message: &str) -> Diagnostic {
        self.attach_span(Diagnostic::error(message).with_hint(format!("usage: {}", self.usage)))
    }

    /// Reports the previous token as an invalid value of `parameter_name`.
    fn build_value_error(&self, parameter_name: &str, expected: &str) -> Diagnostic {
        let value = format_excerpt(self.tokens.previous);
        self.build_error(&format!("{parameter_name} is {value}, expected {expected}"))
    }

    fn attach_span(&self, error: Diagnostic) -> Diagnostic {
        error.with_substring(self.text, self.tokens.previous)
    }

    fn parse_number(&mut self) -> Result<f32, Diagnostic> {
        let token = self.tokens.next;
        if let Some(number) = parse_number(token) {
            self.tokens.advance();
            return Ok(number);
        }
        if token.is_empty() || find_entity(token).is_some() {
            return Err(self.build_error("expected a number after this token"));
        }
        self.text.parse_number(self.tokens.advance())
    }

    fn parse_length(&mut self) -> Result<f32, Diagnostic> {
        let length = self.parse_number()?;
        limits::check_length(length).map(|()| length).map_err(|error| self.attach_span(error))
    }

    fn parse_count(&mut self, parameter_name: &str, min: u32) -> Result<u32, Diagnostic> {
        let count = Some(self.parse_number()?).filter(|&count| count >= min as f32 && count.fract() == 0.0);
        let build_error = || self.build_value_error(parameter_name, &format!("an integer of at least {min}"));
        count.map(|count| count as u32).ok_or_else(build_error)
    }

    fn parse_vec3(&mut self) -> Result<Vec3, Diagnostic> {
        Ok(Vec3::new(self.parse_number()?, self.parse_number()?, self.parse_number()?))
    }

    /// Parses a position, and returns it relative to the scene's origin.
    fn parse_point(&mut self) -> Result<Vec3, Diagnostic> {
        let mut point = Vec3::ZERO;
        for axis in 0..3 {
            point[axis] =
                recenter_coordinate(self.parse_length()?, self.tokens.previous, self.scene.origin[axis]);
        }
        self.point_bounds = self.point_bounds.union(Bounds { min: point, max: point });
        Ok(point)
    }

    fn parse_vector(&mut self) -> Result<Vec3, Diagnostic> {
        Ok(Vec3::new(self.parse_length()?, self.parse_length()?, self.parse_length()?))
    }

    /// Each `f` entity starts an object, with a material of the same index.
    fn start_object(&mut self, color: Vec3, surface: Classic) {
        let name = format!("f:{}", self.line);
        self.scene.add_material(Material::new(&name, color, surface));
        self.scene.add_object(name, Some(self.line));
    }

    fn add_shape(&mut self, shape: Shape) {
        if self.scene.objects.is_empty() {
            self.start_object(Vec3::ONE, Classic::default());
        }
        self.triangle_count += shape.as_mesh().map_or(1, |mesh| mesh.triangles.len());
        let object_index = self.scene.objects.len() - 1;
        self.parts.push(Part { shape, material: object_index, object: object_index });
    }

    fn flush_mesh(&mut self) {
        let mesh = std::mem::take(&mut self.pending_mesh);
        if !mesh.triangles.is_empty() {
            self.add_shape(mesh.into());
        }
    }

    fn into_scene(mut self) -> Scene {
        self.flush_mesh();
        let mut scene = self.scene;
        if !self.parts.is_empty() {
            scene.place(self.parts);
        }
        let intensity_scale = 0.5 / (scene.lamps.len().max(1) as f32).sqrt();
        scene.ambient = Vec3::splat(intensity_scale);
        scene.lamps.iter_mut().for_each(|light| light.color *= intensity_scale);
        if let Some(fov_degrees) = self.fov_degrees {
            // NFF's angle spans the centers of the outermost pixels, whereas `fov` spans their outer edges.
            let row_count =
                scene.size.map(|[_, row_count]| f64::from(row_count)).filter(|&row_count| row_count > 1.0);
            let tan_half_fov = (f64::from(fov_degrees).to_radians() / 2.0).tan()
                * row_count.map_or(1.0, |row_count| row_count / (row_count - 1.0));
            scene.camera.projection =
                Projection::Perspective { fov: (2.0 * tan_half_fov.atan()).to_degrees() as f32 };
        }
        scene
    }
}

fn parse_angle(parser: &mut Parser) -> Result<(), Diagnostic> {
    let degrees = Some(parser.parse_number()?).filter(|&degrees| degrees > 0.0 && degrees < 180.0);
    parser.fov_degrees =
        Some(degrees.ok_or_else(|| parser.build_value_error("angle", "a value between 0 and 180"))?);
    Ok(())
}

fn parse_resolution(parser: &mut Parser) -> Result<(), Diagnostic> {
    let size = [parser.parse_count("width", 1)?, parser.parse_count("height", 1)?];
    parser.scene.size = Some(size);
    limits::check_image_size(size).map_err(|error| parser.attach_span(error))
}

fn parse_light(parser: &mut Parser) -> Result<(), Diagnostic> {
    // A distant light must not prevent recentering.
    let (point_bounds, position) = (parser.point_bounds, parser.parse_point()?);
    parser.point_bounds = point_bounds;
    // A color with decimal commas is reported as such, not as an unknown entity.
    let color = if parse_number(&parser.tokens.next.replace(',', ".")).is_some() {
        parser.parse_vec3()?
    } else {
        Vec3::ONE
    };
    parser.scene.lamps.push(Lamp::point(format!("l:{}", parser.line), position, color, Falloff::None));
    Ok(())
}

fn parse_fill(parser: &mut Parser) -> Result<(), Diagnostic> {
    let color = parser.parse_vec3()?;
    let [diffuse, specular, shininess] = parser.parse_vec3()?.max(Vec3::ZERO).into();
    let (transmission, ior) = (parser.parse_number()?.max(0.0), parser.parse_number()?);
    let ior = if ior > 0.0 { ior } else { 1.0 };
    let specular_exponent = (4.0 * shininess).min(f32::MAX);
    // Scales down the ambient term, which would turn glass white if added in full at every interface.
    // `diffuse` and `specular` are divided by the same weight, so direct lighting is unchanged.
    let local_weight = (1.0 - transmission).max(diffuse).max(specular).clamp(1e-3, 1.0);
    let (reflectance, diffuse, specular) = (specular, diffuse / local_weight, specular / local_weight);
    let surface = Classic {
        material: local_weight,
        mirror: reflectance,
        trans: transmission,
        diffuse,
        specular,
        concentration: specular_exponent,
        velocity: ior,
    };
    parser.flush_mesh();
    parser.start_object(color, surface);
    Ok(())
}

/// In NFF a negative radius makes the inside visible. Shapes are always double-sided, so the sign is ignored.
fn parse_sphere(parser: &mut Parser) -> Result<(), Diagnostic> {
    let sphere = Sphere { centre: parser.parse_point()?, radius: parser.parse_length()?.abs() };
    if sphere.radius > 0.0 {
        parser.flush_mesh();
        parser.add_shape(Shape::Sphere(sphere));
    }
    Ok(())
}

fn parse_cone(parser: &mut Parser) -> Result<(), Diagnostic> {
    let (base, base_radius) = (parser.parse_point()?, parser.parse_length()?.abs());
    let (apex, apex_radius) = (parser.parse_point()?, parser.parse_length()?.abs());
    if base == apex {
        return Err(
            parser.build_error("the cone's base and apex are the same point, expected distinct points")
        );
    }
    if base_radius.max(apex_radius) > 0.0 {
        parser.flush_mesh();
        parser.add_shape(Shape::Cone(Cone { base, base_radius, apex, apex_radius }));
    }
    Ok(())
}

fn parse_polygon(parser: &mut Parser, has_normals: bool) -> Result<(), Diagnostic> {
    let vertex_count = parser.parse_count("vertex count", 3)?;
    limits::POLYGON_VERTICES.check(vertex_count).map_err(|error| parser.attach_span(error))?;
    if has_normals == parser.pending_mesh.normals.is_empty() {
        parser.flush_mesh();
    }
    let first_vertex = parser.pending_mesh.positions.len() as u32;
    for _ in 0..vertex_count {
        let position = parser.parse_point()?;
        let normal = has_normals.then(|| parser.parse_vector()).transpose()?;
        parser.pending_mesh.positions.push(position);
        parser.pending_mesh.normals.extend(normal);
    }
    parser.pending_mesh.add_polygon(&Vec::from_iter(first_vertex..first_vertex + vertex_count));
    Ok(())
}
