//! The line grammar that OBJ and MTL share.

use crate::terminal::get_invalid_byte;

/// ZBrush writes vertex colors in comments that start with this keyword.
pub(crate) const POLYPAINT_KEYWORD: &str = "#MRGB";

/// A keyword and the rest of its line. A backslash at the end of a line continues it.
#[derive(Clone, Copy)]
pub(crate) struct Statement<'a> {
    pub keyword: &'a str,
    pub arguments: &'a str,
}

pub(crate) fn parse_statements(mut text: &str) -> impl Iterator<Item = Statement<'_>> {
    let find_line_end = |text: &str| memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len());
    std::iter::from_fn(move || {
        text = text.trim_ascii_start();
        while text.starts_with('#') && split_first_token(text).0 != POLYPAINT_KEYWORD {
            text = text[find_line_end(text)..].trim_ascii_start();
        }
        let mut end = find_line_end(text);
        while end < text.len() && is_continued(&text[..end]) {
            end = text.len() - text[end..].trim_ascii_start().len();
            end += find_line_end(&text[end..]);
        }
        let line;
        (line, text) = text.split_at(end);
        let (keyword, arguments) = split_first_token(line);
        (!keyword.is_empty()).then_some(Statement { keyword, arguments })
    })
}

/// A backslash after a byte that is not UTF-8 belongs to a name: it can end a Shift JIS or GBK character.
fn is_continued(line: &str) -> bool {
    let prefix = line.trim_ascii_end().strip_suffix('\\');
    prefix.is_some_and(|prefix| prefix.chars().next_back().and_then(get_invalid_byte).is_none())
}

/// Splits `text` into its first token and the remainder, without the whitespace between them.
pub(crate) fn split_first_token(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

impl<'a> Statement<'a> {
    pub(crate) fn has_keyword(self, keyword: &str) -> bool {
        self.keyword.eq_ignore_ascii_case(keyword)
    }

    /// The tokens before any comment. The `#` in `1.#INF`, Windows' notation for infinity, starts no comment.
    pub(crate) fn tokens(self) -> impl Iterator<Item = &'a str> {
        let mut hash_offsets = memchr::memchr_iter(b'#', self.arguments.as_bytes());
        let end = hash_offsets
            .find(|&index| !self.arguments[..index].ends_with(['.', ',']))
            .unwrap_or(self.arguments.len());
        let tokens = self.arguments[..end].split_ascii_whitespace().map(|token| token.trim_end_matches('\\'));
        tokens.filter(|token| !token.is_empty())
    }

    /// The arguments as one name, which may contain spaces, and a `#` as in 3ds Max's `Material #25`.
    pub(crate) fn parse_name(self) -> &'a str {
        let is_whitespace_at =
            |index: usize| self.arguments.as_bytes().get(index).is_none_or(u8::is_ascii_whitespace);
        let mut hash_offsets = self.arguments.match_indices('#').map(|(index, _)| index);
        let comment_start = hash_offsets
            .find(|&index| is_whitespace_at(index.wrapping_sub(1)) && is_whitespace_at(index + 1));
        self.arguments[..comment_start.unwrap_or(self.arguments.len())].trim().trim_matches('"')
    }
}
