//! Reads the records of an ASCII or binary PLY body.

use std::str::SplitAsciiWhitespace;

use super::header::{Element, ScalarType};
use crate::formats::model::vertices::expect_number;
use crate::formats::model::{Result, ensure};
use crate::formats::{Diagnostic, SourceText};

pub(crate) enum Body<'a> {
    Text { text: &'a SourceText, tokens: SplitAsciiWhitespace<'a> },
    Binary { bytes: &'a [u8], is_big_endian: bool },
}

impl Body<'_> {
    /// Calls `on_record` for each record of `element`, with one list of values per property.
    pub(crate) fn read_records(
        &mut self,
        element: &Element,
        mut on_record: impl FnMut(&[Vec<f64>]) -> Result<()>,
    ) -> Result<()> {
        let Element { name, count, properties } = element;
        if let Self::Binary { bytes, .. } = self {
            let min_record_size: usize = properties
                .iter()
                .map(|property| property.length_type.unwrap_or(property.scalar_type).byte_size())
                .sum();
            ensure(count.saturating_mul(min_record_size) <= bytes.len(), || {
                format!("the file is truncated: {count} {name} records cannot fit in {} bytes", bytes.len())
            })?;
        }
        let mut record = vec![Vec::new(); properties.len()];
        for record_index in (0..*count).take_while(|_| !properties.is_empty()) {
            let truncation_error = || {
                Diagnostic::error(format!(
                    "the file is truncated: it has {record_index} of {count} {name} records"
                ))
            };
            for (property, values) in properties.iter().zip(&mut record) {
                let length = match property.length_type {
                    Some(scalar_type) => {
                        self.read_scalar(scalar_type)?.ok_or_else(truncation_error)? as usize
                    }
                    None => 1,
                };
                if matches!(self, Self::Binary { bytes, .. } if length > bytes.len()) {
                    return Err(truncation_error());
                }
                values.clear();
                for _ in 0..length {
                    values.push(self.read_scalar(property.scalar_type)?.ok_or_else(truncation_error)?);
                }
            }
            on_record(&record)?;
        }
        Ok(())
    }

    fn read_scalar(&mut self, scalar_type: ScalarType) -> Result<Option<f64>> {
        match self {
            Self::Text { text, tokens } => tokens.next().map(|token| expect_number(text, token)).transpose(),
            Self::Binary { bytes, is_big_endian } => Ok(bytes
                .split_off(..scalar_type.byte_size())
                .map(|bytes| decode_scalar(scalar_type, bytes, *is_big_endian))),
        }
    }
}

fn decode_scalar(scalar_type: ScalarType, bytes: &[u8], is_big_endian: bool) -> f64 {
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    let bits = if is_big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rfold(0, append) };
    match scalar_type {
        ScalarType::I8 => (bits as i8).into(),
        ScalarType::I16 => (bits as i16).into(),
        ScalarType::I32 => (bits as i32).into(),
        ScalarType::U8 | ScalarType::U16 | ScalarType::U32 => (bits as u32).into(),
        ScalarType::F32 => f32::from_bits(bits as u32).into(),
        ScalarType::F64 => f64::from_bits(bits),
    }
}
