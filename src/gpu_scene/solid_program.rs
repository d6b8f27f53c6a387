//! Compiles the condition of a solid's face to a branching program, which the kernel runs without a stack.
//!
//! The program starts with a k-d tree, and each of its cells tests only the operands that reach into it.

use std::sync::Arc;

use super::solids::{PROGRAM_ACCEPT, PROGRAM_REJECT};
use crate::scene::shape::{Condition, Operand};
use crate::scene::{Bounds, Solid};

/// A cell with at most this many tests is not split.
const MAX_CELL_TEST_COUNT: usize = 2;
/// The k-d tree may multiply the number of instructions by this factor.
const MAX_GROWTH: usize = 8;
// A condition tests each operand at most twice.
const _: () = assert!(2 * Solid::MAX_OPERAND_COUNT * MAX_GROWTH < PROGRAM_REJECT as usize);

/// `targets` holds the index of the next instruction if the result is true, and if it is false.
pub(super) enum Instruction {
    /// Whether the hit is below `position` on `axis`.
    Split { axis: usize, position: f32, targets: [u32; 2] },
    /// Whether the point at `depth` is inside `operand`.
    Test { operand: Arc<Operand>, depth: i8, targets: [u32; 2] },
}

struct Cell {
    bounds: Bounds,
    condition: Condition,
    test_count: usize,
}

/// Returns the program for the hits in `bounds`, and the index of its first instruction.
pub(super) fn compile_condition(condition: &Condition, bounds: Bounds) -> (Vec<Instruction>, u32) {
    let (cell, mut program) = (Cell::new(condition, bounds), Vec::new());
    let first_instruction = cell.emit_instructions(MAX_GROWTH * cell.test_count, &mut program);
    (program, first_instruction)
}

impl Cell {
    fn new(condition: &Condition, bounds: Bounds) -> Self {
        let condition = condition.restrict_to(bounds);
        Self { bounds, test_count: condition.collect_operands().len(), condition }
    }

    /// Appends at most `budget` instructions, and returns the index of the one to start at.
    fn emit_instructions(&self, budget: usize, program: &mut Vec<Instruction>) -> u32 {
        let count_tests = |cells: &[Self; 2]| cells[0].test_count + cells[1].test_count;
        let splits = (0..3)
            .filter(|_| self.test_count > MAX_CELL_TEST_COUNT)
            .filter_map(|axis| self.split_at_median(axis));
        let best_split = splits
            .filter(|(_, cells)| count_tests(cells) < budget && 2 * count_tests(cells) <= 3 * self.test_count)
            .min_by_key(|(_, cells)| cells[0].test_count.pow(2) + cells[1].test_count.pow(2));
        let Some((axis, cells)) = best_split else {
            return emit_tests(&self.condition, [PROGRAM_ACCEPT, PROGRAM_REJECT], program);
        };
        let targets = cells.each_ref().map(|cell| {
            cell.emit_instructions((budget - 1) * cell.test_count / count_tests(&cells).max(1), program)
        });
        program.push(Instruction::Split { axis, position: cells[0].bounds.max[axis], targets });
        program.len() as u32 - 1
    }

    /// Splits at the median of the planes of the operands' boxes that cross the cell.
    fn split_at_median(&self, axis: usize) -> Option<(usize, [Self; 2])> {
        let boxes = self.condition.collect_operands().into_iter().map(Operand::compute_influence_bounds);
        let mut positions = Vec::from_iter(boxes.flat_map(|bounds| [bounds.min[axis], bounds.max[axis]]));
        positions.retain(|&position| self.bounds.min[axis] < position && position < self.bounds.max[axis]);
        positions.sort_by(f32::total_cmp);
        let position = *positions.get(positions.len() / 2)?;
        let [mut lower, mut upper] = [self.bounds; 2];
        (lower.max[axis], upper.min[axis]) = (position, position);
        Some((axis, [lower, upper].map(|bounds| Self::new(&self.condition, bounds))))
    }
}

/// Short-circuit evaluation. Terms are emitted from last to first, so that each knows its successor.
fn emit_tests(condition: &Condition, [if_true, if_false]: [u32; 2], program: &mut Vec<Instruction>) -> u32 {
    match condition {
        Condition::Test { operand, depth, expects_inside } => {
            let targets = if *expects_inside { [if_true, if_false] } else { [if_false, if_true] };
            program.push(Instruction::Test { operand: operand.clone(), depth: *depth, targets });
            program.len() as u32 - 1
        }
        Condition::All(terms) => {
            terms.iter().rfold(if_true, |next, term| emit_tests(term, [next, if_false], program))
        }
        Condition::Any(terms) => {
            terms.iter().rfold(if_false, |next, term| emit_tests(term, [if_true, next], program))
        }
    }
}
