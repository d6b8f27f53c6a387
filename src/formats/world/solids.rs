//! The blocks of constructive solid geometry: `Union`, `Intersection` and `Difference`.

use glam::Affine3A;

use super::arguments::{ArgumentParser, SourceLocation};
use super::blocks::BlockKind;
use super::transform::{is_textured, transform_shape};
use super::{CommandResult, WorldParser};
use crate::formats::{Diagnostic, limits};
use crate::scene::{Shape, Solid};

/// The commands that add geometry without passing it to [`WorldParser::add_operand`].
const INSTANCING_COMMANDS: [&str; 3] = ["Model", "Scatter", "Ground"];

/// One of [`Solid`]'s operations.
pub(super) type Operation = fn(Vec<Solid>) -> Solid;

/// The open blocks of one solid.
#[derive(Default)]
pub(super) struct SolidBuilder {
    /// The operands of each block, outermost first.
    blocks: Vec<Vec<Solid>>,
    operand_count: usize,
    /// The transform at the outermost block, to which a solid texture is attached.
    transform: Affine3A,
    has_textures: bool,
}

impl SolidBuilder {
    pub(super) fn is_open(&self) -> bool {
        !self.blocks.is_empty()
    }
}

impl WorldParser<'_> {
    pub(super) fn open_solid(&mut self, operation: Operation, arguments: &ArgumentParser) -> CommandResult {
        if !self.group.solids.is_open() {
            self.group.solids =
                SolidBuilder { transform: self.group.compute_transform(), ..SolidBuilder::default() };
        }
        self.group.solids.blocks.push(Vec::new());
        self.open_block(BlockKind::Solid(operation), arguments)
    }

    /// Rejects the current command if it is inside a solid and cannot give an operand.
    pub(super) fn check_solid_command(&self, arguments: &ArgumentParser) -> CommandResult {
        if self.group.solids.is_open() && INSTANCING_COMMANDS.contains(&self.current_command.0) {
            return Err(self.build_operand_error(arguments));
        }
        Ok(())
    }

    pub(super) fn build_operand_error(&self, arguments: &ArgumentParser) -> Diagnostic {
        let message = format!(
            "World.{} gives no solid here, expected an operand with an interior",
            self.current_command.0
        );
        let hint = "the solids are Sphere, Box, Plane, Torus, Cone, CappedCone, Lathe and Cylinder <bottom> <top> radius";
        arguments.attach_span(Diagnostic::error(message).with_hint(hint))
    }

    pub(super) fn add_operand(
        &mut self,
        shape: &Shape,
        material: usize,
        transform: Affine3A,
        arguments: &ArgumentParser,
    ) -> CommandResult {
        let has_texture = is_textured(&self.scene.materials[material]);
        self.group.solids.has_textures |= has_texture;
        // An operand without a matrix is faster to trace.
        let operand = match transform_shape(shape, transform).filter(|_| !has_texture) {
            Some(shape) => Solid::from_shape(&shape, Affine3A::IDENTITY, material),
            None => Solid::from_shape(shape, transform, material),
        };
        let operand = operand.map_err(|_| self.build_operand_error(arguments))?;
        let operand_count = operand.count_operands();
        if let Some(operands) = self.group.solids.blocks.last_mut().filter(|_| operand_count > 0) {
            operands.push(operand);
        }
        self.add_operand_count(operand_count, arguments)
    }

    fn add_operand_count(&mut self, count: usize, arguments: &ArgumentParser) -> CommandResult {
        self.group.solids.operand_count += count;
        self.check_limit(limits::SOLID_OPERANDS, self.group.solids.operand_count, arguments)
    }

    /// `location` is that of the block's first command.
    pub(super) fn close_solid(
        &mut self,
        operation: Operation,
        location: &SourceLocation,
        arguments: &ArgumentParser,
    ) -> CommandResult {
        let operands = self.group.solids.blocks.pop().unwrap_or_default();
        let is_empty = operands.is_empty();
        let solid = <[Solid; 1]>::try_from(operands).map_or_else(operation, |[operand]| operand);
        let Some(outer_operands) = self.group.solids.blocks.last_mut() else {
            return if self.errors.is_empty() { self.add_solid(solid, location, arguments) } else { Ok(()) };
        };
        outer_operands.push(solid);
        self.add_operand_count(is_empty.into(), arguments)
    }

    fn add_solid(
        &mut self,
        solid: Solid,
        location: &SourceLocation,
        arguments: &ArgumentParser,
    ) -> CommandResult {
        let SolidBuilder { operand_count, transform, has_textures, .. } = self.group.solids;
        self.operand_pair_count += solid.count_primitives() * operand_count;
        self.check_limit(limits::SOLID_OPERAND_PAIRS, self.operand_pair_count, arguments)?;
        let transform = if has_textures { transform } else { Affine3A::IDENTITY };
        let parts = (solid.transform_operands(transform.as_daffine3().inverse()))
            .and_then(|solid| self.scene.build_solid_parts(solid, 0))
            .map_err(|error| location.attach_span(Diagnostic::error(error.to_string())))?;
        if parts.is_empty() {
            let warning =
                Diagnostic::warning(format!("World.{} is empty and is skipped", self.current_command.0));
            self.loader.warn(location.attach_span(warning));
        }
        parts
            .into_iter()
            .try_for_each(|part| self.add_transformed_shape(part.shape, part.material, transform, arguments))
    }
}
