//! The kernel's constants for boxes and solids.

use crate::gpu::shader::Shader;
use crate::gpu_scene::solids::{
    CUBOID_KIND, LATHE_KIND, PLANE_KIND, SOLID_CONSTANTS, SolidFeatures, TORUS_KIND,
};

impl Shader {
    pub(super) fn with_solid_constants(self, features: SolidFeatures) -> Self {
        let has_operand = |kind: u32| features.operand_kinds & 1 << kind != 0;
        self.with_constants(SOLID_CONSTANTS)
            .with_constant("HAS_ROUNDED_CUBOIDS", features.has_rounded_cuboids)
            .with_constant("HAS_SHAPE_RECORDS", features.has_lathes || features.operand_kinds != 0)
            .with_constant("HAS_SOLIDS", features.operand_kinds != 0)
            .with_constant("HAS_OPERAND_MATRICES", features.has_matrices)
            .with_constant("HAS_TORUS_OPERANDS", has_operand(TORUS_KIND))
            .with_constant("HAS_CUBOID_OPERANDS", has_operand(CUBOID_KIND))
            .with_constant("HAS_PLANE_OPERANDS", has_operand(PLANE_KIND))
            .with_constant("HAS_LATHE_OPERANDS", has_operand(LATHE_KIND))
    }
}
