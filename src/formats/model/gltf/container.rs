//! Splits a `.gltf` or `.glb` file into chunks, and parses its JSON.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::schema::{Asset, Root};
use super::to_diagnostic;
use crate::formats::model::{Result, ensure};
use crate::formats::{Diagnostic, SourceText, limits};

/// Returns the JSON and the binary chunk, which may be empty. Tolerates incorrect padding and trailing bytes.
pub(crate) fn split_chunks(file: &[u8]) -> Result<(&[u8], &[u8])> {
    if !file.starts_with(b"glTF") {
        return Ok((file, &[]));
    }
    let truncation_error = |required_bytes: usize| {
        Diagnostic::error(format!(
            "the file is truncated: it has {} bytes, expected at least {required_bytes}",
            file.len()
        ))
    };
    let get_slice = |start: usize, length: usize| {
        file.get(start..start + length).ok_or_else(|| truncation_error(start + length))
    };
    let read_u32 = |offset: usize| {
        get_slice(offset, 4).map(|bytes| u32::from_le(bytemuck::pod_read_unaligned(bytes)) as usize)
    };
    let version = read_u32(4)?;
    ensure(version == 2, || format!("the GLB version is {version}, expected 2"))?;
    let length = get_slice(0, read_u32(8)?)?.len();
    let json = get_slice(20, read_u32(12)?)?;
    let next_chunk_offset = 20 + json.len();
    let has_binary = next_chunk_offset + 8 <= length && get_slice(next_chunk_offset + 4, 4)? == b"BIN\0";
    Ok((json, if has_binary { get_slice(next_chunk_offset + 8, read_u32(next_chunk_offset)?)? } else { &[] }))
}

pub(crate) fn parse_json(text: &SourceText) -> Result<Root> {
    /// Parsed first to check the limits, because zero-sized elements allocate no memory.
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct ObjectCounts {
        nodes: Vec<IgnoredAny>,
        materials: Vec<IgnoredAny>,
    }
    /// Parsed after a failure, to report an unsupported version such as glTF 1.0 instead of a JSON error.
    #[derive(Deserialize)]
    struct AssetOnly {
        asset: Asset,
    }
    let json = text.content.trim_end_matches('\0');
    let locate_error =
        |cause| match serde_json::from_str(json).map(|parsed: AssetOnly| check_version(&parsed.asset)) {
            Ok(Err(version_error)) => version_error,
            _ => locate_json_error(text, &cause),
        };
    let counts: ObjectCounts = serde_json::from_str(json).map_err(locate_error)?;
    limits::NODES.check(counts.nodes.len())?;
    limits::MATERIALS.check(counts.materials.len())?;
    limits::JSON_OBJECTS.check(memchr::memchr2_iter(b'{', b'[', json.as_bytes()).count())?;
    let root: Root = serde_json::from_str(json).or_else(|cause| {
        match is_notation_error(&cause).then(|| parse_leniently(json)) {
            Some(Ok(root)) => Ok(root),
            Some(Err(other_error)) if !is_notation_error(&other_error) => Err(to_diagnostic(other_error)),
            _ => Err(locate_error(cause)),
        }
    })?;
    check_version(&root.asset).map(|()| root)
}

/// Accepts duplicate keys, of which the last is used, integers written as `1.0` or `1e2`, and numbers beyond the
/// range of `f32`, as the specification allows. It is only a fallback: such files are rare, it needs several times
/// the memory, and its errors have no source position.
fn parse_leniently(json: &str) -> serde_json::Result<Root> {
    let mut value = serde_json::from_str(json)?;
    normalize_integers(&mut value);
    serde_json::from_value(value)
}

fn is_notation_error(cause: &serde_json::Error) -> bool {
    let message = cause.to_string();
    message.starts_with("duplicate field")
        || message.starts_with("number out of range")
        || message.contains("floating point") && message.contains(".0`")
}

pub(crate) fn normalize_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize_integers),
        Value::Object(fields) => fields.values_mut().for_each(normalize_integers),
        Value::Number(number)
            if let Some(float) = number.as_f64().filter(|&float| float as u64 as f64 == float) =>
        {
            *value = (float as u64).into();
        }
        _ => {}
    }
}

fn check_version(Asset { version, min_version }: &Asset) -> Result<()> {
    ensure(!version.is_empty(), || "the JSON is not glTF: asset.version is missing".into())?;
    ensure(
        min_version.as_deref().is_none_or(|minimum| minimum == "2.0") || !version.starts_with('2'),
        || format!("asset.minVersion is {}, expected 2.0", min_version.as_deref().unwrap_or_default()),
    )?;
    ensure(version.starts_with('2'), || format!("asset.version is {version}, expected 2.0"))
}

fn locate_json_error(text: &SourceText, cause: &serde_json::Error) -> Diagnostic {
    let lines_before = text.content.split_inclusive('\n').take(cause.line().saturating_sub(1));
    let offset = lines_before.map(str::len).sum::<usize>() + cause.column().saturating_sub(1);
    let offset = text.content.floor_char_boundary(offset);
    let description = cause.to_string();
    let message = match description.rsplit_once(" at line ") {
        _ if cause.is_eof() => "the JSON is truncated".into(),
        Some((message, _)) if cause.is_syntax() => {
            format!("the file is neither GLB nor valid JSON: {message}")
        }
        Some((message, _)) => message.into(),
        None => description,
    };
    Diagnostic::error(message).with_span(text, offset..offset)
}
