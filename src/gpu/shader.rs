//! Composes a kernel's source from WGSL files and generated constants.
//!
//! Constants are used instead of `override`s because they can also size a private array. A feature that a
//! scene lacks is a `false` constant, and its code is eliminated before the driver sees it.

use std::error::Error;
use std::fmt::Write;

use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::naga::{self, Span};

use super::dead_code::eliminate_dead_code;

/// A path for error messages, and WGSL text.
pub(crate) type SourceFile<'a> = (&'static str, &'a str);

/// The [`SourceFile`]s with these names under `shaders/`.
macro_rules! include_wgsl {
    ($($name:literal),* $(,)?) => {
        [$((
            concat!("shaders/", $name, ".wgsl"),
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl")),
        )),*]
    };
}

pub(crate) use include_wgsl;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shader {
    pub label: &'static str,
    pub source: String,
    /// Each file's path and byte offset in `source`.
    file_offsets: Vec<(&'static str, usize)>,
}

pub(crate) trait WgslLiteral: Copy {
    fn to_wgsl(self) -> String;
}

// A float is emitted as an abstract float, with the shortest digits that round-trip.
macro_rules! impl_wgsl_literal {
    ($($type:ty => $format:literal),*) => {$(
        impl WgslLiteral for $type {
            fn to_wgsl(self) -> String {
                format!($format, self)
            }
        }
    )*};
}

impl_wgsl_literal!(bool => "{}", u32 => "{}u", f32 => "{:e}", f64 => "{:e}");

impl Shader {
    pub(crate) fn new(label: &'static str, files: &[SourceFile]) -> Self {
        let (mut source, mut file_offsets) = (String::new(), Vec::new());
        for &(path, text) in files.iter().chain(&[("<generated constants>", "")]) {
            file_offsets.push((path, source.len()));
            source.extend([text, "\n"]);
        }
        Self { label, source, file_offsets }
    }

    pub(crate) fn with_constant(mut self, name: &str, value: impl WgslLiteral) -> Self {
        _ = writeln!(self.source, "const {name} = {};", value.to_wgsl());
        self
    }

    pub(crate) fn with_constants(self, table: &[(&str, impl WgslLiteral)]) -> Self {
        table.iter().fold(self, |shader, &(name, value)| shader.with_constant(name, value))
    }

    /// Returns a module with only the code and the bindings that `entry_point` can reach.
    pub(crate) fn build_module(&self, entry_point: &str) -> Result<naga::Module, String> {
        let mut module = naga::front::wgsl::parse_str(&self.source)
            .map_err(|error| self.format_error(error.labels().next().map(|(span, _)| span), &error))?;
        module.entry_points.retain(|entry| entry.name == entry_point);
        eliminate_dead_code(&mut module);
        Ok(module)
    }

    /// wgpu validates the module too, but has no source with which to locate an error.
    pub(crate) fn find_validation_error(&self, entry_point: &str) -> Option<String> {
        let module = self.build_module(entry_point).ok()?;
        let error = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).err()?;
        let innermost_span = error.spans().last().map(|(span, _)| *span);
        Some(self.format_error(innermost_span, error.as_inner()))
    }

    /// Returns `path:line:column: error: cause`.
    fn format_error(&self, span: Option<Span>, error: &(dyn Error + 'static)) -> String {
        let location = span.and_then(|span| {
            let offset = span.to_range()?.start;
            let &(path, file_offset) = self.file_offsets.iter().rfind(|(_, start)| *start <= offset)?;
            let preceding_text = &self.source[file_offset..offset];
            let column = preceding_text.chars().rev().take_while(|&character| character != '\n').count() + 1;
            Some(format!("{path}:{}:{column}", preceding_text.matches('\n').count() + 1))
        });
        let causes = std::iter::successors(Some(error), |&error| error.source());
        causes.fold(location.unwrap_or_else(|| self.label.into()), |message, cause| {
            format!("{message}: {cause}")
        })
    }
}
