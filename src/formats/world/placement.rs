//! The commands that instantiate prototypes: `Model`, `Place` and `Scatter`.

use glam::{Affine3A, Mat3, Vec3};

use super::arguments::{ArgumentParser, SourceLocation};
use super::landscape::{Landscape, Region, Scatter};
use super::material::parse_material_override;
use super::prototypes::{Definition, NestedInstance, ObjectName, read_model};
use super::{CommandResult, WorldParser};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, get_extension, limits, model};

/// Instances of the scene itself, which are deferred until the terrain heights are final.
pub(super) struct InstanceRequest {
    prototype_index: usize,
    name: ObjectName,
    location: SourceLocation,
    layout: InstanceLayout,
    /// The current transform at the command.
    transform: Affine3A,
}

enum InstanceLayout {
    /// With `is_on_ground`, the position's height applies only where there is no terrain.
    Single {
        position: Vec3,
        is_on_ground: bool,
        scale: f32,
        radians: f32,
    },
    Scattered(Scatter),
}

pub(super) fn parse_model(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let mut prototype_index = read_model(world, &arguments.parse_string()?, arguments)?;
    let layout = parse_single_layout(arguments)?;
    if let Some((model_index, material)) = prototype_index.zip(parse_material_override(world, arguments)?) {
        prototype_index = Some(world.override_model_material(model_index, material, arguments)?);
    }
    add_instances(world, arguments, prototype_index.map(Definition::Prototype), world.format_label(), layout)
}

pub(super) fn parse_place(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (definition, name) = resolve_definition(world, arguments)?;
    let layout = parse_single_layout(arguments)?;
    match (definition, layout) {
        (definition, layout) if !world.group.solids.is_open() => {
            add_instances(world, arguments, definition, name, layout)
        }
        (Some(Definition::Template(template)), InstanceLayout::Single { position, scale, radians, .. }) => {
            let values = template.parse_arguments(arguments)?;
            world.add_template_operand(
                &template,
                &values,
                build_instance_transform(position, scale, radians),
                arguments,
            )
        }
        _ => Err(world.build_operand_error(arguments)),
    }
}

pub(super) fn parse_scatter(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (definition, name) = resolve_definition(world, arguments)?;
    let count = arguments.parse_integer("count", 0..=u32::MAX)? as usize;
    let (region, seed) = (Region::parse(arguments)?, arguments.parse_seed()?);
    let scale_range = arguments.parse_optional([1.0; 2], |arguments| {
        Ok([arguments.parse_positive("min-scale")?, arguments.parse_positive("max-scale")?])
    })?;
    let layout = InstanceLayout::Scattered(Scatter { count, region, seed, scale_range });
    add_instances(world, arguments, definition, name, layout)
}

fn parse_single_layout(arguments: &mut ArgumentParser) -> Result<InstanceLayout, Diagnostic> {
    let (xy, height) = arguments.parse_xy_optional_z()?;
    Ok(InstanceLayout::Single {
        position: xy.extend(height.unwrap_or(0.0 - arguments.origin.z as f32)),
        is_on_ground: height.is_none(),
        scale: arguments.parse_optional(1.0, |arguments| arguments.parse_positive("scale"))?,
        radians: arguments.parse_optional(0.0, ArgumentParser::parse_number)?.to_radians(),
    })
}

