//! Parses OBJ text into vertex attributes and face groups.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec3, Vec2, Vec3, Vec4};

use super::statement::{POLYPAINT_KEYWORD, Statement, parse_statements};
use crate::formats::model::vertices::{ChannelType, ColorRange, expect_number, zero_non_finite};
use crate::formats::model::{Result, images};
use crate::formats::origin::{choose_origin, recenter_positions};
use crate::formats::{Diagnostic, Loader, SourceText, limits};
use crate::scene::Topology;
use crate::scene::shape::iter_referenced;

/// Zero-based position, UV and normal indices.
pub(crate) type FaceVertex = [u32; 3];
/// Marks an attribute that a [`FaceVertex`] omits.
pub(crate) const NO_INDEX: u32 = u32::MAX;

const ATTRIBUTE_NAMES: [&str; 3] = ["vertex", "UV coordinate", "normal"];
/// Statements that do not affect the image.
const IGNORED_KEYWORDS: [&str; 5] = ["vp", "mg", "usemap", "lod", "bevel"];
/// Statements that name files which are not read.
const FILE_KEYWORDS: [&str; 3] = ["maplib", "shadow_obj", "trace_obj"];

#[derive(Default)]
pub(crate) struct ObjFile<'a> {
    pub vertices: VertexAttributes,
    pub groups: Vec<FaceGroup<'a>>,
    pub libraries: Vec<Statement<'a>>,
    /// The point that `vertices.positions` are relative to.
    pub origin: DVec3,
    /// Whether `vertices.colors` come from ZBrush's comments.
    pub has_polypaint: bool,
}

#[derive(Default)]
pub(crate) struct VertexAttributes {
    pub positions: Vec<Vec3>,
    /// Ends at the last position that has a color.
    pub colors: Vec<Vec4>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
}

/// All the faces that share an object, a group, a material and a topology.
#[derive(Default)]
pub(crate) struct FaceGroup<'a> {
    pub object: &'a str,
    pub group: &'a str,
    pub material: &'a str,
    /// If set, each face is a list of points or a line strip.
    pub topology: Option<Topology>,
    pub corners: Vec<FaceVertex>,
    pub faces: Vec<Face>,
}

pub(crate) struct Face {
    pub corner_count: u32,
    /// Faces in the same group share normals at common vertices. 0 selects flat shading.
    pub smoothing_group: u32,
}

