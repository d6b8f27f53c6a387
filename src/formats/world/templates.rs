//! A group's source text, which is run once for each distinct list of arguments, and for each use in a solid.

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem;

use glam::{Affine3A, DAffine3};

use super::arguments::ArgumentParser;
use super::blocks::{self, Body};
use super::expression::{Scope, Value};
use super::surfaces::SurfaceSelection;
use super::transform::{TransformStack, check_transform};
use super::{CommandResult, WorldParser};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, limits};
use crate::scene::Solid;

/// A name and its default value.
pub(super) type Parameter = (String, Option<Value>);

pub(super) struct Template {
    pub name: String,
    parameters: Vec<Parameter>,
    pub body: Body,
    /// The state at the definition, so that the geometry depends only on the arguments.
    scope: Scope,
    surface: SurfaceSelection,
    include_name: Option<String>,
    /// The prototype index for each list of arguments, in its debug format.
    prototype_indices: RefCell<HashMap<String, usize>>,
}

impl Template {
    pub(super) fn insert_prototype(&self, values: &[Value], prototype_index: usize) {
        self.prototype_indices.borrow_mut().insert(format!("{values:?}"), prototype_index);
    }

    /// Parses `name value` pairs, and returns one value per parameter.
    pub(super) fn parse_arguments(&self, arguments: &mut ArgumentParser) -> Result<Vec<Value>, Diagnostic> {
        let mut values = Vec::from_iter(self.parameters.iter().map(|(_, default)| default.clone()));
        while arguments.is_at_identifier() && !values.is_empty() {
            let Some(index) = self.parameters.iter().position(|(name, _)| name == arguments.next.lexeme)
            else {
                let names = Vec::from_iter(self.parameters.iter().map(|(name, _)| name.as_str()));
                return Err(arguments.build_expected_error(&format!("a parameter ({})", names.join(", "))));
            };
            arguments.consume_token();
            values[index] = Some(arguments.parse_value()?);
        }
        let require_value = |(value, (name, _)): (Option<Value>, &Parameter)| {
            let error = || arguments.build_error(format!("parameter {name} has no value and no default"));
            value.ok_or_else(|| {
                error().with_hint(format!("write {name} and its value at the end of the command"))
            })
        };
        values.into_iter().zip(&self.parameters).map(require_value).collect()
    }
}

impl WorldParser<'_> {
    pub(super) fn create_template(
        &mut self,
        name: String,
        parameters: Vec<Parameter>,
        body: Body,
        arguments: &ArgumentParser,
    ) -> Result<Template, Diagnostic> {
        let scope = arguments.context.scope.clone();
        // The next assignment copies the variables.
        self.add_evaluated_bytes(scope.variable_count() * size_of::<(String, Value)>(), arguments)?;
        let (surface, include_name) = (self.surfaces.get_selection(), self.include_name.clone());
        Ok(Template {
            name,
            parameters,
            body,
            scope,
            surface,
            include_name,
            prototype_indices: RefCell::default(),
        })
    }

    /// Returns the index of the prototype for `values`.
    pub(super) fn get_or_build_prototype(
        &mut self,
        template: &Template,
        values: &[Value],
        arguments: &mut ArgumentParser,
    ) -> Result<usize, Diagnostic> {
        let key = format!("{values:?}");
        self.add_evaluated_bytes(key.len(), arguments)?;
        if let Some(&prototype_index) = template.prototype_indices.borrow().get(&key) {
            return Ok(prototype_index);
        }
        self.group_build_count += 1;
        self.check_limit(limits::GROUP_BUILDS, self.group_build_count, arguments)?;
        let outer_group = self.start_group();
        let result = self.run_template(template, values, arguments);
        let prototype_index = self.finish_group(outer_group);
        template.insert_prototype(values, prototype_index);
        result.map(|()| prototype_index)
    }

    /// Adds the union of the template's shapes to the open solid. `placement` is the instance's own transform.
    pub(super) fn add_template_operand(
        &mut self,
        template: &Template,
        values: &[Value],
        placement: Affine3A,
        arguments: &mut ArgumentParser,
    ) -> CommandResult {
        let transform = self.group.transforms.current
            * DAffine3::from_translation(self.group.local_origin())
            * placement.as_daffine3();
        check_transform(transform).map_err(|error| arguments.attach_span(error))?;
        self.open_solid(Solid::Union, arguments)?;
        let outer_transforms = mem::replace(&mut self.group.transforms, TransformStack::new(transform));
        let result = self.run_template(template, values, arguments);
        self.group.transforms = outer_transforms;
        result.and_then(|()| blocks::parse_end(self, arguments))
    }

    fn run_template(
        &mut self,
        template: &Template,
        values: &[Value],
        arguments: &mut ArgumentParser,
    ) -> CommandResult {
        let (label, bindings) = (self.format_label(), template.parameters.iter().zip(values));
        let format_note = || {
            let pairs =
                Vec::from_iter(bindings.clone().map(|((name, _), value)| format!("{name} = {value}")));
            let separator = if pairs.is_empty() { "" } else { " with " };
            Some(format!(
                "{label} builds \"{}\"{separator}{}",
                format_excerpt(&template.name),
                pairs.join(", ")
            ))
        };
        let outer_scope = mem::replace(&mut arguments.context.scope, template.scope.create_child());
        for ((name, _), value) in bindings.clone() {
            arguments.context.scope.replace_value(name, Some(value.clone()));
        }
        let (surface, object_name, root_line) =
            (self.surfaces.get_selection(), self.current_name.take(), self.root_line);
        let include_name = mem::replace(&mut self.include_name, template.include_name.clone());
        self.surfaces.set_selection(template.surface.clone());
        let result = self.run_body(&template.body, arguments, format_note);
        self.surfaces.set_selection(surface);
        (self.current_name, self.include_name, self.root_line) = (object_name, include_name, root_line);
        arguments.context.scope = outer_scope;
        result.map(drop)
    }
}
