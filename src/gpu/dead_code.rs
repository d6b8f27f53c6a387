//! Removes the branches that a kernel's constants rule out, and everything that only they use.
//!
//! A driver does this too, but only after inlining every call. On software drivers that takes longer than
//! tracing a small image, at every start and even with a warm shader cache.

use std::collections::HashMap;

use wgpu::naga::{
    self, Arena, Block, Expression, Handle, Literal, LocalVariable, Module, Statement, UnaryOperator,
};

pub(crate) fn eliminate_dead_code(module: &mut Module) {
    let constants = module.constants.iter().filter_map(|(handle, constant)| {
        match module.global_expressions[constant.init] {
            Expression::Literal(Literal::Bool(value)) => Some((handle, value)),
            _ => None,
        }
    });
    let constants = constants.collect();
    let entry_points = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    for function in module.functions.iter_mut().map(|(_, function)| function).chain(entry_points) {
        let mut constant_folder = ConstantFolder {
            constants: &constants,
            expressions: &function.expressions,
            locals: &function.local_variables,
            temporaries: HashMap::new(),
        };
        constant_folder.prune_block(&mut function.body);
        // A named expression would keep a removed branch's expressions alive.
        function.named_expressions.clear();
    }
    naga::compact::compact(module, naga::compact::KeepUnused::No);
}

/// Evaluates one function's conditions at compile time.
struct ConstantFolder<'a> {
    constants: &'a HashMap<Handle<naga::Constant>, bool>,
    expressions: &'a Arena<Expression>,
    locals: &'a Arena<LocalVariable>,
    /// naga lowers `a && b` to a branch on `a` that stores to an unnamed local in both arms.
    temporaries: HashMap<Handle<LocalVariable>, bool>,
}

impl ConstantFolder<'_> {
    fn evaluate_condition(&self, expression: Handle<Expression>) -> Option<bool> {
        match self.expressions[expression] {
            Expression::Literal(Literal::Bool(value)) => Some(value),
            Expression::Constant(constant) => self.constants.get(&constant).copied(),
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
                self.evaluate_condition(expr).map(|value| !value)
            }
            Expression::Load { pointer } => self.temporaries.get(&self.find_temporary(pointer)?).copied(),
            _ => None,
        }
    }

    fn find_temporary(&self, pointer: Handle<Expression>) -> Option<Handle<LocalVariable>> {
        let Expression::LocalVariable(local) = self.expressions[pointer] else { return None };
        self.locals[local].name.is_none().then_some(local)
    }

    /// Returns whether `block` always exits its function or its loop iteration.
    fn prune_block(&mut self, block: &mut Block) -> bool {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            let terminates = self.prune_statement(&mut statement);
            block.push(statement, span);
            if terminates {
                return true;
            }
        }
        false
    }

    fn prune_statement(&mut self, statement: &mut Statement) -> bool {
        match statement {
            Statement::If { condition, accept, reject } => {
                let Some(condition_value) = self.evaluate_condition(*condition) else {
                    return self.prune_block(accept) & self.prune_block(reject);
                };
                let mut taken_branch = std::mem::take(if condition_value { accept } else { reject });
                let terminates = self.prune_block(&mut taken_branch);
                if let Some(&Statement::Store { pointer, value }) = taken_branch.last() {
                    self.temporaries.extend(self.find_temporary(pointer).zip(self.evaluate_condition(value)));
                }
                *statement = Statement::Block(taken_branch);
                terminates
            }
            Statement::Block(inner) => self.prune_block(inner),
            Statement::Loop { body, continuing, .. } => {
                // Statements after a `break` are kept if `continuing` may reference their expressions.
                if continuing.is_empty() {
                    self.prune_block(body);
                } else {
                    body.iter_mut().for_each(|statement| _ = self.prune_statement(statement));
                }
                false
            }
            _ => statement.is_terminator(),
        }
    }
}
