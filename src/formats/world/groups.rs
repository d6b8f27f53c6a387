//! The `Group` command. A group without parameters is built where it is defined, and any other where it is placed.

use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use super::arguments::{ArgumentParser, SourceLocation};
use super::blocks::{BlockKind, Body};
use super::expression::Scope;
use super::group_builder::GroupBuilder;
use super::prototypes::Definition;
use super::templates::{Parameter, Template};
use super::{CommandResult, WorldParser};
use crate::formats::origin::choose_scene_origin;
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, limits};

/// A group without parameters that is being built, with the state to restore at its end.
pub(super) struct OpenGroup {
    /// The end of its body is not known yet.
    pub template: Template,
    outer_group: GroupBuilder,
    outer_scope: Scope,
}

pub(super) fn parse_group(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (name, parameters) = (arguments.parse_string()?, parse_parameters(arguments)?);
    if !parameters.is_empty() {
        let (body, _) = world.scan_body(arguments, false)?;
        let template = world.create_template(name.clone(), parameters, body, arguments)?;
        world.prototypes.define_name(name, Definition::Template(Rc::new(template)));
        return Ok(());
    }
    let template = world.create_template(name, parameters, Body::from_next_token(arguments), arguments)?;
    let scope = arguments.context.scope.create_child();
    let outer_scope = mem::replace(&mut arguments.context.scope, scope);
    let open_group = OpenGroup { template, outer_group: world.start_group(), outer_scope };
    world.open_block(BlockKind::Group(open_group.into()), arguments)
}

fn parse_parameters(arguments: &mut ArgumentParser) -> Result<Vec<Parameter>, Diagnostic> {
    let mut parameters = Vec::new();
    while arguments.is_at_identifier() {
        let name = arguments.parse_variable_name()?;
        if parameters.iter().any(|(earlier_name, _)| earlier_name == name) {
            return Err(arguments.build_value_error("parameter", "a name that is not yet in the list"));
        }
        let has_default = !arguments.is_at_identifier() && !arguments.is_at_end();
        parameters.push((name.to_owned(), has_default.then(|| arguments.parse_value()).transpose()?));
        limits::GROUP_PARAMETERS.check(parameters.len()).map_err(|error| arguments.attach_span(error))?;
    }
    Ok(parameters)
}

impl WorldParser<'_> {
    /// Makes a new group the current one, and returns the previous one.
    pub(super) fn start_group(&mut self) -> GroupBuilder {
        let (group_index, origin) = self.prototypes.reserve_group_origin();
        mem::replace(&mut self.group, GroupBuilder::new(Some(group_index), origin))
    }

    /// Returns to `outer_group`, and returns the index of the finished group's prototype.
    pub(super) fn finish_group(&mut self, outer_group: GroupBuilder) -> usize {
        let mut group = mem::replace(&mut self.group, outer_group);
        // The first pass's placements need the origin too, because they contribute to the scene's origin.
        if let Some(group_index) = group.group_index.filter(|_| !self.is_recentered) {
            group.origin = choose_scene_origin(group.point_bounds, &self.scene.camera);
            self.prototypes.group_origins[group_index] = group.origin;
        }
        self.prototypes.add_group(group)
    }

    pub(super) fn close_group(
        &mut self,
        open_group: OpenGroup,
        location: &SourceLocation,
        arguments: &mut ArgumentParser,
    ) {
        let OpenGroup { mut template, outer_group, outer_scope } = open_group;
        arguments.context.scope = outer_scope;
        let (name, prototype_index) = (template.name.clone(), self.finish_group(outer_group));
        if self.prototypes.entries[prototype_index].is_empty() {
            let warning = Diagnostic::warning(format!("group \"{}\" has no shapes", format_excerpt(&name)));
            self.loader.warn(location.attach_span(warning));
        }
        // A group that ends in another file has no body that could be run again.
        let definition = if Arc::ptr_eq(&template.body.text.content, &arguments.text.content) {
            template.body.span.end = arguments.previous_location().span.start.max(template.body.span.start);
            template.insert_prototype(&[], prototype_index);
            Definition::Template(Rc::new(template))
        } else {
            Definition::Prototype(prototype_index)
        };
        self.prototypes.define_name(name, definition);
    }
}
