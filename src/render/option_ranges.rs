//! The valid range of each view option, shared by the command line, JSON input and the viewer's sliders.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::ViewOptions;
use crate::formats::limits;
use crate::scene::MAX_DEPTH;

pub(crate) const SAMPLES_RANGE: RangeInclusive<u32> = 1..=limits::SAMPLES.max as u32;
pub(crate) const DEPTH_RANGE: RangeInclusive<u32> = 1..=MAX_DEPTH;
pub(crate) const BVH_LEVEL_RANGE: RangeInclusive<u32> = 1..=64;
/// For `--cutoff`, `--blend` and the maze generator's fractions.
pub(crate) const FRACTION_RANGE: RangeInclusive<f32> = 0.0..=1.0;
/// In stops.
pub(crate) const EXPOSURE_RANGE: RangeInclusive<f32> = -40.0..=40.0;
/// In degrees.
pub(crate) const ROTATION_RANGE: RangeInclusive<f32> = -360.0..=360.0;
/// In degrees.
pub(crate) const ELEVATION_RANGE: RangeInclusive<f32> = -90.0..=90.0;
/// For `--point-size` and `--line-width`.
pub(crate) const RADIUS_FACTOR_RANGE: RangeInclusive<f32> = 0.01..=100.0;
/// In degrees. Both 0 and this value are excluded.
const MAX_FOV: f32 = 180.0;

impl ViewOptions {
    /// Checks that every option that is set is within its range.
    ///
    /// The error names the flag of the first invalid option, its value and the allowed values.
    pub fn validate(&self) -> Result<(), String> {
        if let Some(size @ [width, height]) = self.size {
            let text = format!("{width}x{height}");
            check_value("--size", &text, !size.contains(&0), "a width and a height above 0")?;
            limits::check_image_size(size)
                .map_err(|error| format!("--size is {text}: {}", error.message()))?;
        }
        check_range("--samples", self.samples, SAMPLES_RANGE)?;
        check_range("--max-depth", self.max_depth, DEPTH_RANGE)?;
        check_range("--cutoff", self.cutoff, FRACTION_RANGE)?;
        check_range("--aperture", self.aperture, FRACTION_RANGE)?;
        check_range("--ground-reflection", self.setup.ground_reflection, FRACTION_RANGE)?;
        check_range("--blend", self.heatmap_options.blend, FRACTION_RANGE)?;
        check_range("--bvh-level", self.debug.bvh_level, BVH_LEVEL_RANGE)?;
        check_range("--exposure", self.setup.exposure, EXPOSURE_RANGE)?;
        check_range("--path-exposure", self.setup.path_exposure, EXPOSURE_RANGE)?;
        check_range("--environment-rotation", self.setup.environment_rotation, ROTATION_RANGE)?;
        check_range("the azimuth of --sun", self.setup.sun.map(|[azimuth, _]| azimuth), ROTATION_RANGE)?;
        check_range(
            "the elevation of --sun",
            self.setup.sun.map(|[_, elevation]| elevation),
            ELEVATION_RANGE,
        )?;
        check_range("--point-size", self.setup.point_size, RADIUS_FACTOR_RANGE)?;
        check_range("--line-width", self.setup.line_width, RADIUS_FACTOR_RANGE)?;
        if let Some(fov) = self.fov {
            check_value(
                "--fov",
                fov,
                fov > 0.0 && fov < MAX_FOV,
                format!("a value between 0 and {MAX_FOV}"),
            )?;
        }
        if let Some(distance) = self.focus_distance {
            let is_valid = distance > 0.0 && distance <= limits::MAX_LENGTH;
            check_value(
                "--focus-distance",
                distance,
                is_valid,
                format!("a value above 0, up to {:e}", limits::MAX_LENGTH),
            )?;
        }
        if let Some(height) = self.ortho {
            check_value("--ortho", height, height > 0.0 && height.is_finite(), "a finite value above 0")?;
        }
        if let Some(scale) = self.setup.light_scale {
            check_value(
                "--light-scale",
                scale,
                scale >= 0.0 && scale.is_finite(),
                "a finite value of 0 or more",
            )?;
        }
        if let Some(time) = self.time {
            check_value("--time", time, time.is_finite(), "a finite value")?;
        }
        if let Some([low, high]) = self.heatmap_options.range {
            check_value("--range", format!("{low},{high}"), low < high, "LOW to be less than HIGH")?;
        }
        if let Some([near, far]) = self.debug.depth_range {
            let is_valid = 0.0 < near && near < far && far.is_finite();
            check_value(
                "--depth-range",
                format!("{near},{far}"),
                is_valid,
                "finite values with 0 < NEAR < FAR",
            )?;
        }
        let [eye, look_at] = [self.eye, self.look_at].map(|point| Some(point?.as_vec3()));
        let vectors = [("--eye", eye), ("--look-at", look_at), ("--up", self.up), ("--pose", self.pose)];
        for (flag, vector) in vectors {
            let Some(vector) = vector else { continue };
            let [x, y, z] = vector.to_array();
            check_value(flag, format!("{x},{y},{z}"), vector.is_finite(), "finite values")?;
        }
        Ok(())
    }
}

