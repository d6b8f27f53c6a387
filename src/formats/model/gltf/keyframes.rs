//! Reads and validates the keyframes of animation samplers.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::buffers::BufferData;
use super::schema::AnimationSampler;
use crate::formats::limits;
use crate::formats::model::{Result, ensure};
use crate::scene::{Channel, Interpolation};

pub(crate) struct KeyframeReader<'a> {
    data: &'a BufferData<'a>,
    /// Keyed by accessor index, because many channels share an accessor.
    cache: HashMap<usize, DecodedAccessor>,
    total_bytes: usize,
}

#[derive(Clone)]
struct DecodedAccessor {
    values: Arc<[f32]>,
    component_count: usize,
    is_sorted: bool,
}

impl<'a> KeyframeReader<'a> {
    pub(crate) fn new(data: &'a BufferData<'a>) -> Self {
        Self { data, cache: HashMap::new(), total_bytes: 0 }
    }

    /// A keyframe's value is one vector, or consecutive scalars if the property `is_array`.
    pub(crate) fn read_channel(
        &mut self,
        sampler: &AnimationSampler,
        parameters: Range<usize>,
        is_array: bool,
    ) -> Result<Channel> {
        let (interpolation, values_per_keyframe) = match sampler.interpolation.as_str() {
            "STEP" => (Interpolation::Step, 1),
            "CUBICSPLINE" => (Interpolation::Cubic, 3),
            _ => (Interpolation::Linear, 1),
        };
        let component_count = if is_array { 1 } else { parameters.len() };
        let times = self.read_accessor(sampler.input, 1)?;
        let values = self.read_accessor(sampler.output, component_count)?.values;
        ensure(times.is_sorted, || "the keyframe times are not in ascending order".into())?;
        ensure(!times.values.is_empty(), || "the sampler has no keyframes".into())?;
        let expected_count = times.values.len() * values_per_keyframe * parameters.len();
        // Surplus vectors are harmless, but surplus scalars mean that the arrays have another length.
        ensure(values.len() == expected_count || (values.len() > expected_count && !is_array), || {
            let [count, expected_count] = [values.len(), expected_count].map(|count| count / component_count);
            format!("the sampler has {count} values, expected {expected_count}")
        })?;
        Ok(Channel { parameters, times: times.values, values, interpolation })
    }

    pub(crate) fn check_limit(&self) -> Result<()> {
        limits::DECOMPRESSED_BYTES.check(self.total_bytes)
    }

    fn read_accessor(&mut self, index: usize, component_count: usize) -> Result<DecodedAccessor> {
        if !self.cache.contains_key(&index) {
            let decoded = self.decode_accessor(index)?;
            self.cache.insert(index, decoded);
        }
        let decoded = self.cache[&index].clone();
        ensure(decoded.component_count == component_count, || {
            format!("accessor {index} has {} components, expected {component_count}", decoded.component_count)
        })?;
        Ok(decoded)
    }

    fn decode_accessor(&mut self, index: usize) -> Result<DecodedAccessor> {
        let accessor = self.data.read_accessor(index)?;
        let component_count = accessor.component_count();
        self.total_bytes += accessor.count * component_count * size_of::<f32>();
        self.check_limit()?;
        let values: Arc<[f32]> = (0..accessor.count)
            .flat_map(|element| accessor.read_floats::<4>(element).into_iter().take(component_count))
            .collect();
        ensure(values.iter().all(|value| value.is_finite()), || {
            format!("accessor {index} contains a non-finite value")
        })?;
        Ok(DecodedAccessor { is_sorted: values.is_sorted(), values, component_count })
    }
}
