//! Maps in the Universal Doom Map Format (UDMF) 1.1: blocks of `key = value;` in a `TEXTMAP` lump. Fields that
//! Doom's binary format lacks are ignored.

use glam::DVec2;

use super::hexen::{Action, Extensions};
use super::map::{DecodedMap, NO_SIDEDEF, parse_texture_name};
use crate::doom::{Linedef, Lump, Name, Sector, Sidedef, Thing};
use crate::formats::{Diagnostic, SourceText, limits};

/// The namespaces with Doom's line types. The others have Hexen's.
const DOOM_NAMESPACES: [&str; 4] = ["doom", "heretic", "strife", "zdoomtranslated"];
/// The range of Doom's 16.16 fixed-point lengths.
const MAX_LENGTH: f64 = 32768.0;

pub(super) fn decode_map(lump: &Lump, map_name: Name) -> Result<DecodedMap, Diagnostic> {
    let text = SourceText::decode(&lump.file.path.join(map_name.as_str()).join("TEXTMAP"), lump.bytes());
    let mut parser = Parser { text: &text, rest: &text.content };
    let (mut decoded, mut extensions, mut has_doom_types) =
        (DecodedMap::default(), Extensions::default(), false);
    while let keyword = parser.next_token()
        && !keyword.is_empty()
    {
        if parser.expect_token(&["=", "{"])? == "=" {
            let value = parser.parse_value()?;
            if keyword.eq_ignore_ascii_case("namespace") {
                has_doom_types = DOOM_NAMESPACES.contains(&value.to_lowercase().as_str());
            }
            continue;
        }
        let (block, map) = (parser.parse_block()?, &mut decoded.map);
        match keyword.to_lowercase().as_str() {
            "vertex" => map.vertices.push(block.get_point(["x", "y"])?),
            "sidedef" => map.sidedefs.push(block.to_sidedef()?),
            "sector" => map.sectors.push(block.to_sector()?),
            "linedef" => {
                map.linedefs.push(block.to_linedef(has_doom_types)?);
                extensions.actions.push(block.to_action()?);
            }
            "thing" => {
                map.things.push(block.to_thing()?);
                extensions.thing_ids.push(block.get_number("id", 0.0)? as u16);
            }
            _ => {}
        }
        let counts =
            [map.vertices.len(), map.sidedefs.len(), map.sectors.len(), map.linedefs.len(), map.things.len()];
        let result = counts.into_iter().try_for_each(|count| limits::MAP_RECORDS.check(count));
        result.map_err(|error| error.with_substring(&text, keyword))?;
    }
    Ok(DecodedMap { extensions: Some(extensions).filter(|_| !has_doom_types), ..decoded })
}

struct Parser<'a> {
    text: &'a SourceText,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    /// Returns a quoted string, a word or one other character; empty at the end.
    fn next_token(&mut self) -> &'a str {
        self.skip_comments();
        let is_in_word = |character: char| character.is_ascii_alphanumeric() || "_+-.".contains(character);
        let length = match self.rest.chars().next() {
            Some('"') => measure_string(self.rest),
            Some(first) if !is_in_word(first) => first.len_utf8(),
            _ => self.rest.find(|character| !is_in_word(character)).unwrap_or(self.rest.len()),
        };
        let token;
        (token, self.rest) = self.rest.split_at(length);
        token
    }

    fn skip_comments(&mut self) {
        loop {
            self.rest = self
                .rest
                .trim_start_matches(|character: char| character.is_whitespace() || character == '\0');
            let end = match self.rest.get(..2) {
                Some("//") => self.rest.find(['\n', '\r']),
                Some("/*") => self.rest[2..].find("*/").map(|offset| offset + 4),
                _ => return,
            };
            self.rest = &self.rest[end.unwrap_or(self.rest.len())..];
        }
    }

    fn expect_token(&mut self, expected: &[&str]) -> Result<&'a str, Diagnostic> {
        match self.next_token() {
            token if expected.contains(&token) => Ok(token),
            token => {
                let message = format!("expected `{}`", expected.join("` or `"));
                Err(Diagnostic::error(message).with_substring(self.text, token))
            }
        }
    }

    /// Parses the rest of an assignment, and returns the value without its quotes.
    fn parse_value(&mut self) -> Result<&'a str, Diagnostic> {
        let value = self.next_token().trim_matches('"');
        self.expect_token(&[";"]).map(|_| value)
    }

    /// Parses the rest of a block, after its `{`.
    fn parse_block(&mut self) -> Result<Block<'a>, Diagnostic> {
        let mut fields = Vec::new();
        while let key = self.next_token()
            && key != "}"
        {
            self.expect_token(&["="])?;
            fields.push((key, self.parse_value()?));
            limits::MAP_RECORDS.check(fields.len()).map_err(|error| error.with_substring(self.text, key))?;
        }
        Ok(Block { text: self.text, fields })
    }
}

/// The length in bytes of the quoted string at the start of `text`, or of all `text` if it is not closed.
fn measure_string(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'"' => return index + 1,
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    text.len()
}

