//! Patching the header. A changed value is replaced in its line, which keeps the line's comment.

use std::collections::HashSet;
use std::ops::Range;

use super::{Patcher, TextEdit};
use crate::formats::maze::native::header::iter_statements;
use crate::formats::maze::native::tokens::Token;
use crate::formats::maze::native::write::format_comment;
use crate::formats::maze::native::write::{format_settings, format_start_attributes};
use crate::formats::maze::native::{SIGNATURE, VERSION, has_header};
use crate::formats::maze::rows::iter_nonblank_lines;
use crate::maze::TextureSource;

impl<'a> Patcher<'a> {
    pub(super) fn patch_header(&mut self, needs_start_line: bool) {
        for (setting, parsed_setting) in
            format_settings(self.target).into_iter().zip(format_settings(&self.parsed))
        {
            if setting != parsed_setting {
                self.patch_statement(setting.0, setting.1);
            }
        }
        self.patch_start(needs_start_line);
        self.declare_unreferenced_textures();
    }

    /// `None` for `arguments` removes the statement.
    fn patch_statement(&mut self, keyword: &str, arguments: Option<String>) {
        let statements = self.find_statements(keyword);
        match (statements.last(), arguments) {
            (Some(tokens), Some(arguments)) => self.edits.push((self.compute_span(&tokens[1..]), arguments)),
            (None, Some(arguments)) => self.new_statements.push(format!("{keyword} {arguments}")),
            (_, None) => statements
                .iter()
                .for_each(|tokens| self.edits.push((self.compute_span(tokens), String::new()))),
        }
    }

    fn patch_start(&mut self, needs_start_line: bool) {
        let mut new_attributes = String::new();
        let attributes = format_start_attributes(self.target.start).into_iter();
        for ((name, value), (_, parsed_value)) in attributes.zip(format_start_attributes(self.parsed.start)) {
            match self.find_start_attribute(name) {
                _ if value == parsed_value => {}
                Some(token) => self.edits.push((self.compute_span(&[token]), value)),
                None => new_attributes += &format!(" {name}={value}"),
            }
        }
        if needs_start_line || !new_attributes.is_empty() {
            match self.find_statements("start").last().map(|tokens| self.compute_span(tokens).end) {
                Some(end) => self.edits.push((end..end, new_attributes)),
                None => self.new_statements.push(format!("start{new_attributes}")),
            }
        }
    }

    /// Adds a `picture` line for each texture file that the text omits, so that it stays available in the editor.
    fn declare_unreferenced_textures(&mut self) {
        let names = &self.serializer.texture_names;
        let references = self.header.texture_references.iter();
        let mut declared_names: HashSet<_> =
            references.map(|reference| &names[usize::from(reference.texture_index)]).collect();
        for (texture, name) in self.target.textures.iter().zip(names) {
            if matches!(texture.source, TextureSource::File(_)) && declared_names.insert(name) {
                self.new_statements.push(format!("picture {name}"));
            }
        }
    }

    /// Inserts `new_statements` below the last statement, so that a comment above `grid` stays there.
    pub(super) fn append_statements(&mut self) {
        let (_, remainder) =
            self.iter_header_statements().last().expect("a header starts with the signature");
        let end = self.text.compute_span(remainder.lexeme).end;
        let lines = self.new_statements.iter().map(|statement| format!("{}{statement}", self.line_ending));
        self.edits.extend(lines.map(|line| (end..end, line)));
    }

    /// Gives a bare grid an empty header. The text above and below the grid becomes comments above it.
    pub(super) fn compute_header_insertion(&self) -> Vec<TextEdit> {
        let content = &*self.text.content;
        let [first, last] =
            [0, self.rows.lines.len() - 1].map(|y| self.text.compute_span(self.rows.lines[y]));
        let (start, end) = (content[..first.start].trim_end_matches([' ', '\t']).len(), last.end);
        let comments = (iter_nonblank_lines(&content[..start]).chain(iter_nonblank_lines(&content[end..])))
            .map(format_comment);
        let lines = comments.chain([format!("{SIGNATURE} {VERSION}"), "grid".to_owned()]);
        let header = lines.map(|line| line + self.line_ending).collect();
        vec![(0..start, header), (end..content.len(), self.line_ending.to_owned())]
    }

    /// Returns the value of the last `start` attribute called `name`.
    pub(super) fn find_start_attribute(&self, name: &str) -> Option<Token<'a>> {
        let attributes = self.find_statements("start").into_iter().flatten().map(Token::split_key_value);
        attributes.rev().find(|(key, _)| key.is_keyword(name)).map(|(_, value)| value)
    }

    /// Returns the tokens of each statement that starts with `keyword`.
    fn find_statements(&self, keyword: &str) -> Vec<Vec<Token<'a>>> {
        self.iter_header_statements()
            .filter(|(first_token, _)| first_token.is_keyword(keyword))
            .map(|(first_token, mut remainder)| {
                std::iter::successors(Some(first_token), |_| remainder.next_token()).collect()
            })
            .collect()
    }

    fn iter_header_statements(&self) -> impl Iterator<Item = (Token<'a>, Token<'a>)> + use<'a> {
        let has_header = has_header(self.text);
        iter_statements(self.text).take_while(move |(keyword, _)| has_header && !keyword.is_keyword("grid"))
    }

    fn compute_span(&self, tokens: &[Token]) -> Range<usize> {
        let [first, last] = [0, tokens.len() - 1].map(|index| self.text.compute_span(tokens[index].lexeme));
        first.start..last.end
    }
}
