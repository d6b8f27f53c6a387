//! Packs lathes and the faces of solids for `shaders/raytrace/solid.wgsl`, which documents the records.

use std::collections::HashMap;

use glam::{DMat3, Vec2, Vec3};

use super::blas::{Leaf, Primitive};
use super::solid_program::{Instruction, compile_condition};
use crate::gpu_layout::shared_constants;
use crate::scene::Shape;
use crate::scene::shape::{Analytic, Lathe, LatheSegment, Operand, SolidFace};

shared_constants! {
    SOLID_CONSTANTS: u32 {
        /// `Primitive::alpha_record` of a solid's face holds these flags, then the index of its first instruction.
        IS_SOLID_FACE = 1,
        IS_INVERTED_FACE = 1 << 1,
        /// Also in an instruction's opcode: the operand's matrix is not the identity.
        HAS_OPERAND_MATRIX = 1 << 4,
        FIRST_INSTRUCTION_SHIFT = 16,

        /// Offsets and sizes in words.
        SEGMENT_RECORD_SIZE = 6,
        FACE_PROGRAM_OFFSET = SEGMENT_RECORD_SIZE + 1,
        INSTRUCTION_SIZE = 3,
        OPERAND_MATRIX_OFFSET = 9,
        OPERAND_PROFILE_OFFSET = 18,

        /// The instruction indices that end a program.
        PROGRAM_REJECT = 0xfffe,
        PROGRAM_ACCEPT = 0xffff,
        /// An opcode holds a shape kind, or this flag and an axis; then the depth, from `OPCODE_DEPTH_SHIFT` on.
        OPCODE_SPLIT = 1 << 5,
        OPCODE_DEPTH_SHIFT = 24,

        TORUS_KIND = 3,
        CUBOID_KIND = 6,
        PLANE_KIND = 7,
        LATHE_KIND = 8,
    }
}

/// What the kernel needs for the boxes, lathes and solids of a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SolidFeatures {
    /// One bit for the `Shape::kind` of each operand; 0 if there is no solid.
    pub operand_kinds: u32,
    pub has_matrices: bool,
    pub has_rounded_cuboids: bool,
    pub has_lathes: bool,
}

impl SolidFeatures {
    pub(super) fn include_shape(&mut self, shape: &Shape) {
        self.has_rounded_cuboids |= matches!(shape, Shape::Cuboid(cuboid) if cuboid.edge_radius > 0.0);
        self.has_lathes |= matches!(shape, Shape::Lathe(_));
    }

    pub(crate) fn merge_features(&mut self, other: Self) {
        self.operand_kinds |= other.operand_kinds;
        self.has_matrices |= other.has_matrices;
        self.has_rounded_cuboids |= other.has_rounded_cuboids;
        self.has_lathes |= other.has_lathes;
    }
}

/// Appends the records of one BLAS to its attributes.
pub(super) struct SolidPacker {
    local_origin: Vec3,
    /// The offset of each operand's record, by its address.
    operand_offsets: HashMap<usize, u32>,
    pub features: SolidFeatures,
}

impl SolidPacker {
    pub(super) fn new(local_origin: Vec3) -> Self {
        Self { local_origin, operand_offsets: HashMap::new(), features: SolidFeatures::default() }
    }

    /// `template` has the flags and the priority of the lathe's first primitive.
    pub(super) fn build_lathe_leaves(
        &self,
        lathe: &Lathe,
        template: Primitive,
        pool: &mut Vec<u32>,
    ) -> Vec<Leaf> {
        let build_leaf = |(index, segment): (u32, &LatheSegment)| {
            let primitive =
                build_primitive(template, index, segment.pack_parameters(self.local_origin), pool);
            pool.extend(pack_segment(segment));
            Leaf { bounds: segment.bounds().translated(-self.local_origin), primitive }
        };
        (0..).zip(lathe.segments()).map(build_leaf).collect()
    }

