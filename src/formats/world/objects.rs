//! The names that cost reports give to shapes.

use super::WorldParser;

impl WorldParser<'_> {
    pub(super) fn set_current_command(&mut self, (name, line): (&'static str, usize)) {
        self.current_command = (name, line);
        if self.include_name.is_none() && self.root_line != line {
            self.root_line = line;
            self.current_line_objects.clear();
        }
    }

    /// Formats the current command and its line number, such as `Sphere:14`.
    pub(super) fn format_label(&self) -> String {
        let (command, line) = self.current_command;
        match &self.include_name {
            Some(file_name) => format!("{command}:{line} in {file_name}"),
            None => format!("{command}:{line}"),
        }
    }

    pub(super) fn get_or_add_named_object(&mut self, name: &str, line: usize) -> usize {
        self.objects_by_name.get(name).copied().unwrap_or_else(|| {
            *self.objects_by_name.entry(name.to_owned()).or_insert(self.scene.add_object(name, Some(line)))
        })
    }

    /// Returns the index of the object named `current_name`, or else `default_name`.
    pub(super) fn get_or_add_object(&mut self, default_name: String) -> usize {
        self.get_or_add_named_object(&self.current_name.clone().unwrap_or(default_name), self.root_line)
    }

    /// Returns the object index for a shape of the current command. All iterations of a loop share it.
    pub(super) fn get_or_add_shape_object(&mut self) -> usize {
        if self.current_name.is_some() || self.include_name.is_some() || !self.blocks.is_empty() {
            return self.get_or_add_object(self.format_label());
        }
        let entry = self.current_line_objects.iter().find(|(command, _)| *command == self.current_command.0);
        entry.map(|&(_, object)| object).unwrap_or_else(|| {
            let object = self.scene.add_object(self.format_label(), Some(self.root_line));
            self.current_line_objects.push((self.current_command.0, object));
            object
        })
    }
}
