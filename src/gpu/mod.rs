//! Devices, pipelines, dispatch, the film and readback.

mod buffer_pool;
mod commands;
mod comparison;
mod dead_code;
mod denoise;
mod device;
mod error;
mod film;
mod grid;
mod highlight;
mod image;
mod pipeline;
mod profile;
pub(crate) mod raycast;
pub(crate) mod raytrace;
mod record_storage;
mod shader;
#[cfg(test)]
mod tests;
mod timer;

use buffer_pool::PooledBuffer;
use commands::Commands;
#[cfg(test)]
pub(crate) use commands::SUBMISSIONS_TO_DROP;
pub(crate) use commands::Submission;
pub(crate) use device::{Adapter, Gpu, enumerate_adapters, lock};
pub use error::RenderError;
pub(crate) use film::GpuFilm;
pub(crate) use image::GpuImage;
use pipeline::{BindGroup, Bindable, NamedResource, Pipeline};
pub(crate) use profile::DeviceProfile;
pub(crate) use timer::GpuTimer;
