//! The action table, from which key bindings, menus and the help are derived.
//!
//! Like egui's widgets, the table is rebuilt on every update, so it always reflects the current state. To
//! execute an action it is rebuilt once more, and [`Actions::add`] returns true for that action.

use std::borrow::Cow;

use egui::{Key, KeyboardShortcut, Modifiers};

use super::input::KeyPress;

#[derive(Clone, Debug)]
pub(crate) struct Action {
    /// The menu title, which is also the heading in the help.
    pub menu: &'static str,
    pub submenu: Option<&'static str>,
    pub label: Cow<'static, str>,
    pub trigger: Trigger,
    /// `None` unless the action is a toggle.
    pub toggle_state: Option<bool>,
    pub is_enabled: bool,
    /// If set, the action also gets a button in the menu bar.
    pub button_label: Option<&'static str>,
    pub is_repeatable: bool,
    pub starts_group: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Trigger {
    /// A menu item with these shortcuts.
    Command(Vec<KeyboardShortcut>),
    /// Physical keys that act while held.
    HeldKeys(&'static [Key]),
    /// A description for the help, such as "Left drag".
    Gesture(&'static str),
}

#[derive(Default)]
pub(crate) struct Actions {
    pub entries: Vec<Action>,
    selected_index: Option<usize>,
}

impl Action {
    pub(crate) fn new(menu: &'static str, label: impl Into<Cow<'static, str>>) -> Self {
        Self {
            menu,
            submenu: None,
            label: label.into(),
            trigger: Trigger::Command(Vec::new()),
            toggle_state: None,
            is_enabled: true,
            button_label: None,
            is_repeatable: false,
            starts_group: false,
        }
    }

    pub(crate) fn with_key(self, key: Key) -> Self {
        self.with_shortcut(Modifiers::NONE, key)
    }

    /// With Ctrl, or Cmd on macOS.
    pub(crate) fn with_command_key(self, key: Key) -> Self {
        self.with_shortcut(Modifiers::COMMAND, key)
    }

    pub(crate) fn with_shortcut(mut self, modifiers: Modifiers, key: Key) -> Self {
        if let Trigger::Command(shortcuts) = &mut self.trigger {
            shortcuts.push(KeyboardShortcut::new(modifiers, key));
        }
        self
    }

    pub(crate) fn with_toggle_state(self, is_on: bool) -> Self {
        Self { toggle_state: Some(is_on), ..self }
    }

    /// A disabled action does not consume its key, so a later action can handle it.
    pub(crate) fn with_enabled(self, is_enabled: bool) -> Self {
        Self { is_enabled, ..self }
    }

    pub(crate) fn with_button(self, name: &'static str) -> Self {
        Self { button_label: Some(name), ..self }
    }

    /// The actions of a submenu must be added consecutively.
    pub(crate) fn with_submenu(self, title: &'static str) -> Self {
        Self { submenu: Some(title), ..self }
    }

    /// Also executes on key repeat.
    pub(crate) fn with_repeat(self) -> Self {
        Self { is_repeatable: true, ..self }
    }

    /// Draws a separator above the menu item.
    pub(crate) fn with_separator(self) -> Self {
        Self { starts_group: true, ..self }
    }

    pub(crate) fn format_shortcuts(&self, context: &egui::Context) -> Vec<String> {
        match &self.trigger {
            Trigger::Command(shortcuts) => {
                shortcuts.iter().map(|shortcut| context.format_shortcut(shortcut)).collect()
            }
            Trigger::HeldKeys(keys) => keys.iter().map(|key| key.name().to_owned()).collect(),
            Trigger::Gesture(description) => vec![(*description).to_owned()],
        }
    }

    fn matches_shortcut(&self, key: Key, modifiers: Modifiers) -> bool {
        let is_match = |shortcut: &KeyboardShortcut| {
            let expected = shortcut.modifiers;
            (shortcut.logical_key, expected.command, expected.shift)
                == (key, modifiers.command, modifiers.shift)
        };
        self.is_enabled
            && matches!(&self.trigger, Trigger::Command(shortcuts) if shortcuts.iter().any(is_match))
    }
}

impl Actions {
    pub(crate) fn with_selected(selected_index: Option<usize>) -> Self {
        Self { entries: Vec::new(), selected_index }
    }

    /// Returns whether the caller must execute the action now.
    #[must_use]
    pub(crate) fn add(&mut self, action: Action) -> bool {
        self.entries.push(action);
        self.selected_index == Some(self.entries.len() - 1)
    }

    /// Adds an action that toggles `is_on`. Returns whether it was executed.
    pub(crate) fn add_toggle(&mut self, action: Action, is_on: &mut bool) -> bool {
        let is_selected = self.add(action.with_toggle_state(*is_on));
        *is_on ^= is_selected;
        is_selected
    }

    /// Only keys registered here are reported by [`Input::is_held`](super::input::Input::is_held).
    pub(crate) fn add_held_keys(&mut self, menu: &'static str, label: &'static str, keys: &'static [Key]) {
        self.entries.push(Action { trigger: Trigger::HeldKeys(keys), ..Action::new(menu, label) });
    }

    pub(crate) fn add_gesture(&mut self, menu: &'static str, label: &'static str, description: &'static str) {
        self.entries.push(Action { trigger: Trigger::Gesture(description), ..Action::new(menu, label) });
    }

    pub(crate) fn is_movement(&self, press: &KeyPress) -> bool {
        let uses_key = |action: &Action| matches!(action.trigger, Trigger::HeldKeys(keys) if keys.contains(&press.physical_key));
        !press.modifiers.command && self.entries.iter().any(uses_key)
    }

    /// Returns the index of the action bound to `press`. The logical key has priority, so that `Ctrl+Z`
    /// follows the keyboard layout. The physical key is the fallback, for layouts that put the letter on a
    /// movement key.
    pub(crate) fn find_by_key(&self, press: &KeyPress) -> Option<usize> {
        let find_index =
            |key, modifiers| self.entries.iter().position(|action| action.matches_shortcut(key, modifiers));
        let action_index = find_index(press.logical_key, press.modifiers).or_else(|| {
            // Shift may be held only as the run modifier.
            let no_modifiers = (!press.modifiers.command).then_some(Modifiers::NONE)?;
            find_index(press.logical_key, no_modifiers)
                .or_else(|| find_index(press.physical_key, no_modifiers))
        });
        action_index.filter(|&index| !press.is_repeat || self.entries[index].is_repeatable)
    }

    /// Returns the menu titles in display order.
    pub(crate) fn list_menus(&self) -> Vec<&'static str> {
        let mut menus = vec!["File", "Demos", "View"];
        for action in &self.entries {
            if action.menu != "Help" && !menus.contains(&action.menu) {
                menus.push(action.menu);
            }
        }
        menus.push("Help");
        menus
    }
}
