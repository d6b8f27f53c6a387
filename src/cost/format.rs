//! Formats numbers and names for display.

use crate::frame::Metric;

/// Inserts thousands separators: `1,204`.
pub(crate) fn format_integer(count: impl Into<u64>) -> String {
    let digits = count.into().to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Pluralizes `noun`: `1 pixel`, `1,204 pixels`.
pub(crate) fn format_count(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{} {noun}s", format_integer(count)),
    }
}

/// Rounds a non-negative `number` to about three significant digits.
pub(crate) fn format_rounded(number: f64) -> String {
    match number {
        99.95.. => format_integer(number.round() as u64),
        0.995.. => format!("{number:.1}"),
        _ => format!("{number:.2}"),
    }
}

/// `fraction` must be non-negative. A positive value is never shown as `0%`.
pub(crate) fn format_percent(fraction: f64) -> String {
    match fraction * 100.0 {
        0.0 => "0%".into(),
        ..0.05 => "<0.1%".into(),
        percent @ ..9.95 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

/// Replaces control characters, so that a name from a file stays on one line.
pub(crate) fn sanitize_text(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl Metric {
    pub(crate) fn title(self) -> &'static str {
        self.labels().0
    }

    /// The singular noun for one unit of the metric.
    pub(crate) fn unit(self) -> &'static str {
        self.labels().1
    }

    /// For example `cost per pixel` or `visits per pixel`.
    pub(crate) fn format_per_pixel_label(self) -> String {
        match self {
            Self::Total | Self::Indirect => "cost per pixel".into(),
            Self::Divergence => "idle lanes".into(),
            _ => format!("{}s per pixel", self.unit()),
        }
    }

    /// For example `1,204` or `40%`.
    pub(crate) fn format_tick(self, value: u32) -> String {
        format_integer(value) + self.number_suffix()
    }

    pub(crate) fn number_suffix(self) -> &'static str {
        if self == Self::Divergence { "%" } else { "" }
    }

    /// For example `12 visits` or `40% idle lanes`.
    pub(crate) fn format_value(self, value: u32) -> String {
        match self {
            Self::Divergence => format!("{} {}s", self.format_tick(value), self.unit()),
            _ => format_count(value, self.unit()),
        }
    }

    fn labels(self) -> (&'static str, &'static str) {
        match self {
            Self::Total => ("Total cost", "unit"),
            Self::Nodes => ("Node visits", "visit"),
            Self::Primitives => ("Primitive tests", "test"),
            Self::Alpha => ("Alpha lookups", "lookup"),
            Self::Continued => ("Continued rays", "ray"),
            Self::Shadow => ("Shadow rays", "ray"),
            Self::Depth => ("Ray depth", "level"),
            Self::Indirect => ("Indirect cost", "unit"),
            Self::Steps => ("Grid steps", "cell"),
            Self::Divergence => ("Divergence", "idle lane"),
        }
    }
}
