//! Times work on the device with timestamp queries: tiles for the benchmark, and passes for the frame time graph.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePassTimestampWrites, Features, QuerySet};

use super::{Commands, Gpu, RenderError};

/// Some drivers resolve a timestamp before it is written.
const INVALID_TICKS: u64 = 1 << 63;

pub(crate) struct GpuTimer {
    /// The timestamps of the start and the end of the pass.
    query_set: QuerySet,
    resolve_buffer: Buffer,
    ticks: AtomicU64,
    seconds_per_tick: f64,
}

impl Gpu {
    /// Runs `work`, and waits for what it submitted. Also returns the seconds from the end of all earlier
    /// submissions to the end of those of `work`, or of `work` itself.
    pub(crate) fn time_work<T>(
        &self,
        work: impl FnOnce() -> Result<T, RenderError>,
    ) -> Result<(T, f64), RenderError> {
        if !self.device.features().contains(GpuTimer::REQUIRED_FEATURE) {
            let wait_for_queue = || Commands::new(self)?.submit()?.wait(self, |_, []| Instant::now());
            let (start, result) = (wait_for_queue()?, work()?);
            return Ok((result, (wait_for_queue()? - start).as_secs_f64()));
        }
        let (timer, start) = (GpuTimer::new(self)?, Instant::now());
        self.submit([timer.encode_timestamp(self, 0).finish()]);
        let result = work()?;
        let mut encoder = timer.encode_timestamp(self, 1);
        let (buffer, bytes) = timer.resolve_queries(&mut encoder);
        self.submit([encoder.finish()]);
        let mut commands = Commands::new(self)?;
        commands.read_back(&buffer, bytes);
        commands.submit()?.wait(self, |_, [bytes]| timer.record_timestamps(bytes))?;
        let host_seconds = start.elapsed().as_secs_f64();
        Ok((result, timer.take_elapsed_seconds().map_or(host_seconds, |seconds| seconds.min(host_seconds))))
    }
}

impl GpuTimer {
    pub(crate) const REQUIRED_FEATURE: Features = Features::TIMESTAMP_QUERY;

    pub(crate) fn new(gpu: &Gpu) -> Result<Self, RenderError> {
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        Ok(Self {
            query_set: gpu.device.create_query_set(&descriptor),
            resolve_buffer: gpu.create_buffer(
                "timestamps",
                0,
                BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            )?,
            ticks: AtomicU64::new(0),
            seconds_per_tick: f64::from(gpu.queue.get_timestamp_period()) * 1e-9,
        })
    }

    /// The total duration of the passes since the last call. `None` if there were none or a timestamp was
    /// invalid.
    pub(crate) fn take_elapsed_seconds(&self) -> Option<f64> {
        let ticks = self.ticks.swap(0, Ordering::Relaxed);
        (1..INVALID_TICKS).contains(&ticks).then_some(ticks as f64 * self.seconds_per_tick)
    }

    pub(super) fn timestamp_writes(&self) -> ComputePassTimestampWrites<'_> {
        ComputePassTimestampWrites {
            query_set: &self.query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        }
    }

    /// Uses an empty pass, because a timestamp outside a pass needs another device feature.
    fn encode_timestamp(&self, gpu: &Gpu, query_index: u32) -> CommandEncoder {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let timestamp_writes = Some(ComputePassTimestampWrites {
            query_set: &self.query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(query_index),
        });
        drop(encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }));
        encoder
    }

    /// Returns the buffer and bytes to read back for [`record_timestamps`](Self::record_timestamps).
    pub(super) fn resolve_queries(&self, encoder: &mut CommandEncoder) -> (Buffer, Range<u64>) {
        encoder.resolve_query_set(&self.query_set, 0..2, &self.resolve_buffer, 0);
        (self.resolve_buffer.clone(), 0..size_of::<[u64; 2]>() as u64)
    }

    pub(super) fn record_timestamps(&self, timestamp_bytes: &[u8]) {
        let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(timestamp_bytes);
        if start == 0 || end < start {
            self.ticks.store(INVALID_TICKS, Ordering::Relaxed);
        } else {
            self.ticks.fetch_add(end - start, Ordering::Relaxed);
        }
    }
}
