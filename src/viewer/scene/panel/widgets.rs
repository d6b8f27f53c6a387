//! The panel's sections and rows. A row has its label in a column of fixed width, and its control beside it.

use std::ops::RangeInclusive;

use clap::ValueEnum;
use egui::collapsing_header::{CollapsingState, paint_default_icon};
use egui::emath::Numeric;
use egui::{
    Atom, AtomExt, Button, ComboBox, Frame, Label, Pos2, Rect, Response, RichText, Slider, SliderClamping,
    TextStyle, Ui, Vec2, vec2,
};

use crate::cost::format::sanitize_text;
use crate::viewer::theme;

/// In points. It fits about 13 characters.
const LABEL_WIDTH: f32 = 88.0;
/// The width of the number beside a slider, in points.
const VALUE_WIDTH: f32 = 62.0;
pub(crate) const ROW_HEIGHT: f32 = 22.0;

pub(crate) fn show_section(
    ui: &mut Ui,
    title: &str,
    is_initially_open: bool,
    show_body: impl FnOnce(&mut Ui),
) {
    let mut state =
        CollapsingState::load_with_default_open(ui.ctx(), ui.make_persistent_id(title), is_initially_open);
    let header = ui.scope(|ui| {
        ui.visuals_mut().widgets.inactive.weak_bg_fill = theme::SECTION_BACKGROUND;
        let button = Button::new((
            Atom::default().atom_size(vec2(10.0, 0.0)),
            RichText::new(title).strong(),
            Atom::grow(),
        ));
        ui.add(button.min_size(vec2(ui.available_width(), 24.0)))
    });
    if header.inner.clicked() {
        state.toggle(ui);
    }
    paint_expander(ui, header.inner.rect.left_center() + vec2(12.0, 0.0), state.is_open(), header.inner);
    state.show_body_unindented(ui, |ui| {
        show_body(ui);
        ui.add_space(4.0);
    });
}

pub(super) fn paint_expander(ui: &mut Ui, center: Pos2, is_open: bool, response: Response) {
    paint_default_icon(
        ui,
        f32::from(is_open),
        &response.with_new_rect(Rect::from_center_size(center, Vec2::splat(10.0))),
    );
}

pub(crate) fn show_row<T>(ui: &mut Ui, label: &str, show_control: impl FnOnce(&mut Ui) -> T) -> T {
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.allocate_ui(vec2(LABEL_WIDTH, ROW_HEIGHT), |ui| {
            ui.set_min_width(LABEL_WIDTH);
            ui.add(Label::new(RichText::new(label).weak()).truncate());
        });
        show_control(ui)
    });
    row.inner
}

pub(crate) fn show_checkbox(ui: &mut Ui, label: &str, is_checked: &mut bool) -> Response {
    show_row(ui, "", |ui| ui.checkbox(is_checked, label))
}

pub(crate) fn show_slider<Number: Numeric>(
    ui: &mut Ui,
    label: &str,
    value: &mut Number,
    range: RangeInclusive<Number>,
    configure_slider: impl FnOnce(Slider) -> Slider,
) -> Response {
    show_row(ui, label, |ui| {
        ui.spacing_mut().slider_width = ui.available_width() - VALUE_WIDTH - ui.spacing().item_spacing.x;
        (ui.spacing_mut().interact_size.x, ui.spacing_mut().button_padding.x) = (VALUE_WIDTH, 2.0);
        ui.add(configure_slider(Slider::new(value, range).clamping(SliderClamping::Edits)))
    })
}

/// A slider for `option`, which is `None` whenever the value equals `default`.
pub(crate) fn show_option_slider<Number: Numeric>(
    ui: &mut Ui,
    label: &str,
    option: &mut Option<Number>,
    default: Number,
    range: RangeInclusive<Number>,
    configure_slider: impl FnOnce(Slider) -> Slider,
) {
    let mut value = option.unwrap_or(default);
    if show_slider(ui, label, &mut value, range, configure_slider).changed() {
        *option = Some(value).filter(|&value| value != default);
    }
}

