//! ASCII and binary STL. Stored facet normals are often wrong, so geometric normals are used.

use std::path::Path;

use glam::{DVec3, Vec3, Vec4};

use super::vertices::{expect_number, remove_non_finite_triangles, warn_non_finite_faces};
use super::{Result, defaults, ensure};
use crate::formats::origin::{choose_origin, recenter_positions};
use crate::formats::paths::get_file_stem;
use crate::formats::{Diagnostic, Loader, SourceText, limits};
use crate::scene::{Mesh, Scene, linear_from_srgb};

const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;

struct StlFile {
    solids: Vec<(String, Mesh)>,
    origin: DVec3,
    /// The number of facets that were skipped for a non-finite vertex.
    skipped_count: usize,
}

/// A solid in the file's coordinates.
struct TextSolid {
    name: String,
    positions: Vec<DVec3>,
    /// Per facet, the end of its range in `positions`.
    facet_ends: Vec<u32>,
}

pub(crate) fn read_scene(loader: &mut Loader, path: &Path, bytes: Vec<u8>) -> Result<Scene> {
    let StlFile { solids, origin, skipped_count } = if is_text(path, &bytes) {
        let text = SourceText::decode(path, &bytes);
        drop(bytes);
        read_text(loader, &text)?
    } else {
        read_binary(path, &bytes)?
    };
    warn_non_finite_faces(loader, path, skipped_count);
    ensure(solids.iter().any(|(_, mesh)| !mesh.triangles.is_empty()), || {
        format!("the file has no facets{}", if skipped_count > 0 { " with finite vertices" } else { "" })
    })?;
    let has_colors = solids.iter().any(|(_, mesh)| !mesh.colors.is_empty());
    let material =
        if has_colors { defaults::create_white_material() } else { defaults::create_clay_material() };
    let objects = solids.into_iter().map(|(name, mesh)| (name, vec![(mesh, 0)])).collect();
    Ok(defaults::build_scene(objects, vec![material], origin))
}

/// A binary file may also start with "solid", but its facet count always contains a control byte, such as 0.
fn is_text(path: &Path, bytes: &[u8]) -> bool {
    let prefix = SourceText::decode(path, &bytes[..bytes.len().min(512)]).content.to_lowercase();
    let is_control_code =
        |character: char| character.is_control() && !character.is_whitespace() && character != '\x1a';
    // A zero-padded solid name does not make a file binary.
    let has_facet = prefix.contains("facet") && prefix.contains("outer loop") && prefix.contains("vertex");
    has_facet || !prefix.contains(is_control_code) && (prefix.contains("solid") || prefix.contains("facet"))
}

fn read_binary(path: &Path, bytes: &[u8]) -> Result<StlFile> {
    let Some((header @ &[.., a, b, c, d], body)) = bytes.split_first_chunk::<HEADER_BYTES>() else {
        return Err(Diagnostic::error(format!(
            "the file is not ASCII STL and has {} bytes, expected at least {HEADER_BYTES} for binary STL",
            bytes.len()
        )));
    };
    let (declared_count, facets) =
        (u32::from_le_bytes([a, b, c, d]) as usize, body.as_chunks::<FACET_BYTES>().0);
    if declared_count > facets.len() {
        let message = format!(
            "the file is truncated: it declares {declared_count} triangles and contains {}",
            facets.len()
        );
        let error = Diagnostic::error(message);
        return Err(match limits::TRIANGLES.check(declared_count) {
            Ok(()) => error,
            Err(limit_error) => error.with_hint(limit_error.message()),
        });
    }
    // Streaming writers leave the count at 0.
    let facets = if declared_count == 0 { facets } else { &facets[..declared_count] };
    limits::TRIANGLES.check(facets.len())?;
    let mut positions = Vec::with_capacity(3 * facets.len());
    for facet in facets {
        let vertices = facet[12..].as_chunks().0.as_chunks::<3>().0;
        positions.extend(vertices.iter().map(|coordinates| Vec3::from(coordinates.map(f32::from_le_bytes))));
    }
    let triangles = (0..facets.len() as u32).map(|facet| [3 * facet, 3 * facet + 1, 3 * facet + 2]).collect();
    let mut mesh = Mesh { positions, triangles, colors: read_colors(header, facets), ..Mesh::default() };
    let skipped_count = remove_non_finite_triangles(&mut mesh);
    let origin = choose_origin(mesh.referenced_positions().map(Vec3::as_dvec3));
    mesh.positions.iter_mut().for_each(|position| *position = (position.as_dvec3() - origin).as_vec3());
    Ok(StlFile { solids: vec![(get_file_stem(path), mesh)], origin, skipped_count })
}