    /// Like [`SolidPacker::build_lathe_leaves`].
    pub(super) fn build_face_leaves(
        &mut self,
        face: &SolidFace,
        template: Primitive,
        pool: &mut Vec<u32>,
    ) -> Vec<Leaf> {
        let (operand, mut leaves) = (&*face.operand, Vec::new());
        let operand_offset = self.get_or_add_operand(operand, pool);
        let flags =
            IS_SOLID_FACE | (u32::from(face.is_inverted) * IS_INVERTED_FACE) | compute_matrix_flag(operand);
        for index in 0..operand.shape.primitive_count() {
            let bounds = face.compute_primitive_bounds(index);
            let condition = face.condition.restrict_to(bounds);
            if bounds.is_empty() || condition.as_constant() == Some(false) {
                continue;
            }
            let (program, first_instruction) = compile_condition(&condition, bounds);
            let mut words =
                Vec::from_iter(program.iter().map(|instruction| self.pack_instruction(instruction, pool)));
            let parameters =
                operand.shape.get_analytic_primitive(index).pack_parameters(self.locate_origin(operand));
            let primitive = build_primitive(template, index as u32, parameters, pool);
            // The pool is relocated, so a record refers to an operand by its distance.
            let record_offset = primitive.second_alpha_record;
            for [_, _, argument] in words.iter_mut().filter(|[opcode, ..]| opcode & OPCODE_SPLIT == 0) {
                *argument = record_offset - *argument;
            }
            pool.extend(match &operand.shape {
                Shape::Lathe(lathe) => pack_segment(&lathe.segments()[index]),
                _ => Default::default(),
            });
            pool.push(record_offset - operand_offset);
            pool.extend(words.as_flattened());
            let alpha_record = flags | first_instruction << FIRST_INSTRUCTION_SHIFT;
            let primitive = Primitive { alpha_record, ..primitive };
            leaves.push(Leaf { bounds: bounds.translated(-self.local_origin), primitive });
        }
        leaves
    }

    fn pack_instruction(&mut self, instruction: &Instruction, pool: &mut Vec<u32>) -> [u32; 3] {
        match *instruction {
            Instruction::Split { axis, position, targets } => [
                OPCODE_SPLIT | axis as u32,
                pack_targets(targets),
                (position - self.local_origin[axis]).to_bits(),
            ],
            Instruction::Test { ref operand, depth, targets } => {
                let depth_bits = u32::from(depth.cast_unsigned()) << OPCODE_DEPTH_SHIFT;
                let opcode = operand.shape.kind() | compute_matrix_flag(operand) | depth_bits;
                [opcode, pack_targets(targets), self.get_or_add_operand(operand, pool)]
            }
        }
    }

    /// The local origin in the operand's space. Parameters relative to it make a translation unnecessary.
    fn locate_origin(&self, operand: &Operand) -> Vec3 {
        operand.shape_from_object.transform_point3(self.local_origin.as_dvec3()).as_vec3()
    }

    fn get_or_add_operand(&mut self, operand: &Operand, pool: &mut Vec<u32>) -> u32 {
        let origin = self.locate_origin(operand);
        *self.operand_offsets.entry(std::ptr::from_ref(operand).addr()).or_insert_with(|| {
            self.features.operand_kinds |= 1 << operand.shape.kind();
            self.features.has_matrices |= compute_matrix_flag(operand) != 0;
            self.features.include_shape(&operand.shape);
            let offset = pool.len() as u32;
            let parameters = operand.shape.get_analytic_primitive(0).pack_parameters(origin);
            pool.extend(bytemuck::cast::<_, [u32; 9]>(parameters));
            pool.extend(operand.shape_from_object.matrix3.as_mat3().to_cols_array().map(f32::to_bits));
            if let Shape::Lathe(lathe) = &operand.shape {
                append_monotone_chains(lathe, pool);
            }
            offset
        })
    }
}

/// The primitive's record starts at the end of `pool`.
fn build_primitive(template: Primitive, index: u32, [a, b, c]: [Vec3; 3], pool: &[u32]) -> Primitive {
    let (priority, second_alpha_record) = (template.priority + index, pool.len() as u32);
    Primitive { a, b, c, d: c, priority, second_alpha_record, ..template }
}

fn compute_matrix_flag(operand: &Operand) -> u32 {
    if operand.shape_from_object.matrix3 == DMat3::IDENTITY { 0 } else { HAS_OPERAND_MATRIX }
}

fn pack_targets([if_true, if_false]: [u32; 2]) -> u32 {
    if_true | if_false << 16
}

fn pack_segment(segment: &LatheSegment) -> [u32; SEGMENT_RECORD_SIZE as usize] {
    let [first, second] = segment.edge.normals;
    bytemuck::cast([first, second, Vec2::new(segment.max_radius, segment.arc_length)])
}

/// Splits the profile into runs that only rise or only descend, which the kernel can search by height.
fn append_monotone_chains(lathe: &Lathe, pool: &mut Vec<u32>) {
    let compare_heights =
        |segment: &LatheSegment| segment.edge.ends[0].y.partial_cmp(&segment.edge.ends[1].y);
    let chains = lathe.segments().chunk_by(|first, second| {
        compare_heights(first) == compare_heights(second) && first.edge.ends[1] == second.edge.ends[0]
    });
    // The operand's parameters are those of its first segment.
    let origin = lathe.segments()[0].edge.ends[0].with_x(0.0);
    for chain in chains.filter(|chain| chain[0].edge.ends[0].y != chain[0].edge.ends[1].y) {
        pool.push(chain.len() as u32);
        let points =
            [chain[0].edge.ends[0]].into_iter().chain(chain.iter().map(|segment| segment.edge.ends[1]));
        pool.extend(points.flat_map(|point| (point - origin).to_array()).map(f32::to_bits));
    }
    pool.push(0);
}
