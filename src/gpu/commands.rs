//! Records dispatches, submits them without waiting, and later reads their status and results.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Duration;

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages};

use super::{BindGroup, Gpu, NamedResource, Pipeline, PooledBuffer, RenderError};
use crate::gpu_layout::{shared_constants, shared_struct};
use crate::panic_guard::catch_expected_panic;

#[cfg(test)]
thread_local! {
    /// Simulates a watchdog: this many of the thread's next submissions are discarded without an error.
    pub static SUBMISSIONS_TO_DROP: std::cell::Cell<u32> = const { std::cell::Cell::new(0) };
}

shared_constants! {
    STATUS_CONSTANTS: u32 {
        /// Bits of `Status::overflow_flags`.
        OVERFLOW_RAY_STACK = 1 << 0,
        OVERFLOW_TRAVERSAL_STACK = 1 << 1,
        OVERFLOW_LANE_TABLE = 1 << 2,
    }
}

shared_struct! {
    /// `shaders/common/status.wgsl` documents the fields.
    pub(crate) struct Status {
        serial_number: u32,
        finished_workgroup_count: u32,
        overflow_flags: u32,
        incomplete_pixel_count: u32,
        max_layer_count: u32,
    }
}

/// The work of one submission. Clears run first, then dispatches in order, then readbacks.
pub(crate) struct Commands<'a> {
    pub gpu: &'a Gpu,
    encoder: wgpu::CommandEncoder,
    dispatches: Vec<(wgpu::ComputePipeline, Vec<BindGroup>, [u32; 2])>,
    readbacks: Vec<(Buffer, Range<u64>)>,
    status_buffer: PooledBuffer,
    /// Of the dispatches that bind the status.
    workgroup_count: u32,
    retained_buffers: Vec<PooledBuffer>,
}

/// Submitted commands. Dropping it does not cancel them.
pub(crate) struct Submission {
    staging_buffer: PooledBuffer,
    /// The byte ranges in `staging_buffer` of the caller's readbacks, the timestamps and the status.
    sections: Vec<Range<usize>>,
    index: wgpu::SubmissionIndex,
    serial_number: u32,
    workgroup_count: u32,
}

impl<'a> Commands<'a> {
    pub(crate) fn new(gpu: &'a Gpu) -> Result<Self, RenderError> {
        Ok(Self {
            gpu,
            encoder: gpu.device.create_command_encoder(&Default::default()),
            dispatches: Vec::new(),
            readbacks: Vec::new(),
            status_buffer: gpu.acquire_storage("status", size_of::<Status>() as u64)?,
            workgroup_count: 0,
            retained_buffers: Vec::new(),
        })
    }

    /// Returns a uniform buffer that holds `value` during these commands.
    pub(crate) fn create_uniforms(&mut self, value: &impl Pod) -> Result<PooledBuffer, RenderError> {
        let buffer = self.gpu.acquire_buffer("uniforms", size_of_val(value) as u64, BufferUsages::UNIFORM)?;
        self.gpu.queue.write_buffer(&buffer, 0, bytemuck::bytes_of(value));
        self.retained_buffers.push(buffer.clone());
        Ok(buffer)
    }

    /// Returns a storage buffer for these commands, with undefined contents.
    pub(crate) fn create_scratch(
        &mut self,
        label: &'static str,
        bytes: u64,
    ) -> Result<PooledBuffer, RenderError> {
        self.gpu.acquire_storage(label, bytes).inspect(|buffer| self.retained_buffers.push(buffer.clone()))
    }

    /// Returns a storage buffer that starts as zeros.
    pub(crate) fn create_zeroed_scratch(
        &mut self,
        label: &'static str,
        bytes: u64,
    ) -> Result<PooledBuffer, RenderError> {
        let buffer = self.create_scratch(label, bytes)?;
        if bytes > 0 {
            self.encoder.clear_buffer(&buffer, 0, Some(bytes));
        }
        Ok(buffer)
    }

    /// Returns a storage buffer that starts as zeros, and is read back after the dispatches.
    pub(crate) fn create_output(
        &mut self,
        label: &'static str,
        bytes: u64,
    ) -> Result<PooledBuffer, RenderError> {
        self.create_zeroed_scratch(label, bytes).inspect(|buffer| self.read_back(buffer, 0..bytes))
    }

    pub(crate) fn read_back(&mut self, buffer: &Buffer, bytes: Range<u64>) {
        self.readbacks.push((buffer.clone(), bytes));
    }

    /// `resources` must include every variable that `pipeline` uses, except `status`.
    pub(crate) fn dispatch_kernel(
        &mut self,
        pipeline: &Pipeline,
        resources: &[NamedResource],
        workgroups: [u32; 2],
    ) {
        if pipeline.uses_variable("status") {
            self.workgroup_count += workgroups[0] * workgroups[1];
        }
        let resources = [resources, &[("status", &self.status_buffer)]].concat();
        let bind_groups = self.gpu.create_bind_groups(pipeline, &resources);
        self.dispatches.push((pipeline.compute.clone(), bind_groups, workgroups));
    }

