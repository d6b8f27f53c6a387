//! Prompts for a path with a text field, and also with the system's file dialog if there is one.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf, is_separator};
use std::pin::Pin;
use std::task::Poll;
use std::time::{Duration, Instant};

use egui::text::{CCursor, CCursorRange};
use egui::{Button, Context, Id, Key, Modal, ScrollArea, TextEdit, Ui};
use pollster::FutureExt;

use super::task::Task;
use super::theme;

/// An unavailable dialog returns the same result as a canceled one, but faster than a user can cancel.
const MIN_CANCEL_DELAY: Duration = Duration::from_millis(700);
const MAX_ENTRIES: usize = 200;

pub(crate) struct PathPrompt {
    title: String,
    /// When saving, the extension to add to a file name that has none.
    save_extension: Option<std::ffi::OsString>,
    path_text: String,
    /// The entries of the typed directory that match the typed prefix. Directories end in a separator.
    entries: Option<Vec<String>>,
    is_overwrite_warning_shown: bool,
    /// Whether the field still holds the suggestion, which typing replaces.
    is_unedited: bool,
    /// The system's file dialog. Its result is `Poll::Pending` if no dialog is available.
    dialog_task: Task<Poll<Option<PathBuf>>>,
}

impl PathPrompt {
    /// Prompts for a file to read, starting in the directory of `reference_file`.
    pub(crate) fn for_open(context: &Context, title: &str, reference_file: Option<&Path>) -> Self {
        let directory =
            reference_file.filter(|file| file.exists()).and_then(Path::parent).unwrap_or(Path::new(""));
        Self::new(context, title, directory, None)
    }

    pub(crate) fn for_save(context: &Context, title: &str, suggestion: &Path) -> Self {
        let name = suggestion.file_name().unwrap_or_default().to_string_lossy();
        Self::new(context, title, suggestion.parent().unwrap_or(Path::new("")), Some(&name))
    }

    fn new(context: &Context, title: &str, directory: &Path, name: Option<&str>) -> Self {
        let has_dialogs = context.data(|data| data.get_temp::<SystemDialogs>(Id::NULL)).is_some();
        let path_text = directory.join(name.unwrap_or_default()).display().to_string();
        Self {
            title: title.into(),
            save_extension: name.map(|name| Path::new(name).extension().unwrap_or_default().to_owned()),
            path_text,
            entries: None,
            is_overwrite_warning_shown: false,
            is_unedited: true,
            dialog_task: if has_dialogs {
                start_dialog(context, title, directory, name)
            } else {
                Task::default()
            },
        }
    }

    /// Shows `prompt`, and closes it when answered. Returns `Some(None)` if it was canceled.
    pub(crate) fn poll_response(prompt: &mut Option<Self>, context: &Context) -> Option<Option<PathBuf>> {
        let Poll::Ready(response) = prompt.as_mut()?.show(context) else { return None };
        *prompt = None;
        context.request_repaint();
        Some(response)
    }

    fn show(&mut self, context: &Context) -> Poll<Option<PathBuf>> {
        match self.dialog_task.poll() {
            // The system dialog has not confirmed overwriting the path with the added extension.
            Some(Poll::Ready(Some(path))) if self.save_extension.is_some() && path.extension().is_none() => {
                self.set_path_text(path.display().to_string());
                context.request_repaint();
                return self.confirm();
            }
            Some(Poll::Ready(None)) if !self.is_unedited => {}
            Some(Poll::Ready(response)) => return Poll::Ready(response),
            _ => {}
        }
        let modal = Modal::new(Id::unique("path prompt"))
            .frame(theme::create_dialog_frame())
            .show(context, |ui| self.show_form(ui));
        if modal.should_close() { Poll::Ready(None) } else { modal.inner }
    }

    fn show_form(&mut self, ui: &mut Ui) -> Poll<Option<PathBuf>> {
        ui.set_width((ui.ctx().content_rect().width() - 60.0).clamp(100.0, 520.0));
        ui.heading(&self.title);
        let mut is_submitted = self.show_path_field(ui);
        if let Some(entry) = self.show_entries(ui) {
            self.set_path_text(format!("{}{entry}", self.split_path_text().0));
            is_submitted = self.save_extension.is_none();
        }
        if self.is_overwrite_warning_shown {
            ui.colored_label(theme::WARNING, "That file exists. Replace it?");
        }
        let button_label = if self.is_overwrite_warning_shown {
            "Replace"
        } else if self.save_extension.is_some() {
            "Save"
        } else {
            "Open"
        };
        let show_buttons = |ui: &mut Ui| (ui.button(button_label).clicked(), ui.button("Cancel").clicked());
        let (_, (is_clicked, is_canceled)) = egui::Sides::new().show(ui, |_| (), show_buttons);
        if is_canceled {
            return Poll::Ready(None);
        }
        if is_submitted || is_clicked { self.confirm() } else { Poll::Pending }
    }

