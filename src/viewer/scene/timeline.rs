//! The timeline of an animated scene.

use egui::{Button, ComboBox, Frame, Margin, Panel, Slider, Ui};

use super::SceneMode;

const CLIP_LIST_WIDTH: f32 = 130.0;
/// The entry for the clips that play together if none is selected.
const COMBINED_CLIPS_LABEL: &str = "Combined";

impl SceneMode {
    /// `requested_clip` is the `--animation` option.
    pub(super) fn show_timeline(&mut self, ui: &mut Ui, requested_clip: &mut Option<String>) {
        let animation = &self.prepared_scene.animation;
        let (has_motion, has_clip_choice) = (animation.duration > 0.0, animation.list_clips().len() > 1);
        if !has_motion && !has_clip_choice {
            return;
        }
        let show_controls = |ui: &mut Ui| {
            if has_clip_choice {
                self.show_clip_list(ui, requested_clip);
            }
            if has_motion {
                self.show_time_controls(ui);
            }
        };
        let frame = Frame::new().inner_margin(Margin::symmetric(10, 0));
        let bar = Panel::bottom("timeline").frame(frame).exact_size(32.0).resizable(false);
        bar.show_separator_line(false).show(ui, |ui| ui.horizontal_centered(show_controls));
    }

    fn show_clip_list(&mut self, ui: &mut Ui, requested_clip: &mut Option<String>) {
        let animation = self.prepared_scene.animation.clone();
        let default_clip = animation.find_default_clip();
        let current_clip = animation.find_selected_clip().or(default_clip);
        let combined_clips = default_clip.is_none().then_some(None);
        let show_entries = |ui: &mut Ui| {
            for clip in combined_clips.into_iter().chain(animation.list_clips().into_iter().map(Some)) {
                let label = clip.unwrap_or(COMBINED_CLIPS_LABEL);
                if ui.selectable_label(clip == current_clip, label).clicked() && clip != current_clip {
                    *requested_clip = clip.map(String::from);
                    self.set_time(0.0);
                }
            }
        };
        let list = ComboBox::from_id_salt("clip").selected_text(current_clip.unwrap_or(COMBINED_CLIPS_LABEL));
        ui.scope(|ui| {
            ui.set_max_width(CLIP_LIST_WIDTH);
            list.width(CLIP_LIST_WIDTH)
                .truncate()
                .show_ui(ui, show_entries)
                .response
                .on_hover_text("Animation clip");
        });
    }

    /// Animations loop, so the time is displayed modulo the duration.
    fn show_time_controls(&mut self, ui: &mut Ui) {
        let play = Button::new(if self.is_playing { "Pause" } else { "Play" }).min_size([60.0, 0.0].into());
        self.is_playing ^= ui.add(play).on_hover_text("Space").clicked();
        let duration = self.prepared_scene.animation.duration;
        let mut time = if self.time == duration { duration } else { self.time.rem_euclid(duration) };
        ui.spacing_mut().slider_width = (ui.available_width() - 130.0).max(20.0);
        let slider = Slider::new(&mut time, 0.0..=duration).show_value(false).smart_aim(false);
        let slider = ui.add(slider.clamping(egui::SliderClamping::Edits));
        if let Some(clicked_time) = slider
            .changed()
            .then_some(time)
            .or(detect_single_frame_click(ui, &slider).map(|fraction| fraction * duration))
        {
            time = clicked_time;
            self.set_time(time);
        }
        ui.weak(format!("{time:.2} of {duration:.2} s"));
    }
}

/// Returns the 0 to 1 position of a click that began and ended within one update, which egui's slider misses.
fn detect_single_frame_click(ui: &Ui, slider: &egui::Response) -> Option<f32> {
    let is_single_frame_click =
        ui.input(|input| input.pointer.primary_pressed() && input.pointer.primary_released());
    let point =
        ui.ctx().pointer_interact_pos().filter(|_| is_single_frame_click && slider.contains_pointer())?;
    let handle_radius = slider.rect.height() / 2.5;
    Some(egui::remap_clamp(point.x, slider.rect.x_range().shrink(handle_radius), 0.0..=1.0))
}
