//! Recognizes a format by its content, to diagnose a file with the wrong extension.

use std::path::Path;

use super::text::parse_number;
use super::{
    Diagnostic, Diagnostics, Loader, SourceText, get_extension, has_image_extension, loader, maze, world,
};

/// The number of bytes at the start of a file that are searched for a signature.
const PREFIX_LENGTH: u64 = 1 << 16;

/// The description of a format, and the extensions that select its reader, starting with the usual one.
type Format = (&'static str, &'static [&'static str]);

/// Calls `read_file`. If the content of `path` contradicts its extension, reports that in place of the errors, or
/// as a warning if there are none.
pub(super) fn read_with_extension_check<T>(
    loader: &mut Loader,
    path: &Path,
    read_file: impl FnOnce(&mut Loader, &Path) -> Result<T, Diagnostics>,
) -> Result<T, Diagnostics> {
    let result = read_file(loader, path);
    match diagnose_extension(path) {
        Some(error) if result.is_err() => return Err(error.into()),
        // A PNG with an embedded scene opens correctly under other extensions.
        Some(warning) if loader.embedded_view.is_none() => loader.warn(warning),
        _ => {}
    }
    result
}

fn diagnose_extension(path: &Path) -> Option<Diagnostic> {
    let file_length = path.metadata().ok().filter(|metadata| metadata.is_file())?.len();
    let prefix = loader::read_file_prefix(path, file_length.min(PREFIX_LENGTH)).ok()?;
    let extension = get_extension(path);
    let formats = match image::guess_format(&prefix) {
        Ok(_) if has_image_extension(path) => return None,
        // The signatures of the other image formats are short enough to occur in text.
        Ok(format @ (image::ImageFormat::Png | image::ImageFormat::Jpeg)) => {
            vec![("an image", format.extensions_str())]
        }
        _ => {
            let text = SourceText::decode(path, &prefix);
            let line_formats = text.content.split(['\n', '\r']).filter_map(detect_line_format);
            detect_binary_format(&prefix, file_length).into_iter().chain(line_formats).collect()
        }
    };
    // A stray line of another format is an ordinary syntax error.
    let is_mismatch = formats.iter().all(|(_, extensions)| !extensions.contains(&extension.as_str()));
    formats.first().filter(|_| is_mismatch).map(|(description, extensions)| {
        let message =
            format!("{} contains {description}, but its extension is \"{extension}\"", path.display());
        let hint =
            format!("the last extension selects the format; rename the file to end in .{}", extensions[0]);
        Diagnostic::error(message).with_hint(hint)
    })
}

fn detect_binary_format(prefix: &[u8], file_length: u64) -> Option<Format> {
    if prefix.starts_with(b"glTF") {
        return Some(("a binary glTF model", &["glb", "gltf", "vrm"]));
    }
    // The high byte of a WAD's lump count is 0, unlike any byte of a text.
    if let [b'I' | b'P', b'W', b'A', b'D', _, _, _, 0, ..] = prefix {
        return Some(("a Doom WAD", &["wad"]));
    }
    // A binary STL file has an 80-byte header, a triangle count and 50 bytes per triangle.
    let triangle_count = u32::from_le_bytes(*prefix.get(80..)?.first_chunk()?);
    (file_length == 84 + 50 * u64::from(triangle_count)).then_some(("an STL model", &["stl"]))
}

fn detect_line_format(line: &str) -> Option<Format> {
    let tokens = Vec::from_iter(line.split_whitespace());
    let number_count = tokens.iter().skip(1).map_while(|token| parse_number(token)).count();
    Some(match (tokens.as_slice(), number_count) {
        ([command, ..], _) if world::is_command(command) => ("a World scene", &["world"]),
        (["from" | "at", ..], 3) | (["s", ..], 4) => ("an NFF scene", &["nff"]),
        (["v", ..], 3..) => ("an OBJ model", &["obj"]),
        (["ply"], _) => ("a PLY model", &["ply"]),
        (["facet", "normal", ..], _) => ("an STL model", &["stl"]),
        (["rayscope", "maze", ..], _) => ("a maze", &maze::TEXT_EXTENSIONS),
        ([first, ..], _) if first.starts_with(['{', '"']) && line.contains("\"asset\"") => {
            ("a glTF model", &["gltf", "glb", "vrm"])
        }
        _ => return None,
    })
}