    /// Returns whether Enter was pressed.
    fn show_path_field(&mut self, ui: &mut Ui) -> bool {
        let id = Id::unique("typed path");
        if self.entries.is_none() {
            let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
            // Typing replaces a suggestion, but appends to a clicked directory.
            let end = CCursor::new(self.path_text.chars().count());
            let start = if self.is_unedited { CCursor::new(0) } else { end };
            state.cursor.set_char_range(Some(CCursorRange::two(start, end)));
            state.store(ui.ctx(), id);
            self.entries = Some(self.list_matching_entries());
        }
        ui.memory_mut(|memory| memory.request_focus(id));
        let field =
            TextEdit::singleline(&mut self.path_text).id(id).hint_text("Type a path").return_key(None);
        if ui.add(field.margin(6.0).desired_width(f32::INFINITY)).changed() {
            (self.entries, self.is_overwrite_warning_shown, self.is_unedited) =
                (Some(self.list_matching_entries()), false, false);
        }
        ui.input(|input| input.key_pressed(Key::Enter))
    }

    /// Returns the entry that was clicked.
    fn show_entries(&self, ui: &mut Ui) -> Option<String> {
        let mut clicked_entry = None;
        let height = (ui.ctx().content_rect().height() - 200.0).clamp(20.0, 220.0);
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(height).max_height(height).show(
            ui,
            |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for entry in self.entries.iter().flatten() {
                    if ui.add(Button::selectable(false, entry).truncate()).clicked() {
                        clicked_entry = Some(entry.clone());
                    }
                }
            },
        );
        clicked_entry
    }

    fn confirm(&mut self) -> Poll<Option<PathBuf>> {
        let mut path = parse_path(&self.path_text);
        if let Some(extension) =
            self.save_extension.as_ref().filter(|_| path.extension().is_none() && !path.is_dir())
        {
            path.set_extension(extension);
        }
        if path.is_dir() {
            self.set_path_text(format!("{}{MAIN_SEPARATOR}", self.path_text.trim_end_matches(is_separator)));
        } else if self.save_extension.is_some() && path.exists() && !self.is_overwrite_warning_shown {
            self.is_overwrite_warning_shown = true;
        } else if !path.as_os_str().is_empty() {
            return Poll::Ready(Some(path));
        }
        Poll::Pending
    }

    fn set_path_text(&mut self, path_text: String) {
        (self.path_text, self.entries, self.is_overwrite_warning_shown, self.is_unedited) =
            (path_text, None, false, false);
    }

    fn split_path_text(&self) -> (&str, &str) {
        self.path_text.split_at(self.path_text.rfind(is_separator).map_or(0, |separator| separator + 1))
    }

    fn list_matching_entries(&self) -> Vec<String> {
        let (directory, prefix) = self.split_path_text();
        let prefix = prefix.to_lowercase();
        let directory_entries =
            fs::read_dir(Path::new(".").join(parse_path(directory))).into_iter().flatten().flatten();
        let mut entries: Vec<(bool, String)> = directory_entries
            .filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry)))
            .filter(|(name, _)| name.to_lowercase().starts_with(&prefix) && !name.starts_with('.'))
            .take(MAX_ENTRIES)
            .map(|(name, entry)| (!entry.path().is_dir(), name))
            .chain(prefix.is_empty().then(|| (false, "..".to_owned())))
            .collect();
        entries.sort();
        let format_entry = |(is_file, name)| if is_file { name } else { format!("{name}{MAIN_SEPARATOR}") };
        entries.into_iter().map(format_entry).collect()
    }
}

#[derive(Clone)]
struct SystemDialogs;

/// Without this call, as in a headless viewer, prompts have only the text field.
pub(crate) fn enable_system_dialogs(context: &Context) {
    context.data_mut(|data| data.insert_temp(Id::NULL, SystemDialogs));
}

fn start_dialog(
    context: &Context,
    title: &str,
    directory: &Path,
    name: Option<&str>,
) -> Task<Poll<Option<PathBuf>>> {
    let start_directory = std::path::absolute(Path::new(".").join(directory)).unwrap_or_default();
    let dialog = rfd::AsyncFileDialog::new().set_title(title).set_directory(start_directory);
    let response: Pin<Box<dyn Future<Output = _> + Send>> = match name {
        Some(name) => Box::pin(dialog.set_file_name(name).save_file()),
        None => Box::pin(dialog.pick_file()),
    };
    let start_time = Instant::now();
    Task::start(context, move || match response.block_on() {
        None if start_time.elapsed() < MIN_CANCEL_DELAY => Poll::Pending,
        selected => Poll::Ready(selected.map(PathBuf::from)),
    })
}

/// Strips surrounding quotes from `path_text` and expands a leading `~`.
pub(crate) fn parse_path(path_text: &str) -> PathBuf {
    let path_text = path_text.trim();
    let unquoted =
        ['"', '\''].into_iter().find_map(|quote| path_text.strip_prefix(quote)?.strip_suffix(quote));
    let path = Path::new(unquoted.unwrap_or(path_text));
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(relative_path), Some(home)) => home.join(relative_path),
        _ => path.to_owned(),
    }
}

/// Whether Enter was pressed while none of the dialog's fields had focus.
pub(crate) fn is_confirmed(ui: &Ui) -> bool {
    ui.input(|input| input.key_pressed(Key::Enter)) && ui.memory(|memory| memory.focused().is_none())
}