struct Parser<'a> {
    text: &'a SourceText,
    file: ObjFile<'a>,
    /// In the file's coordinates.
    positions: Vec<DVec3>,
    /// As written. Ends at the last position that has a color.
    colors: Vec<Option<Vec3>>,
    /// The ZBrush colors since the last position.
    polypaint_block: Vec<Vec3>,
    unread_files: Vec<&'a str>,
    /// The current object, group and material names.
    names: [&'a str; 3],
    /// Index into `file.groups` for `names`, set by the first face that uses them.
    current_group: Option<usize>,
    group_indices: HashMap<([&'a str; 3], Option<Topology>), usize>,
    smoothing_group: u32,
    triangle_count: usize,
    /// Per attribute, the maximum one-based index and its token. Checked after parsing, because a face may
    /// precede its vertices.
    max_indices: [(usize, &'a str); 3],
    /// Per kind of unsupported statement, its count and first occurrence.
    skipped: BTreeMap<&'static str, (usize, &'a str)>,
}

pub(crate) fn parse_obj<'a>(loader: &mut Loader, text: &'a SourceText) -> Result<ObjFile<'a>> {
    // A face with n vertices has n - 2 triangles.
    let count_triangles = |line: &str| {
        let corners = line.strip_prefix("f ").unwrap_or_default().split_ascii_whitespace();
        corners.take_while(|token| !token.starts_with(['#', '\\'])).skip(2).count()
    };
    limits::check_shape_count(text, count_triangles)?;
    let mut parser = Parser {
        text,
        file: ObjFile::default(),
        positions: Vec::new(),
        colors: Vec::new(),
        polypaint_block: Vec::new(),
        unread_files: Vec::new(),
        names: [""; 3],
        current_group: None,
        group_indices: HashMap::new(),
        smoothing_group: 0,
        triangle_count: 0,
        max_indices: [(0, ""); 3],
        skipped: BTreeMap::new(),
    };
    parse_statements(&text.content).try_for_each(|statement| parser.parse_statement(statement))?;
    parser.check_indices()?;
    parser.unread_files.iter().for_each(|name| _ = images::find_file(loader, &text.path, name));
    for (description, &(count, first_occurrence)) in &parser.skipped {
        loader.warn(
            text.build_error(first_occurrence, format!("{description} are not rendered ({count} skipped)")),
        );
    }
    if parser.file.groups.is_empty() && parser.skipped.is_empty() {
        parser.add_point_cloud()?;
    }
    Ok(parser.into_file())
}

impl<'a> Parser<'a> {
    fn into_file(mut self) -> ObjFile<'a> {
        self.apply_polypaint_block();
        let corners = self.file.groups.iter().flat_map(|group| &group.corners);
        self.file.origin = choose_origin(iter_referenced(&self.positions, corners.map(|corner| corner[0])));
        self.file.vertices.positions = recenter_positions(&self.positions, self.file.origin);
        let range = ColorRange::from_colors(self.colors.iter().flatten().copied(), ChannelType::Float);
        self.file.vertices.colors = self
            .colors
            .iter()
            .map(|color| color.map_or(Vec4::ONE, |color| range.decode_color(color)))
            .collect();
        self.file
    }

    fn parse_statement(&mut self, statement: Statement<'a>) -> Result<()> {
        match statement {
            statement if statement.has_keyword("v") => self.parse_position(statement)?,
            statement if statement.has_keyword("f") || statement.has_keyword("fo") => {
                self.parse_face(statement, None)?
            }
            statement if statement.has_keyword("vt") => {
                let [u, v] = self.parse_attribute(statement)?;
                self.file.vertices.uvs.push(Vec2::new(u, 1.0 - v));
            }
            statement if statement.has_keyword("vn") => {
                self.file.vertices.normals.push(self.parse_attribute(statement)?.into())
            }
            statement if statement.has_keyword("o") => {
                self.set_names([statement.parse_name(), "", self.names[2]])
            }
            statement if statement.has_keyword("g") => {
                self.set_names([self.names[0], statement.parse_name(), self.names[2]])
            }
            statement if statement.has_keyword("usemtl") => {
                self.set_names([self.names[0], self.names[1], statement.parse_name()])
            }
            statement if statement.has_keyword("s") => {
                self.smoothing_group = statement
                    .parse_name()
                    .parse()
                    .unwrap_or(statement.parse_name().eq_ignore_ascii_case("on").into());
            }
            statement if statement.has_keyword("mtllib") => self.file.libraries.push(statement),
            statement if statement.has_keyword("p") => self.parse_face(statement, Some(Topology::Points))?,
            statement if statement.has_keyword("l") => self.parse_face(statement, Some(Topology::Lines))?,
            statement if statement.has_keyword(POLYPAINT_KEYWORD) => self.parse_polypaint(statement),
            statement if FILE_KEYWORDS.iter().any(|keyword| statement.has_keyword(keyword)) => {
                self.unread_files.extend(statement.tokens())
            }
            statement if IGNORED_KEYWORDS.iter().any(|keyword| statement.has_keyword(keyword)) => {}
            statement => self.record_skipped("free-form curves and unknown statements", statement),
        }
        Ok(())
    }

    fn parse_position(&mut self, statement: Statement<'a>) -> Result<()> {
        let (mut numbers, mut count) = ([0.0; 6], 0);
        for token in statement.tokens().take(numbers.len()) {
            numbers[count] = expect_number(self.text, token)?;
            count += 1;
        }
        if count < 3 {
            let message = format!("the vertex has {count} coordinates, expected 3");
            return Err(self.text.build_error(statement.keyword, message));
        }
        self.apply_polypaint_block();
        if count == 6 {
            self.colors.resize(self.positions.len(), None);
            self.colors.push(Some(DVec3::from_slice(&numbers[3..]).as_vec3()));
        }
        self.positions.push(DVec3::from_slice(&numbers));
        Ok(())
    }

    /// Each vertex has eight hexadecimal digits: a sculpting mask, red, green and blue.
    fn parse_polypaint(&mut self, statement: Statement<'a>) {
        for digits in statement.tokens().flat_map(|token| token.as_bytes().chunks(8)) {
            let value = str::from_utf8(digits).ok().and_then(|digits| u32::from_str_radix(digits, 16).ok());
            let Some([_, channels @ ..]) = value.filter(|_| digits.len() == 8).map(u32::to_be_bytes) else {
                return self.record_skipped("malformed #MRGB colors", statement);
            };
            self.polypaint_block.push(Vec3::from(channels.map(f32::from)) / 255.0);
        }
    }

    /// A block follows the vertices that it colors, and earlier objects may have no block.
    fn apply_polypaint_block(&mut self) {
        if !self.polypaint_block.is_empty() {
            let start = self.positions.len().saturating_sub(self.polypaint_block.len());
            self.colors.resize(start.max(self.colors.len()), None);
            self.colors.extend(self.polypaint_block.drain(..).map(Some));
            self.file.has_polypaint = true;
        }
    }

    /// Exporters print NaN for undefined values. It is read as 0.
    fn parse_attribute<const N: usize>(&self, statement: Statement) -> Result<[f32; N]> {
        let mut numbers = [0.0; N];
        for (slot, token) in numbers.iter_mut().zip(statement.tokens()) {
            *slot = zero_non_finite(expect_number(self.text, token)? as f32);
        }
        Ok(numbers)
    }

    /// Makes each vertex a point. Normals belong to the vertices if there are equally many.
    fn add_point_cloud(&mut self) -> Result<()> {
        let [count, _, normal_count] = self.attribute_counts();
        limits::TRIANGLES.check(count)?;
        let group_index = self.get_or_add_group(Some(Topology::Points));
        let group = &mut self.file.groups[group_index];
        group.corners = (0..count as u32)
            .map(|index| [index, NO_INDEX, if normal_count == count { index } else { NO_INDEX }])
            .collect();
        group.faces.resize_with(count, || Face { corner_count: 1, smoothing_group: 0 });
        Ok(())
    }

    fn parse_face(&mut self, statement: Statement<'a>, topology: Option<Topology>) -> Result<()> {
        let group_index = self.get_or_add_group(topology);
        let mut corner_count = 0;
        for token in statement.tokens() {
            let corner = self.parse_face_vertex(token)?;
            self.file.groups[group_index].corners.push(corner);
            corner_count += 1;
        }
        if topology.is_some() {
            self.file.groups[group_index].faces.push(Face { corner_count, smoothing_group: 0 });
            self.triangle_count += corner_count as usize;
            return limits::TRIANGLES.check(self.triangle_count);
        }
        if corner_count < 3 {
            let group_corners = &mut self.file.groups[group_index].corners;
            group_corners.truncate(group_corners.len() - corner_count as usize);
            if self.text.content[self.text.compute_span(statement.arguments).end..].is_empty() {
                return Err(self.text.build_error(statement.keyword, "the file is truncated in this face"));
            }
            self.record_skipped("faces with fewer than 3 vertices", statement);
            return Ok(());
        }
        self.file.groups[group_index]
            .faces
            .push(Face { corner_count, smoothing_group: self.smoothing_group });
        self.triangle_count += corner_count as usize - 2;
        limits::POLYGON_VERTICES.check(corner_count).and(limits::TRIANGLES.check(self.triangle_count))
    }

    fn parse_face_vertex(&mut self, token: &'a str) -> Result<FaceVertex> {
        let (mut corner, mut remaining) = ([NO_INDEX; 3], token);
        for (attribute_index, index) in corner.iter_mut().enumerate() {
            let end = remaining.bytes().position(|byte| byte == b'/').unwrap_or(remaining.len());
            let digits = &remaining[..end];
            remaining = remaining.get(end + 1..).unwrap_or_default();
            // Some exporters write 0 for an omitted UV or normal index.
            if attribute_index == 0 || !matches!(digits.as_bytes(), [] | [b'0']) {
                *index = self.parse_index(attribute_index, digits)?;
            }
        }
        Ok(corner)
    }

    fn parse_index(&mut self, attribute_index: usize, digits: &'a str) -> Result<u32> {
        let Ok(raw_index) = digits.parse::<i64>() else {
            return Err(self.text.build_error(digits, "expected a face vertex such as 7, 7/2 or 7/2/5"));
        };
        let count = self.attribute_counts()[attribute_index];
        let one_based_index = if raw_index < 0 { raw_index + 1 + count as i64 } else { raw_index };
        if one_based_index < 1 {
            let message = format!(
                "{} {raw_index} is out of range: {count} are defined before this line",
                ATTRIBUTE_NAMES[attribute_index]
            );
            return Err(self
                .text
                .build_error(digits, message)
                .with_hint("indices count from 1, or back from -1"));
        }
        if one_based_index as usize > self.max_indices[attribute_index].0 {
            self.max_indices[attribute_index] = (one_based_index as usize, digits);
        }
        Ok((one_based_index - 1) as u32)
    }

    /// UV or normal indices are ignored, not rejected, if the file has no values of that attribute.
    fn check_indices(&self) -> Result<()> {
        for (attribute_index, (&(max_index, token), count)) in
            self.max_indices.iter().zip(self.attribute_counts()).enumerate()
        {
            if max_index > count && (attribute_index == 0 || count > 0) {
                let message = format!(
                    "{} {max_index} is out of range: the file has {count}",
                    ATTRIBUTE_NAMES[attribute_index]
                );
                return Err(self.text.build_error(token, message));
            }
        }
        if self.positions.is_empty() {
            return Err(
                Diagnostic::error("the file has no vertices").with_hint("is it a Wavefront OBJ model?")
            );
        }
        Ok(())
    }

    fn attribute_counts(&self) -> [usize; 3] {
        let vertices = &self.file.vertices;
        [self.positions.len(), vertices.uvs.len(), vertices.normals.len()]
    }

    fn set_names(&mut self, names: [&'a str; 3]) {
        (self.names, self.current_group) = (names, None);
    }

    fn get_or_add_group(&mut self, topology: Option<Topology>) -> usize {
        let ([object, group, material], groups) = (self.names, &mut self.file.groups);
        self.current_group.take_if(|&mut index| groups[index].topology != topology);
        *self.current_group.get_or_insert_with(|| {
            *self.group_indices.entry((self.names, topology)).or_insert_with(|| {
                groups.push(FaceGroup { object, group, material, topology, ..FaceGroup::default() });
                groups.len() - 1
            })
        })
    }

    fn record_skipped(&mut self, description: &'static str, statement: Statement<'a>) {
        self.skipped.entry(description).or_insert((0, statement.keyword)).0 += 1;
    }
}