/// Decodes per-vertex colors from the RGB555 value in each facet's last two bytes. Many writers store an
/// arbitrary constant there, so the result is empty if all facets have the same value.
fn read_colors(header: &[u8], facets: &[[u8; FACET_BYTES]]) -> Vec<Vec4> {
    const COLOR_TAG: &[u8] = b"COLOR=";
    let default_color = memchr::memmem::find(header, COLOR_TAG)
        .and_then(|offset| header[offset + COLOR_TAG.len()..].first_chunk::<3>());
    let decode_color = |&[.., low, high]: &[u8; FACET_BYTES]| {
        let bits = u16::from_le_bytes([low, high]);
        let unpack_channels =
            |shifts: [u16; 3]| Vec3::from(shifts.map(|shift| f32::from(bits >> shift & 31))) / 31.0;
        // Magics stores a default color in the header, and reverses VisCAM's channel order and validity bit.
        match (default_color, bits >> 15) {
            (Some(_), 0) => Some(unpack_channels([0, 5, 10])),
            (Some(default_color), _) => Some(Vec3::from(default_color.map(f32::from)) / 255.0),
            (None, 1) => Some(unpack_channels([10, 5, 0])),
            (None, _) => None,
        }
    };
    if facets
        .windows(2)
        .all(|pair| pair[0][48..] == pair[1][48..] || decode_color(&pair[0]) == decode_color(&pair[1]))
    {
        return Vec::new();
    }
    let fallback_color = defaults::create_clay_material().color;
    facets
        .iter()
        .flat_map(|facet| [decode_color(facet).map_or(fallback_color, linear_from_srgb).extend(1.0); 3])
        .collect()
}

fn read_text(loader: &mut Loader, text: &SourceText) -> Result<StlFile> {
    let create_solid =
        || TextSolid { name: get_file_stem(&text.path), positions: Vec::new(), facet_ends: Vec::new() };
    let (mut solids, mut solid) = (Vec::new(), create_solid());
    let (mut polygon, mut triangle_count, mut skipped_count, mut last_token) = (Vec::new(), 0, 0, "");
    let mut tokens = text.content.split_ascii_whitespace().peekable();
    while let Some(token) = tokens.next() {
        let is_keyword = |keyword: &str| token.eq_ignore_ascii_case(keyword);
        last_token = token;
        if is_keyword("vertex") {
            let truncation_error = || text.build_error(token, "the file is truncated in this vertex");
            let mut read_number = || expect_number(text, tokens.next().ok_or_else(truncation_error)?);
            polygon.push(DVec3::new(read_number()?, read_number()?, read_number()?));
        } else if is_keyword("endloop") || is_keyword("endfacet") && !polygon.is_empty() {
            if polygon.len() < 3 {
                let message = format!("the facet has {} vertices, expected at least 3", polygon.len());
                return Err(text.build_error(token, message));
            }
            triangle_count += polygon.len() - 2;
            limits::POLYGON_VERTICES.check(polygon.len()).and(limits::TRIANGLES.check(triangle_count))?;
            if polygon.iter().all(|position| position.as_vec3().is_finite()) {
                solid.positions.extend(&polygon);
                solid.facet_ends.push(solid.positions.len() as u32);
            } else {
                skipped_count += 1;
            }
            polygon.clear();
        } else if is_keyword("solid") || is_keyword("endsolid") {
            if !polygon.is_empty() {
                return Err(text.build_error(token, "the previous facet has no endloop"));
            }
            let name = parse_solid_name(&text.content[text.compute_span(token).end..]);
            while tokens.next_if(|next| text.compute_span(next).start < text.compute_span(name).end).is_some()
            {
            }
            solids.push(std::mem::replace(&mut solid, create_solid()));
            let name =
                name.trim_matches(|character: char| character.is_whitespace() || character.is_control());
            if is_keyword("solid") && !name.is_empty() {
                solid.name = name.into();
            }
        }
    }
    if !solid.positions.is_empty() || !polygon.is_empty() {
        if !last_token.eq_ignore_ascii_case("endfacet") {
            return Err(text.build_error(last_token, "the file is truncated inside a facet"));
        }
        loader.warn(text.build_error(last_token, "the file has no endsolid, and may be truncated"));
    }
    solids.push(solid);
    let origin = choose_origin(solids.iter().flat_map(|solid| &solid.positions).copied());
    let solids = solids.into_iter().map(|solid| solid.into_named_mesh(origin)).collect();
    Ok(StlFile { solids, origin, skipped_count })
}

impl TextSolid {
    fn into_named_mesh(self, origin: DVec3) -> (String, Mesh) {
        let mut mesh = Mesh { positions: recenter_positions(&self.positions, origin), ..Mesh::default() };
        let (mut polygon, mut start) = (Vec::new(), 0);
        for end in self.facet_ends {
            polygon.clear();
            polygon.extend(start..end);
            mesh.add_polygon(&polygon);
            start = end;
        }
        (self.name, mesh)
    }
}

/// Returns the rest of the line, up to the first facet if the whole file is on one line.
fn parse_solid_name(remaining: &str) -> &str {
    let line = &remaining[..remaining.floor_char_boundary(256)];
    let line = &line[..line.find(['\n', '\r']).unwrap_or(line.len())];
    &line[..line.to_ascii_lowercase().find(" facet normal").unwrap_or(line.len())]
}
