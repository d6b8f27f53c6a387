//! DDA traversal of a maze's grid. The CPU counterpart of `shaders/common/grid_traversal.wgsl`.

use glam::{DVec2, IVec2};

use crate::scene::grid::{Axis, Grid, Tile};

/// A 2D ray in grid coordinates. Distances are in multiples of the length of `direction`.
#[derive(Clone, Copy)]
pub(crate) struct GridRay {
    pub origin: DVec2,
    pub direction: DVec2,
}

/// The segment of a ray inside one cell.
#[derive(Clone, Copy)]
pub(crate) struct CellVisit<'a> {
    ray: GridRay,
    pub cell: IVec2,
    pub tile: &'a Tile,
    /// `None` in the cell where the ray starts.
    pub entry_face: Option<usize>,
    pub t_enter: f64,
    pub t_exit: f64,
}

/// A ray's intersection with a vertical wall, panel or sprite.
#[derive(Clone, Copy)]
pub(crate) struct WallIntersection {
    pub distance: f64,
    /// From 0 at the texture's left edge to 1 at its right edge.
    pub u: f64,
    /// The absolute value, which is small at a grazing angle.
    pub direction_dot_normal: f64,
}

/// For the north, east, south and west faces of a cell.
pub(crate) const FACE_INWARD_NORMALS: [DVec2; 4] = [DVec2::Y, DVec2::NEG_X, DVec2::NEG_Y, DVec2::X];

pub(crate) fn get_panel_normal(axis: Axis) -> DVec2 {
    if axis == Axis::X { DVec2::NEG_Y } else { DVec2::X }
}

/// The cells of `grid` that `ray` crosses from `t_min` onward.
pub(crate) fn traverse_grid(grid: &Grid, ray: GridRay, t_min: f64) -> impl Iterator<Item = CellVisit<'_>> {
    let inverse_direction =
        ray.direction.map(|component| if component.abs() < 1e-20 { 1e20 } else { 1.0 / component });
    let is_positive = inverse_direction.cmpgt(DVec2::ZERO);
    let get_entry_face = move |is_x_step| match (is_x_step, is_positive.x, is_positive.y) {
        (false, _, true) => 0,
        (true, false, _) => 1,
        (false, _, false) => 2,
        (true, true, _) => 3,
    };
    let compute_exit_distances =
        move |cell: IVec2| ((cell + IVec2::from(is_positive)).as_dvec2() - ray.origin) * inverse_direction;
    let create_visit = move |cell, entry_face, t_enter| {
        Some(CellVisit {
            ray,
            cell,
            tile: grid.get_tile(cell)?,
            entry_face,
            t_enter,
            t_exit: compute_exit_distances(cell).min_element(),
        })
    };

    let extent = DVec2::new(grid.width().into(), grid.height().into());
    let t_near = (DVec2::select(is_positive, DVec2::ZERO, extent) - ray.origin) * inverse_direction;
    let t_far = (DVec2::select(is_positive, extent, DVec2::ZERO) - ray.origin) * inverse_direction;
    let t_enter = t_min.max(t_near.max_element());
    let cell = (ray.origin + ray.direction * t_enter).floor().max(DVec2::ZERO).min(extent - 1.0).as_ivec2();
    let first_visit =
        create_visit(cell, (t_enter > t_min).then(|| get_entry_face(t_near.x > t_near.y)), t_enter);

    std::iter::successors(first_visit.filter(|_| t_enter < t_far.min_element()), move |previous| {
        let exit_distances = compute_exit_distances(previous.cell);
        let is_x_step = exit_distances.x <= exit_distances.y;
        let step = IVec2::select(is_positive, IVec2::ONE, IVec2::NEG_ONE)
            * if is_x_step { IVec2::X } else { IVec2::Y };
        create_visit(previous.cell + step, Some(get_entry_face(is_x_step)), previous.t_exit)
    })
}

impl CellVisit<'_> {
    fn intersect_vertical_plane(&self, normal: DVec2, offset: f64) -> WallIntersection {
        let to_center = self.cell.as_dvec2() + 0.5 - self.ray.origin;
        let direction_dot_normal = self.ray.direction.dot(normal);
        let distance = (to_center.dot(normal) + offset) / direction_dot_normal;
        let u = (self.ray.direction * distance - to_center).dot(normal.perp()) + 0.5;
        WallIntersection { distance, u, direction_dot_normal: direction_dot_normal.abs() }
    }

    pub(crate) fn intersect_wall(&self, face: usize) -> WallIntersection {
        self.intersect_vertical_plane(FACE_INWARD_NORMALS[face], -0.5)
    }

    /// Intersects a panel through the cell's center that has slid sideways by `open_fraction`. Its texture is
    /// unmirrored when viewed along `normal`.
    pub(crate) fn intersect_center_plane(
        &self,
        normal: DVec2,
        open_fraction: f32,
    ) -> Option<WallIntersection> {
        let (plane_hit, open_fraction) =
            (self.intersect_vertical_plane(normal, 0.0), f64::from(open_fraction));
        let is_hit = plane_hit.distance > 0.0 && (open_fraction..1.0).contains(&plane_hit.u);
        is_hit.then_some(WallIntersection { u: plane_hit.u - open_fraction, ..plane_hit })
    }
}
