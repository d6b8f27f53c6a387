//! Converts view options to and from JSON, and to command-line arguments. A flag is derived from its JSON
//! key.

use std::path::Path;

use serde_json::{Map, Value};

use super::ViewOptions;

impl ViewOptions {
    /// Formats `file` and every non-default option as shell-quoted arguments.
    pub(crate) fn format_arguments(&self, file: &Path) -> String {
        let file = file.to_string_lossy();
        let file =
            quote_for_shell(&if file.starts_with('-') { format!("./{file}") } else { file.into_owned() });
        let options = self.collect_non_default_fields().into_iter().map(|(field, value)| match value {
            Value::Bool(_) => format_flag(&field),
            // These are `f64`, so that they can address georeferenced coordinates.
            Value::Array(elements) if matches!(field.as_str(), "eye" | "look_at") => {
                let coordinates = elements.iter().filter_map(Value::as_f64).map(|value| value.to_string());
                format!("{}={}", format_flag(&field), Vec::from_iter(coordinates).join(","))
            }
            Value::Array(elements) => {
                let elements: Vec<String> = elements.iter().map(format_value).collect();
                format!("{}={}", format_flag(&field), elements.join(if field == "size" { "x" } else { "," }))
            }
            _ => format!("{}={}", format_flag(&field), format_value(&value)),
        });
        Vec::from_iter([file].into_iter().chain(options)).join(" ")
    }

    /// Returns the flags that are set in `self` and have a different value in `other`.
    pub(crate) fn list_differing_options(&self, other: &Self) -> Vec<String> {
        let other = serde_json::json!(other);
        let differing =
            self.collect_non_default_fields().into_iter().filter(|(field, value)| other[field] != *value);
        differing.map(|(field, _)| format_flag(&field)).collect()
    }

    /// Deserializes and validates options from a baseline or an embedded view.
    pub(crate) fn from_json(options: Value) -> Result<Self, String> {
        let view: Self = serde_json::from_value(options).map_err(|cause| cause.to_string())?;
        view.validate()?;
        Ok(view)
    }

    pub(super) fn collect_non_default_fields(&self) -> Map<String, Value> {
        let [view, default] = [self, &Self::default()].map(serialize_fields);
        view.into_iter().filter(|(field, value)| default.get(field) != Some(value)).collect()
    }
}

/// Converts the paths lossily, because JSON cannot represent a path that is not valid Unicode.
fn serialize_fields(view: &ViewOptions) -> Map<String, Value> {
    let mut view = view.clone();
    for path in [&mut view.setup.environment, &mut view.wad.iwad].into_iter().flatten() {
        *path = path.to_string_lossy().into_owned().into();
    }
    serde_json::to_value(view).and_then(serde_json::from_value).unwrap_or_default()
}

fn format_flag(field: &str) -> String {
    format!("--{}", field.replace('_', "-"))
}

fn format_value(value: &Value) -> String {
    match value {
        Value::String(text) => quote_for_shell(text),
        // The shortest decimal that round-trips to the same `f32`.
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or_default() as f32).to_string(),
        _ => value.to_string(),
    }
}

fn quote_for_shell(text: &str) -> String {
    let is_shell_safe = |character: char| character.is_alphanumeric() || "_-+./:,@".contains(character);
    match text {
        _ if !text.is_empty() && text.chars().all(is_shell_safe) => text.to_owned(),
        // A Windows path cannot contain a double quote.
        _ if cfg!(windows) => format!("\"{text}\""),
        _ => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
