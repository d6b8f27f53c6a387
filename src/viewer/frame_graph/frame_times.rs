//! The durations of the passes that produced one displayed image.

use std::ops::{Index, IndexMut};

use egui::Color32;

/// In the order in which a frame runs them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pass {
    Scene,
    Compile,
    Trace,
    Denoise,
    Resolve,
    Readback,
    Ui,
    Present,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FrameTimes {
    /// Indexed by `Pass`.
    seconds: [f64; Pass::ALL.len()],
    /// Of the film, in pixels.
    pub size: [u32; 2],
    /// The samples per pixel that were completed since the previous frame.
    pub new_sample_count: u32,
    pub is_raycast: bool,
    pub has_heatmap: bool,
}

impl Pass {
    pub(crate) const ALL: [Self; 8] = [
        Self::Scene,
        Self::Compile,
        Self::Trace,
        Self::Denoise,
        Self::Resolve,
        Self::Readback,
        Self::Ui,
        Self::Present,
    ];

    pub(super) fn get_label(self, frame: &FrameTimes) -> &'static str {
        match self {
            Self::Scene => "Scene",
            Self::Compile => "Compile",
            Self::Trace if frame.is_raycast => "Raycast",
            Self::Trace => "Trace",
            Self::Denoise => "Denoise",
            Self::Resolve if frame.has_heatmap => "Heatmap",
            Self::Resolve => "Resolve",
            Self::Readback => "Readback",
            Self::Ui => "UI",
            Self::Present => "Present",
        }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Scene => "Animating the scene, building or refitting its BVH, and uploading it",
            Self::Compile => "Creating kernels. A software driver compiles more in their first dispatch",
            Self::Trace => "The samples since the previous frame, and the selection's mask",
            Self::Denoise => "Filtering a path traced image",
            Self::Resolve => "Tone mapping, and a heatmap's histogram and colors",
            Self::Readback => "Copying the image to the host, if the window has its own device",
            Self::Ui => "Handling input and laying out the window",
            Self::Present => "Drawing the window, including any wait for the display",
        }
    }

    pub(super) fn color(self) -> Color32 {
        match self {
            Self::Scene => Color32::from_rgb(230, 159, 60),
            Self::Compile => Color32::from_rgb(222, 98, 84),
            Self::Trace => Color32::from_rgb(74, 144, 226),
            Self::Denoise => Color32::from_rgb(204, 121, 190),
            Self::Resolve => Color32::from_rgb(64, 184, 140),
            Self::Readback => Color32::from_rgb(232, 216, 100),
            Self::Ui => Color32::from_rgb(168, 214, 244),
            Self::Present => Color32::from_rgb(112, 120, 136),
        }
    }
}

impl FrameTimes {
    pub(crate) fn total_seconds(&self) -> f64 {
        self.seconds.iter().sum()
    }
}

impl Index<Pass> for FrameTimes {
    type Output = f64;

    fn index(&self, pass: Pass) -> &f64 {
        &self.seconds[pass as usize]
    }
}

impl IndexMut<Pass> for FrameTimes {
    fn index_mut(&mut self, pass: Pass) -> &mut f64 {
        &mut self.seconds[pass as usize]
    }
}