struct Block<'a> {
    text: &'a SourceText,
    fields: Vec<(&'a str, &'a str)>,
}

impl Block<'_> {
    fn get_text(&self, key: &str) -> Option<&str> {
        self.fields.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| *value)
    }

    fn is_true(&self, key: &str) -> bool {
        self.get_text(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    fn parse_number(&self, key: &str, default: f64, max_magnitude: f64) -> Result<f64, Diagnostic> {
        let Some(value) = self.get_text(key) else { return Ok(default) };
        let parse_hexadecimal = || u32::from_str_radix(value.strip_prefix("0x")?, 16).ok().map(f64::from);
        let number = value.parse().ok().or_else(parse_hexadecimal);
        number.filter(|number: &f64| number.abs() <= max_magnitude).ok_or_else(|| {
            let message =
                format!("{key} is {value:.40}, expected a number of magnitude at most {max_magnitude}");
            Diagnostic::error(message).with_substring(self.text, value)
        })
    }

    fn get_number(&self, key: &str, default: f64) -> Result<f64, Diagnostic> {
        self.parse_number(key, default, u32::MAX.into())
    }

    fn get_length(&self, key: &str) -> Result<f64, Diagnostic> {
        self.parse_number(key, 0.0, MAX_LENGTH)
    }

    fn get_point(&self, [x_key, y_key]: [&str; 2]) -> Result<DVec2, Diagnostic> {
        Ok(DVec2::new(self.get_length(x_key)?, self.get_length(y_key)?))
    }

    /// A negative index is none.
    fn get_index(&self, key: &str) -> Result<Option<usize>, Diagnostic> {
        self.get_number(key, -1.0).map(|index| (index >= 0.0).then_some(index as usize))
    }

    fn to_sidedef(&self) -> Result<Sidedef, Diagnostic> {
        let [upper, lower, middle] = ["texturetop", "texturebottom", "texturemiddle"]
            .map(|key| parse_texture_name(self.get_text(key)?.as_bytes()));
        let (offset, sector) =
            (self.get_point(["offsetx", "offsety"])?, self.get_number("sector", 0.0)? as usize);
        Ok(Sidedef { offset, upper, lower, middle, sector })
    }

    fn to_sector(&self) -> Result<Sector, Diagnostic> {
        Ok(Sector {
            floor_height: self.get_length("heightfloor")?,
            ceiling_height: self.get_length("heightceiling")?,
            floor_flat: Name::new(self.get_text("texturefloor").unwrap_or("-")),
            ceiling_flat: Name::new(self.get_text("textureceiling").unwrap_or("-")),
            light_level: self.get_number("lightlevel", 160.0)? as u8,
            special: self.get_number("special", 0.0)? as u16,
            tag: self.get_number("id", 0.0)? as u16,
        })
    }

    fn to_linedef(&self, has_doom_types: bool) -> Result<Linedef, Diagnostic> {
        let flags = [
            ("blocking", Linedef::BLOCKING),
            ("twosided", Linedef::TWO_SIDED),
            ("dontpegtop", Linedef::UPPER_UNPEGGED),
            ("dontpegbottom", Linedef::LOWER_UNPEGGED),
            ("secret", Linedef::SECRET),
            ("dontdraw", Linedef::HIDDEN),
        ];
        let tag = self.get_number("arg0", 0.0)?.max(self.get_number("id", 0.0)?);
        let [special, tag] = if has_doom_types { [self.get_number("special", 0.0)?, tag] } else { [0.0; 2] };
        Ok(Linedef {
            vertices: [self.get_number("v1", 0.0)? as usize, self.get_number("v2", 0.0)? as usize],
            flags: flags.into_iter().filter(|(key, _)| self.is_true(key)).map(|(_, flag)| flag).sum(),
            special: special as u16,
            tag: tag as u16,
            front: self.get_index("sidefront")?.unwrap_or(NO_SIDEDEF),
            back: self.get_index("sideback")?,
        })
    }

    fn to_action(&self) -> Result<Action, Diagnostic> {
        let mut arguments = [0; 5];
        for (argument, key) in arguments.iter_mut().zip(["arg0", "arg1", "arg2", "arg3", "arg4"]) {
            *argument = self.get_number(key, 0.0)? as u16;
        }
        Ok(Action {
            special: self.get_number("special", 0.0)? as u16,
            arguments,
            is_crossed: self.is_true("playercross"),
            is_used: ["playeruse", "playerpush", "impact"].into_iter().any(|key| self.is_true(key)),
            is_repeatable: self.is_true("repeatspecial"),
        })
    }

    fn to_thing(&self) -> Result<Thing, Diagnostic> {
        let skill_flag = if self.is_true("skill3") { Thing::MEDIUM_SKILL } else { 0 };
        Ok(Thing {
            position: self.get_point(["x", "y"])?,
            angle: self.get_number("angle", 0.0)?,
            type_number: self.get_number("type", 0.0)? as u16,
            flags: skill_flag | if self.is_true("single") { 0 } else { Thing::MULTIPLAYER_ONLY },
        })
    }
}