/// Also returns the default name of the instances. The definition is `None` for a missing model, which has already
/// been reported.
fn resolve_definition(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<(Option<Definition>, String), Diagnostic> {
    let name = arguments.parse_string()?;
    if let Some((name, definition)) = world.prototypes.find_definition(&name) {
        return Ok((Some(definition), name));
    }
    if model::EXTENSIONS.contains(&get_extension(name.as_ref()).as_str()) {
        return Ok((read_model(world, &name, arguments)?.map(Definition::Prototype), world.format_label()));
    }
    let hint = match world.prototypes.find_similar_name(&name) {
        Some(suggestion) => format!("did you mean \"{suggestion}\"?"),
        None => "define it first with World.Group, Tree or Rock, or give the path of a model file".to_owned(),
    };
    let error = Diagnostic::error(format!("unknown prototype \"{}\"", format_excerpt(&name)));
    Err(arguments.attach_span(error.with_hint(hint)))
}

fn add_instances(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
    definition: Option<Definition>,
    name: String,
    layout: InstanceLayout,
) -> CommandResult {
    let prototype_index = match definition {
        Some(Definition::Prototype(prototype_index)) => prototype_index,
        Some(Definition::Template(template)) => {
            let values = template.parse_arguments(arguments)?;
            world.get_or_build_prototype(&template, &values, arguments)?
        }
        None => return Ok(()),
    };
    let prototype = &world.prototypes.entries[prototype_index];
    let count = match layout {
        InstanceLayout::Single { scale, radians, .. } => {
            // A recentered prototype's geometry is far from the instance's position.
            let offset = build_instance_transform(Vec3::ZERO, scale, radians)
                .transform_vector3(prototype.prototype_from_model.translation.as_vec3());
            arguments.point_bounds = arguments.point_bounds.translated(offset);
            1
        }
        InstanceLayout::Scattered(Scatter { count, .. }) => count,
    };
    let (instance_count, light_count, depth) =
        (prototype.instance_count, prototype.light_count, prototype.depth);
    world.check_limit(limits::BLOCK_NESTING, depth, arguments)?;
    world.group.instance_count =
        count.saturating_mul(instance_count).saturating_add(world.group.instance_count);
    world.check_limit(limits::INSTANCES, world.group.instance_count, arguments)?;
    world.group.nested_light_count += count * light_count;

    let is_explicit = world.current_name.is_some();
    let name = ObjectName {
        text: world.current_name.clone().unwrap_or(name).into(),
        is_explicit,
        line: world.root_line,
    };
    let (location, transform) = (arguments.previous_location(), world.group.compute_transform());
    let request = InstanceRequest { prototype_index, name, location, layout, transform };
    if world.group.is_scene() {
        // Keeps the objects in source order.
        world.get_instance_object(prototype_index, &request.name);
        world.prototypes.instance_requests.push(request);
        return Ok(());
    }
    let transforms = request.compute_transforms(&Landscape::default());
    let build_instance =
        |transform| NestedInstance { prototype_index, transform, name: request.name.clone() };
    world.group.nested_instances.extend(transforms.into_iter().map(build_instance));
    world.add_evaluated_bytes(count.saturating_sub(1) * size_of::<NestedInstance>(), arguments)
}

impl InstanceRequest {
    fn compute_transforms(&self, landscape: &Landscape) -> Vec<Affine3A> {
        let (transforms, is_on_ground) = match &self.layout {
            &InstanceLayout::Single { position, is_on_ground, scale, radians } => {
                (vec![build_instance_transform(position, scale, radians)], is_on_ground)
            }
            InstanceLayout::Scattered(scatter) if self.transform == Affine3A::IDENTITY => {
                return scatter.generate_transforms(landscape);
            }
            InstanceLayout::Scattered(scatter) => (scatter.generate_transforms(&Landscape::default()), true),
        };
        let apply_transform = |local_transform| {
            let mut transform: Affine3A = self.transform * local_transform;
            let height = is_on_ground.then(|| landscape.sample_height(transform.translation.truncate()));
            transform.translation.z = height.flatten().unwrap_or(transform.translation.z);
            transform
        };
        transforms.into_iter().map(apply_transform).collect()
    }
}

impl WorldParser<'_> {
    pub(super) fn instantiate_prototypes(&mut self) {
        for request in std::mem::take(&mut self.prototypes.instance_requests) {
            let transforms = request.compute_transforms(&self.landscape);
            if let InstanceLayout::Scattered(Scatter { count, .. }) = request.layout
                && transforms.len() < count
            {
                let message =
                    format!("found valid positions for only {} of {count} instances", transforms.len());
                let hint =
                    "a position must be within the corners' z range, above water and outside clearings";
                self.loader.warn(request.location.attach_span(Diagnostic::warning(message).with_hint(hint)));
            }
            let mut transforms = transforms.into_iter();
            if let Err(error) = transforms.try_for_each(|transform| {
                self.instantiate_prototype(request.prototype_index, transform, &request.name)
            }) {
                return self.errors.push(request.location.attach_span(error));
            }
        }
    }
}

/// Applies `scale`, then a rotation of `radians` about z, then a translation to `position`.
pub(super) fn build_instance_transform(position: Vec3, scale: f32, radians: f32) -> Affine3A {
    Affine3A::from_mat3_translation(Mat3::from_rotation_z(radians) * scale, position)
}
