//! The stack of open blocks, and the bodies that loops, conditions and groups run.

use std::ops::Range;

use super::arguments::{ArgumentParser, SourceLocation};
use super::expression::EvaluationContext;
use super::groups::OpenGroup;
use super::lexer::{Lexer, TokenKind};
use super::solids::Operation;
use super::{CommandResult, WorldParser, commands};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, SourceText, limits};

const END_HINT: &str = "close it with World.End";

/// A command whose `End` has not been reached yet.
pub(super) struct Block {
    kind: BlockKind,
    /// The name and line of the opening command.
    command: (&'static str, usize),
    location: SourceLocation,
}

pub(super) enum BlockKind {
    Group(Box<OpenGroup>),
    Solid(Operation),
    /// Marks the start of a [`Body`], which cannot close the blocks around it.
    Body,
}

/// The commands between a command and its `End` or `Else`, to be run any number of times.
#[derive(Clone)]
pub(super) struct Body {
    pub text: SourceText,
    pub span: Range<usize>,
    /// The line number at the start of `span`.
    pub line: usize,
    /// A lower bound on the number of runs after the current one.
    pub future_run_count: usize,
}

impl Body {
    /// Returns a body that consists of the next token of `arguments`.
    pub(super) fn from_next_token(arguments: &ArgumentParser) -> Self {
        let (span, line) = (arguments.next.span.clone(), arguments.next.line);
        Self { text: arguments.text.clone(), span, line, future_run_count: 0 }
    }

    pub(super) fn create_parser(&self, context: EvaluationContext) -> ArgumentParser<'_> {
        let lexer = Lexer::for_span(&self.text, self.span.clone(), self.line);
        let mut parser = ArgumentParser::from_lexer(lexer, context);
        parser.future_run_count = self.future_run_count;
        parser
    }
}

pub(super) fn parse_end(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let Some(block) = world.blocks.pop_if(|block| !matches!(block.kind, BlockKind::Body)) else {
        if std::mem::take(&mut world.has_unknown_command) {
            return Ok(());
        }
        let error = Diagnostic::error("World.End has no open block to close");
        return Err(arguments.attach_span(error.with_hint("to end the scene, use ~")));
    };
    world.close_block(block, arguments)
}

impl WorldParser<'_> {
    pub(super) fn open_block(&mut self, kind: BlockKind, arguments: &ArgumentParser) -> CommandResult {
        self.blocks.push(Block {
            kind,
            command: self.current_command,
            location: arguments.previous_location(),
        });
        self.check_limit(limits::BLOCK_NESTING, self.blocks.len(), arguments)
    }

    fn close_block(&mut self, block: Block, arguments: &mut ArgumentParser) -> CommandResult {
        self.set_current_command(block.command);
        match block.kind {
            BlockKind::Group(group) => self.close_group(*group, &block.location, arguments),
            BlockKind::Solid(operation) => self.close_solid(operation, &block.location, arguments)?,
            BlockKind::Body => {}
        }
        Ok(())
    }

    /// Reports and closes each block after the first `block_count`.
    pub(super) fn close_unterminated_blocks(&mut self, block_count: usize, arguments: &mut ArgumentParser) {
        for block in self.blocks.split_off(block_count).into_iter().rev() {
            let error = match &block.kind {
                BlockKind::Group(group) => {
                    format!("unterminated group \"{}\"", format_excerpt(&group.template.name))
                }
                _ => format!("unterminated World.{}", block.command.0),
            };
            if self.can_continue() {
                self.errors.push(block.location.attach_span(Diagnostic::error(error).with_hint(END_HINT)));
            }
            // The missing `End` is the cause of any further error.
            self.close_block(block, arguments).ok();
        }
    }

    /// Reads up to the `End` of the current command without running anything. With `allows_else` it also stops at
    /// that command's `Else`, and then returns `true`.
    pub(super) fn scan_body(
        &mut self,
        arguments: &mut ArgumentParser,
        allows_else: bool,
    ) -> Result<(Body, bool), Diagnostic> {
        arguments.expect_end()?;
        let (location, mut body) = (arguments.previous_location(), Body::from_next_token(arguments));
        let mut depth = 0;
        arguments.is_body_scanned = true;
        loop {
            let token = arguments.skip_token();
            let command = match token.kind {
                TokenKind::Command | TokenKind::Invalid(_) => {
                    commands::resolve_command(arguments.text, &token)
                }
                TokenKind::End => {
                    let error = Diagnostic::error(format!("unterminated World.{}", self.current_command.0));
                    return Err(location.attach_span(error.with_hint(END_HINT)));
                }
                _ => continue,
            };
            // An invalid token may be a misspelled `End`, so it is unknown where parsing could resume.
            let command = command.inspect_err(|_| self.is_stopped = true)?;
            let is_else = allows_else && command.name == "Else";
            if depth == 0 && (is_else || command.name == "End") {
                body.span.end = token.span.start;
                return self.add_evaluated_bytes(body.span.len(), arguments).map(|()| (body, is_else));
            }
            depth = depth + usize::from(command.is_block) - usize::from(command.name == "End");
            self.check_limit(limits::BLOCK_NESTING, self.blocks.len() + depth, arguments)?;
        }
    }

    /// Runs `body` with the variables of `arguments`. `format_note` describes this run in its errors and warnings.
    /// Returns whether it had no errors.
    pub(super) fn run_body(
        &mut self,
        body: &Body,
        arguments: &mut ArgumentParser,
        format_note: impl Fn() -> Option<String>,
    ) -> Result<bool, Diagnostic> {
        let (error_count, warning_count) = (self.errors.len(), self.loader.warnings.len());
        let command = self.current_command;
        self.add_evaluated_bytes(body.span.len(), arguments)?;
        self.open_block(BlockKind::Body, arguments)?;
        let block_count = self.blocks.len();
        let mut parser = body.create_parser(std::mem::take(&mut arguments.context));
        self.run_commands(&mut parser);
        self.close_unterminated_blocks(block_count, &mut parser);
        self.blocks.pop();
        arguments.context = parser.context;
        self.set_current_command(command);

        // A loop would repeat a warning in every iteration.
        for warning in self.loader.warnings.split_off(warning_count) {
            if !self.loader.warnings.iter().any(|earlier| earlier.has_same_location(&warning)) {
                self.loader.warnings.push(warning);
            }
        }
        for diagnostic in
            self.errors[error_count..].iter_mut().chain(&mut self.loader.warnings[warning_count..])
        {
            diagnostic.add_notes(format_note());
        }
        Ok(self.errors.len() == error_count && self.can_continue())
    }

    /// Bounds the running time of all blocks.
    pub(super) fn add_evaluated_bytes(&mut self, count: usize, arguments: &ArgumentParser) -> CommandResult {
        self.evaluated_byte_count += count;
        self.check_evaluated_bytes(0, arguments)
    }

    /// `pending_count` is a number of bytes that are certain to be added.
    pub(super) fn check_evaluated_bytes(
        &mut self,
        pending_count: usize,
        arguments: &ArgumentParser,
    ) -> CommandResult {
        self.check_limit(
            limits::EVALUATED_BYTES,
            self.evaluated_byte_count.saturating_add(pending_count),
            arguments,
        )
    }
}