    pub(crate) fn submit(self) -> Result<Submission, RenderError> {
        let Self {
            gpu,
            mut encoder,
            dispatches,
            mut readbacks,
            status_buffer,
            workgroup_count,
            retained_buffers,
        } = self;
        let serial_number = gpu.shared.submission_count.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
        gpu.queue.write_buffer(
            &status_buffer,
            0,
            bytemuck::bytes_of(&Status { serial_number, ..Status::default() }),
        );

        let timer = gpu.shared.timer.get().filter(|_| workgroup_count > 0);
        let timestamp_writes = timer.map(|timer| timer.timestamp_writes());
        let mut pass =
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for (pipeline, bind_groups, [x_count, y_count]) in &dispatches {
            pass.set_pipeline(pipeline);
            bind_groups.iter().for_each(|bind_group| bind_group.bind(&mut pass));
            pass.dispatch_workgroups(*x_count, *y_count, 1);
        }
        drop(pass);

        readbacks.push(
            timer.map_or((Buffer::clone(&status_buffer), 0..0), |timer| timer.resolve_queries(&mut encoder)),
        );
        readbacks.push((Buffer::clone(&status_buffer), 0..size_of::<Status>() as u64));
        let mut staging_size = 0;
        let sections = readbacks.iter().map(|(_, bytes)| {
            let section = staging_size..staging_size + (bytes.end - bytes.start) as usize;
            staging_size = section.end.next_multiple_of(16);
            section
        });
        let sections: Vec<_> = sections.collect();
        let staging_buffer = gpu.acquire_buffer("readback", staging_size as u64, BufferUsages::MAP_READ)?;
        for ((buffer, bytes), section) in
            readbacks.iter().zip(&sections).filter(|(_, section)| !section.is_empty())
        {
            let (offset, size) = (section.start as u64, section.len() as u64);
            encoder.copy_buffer_to_buffer(buffer, bytes.start, &staging_buffer, offset, size);
        }
        #[cfg(test)]
        if SUBMISSIONS_TO_DROP.replace(SUBMISSIONS_TO_DROP.get().saturating_sub(1)) > 0 {
            encoder = gpu.device.create_command_encoder(&Default::default());
        }
        let index = gpu.submit([encoder.finish()]);
        drop(retained_buffers);
        gpu.check_error()?;
        Ok(Submission { staging_buffer, sections, index, serial_number, workgroup_count })
    }
}

impl Submission {
    /// Waits, and passes `read` the status and the bytes of the `N` readbacks in the order of their recording.
    pub(crate) fn wait<const N: usize, T>(
        self,
        gpu: &Gpu,
        read: impl FnOnce(Status, [&[u8]; N]) -> T,
    ) -> Result<T, RenderError> {
        let mapped_bytes =
            self.map_staging_buffer(gpu).map_err(|cause| gpu.fail(RenderError::Device(cause)))?;
        gpu.check_error()?;
        gpu.shared.readback_byte_count.fetch_add(mapped_bytes.len() as u64, Ordering::Relaxed);
        let get_section = |index: usize| &mapped_bytes[self.sections[index].clone()];
        let status: Status = bytemuck::pod_read_unaligned(get_section(N + 1));
        // Metal reports a discarded command buffer as completed, which leaves older data in the staging buffer.
        if (status.serial_number, status.finished_workgroup_count)
            != (self.serial_number, self.workgroup_count)
        {
            return Err(gpu.fail(RenderError::dropped_work()));
        }
        if let Some(timer) = gpu.shared.timer.get().filter(|_| !get_section(N).is_empty()) {
            timer.record_timestamps(get_section(N));
        }
        let result = read(status, std::array::from_fn(get_section));
        drop(mapped_bytes);
        self.staging_buffer.unmap();
        Ok(result)
    }

    fn map_staging_buffer(&self, gpu: &Gpu) -> Result<wgpu::BufferView, String> {
        let bytes = ..self.sections.last().map_or(0, |section| section.end.next_multiple_of(16)) as u64;
        let (sender, receiver) = mpsc::channel();
        self.staging_buffer.map_async(wgpu::MapMode::Read, bytes, move |result| _ = sender.send(result));
        // wgpu holds a lock during a wait, which blocks a window that presents from this device. A wait with a
        // timeout is no alternative: it panics if another thread retires the submission just after the timeout.
        let poll_device = || {
            gpu.device.poll(match gpu.profile.shares_device_with_window {
                true => wgpu::PollType::Poll,
                false => wgpu::PollType::Wait { submission_index: Some(self.index.clone()), timeout: None },
            })
        };
        let map_result = loop {
            // wgpu panics if the device is lost, for example to a watchdog.
            let status = catch_expected_panic(|message| message.contains("Device::poll"), poll_device)
                .map_err(|_| "device lost")?
                .map_err(|cause| cause.to_string())?;
            if status.wait_finished() {
                // If another thread polled at the same time, that thread may be the one to complete the mapping.
                break receiver.recv_timeout(Duration::from_secs(10)).map_err(|cause| cause.to_string())?;
            }
            match receiver.try_recv() {
                Ok(map_result) => break map_result,
                Err(_) => std::thread::sleep(Duration::from_micros(50)),
            }
        };
        map_result.map_err(|cause| cause.to_string())?;
        self.staging_buffer.get_mapped_range(bytes).map_err(|cause| cause.to_string())
    }
}