/// Shows an enum's values by their command-line names. Returns the clicked value.
pub(crate) fn show_enum_selector<Value: ValueEnum + PartialEq>(
    ui: &mut Ui,
    label: &str,
    current: Option<&Value>,
) -> Option<Value> {
    let values = Vec::from_iter(
        Value::value_variants().iter().filter_map(|value| Some((value, value.to_possible_value()?))),
    );
    let names = values.iter().map(|(_, possible_value)| possible_value.get_name());
    let choices = show_row(ui, label, |ui| {
        let selected = values.iter().position(|(value, _)| Some(*value) == current);
        show_choices(ui, label, &Vec::from_iter(names), selected, |index| {
            values[index].1.get_help().map(ToString::to_string)
        })
    });
    choices.map(|index| values[index].0.clone())
}

/// Sets `current` to the clicked one of the named `choices`. Returns whether there was a click.
pub(crate) fn show_choice_row<'a, Value: PartialEq>(
    ui: &mut Ui,
    label: &str,
    current: &mut Value,
    choices: impl IntoIterator<Item = (&'a str, Value)>,
) -> bool {
    let (names, mut values): (Vec<_>, Vec<_>) = choices.into_iter().unzip();
    let selected = values.iter().position(|value| value == current);
    let clicked = show_row(ui, label, |ui| show_choices(ui, label, &names, selected, |_| None));
    clicked.map(|index| *current = values.swap_remove(index)).is_some()
}

/// Fills the row with a segmented control if `names` fit, or else with a drop-down list. Returns the clicked index.
fn show_choices(
    ui: &mut Ui,
    label: &str,
    names: &[&str],
    selected: Option<usize>,
    get_tooltip: impl Fn(usize) -> Option<String>,
) -> Option<usize> {
    let mut clicked = None;
    let mut add_button = |ui: &mut Ui, index: usize, button: Button| {
        let response = get_tooltip(index).into_iter().fold(ui.add(button), Response::on_hover_text);
        clicked = clicked.or(response.clicked().then_some(index));
    };
    let names = Vec::from_iter(names.iter().map(|name| sanitize_text(name)));
    if let Some(widths) = compute_segment_widths(ui, &names) {
        Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(4).show(ui, |ui| {
            (ui.spacing_mut().item_spacing.x, ui.spacing_mut().button_padding.x) = (0.0, 0.0);
            for (index, (name, width)) in names.iter().zip(widths).enumerate() {
                let button =
                    Button::selectable(selected == Some(index), (Atom::grow(), name.as_str(), Atom::grow()));
                add_button(ui, index, button.gap(0.0).min_size(vec2(width, ROW_HEIGHT)));
            }
        });
    } else {
        let list =
            ComboBox::from_id_salt(label).selected_text(selected.map_or("Custom", |index| &names[index]));
        list.width(ui.available_width()).truncate().show_ui(ui, |ui| {
            for (index, name) in names.iter().enumerate() {
                add_button(ui, index, Button::selectable(selected == Some(index), name.as_str()));
            }
        });
    }
    clicked
}

/// Divides the available width so that all texts have the same padding. Returns `None` if they do not fit.
fn compute_segment_widths(ui: &Ui, names: &[String]) -> Option<Vec<f32>> {
    const MAX_SEGMENT_COUNT: usize = 6;
    const MIN_PADDING: f32 = 10.0;
    let measure_text = |name: &String| {
        ui.painter().layout_no_wrap(name.clone(), TextStyle::Button.resolve(ui.style()), theme::TEXT).size().x
    };
    let widths =
        (names.len() <= MAX_SEGMENT_COUNT).then(|| Vec::from_iter(names.iter().map(measure_text)))?;
    let padding = (ui.available_width() - widths.iter().sum::<f32>()) / names.len() as f32;
    (padding >= MIN_PADDING).then(|| widths.iter().map(|width| (width + padding).floor()).collect())
}
