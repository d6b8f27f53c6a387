//! rayscope traces rays in compute shaders, and measures what they cost.
//!
//! [`formats::open`] reads a file, or a [`scene::Scene`] or [`maze::Maze`] is built in code. A
//! [`render::Renderer`] renders it to a [`frame::Frame`], and [`cost::Report`] attributes the cost of that frame
//! to objects, materials and lights.
//!
//! ```
//! use rayscope::render::{DeviceOptions, Renderer, ViewOptions};
//!
//! let document = rayscope::formats::open("demo:glass")?.document;
//! let view = ViewOptions { size: Some([64, 48]), ..ViewOptions::default() };
//! let mut renderer = Renderer::new(&DeviceOptions::default())?;
//! let frame = renderer.render(&view.subject(&document), &view.settings(&document, 1))?;
//! assert_eq!(frame.picture.dimensions(), (64, 48));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default features `cli` and `viewer` build the binary. With `default-features = false` the library needs
//! neither winit, egui nor clap.

#![warn(missing_docs, unreachable_pub)]
#![cfg_attr(
    not(feature = "viewer"),
    allow(dead_code, unused_imports, reason = "some internals serve only the viewer or the command line")
)]

pub use {glam, image};

// A module imports only from those declared before it; `tests/import_order.rs` checks this.

mod gpu_layout;

mod panic_guard;

mod terminal;

mod procedural;

pub mod scene;

mod geometry;

mod setup;

pub mod frame;

mod first_person;

pub mod maze;

pub mod doom;

pub mod formats;

mod gpu_scene;

mod reference;

mod gpu;

pub mod render;

pub mod optimize;

pub mod cost;

#[cfg(feature = "viewer")]
mod viewer;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
pub use cli::main as run_command_line;

// Unit tests share their helpers with the integration tests, which name this crate.
#[cfg(test)]
extern crate self as rayscope;
#[cfg(test)]
mod test_scenes;
#[cfg(test)]
#[path = "../tests/common/rendering.rs"]
mod test_support;
