//! The PLY header, which declares the body's encoding, elements and properties.

use crate::formats::model::{Result, ensure};
use crate::formats::{Diagnostic, SourceText};

pub(crate) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// File names from MeshLab's `comment TextureFile` lines.
    pub textures: Vec<String>,
    /// Byte offset of the end of `end_header` in the decoded text.
    pub end_offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

pub(crate) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub(crate) struct Property {
    pub name: String,
    pub scalar_type: ScalarType,
    /// The type of the length prefix, if the property is a list.
    pub length_type: Option<ScalarType>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ScalarType {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl ScalarType {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::I8,
            "uchar" | "uint8" => Self::U8,
            "short" | "int16" => Self::I16,
            "ushort" | "uint16" => Self::U16,
            "int" | "int32" => Self::I32,
            "uint" | "uint32" => Self::U32,
            "float" | "float32" => Self::F32,
            "double" | "float64" => Self::F64,
            _ => return None,
        })
    }

    pub(crate) fn byte_size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 4, 8][self as usize]
    }

    pub(crate) fn is_integer(self) -> bool {
        !matches!(self, Self::F32 | Self::F64)
    }
}

impl Element {
    /// Returns the index of the first property that has one of `names` and matches `is_list`.
    pub(crate) fn find_property(&self, names: &[&str], is_list: bool) -> Option<usize> {
        let is_match = |property: &Property| {
            names.contains(&property.name.as_str()) && property.length_type.is_some() == is_list
        };
        self.properties.iter().position(is_match)
    }
}

/// Ignores unrecognized lines, because exporters write free-form text into the header.
pub(crate) fn parse_header(text: &SourceText) -> Result<Header> {
    let mut lines = text.content.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let is_ply = lines.next().is_some_and(|line| line.eq_ignore_ascii_case("ply"));
    ensure(is_ply, || "the file does not begin with \"ply\"".into())?;
    let (mut encoding, mut elements, mut textures) = (None, Vec::<Element>::new(), Vec::new());
    for line in lines {
        let line_error = |message: &str| text.build_error(line, message);
        let parse_type = |name| {
            ScalarType::from_name(name)
                .ok_or_else(|| line_error(&format!("unknown property type \"{name}\"")))
        };
        let lowercase = line.to_ascii_lowercase();
        match lowercase.split_whitespace().collect::<Vec<_>>()[..] {
            ["format", "ascii", ..] => encoding = Some(Encoding::Text),
            ["format", "binary_little_endian", ..] => encoding = Some(Encoding::LittleEndian),
            ["format", "binary_big_endian", ..] => encoding = Some(Encoding::BigEndian),
            ["format", ..] => {
                return Err(line_error("expected ascii, binary_little_endian or binary_big_endian"));
            }
            ["element", name, count, ..] if let Ok(count) = count.parse() => {
                elements.push(Element { name: name.into(), count, properties: Vec::new() });
            }
            ["element", ..] => return Err(line_error("expected an element's name and count")),
            ["property", ref tokens @ ..] => {
                let (length_type, value_type, name) = match *tokens {
                    ["list", length, value_type, name, ..] => (Some(parse_type(length)?), value_type, name),
                    [value_type, name, ..] => (None, value_type, name),
                    _ => return Err(line_error("expected a property's type and name")),
                };
                let element =
                    elements.last_mut().ok_or_else(|| line_error("a property comes before any element"))?;
                element.properties.push(Property {
                    name: name.into(),
                    scalar_type: parse_type(value_type)?,
                    length_type,
                });
            }
            ["comment", key @ "texturefile", _, ..] if let Some((prefix, _)) = lowercase.split_once(key) => {
                textures.push(line[prefix.len() + key.len()..].trim().to_owned());
            }
            ["end_header"] => {
                let encoding = encoding.ok_or_else(|| line_error("the header has no format line"))?;
                return Ok(Header { encoding, elements, textures, end_offset: text.compute_span(line).end });
            }
            _ => {}
        }
    }
    Err(Diagnostic::error("the file is truncated: its header has no end_header"))
}
