//! Clips, and the interpolation of their keyframes (glTF 2.0, appendix C).

use std::ops::Range;
use std::sync::Arc;

use glam::{Quat, Vec4};

/// Channels that play together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clip {
    /// Empty for a combination of several clips.
    pub(crate) name: String,
    /// The time of the last keyframe, in seconds.
    pub(crate) duration: f32,
    pub(crate) channels: Vec<Channel>,
}

/// The keyframes of one property, as in a glTF animation sampler.
#[derive(Clone, Debug)]
pub(crate) struct Channel {
    /// The property's components, as indices into the parameters of a [`Rig`](super::Rig).
    pub(crate) parameters: Range<usize>,
    /// In seconds; non-decreasing and non-empty.
    pub(crate) times: Arc<[f32]>,
    /// The components of one value per keyframe, or of three for a cubic channel: in-tangent, value and
    /// out-tangent.
    pub(crate) values: Arc<[f32]>,
    pub(crate) interpolation: Interpolation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    /// Along the shorter arc between two quaternions.
    Spherical,
    Cubic,
}

impl Clip {
    pub(crate) fn new(name: String, channels: Vec<Channel>) -> Self {
        let last_times = channels.iter().filter_map(|channel| channel.times.last().copied());
        Self { name, duration: last_times.fold(0.0, f32::max), channels }
    }

    /// Overwrites the `parameters` that the clip animates. The clip loops.
    pub(super) fn evaluate_parameters(&self, seconds: f32, parameters: &mut [f32]) {
        // The range is inclusive, so that `seconds == duration` renders the last pose instead of the first.
        let should_wrap = self.duration > 0.0 && !(0.0..=self.duration).contains(&seconds);
        let seconds = if should_wrap { seconds.rem_euclid(self.duration) } else { seconds };
        for channel in &self.channels {
            channel.evaluate_keyframes(seconds, &mut parameters[channel.parameters.clone()]);
        }
    }
}

impl Channel {
    fn evaluate_keyframes(&self, seconds: f32, output: &mut [f32]) {
        let get_element =
            |index: usize| &self.values[index * self.parameters.len()..][..self.parameters.len()];
        let is_cubic = self.interpolation == Interpolation::Cubic;
        let get_value = |keyframe: usize| get_element(if is_cubic { 3 * keyframe + 1 } else { keyframe });
        let next = self.times.partition_point(|&time| time <= seconds);
        let previous = next.saturating_sub(1);
        output.copy_from_slice(get_value(previous));
        if next == 0 || next == self.times.len() {
            return;
        }
        let interval = self.times[next] - self.times[previous];
        let (t, end) = ((seconds - self.times[previous]) / interval, get_value(next));
        match self.interpolation {
            Interpolation::Step => {}
            Interpolation::Linear => blend_toward(output, end, t),
            Interpolation::Spherical => {
                normalize_quaternion(Vec4::from_slice(output))
                    .slerp(normalize_quaternion(Vec4::from_slice(end)), t)
                    .write_to_slice(output);
            }
            Interpolation::Cubic => {
                blend_toward(output, end, t * t * (3.0 - 2.0 * t));
                let tangents = get_element(3 * previous + 2).iter().zip(get_element(3 * next));
                for (value, (out_tangent, in_tangent)) in output.iter_mut().zip(tangents) {
                    *value += (out_tangent * (1.0 - t) - in_tangent * t) * t * (1.0 - t) * interval;
                }
            }
        }
    }
}

fn blend_toward(values: &mut [f32], ends: &[f32], t: f32) {
    values.iter_mut().zip(ends).for_each(|(value, end)| *value += (end - *value) * t);
}

pub(super) fn normalize_quaternion(quaternion: Vec4) -> Quat {
    Quat::from_vec4(quaternion.normalize_or(Vec4::W))
}
