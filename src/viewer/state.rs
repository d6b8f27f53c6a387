//! The viewer state that is shared between the app and the modes, and outlives each mode.

use std::path::{Path, PathBuf};

use super::displayed_frame::ViewportImage;
use super::doom::DoomPreferences;
use super::first_person::FirstPersonPreferences;
use super::maze::MazePreferences;
use super::mode::Mode;
use super::notifications::Notifications;
use super::preview::AdvicePreview;
use crate::formats::{Document, LoadedDocument};
use crate::frame::highlight::Highlight;
use crate::render::ViewOptions;

pub(crate) struct ViewerState {
    pub document: DocumentState,
    pub view: ViewState,
    pub ui: UiState,
}

/// The open document's files. Its content belongs to the [`Mode`].
#[derive(Default)]
pub(crate) struct DocumentState {
    /// The path as the user gave it, or `None` for a generated document. A mode that saves under another name
    /// updates it.
    pub file: Option<PathBuf>,
    /// Every file that the document was loaded from. A change to any of them reloads it.
    pub input_files: Vec<PathBuf>,
    /// `file`, if it is a maze in the native format. Saving overwrites no other input file.
    pub native_file: Option<PathBuf>,
    /// The document as loaded, if it has source text that a PNG can embed.
    pub embeddable: Option<LoadedDocument>,
    /// Incremented whenever a document is opened or reloaded.
    pub revision: u64,
    /// The `revision` at which the document was opened.
    pub opened_revision: u64,
    /// Set to replace or close the document, after unsaved edits have been saved or discarded.
    pub pending_transition: Option<DocumentTransition>,
}

pub(crate) enum DocumentTransition {
    OpenFile(PathBuf),
    Generated(Document),
    Quit,
}

/// How the document is rendered, and the resulting image.
#[derive(Default)]
pub(crate) struct ViewState {
    /// The camera or pose in these options is the initial one; the mode holds the current one.
    pub options: ViewOptions,
    /// Image pixels per screen pixel along each axis. `None` means 1.
    pub render_scale: Option<f32>,
    /// Set to replace a scene's selection with these indices into `Scene::objects`.
    pub objects_to_select: Option<Vec<usize>>,
    /// The outline of a scene's selection.
    pub selection_highlight: Option<Highlight>,
    pub preview: AdvicePreview,
    pub viewport_image: ViewportImage,
}

/// Notifications, pointer capture and user preferences.
#[derive(Default)]
pub(crate) struct UiState {
    /// Also used to wake the window from other threads.
    pub context: egui::Context,
    pub notifications: Notifications,
    /// Set to hide the pointer and receive `Input::mouse_delta`. `Esc` and loss of focus clear it.
    pub is_mouse_captured: bool,
    /// Whether a click in the image probes the pixel instead of selecting.
    pub is_probe_enabled: bool,
    pub is_gizmo_hidden: bool,
    pub first_person: FirstPersonPreferences,
    pub doom_preferences: DoomPreferences,
    pub maze_preferences: MazePreferences,
}

impl ViewerState {
    pub(crate) fn new(context: &egui::Context, options: ViewOptions) -> Self {
        Self {
            document: DocumentState::default(),
            view: ViewState { options, ..ViewState::default() },
            ui: UiState { context: context.clone(), ..UiState::default() },
        }
    }
}

impl DocumentState {
    pub(crate) fn add_input_file(&mut self, file: PathBuf) {
        if !self.input_files.contains(&file) {
            self.input_files.push(file);
        }
    }

    /// The file name without directory, extension or `demo:` prefix, for naming output files.
    pub(crate) fn file_stem(&self) -> String {
        let stem = self.file.as_deref().and_then(Path::file_stem).unwrap_or("untitled".as_ref());
        stem.to_string_lossy().trim_start_matches("demo:").to_owned()
    }
}

impl ViewState {
    /// Returns the options that reproduce the displayed frame.
    pub(crate) fn build_options(&self, mode: &dyn Mode) -> ViewOptions {
        let settings = self.viewport_image.displayed.as_ref().map(|displayed| displayed.settings);
        let (size, samples) = settings.map(|settings| (settings.size, settings.samples)).unzip();
        let mut options = ViewOptions { size, samples, ..self.options.clone() };
        options.debug = options.debug.without_unused(options.heatmap.is_some());
        mode.write_view_options(&mut options);
        self.preview.write_view_options(&mut options);
        options
    }
}
