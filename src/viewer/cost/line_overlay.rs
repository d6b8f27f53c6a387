//! Draws world-space lines over the canvas.

use egui::{Color32, Painter, Pos2, Rect, Ui, vec2};
use glam::{DMat3, DVec3, Vec3};

use crate::render::Subject;
use crate::scene::{Bounds, Projection};
use crate::viewer::displayed_frame::{Canvas, DisplayedFrame};

/// The inward normals of the view frustum's sides, for the results of [`ImageProjection::transform_point`].
const FRUSTUM_NORMALS: [DVec3; 4] =
    [DVec3::X, DVec3::Y, DVec3::new(-1.0, 0.0, 1.0), DVec3::new(0.0, -1.0, 1.0)];

pub(crate) struct LineOverlay {
    pub painter: Painter,
    rect: Rect,
    projection: ImageProjection,
}

#[derive(Clone, Copy)]
struct ImageProjection {
    origin: DVec3,
    /// Maps an offset from `origin` to image coordinates in 0 to 1 and a depth. In perspective, x and y are
    /// multiplied by the depth.
    image_from_world: DMat3,
    has_perspective: bool,
}

impl ImageProjection {
    fn transform_point(&self, point: Vec3) -> DVec3 {
        let position = self.image_from_world * (point.as_dvec3() - self.origin);
        if self.has_perspective { position } else { position.with_z(1.0) }
    }
}

impl LineOverlay {
    pub(crate) fn new(ui: &Ui, canvas: &Canvas, displayed: &DisplayedFrame) -> Self {
        let camera = match &displayed.subject {
            Subject::Traced { camera, .. } => *camera,
            Subject::Raycast { pose, fov, .. } => pose.to_camera(*fov),
        };
        let (ray_generator, [width, height]) =
            (camera.build_ray_generator(canvas.size), canvas.size.map(f64::from));
        let has_perspective = matches!(camera.projection, Projection::Perspective { .. });
        let [x_step, y_step] =
            if has_perspective { ray_generator.direction_steps } else { ray_generator.origin_steps };
        Self {
            painter: ui.painter_at(canvas.rect),
            rect: canvas.rect,
            projection: ImageProjection {
                origin: ray_generator.origin,
                image_from_world: DMat3::from_cols(x_step * width, y_step * height, ray_generator.direction)
                    .inverse(),
                has_perspective,
            },
        }
    }

    /// Clips a segment to the view frustum, and returns its endpoints in window coordinates.
    fn project_segment(&self, endpoints: [Vec3; 2]) -> Option<[Pos2; 2]> {
        let [mut from, mut to] = endpoints.map(|endpoint| self.projection.transform_point(endpoint));
        for plane_normal in FRUSTUM_NORMALS {
            let [from_distance, to_distance] = [from, to].map(|endpoint| endpoint.dot(plane_normal));
            let intersection = from.lerp(to, from_distance / (from_distance - to_distance));
            match (from_distance < 0.0, to_distance < 0.0) {
                (true, true) => return None,
                (true, false) => from = intersection,
                (false, true) => to = intersection,
                (false, false) => {}
            }
        }
        let to_screen = |endpoint: DVec3| {
            self.rect.lerp_inside(vec2((endpoint.x / endpoint.z) as f32, (endpoint.y / endpoint.z) as f32))
        };
        // A segment that starts at the eye projects to a point.
        (from.z.min(to.z) > 1e-5 * from.z.max(to.z)).then(|| [from, to].map(to_screen))
    }

    /// Adds a dark outline, so that the line is visible on any background.
    pub(crate) fn draw_line(&self, endpoints: [Vec3; 2], width: f32, color: Color32) {
        if let Some(endpoints) = self.project_segment(endpoints) {
            self.painter.line_segment(
                endpoints,
                (width + 1.5, Color32::from_black_alpha(150).gamma_multiply_u8(color.a())),
            );
            self.painter.line_segment(endpoints, (width, color));
        }
    }

    pub(crate) fn project_point(&self, point: Vec3) -> Option<Pos2> {
        self.project_segment([point; 2]).map(|[position, _]| position)
    }

    pub(crate) fn draw_bounding_box(&self, bounds: Bounds, color: Color32) {
        self.draw_outlined_box(bounds.compute_corners(), color);
    }

    /// `corners` are in the order of [`Bounds::compute_corners`].
    pub(crate) fn draw_outlined_box(&self, corners: [Vec3; 8], color: Color32) {
        iter_box_edges(corners).for_each(|edge| self.draw_line(edge, 1.0, color));
    }

    /// Without the outline, which would cover the image if there are many boxes.
    pub(crate) fn draw_thin_box(&self, corners: [Vec3; 8], color: Color32) {
        for endpoints in iter_box_edges(corners).filter_map(|edge| self.project_segment(edge)) {
            self.painter.line_segment(endpoints, (1.0, color));
        }
    }

    /// Returns a conservative test of whether the box with these corners is in view.
    pub(crate) fn create_frustum_test(&self) -> impl Fn(&[Vec3; 8]) -> bool + Send + use<> {
        let projection = self.projection;
        move |corners| {
            let positions = corners.map(|corner| projection.transform_point(corner));
            FRUSTUM_NORMALS.iter().all(|&normal| positions.iter().any(|position| position.dot(normal) >= 0.0))
        }
    }
}

fn iter_box_edges(corners: [Vec3; 8]) -> impl Iterator<Item = [Vec3; 2]> {
    let pairs = (0..8).flat_map(|bits| [1, 2, 4].map(|bit| [bits, bits ^ bit]));
    pairs.filter(|[from, to]| from < to).map(move |pair| pair.map(|index| corners[index]))
}
