//! Reuses buffers, so that a frame allocates nothing.

use std::sync::Arc;

use wgpu::{Buffer, BufferUsages};

use super::{Gpu, RenderError, lock};

/// Enough for the films, the denoiser's buffers and the images of a window's preview and full-size passes.
const MAX_IDLE_LARGE_BUFFERS: usize = 16;
const LARGE_BUFFER_SIZE: u64 = 1 << 16;

/// Returns to the pool when its last clone is dropped. It must outlive the submission of commands that use it,
/// but not their execution, because the queue orders any later use.
pub(crate) type PooledBuffer = Arc<Buffer>;

impl Gpu {
    /// Returns a buffer of at least `bytes`, with undefined contents.
    pub(crate) fn acquire_buffer(
        &self,
        label: &'static str,
        bytes: u64,
        usage: BufferUsages,
    ) -> Result<PooledBuffer, RenderError> {
        let is_idle = |buffer: &PooledBuffer| Arc::strong_count(buffer) == 1;
        let sizes = bytes..=(4 * bytes).max(Self::MIN_BUFFER_SIZE);
        let pool = &mut *lock(&self.shared.buffer_pool);
        let candidates = pool.iter().enumerate().filter(|(_, buffer)| {
            is_idle(buffer)
                && buffer.usage() == usage | BufferUsages::COPY_DST
                && sizes.contains(&buffer.size())
        });
        let buffer = match candidates.min_by_key(|(_, buffer)| buffer.size()) {
            Some((index, _)) => pool.remove(index),
            None => Arc::new(self.create_buffer(label, bytes, usage)?),
        };
        // The pool is ordered by last use.
        let is_evictable = |buffer: &PooledBuffer| is_idle(buffer) && buffer.size() >= LARGE_BUFFER_SIZE;
        if pool.iter().filter(|buffer| is_evictable(buffer)).count() > MAX_IDLE_LARGE_BUFFERS {
            pool.extract_if(.., |buffer| is_evictable(buffer)).next();
        }
        pool.push(buffer.clone());
        Ok(buffer)
    }

    /// Returns a buffer that kernels write and that the host may read back.
    pub(crate) fn acquire_storage(
        &self,
        label: &'static str,
        bytes: u64,
    ) -> Result<PooledBuffer, RenderError> {
        self.acquire_buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }
}