/// An unset `value` is valid.
pub(crate) fn check_range<Number: PartialOrd + Display>(
    flag: &str,
    value: Option<Number>,
    range: RangeInclusive<Number>,
) -> Result<(), String> {
    let Some(value) = value else { return Ok(()) };
    check_value(
        flag,
        &value,
        range.contains(&value),
        format!("a value from {} to {}", range.start(), range.end()),
    )
}

fn check_value(
    flag: &str,
    value: impl Display,
    is_valid: bool,
    expected: impl Display,
) -> Result<(), String> {
    if is_valid { Ok(()) } else { Err(format!("{flag} is {value}, expected {expected}")) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn json_option_out_of_range_names_flag_value_and_range() {
        for (options, expected) in [
            (json!({"size": [0, 9]}), "--size is 0x9, expected a width and a height above 0"),
            (json!({"samples": 0}), "--samples is 0, expected a value from 1 to 65536"),
            (json!({"max_depth": 65}), "--max-depth is 65, expected a value from 1 to 64"),
            (json!({"cutoff": -0.5}), "--cutoff is -0.5, expected a value from 0 to 1"),
            (json!({"blend": 1.5}), "--blend is 1.5, expected a value from 0 to 1"),
            (json!({"exposure": 41}), "--exposure is 41, expected a value from -40 to 40"),
            (
                json!({"environment_rotation": 361}),
                "--environment-rotation is 361, expected a value from -360 to 360",
            ),
            (json!({"sun": [0, 91]}), "the elevation of --sun is 91, expected a value from -90 to 90"),
            (json!({"fov": 180}), "--fov is 180, expected a value between 0 and 180"),
            (json!({"ortho": 0}), "--ortho is 0, expected a finite value above 0"),
            (json!({"aperture": 2.8}), "--aperture is 2.8, expected a value from 0 to 1"),
            (json!({"focus_distance": 0}), "--focus-distance is 0, expected a value above 0, up to 1e12"),
            (json!({"time": 1e39}), "--time is inf, expected a finite value"),
            (json!({"range": [9, 9]}), "--range is 9,9, expected LOW to be less than HIGH"),
            (json!({"pose": [1, 1e39, 0]}), "--pose is 1,inf,0, expected finite values"),
        ] {
            assert_eq!(ViewOptions::from_json(options), Err(expected.into()));
        }
    }

    #[test]
    fn inclusive_bounds_are_valid() {
        ViewOptions::from_json(
            json!({"samples": 1, "max_depth": 1, "cutoff": 0, "blend": 0, "exposure": -40}),
        )
        .unwrap();
        ViewOptions::from_json(
            json!({"samples": 65_536, "max_depth": 64, "cutoff": 1, "blend": 1, "exposure": 40}),
        )
        .unwrap();
    }
}
