//! A maze's grid as one shape. It needs no BVH, so door motion and edits trigger no rebuild.

use glam::{IVec2, Vec2, Vec3};

use crate::scene::Bounds;
use crate::scene::grid::{Block, Grid};

/// A maze in a scene, built by [`Maze::to_scene`](crate::maze::Maze::to_scene).
///
/// Grid position (x, y) is world position (x, -y), with the floor at z = 0 and the ceiling at z = 1.
#[derive(Clone, Debug)]
pub struct GridShape {
    pub(crate) grid: Grid,
    /// A cell near the camera. Positions are relative to it, to preserve precision in a large grid.
    pub(crate) origin_cell: IVec2,
    /// The unit direction, in grid space, that sprites are perpendicular to for primary rays. For any other
    /// ray they are perpendicular to that ray.
    pub(crate) camera_forward: Vec2,
    /// Ceilings are single-sided: they are visible only from below.
    pub(crate) has_ceilings: bool,
    /// Fog fills the grid's height and extends beyond its edges.
    pub(crate) fog_color: Vec3,
    /// Transmittance over a distance of d cells is `exp2(-fog_density * d)`.
    pub(crate) fog_density: f32,
    /// The colors at the horizon and at the zenith.
    pub(crate) sky: [Vec3; 2],
}

/// How a maze texture is used. The scene's materials are [`GridShape::MIRROR_MATERIAL`] and
/// [`GridShape::GLASS_MATERIAL`], followed by one material of each kind per texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MaterialKind {
    /// A wall, floor or ceiling.
    Opaque,
    /// An alpha-blended panel or sprite.
    Cutout,
    /// The sprite of a light, a key or an exit. It casts no shadow.
    Emissive,
}

impl MaterialKind {
    pub(crate) const ALL: [Self; 3] = [Self::Opaque, Self::Cutout, Self::Emissive];

    pub(crate) fn material_index(self, texture_index: u16) -> usize {
        GridShape::GLASS_MATERIAL + 1 + usize::from(texture_index) * Self::ALL.len() + self as usize
    }
}

impl GridShape {
    /// The material index of a mirror wall, inside its frame.
    pub(crate) const MIRROR_MATERIAL: usize = 0;
    /// The material index of the reflective coating of a glass pane. It casts no shadow.
    pub(crate) const GLASS_MATERIAL: usize = 1;

    pub(crate) fn grid_to_world(position: Vec2, height: f32) -> Vec3 {
        Vec3::new(position.x, -position.y, height)
    }

    pub(crate) fn world_to_grid(position: Vec3) -> Vec2 {
        Vec2::new(position.x, -position.y)
    }

    /// Whether any surface both reflects and transmits a ray.
    pub(crate) fn has_glass(&self) -> bool {
        self.grid.palette.iter().any(|tile| matches!(tile.block, Block::Pane { is_glass: true, .. }))
    }

    pub(crate) fn local_origin(&self) -> Vec3 {
        Self::grid_to_world(self.origin_cell.as_vec2(), 0.0)
    }

    pub(crate) fn bounds(&self) -> Bounds {
        [Vec3::ZERO, Self::grid_to_world(self.grid.size().as_vec2(), 1.0)].into_iter().collect()
    }
}
