//! A top-down view of a maze, for the map, the results screen and the editor. Its cost depends on the screen
//! size, not on the maze size.

use std::collections::BTreeMap;
use std::sync::Arc;

use egui::{
    Color32, ColorImage, Mesh, Painter, Pos2, Rect, Stroke, TextureHandle, TextureId, TextureOptions, pos2,
    vec2,
};
use glam::IVec2;

use super::map_icons;
use super::thumbnails::{Thumbnail, ThumbnailCache};
use crate::maze::{Block, CellRect, ExploredCells, Maze, Tile};
pub(super) use crate::viewer::first_person::map_overlay::MapTransform;

/// In points per cell: the minimum scales at which icons, grid lines and textures are drawn.
const MIN_DETAIL_SCALE: f32 = 7.0;
const MIN_GRID_LINE_SCALE: f32 = 12.0;
const MIN_TEXTURED_SCALE: f32 = 14.0;
/// Floors are darkened and walls lightened, so that corridors are distinguishable with any textures.
const FLOOR_TINT: Color32 = Color32::from_gray(110);
const WALL_LIGHTENING: f32 = 0.3;
/// Blended into untextured floors, so that a dark floor differs from unexplored cells.
const FLOOR_GRAY: Color32 = Color32::from_rgb(58, 62, 72);
pub(crate) const FULL_UV_RECT: Rect = Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0));

/// Draws cells, and caches the textures that this needs.
#[derive(Default)]
pub(crate) struct MapRenderer {
    pub thumbnails: ThumbnailCache,
    overview_cache: Option<(Arc<Maze>, MapTransform, TextureHandle)>,
}

impl MapTransform {
    pub(crate) fn from_fit(rect: Rect, cell_rect: CellRect) -> Self {
        let size = cell_rect.size().as_vec2();
        let scale = (rect.width() / size.x).min(rect.height() / size.y);
        Self { rect, center: cell_rect.min.as_vec2() + size / 2.0, scale }
    }

    /// Moves `center` by the minimum distance that keeps the view inside `cell_rect`.
    pub(crate) fn clamp_to(self, cell_rect: CellRect) -> Self {
        self.clamp_to_bounds(cell_rect.min.as_vec2(), cell_rect.max.as_vec2() + 1.0)
    }

    pub(crate) fn screen_to_cell(&self, point: Pos2) -> IVec2 {
        self.screen_to_world(point).floor().as_ivec2()
    }

    pub(crate) fn cell_to_screen(&self, cell: IVec2) -> Pos2 {
        self.world_to_screen(cell.as_vec2() + 0.5)
    }

    pub(crate) fn cells_to_screen_rect(&self, cell_rect: CellRect) -> Rect {
        Rect::from_min_max(
            self.world_to_screen(cell_rect.min.as_vec2()),
            self.world_to_screen(cell_rect.max.as_vec2() + 1.0),
        )
    }

    pub(crate) fn visible_cells(&self) -> CellRect {
        CellRect::from_corners(self.screen_to_cell(self.rect.min), self.screen_to_cell(self.rect.max))
    }

    /// Draws a polyline through the centers of `cells`, skipping vertices less than 2 points apart.
    pub(crate) fn draw_path(&self, painter: &Painter, cells: &[IVec2], stroke: Stroke) {
        let mut points: Vec<Pos2> = cells.iter().map(|&cell| self.cell_to_screen(cell)).collect();
        points.dedup_by(|next, previous| next.distance(*previous) < 2.0);
        for pair in points.windows(2).filter(|pair| self.rect.expand(self.scale).contains(pair[0])) {
            let overlap = (pair[1] - pair[0]).normalized() * stroke.width / 2.0;
            painter.line_segment([pair[0] - overlap, pair[1] + overlap], stroke);
        }
    }
}

impl MapRenderer {
    /// If `explored` is given, draws only those cells, individually, so the scale must keep their count
    /// small.
    pub(crate) fn draw(
        &mut self,
        painter: &Painter,
        transform: &MapTransform,
        maze: &Arc<Maze>,
        explored: Option<&ExploredCells>,
    ) {
        let cell_rect = transform.visible_cells().intersect(CellRect::from_size(maze.grid.size()));
        if cell_rect.size().min_element() == 0 {
            return;
        }
        let thumbnails =
            maze.textures.iter().map(|texture| self.thumbnails.get_or_create(painter.ctx(), texture));
        let thumbnails: Vec<Thumbnail> = thumbnails.collect();
        if transform.scale < MIN_DETAIL_SCALE && explored.is_none() {
            return self.draw_overview(painter, transform, maze, cell_rect, &thumbnails);
        }
        let visible_cells =
            cell_rect.cells().filter(|&cell| explored.is_none_or(|explored| explored.contains(cell)));
        let locate_tile = |cell| {
            Some((
                transform.cells_to_screen_rect(CellRect::from_corners(cell, cell)),
                maze.grid.get_tile(cell)?,
            ))
        };
        let cells: Vec<(Rect, &Tile)> = visible_cells.filter_map(locate_tile).collect();
        let mut meshes = BTreeMap::new();
        // Gaps are free, whereas thin lines would cost more than all the cells on a software adapter.
        let gap = if transform.scale >= MIN_GRID_LINE_SCALE && explored.is_none() {
            0.5 / painter.pixels_per_point()
        } else {
            0.0
        };
        for &(rect, tile) in &cells {
            add_tile_quads(
                &mut meshes,
                rect.shrink(gap),
                tile,
                &thumbnails,
                transform.scale >= MIN_TEXTURED_SCALE && explored.is_none(),
            );
        }
        painter.extend(meshes.into_values().map(Into::into));
        cells
            .into_iter()
            .for_each(|(rect, tile)| map_icons::draw_tile_icons(painter, rect, tile, &thumbnails));
    }

    /// Draws one texel per cell, or per square of cells if cells are smaller than a point.
    fn draw_overview(
        &mut self,
        painter: &Painter,
        transform: &MapTransform,
        maze: &Arc<Maze>,
        cell_rect: CellRect,
        thumbnails: &[Thumbnail],
    ) {
        let stride = (1.0 / transform.scale).ceil() as i32;
        let min = cell_rect.min / stride * stride;
        let size = (cell_rect.max - min) / stride + 1;
        if !self.overview_cache.as_ref().is_some_and(|(cached_maze, cached_transform, _)| {
            Arc::ptr_eq(cached_maze, maze) && cached_transform == transform
        }) {
            let colors: Vec<Color32> =
                maze.grid.palette.iter().map(|tile| compute_tile_color(tile, thumbnails)).collect();
            let get_cell_color = |cell: IVec2| {
                maze.grid.get_palette_index(cell.min(cell_rect.max)).map(|index| colors[usize::from(index)])
            };
            // Average two diagonal neighbors to avoid aliasing, since every other cell of a maze tends to be
            // a wall.
            let neighbor_offset = IVec2::splat(i32::from(stride > 1));
            let compute_texel = |cell| {
                Some(get_cell_color(cell)?.lerp_to_gamma(get_cell_color(cell + neighbor_offset)?, 0.5))
            };
            let texels = CellRect::from_size(size)
                .cells()
                .map(|texel_position| compute_texel(min + texel_position * stride).unwrap_or_default());
            let image = ColorImage::new(size.as_usizevec2().into(), texels.collect());
            let filter = if transform.scale < 3.0 { TextureOptions::LINEAR } else { TextureOptions::NEAREST };
            self.overview_cache =
                Some((maze.clone(), *transform, painter.ctx().load_texture("overview", image, filter)));
        }
        if let Some((.., texture)) = &self.overview_cache {
            let covered_cells = CellRect { min, max: min + size * stride - 1 };
            painter.image(
                texture.id(),
                transform.cells_to_screen_rect(covered_cells),
                FULL_UV_RECT,
                Color32::WHITE,
            );
        }
    }
}

fn compute_tile_color(tile: &Tile, thumbnails: &[Thumbnail]) -> Color32 {
    map_icons::get_role_color(tile).unwrap_or_else(|| match tile.block {
        Block::Wall { faces, .. } => compute_wall_color(thumbnails[usize::from(faces[0])]),
        _ => compute_floor_color(thumbnails[usize::from(tile.floor)]),
    })
}

fn compute_floor_color(thumbnail: Thumbnail) -> Color32 {
    (thumbnail.mean_color * FLOOR_TINT).lerp_to_gamma(FLOOR_GRAY, 0.5)
}

fn compute_wall_color(thumbnail: Thumbnail) -> Color32 {
    thumbnail.mean_color.lerp_to_gamma(Color32::WHITE, WALL_LIGHTENING)
}

/// Adds the floor or wall top of `tile` to the mesh for its texture.
fn add_tile_quads(
    meshes: &mut BTreeMap<TextureId, Mesh>,
    rect: Rect,
    tile: &Tile,
    thumbnails: &[Thumbnail],
    is_textured: bool,
) {
    let mut add_quad = |texture_index: u16, uv_rect: Rect, is_wall: bool| {
        let thumbnail = thumbnails[usize::from(texture_index)];
        let texture = if is_textured { thumbnail.texture } else { TextureId::default() };
        let mesh = meshes.entry(texture).or_insert_with(|| Mesh::with_texture(texture));
        let screen_rect = Rect::from_min_max(
            rect.lerp_inside(uv_rect.min.to_vec2()),
            rect.lerp_inside(uv_rect.max.to_vec2()),
        );
        match (is_textured, is_wall) {
            (true, _) => {
                mesh.add_rect_with_uv(screen_rect, uv_rect, if is_wall { Color32::WHITE } else { FLOOR_TINT })
            }
            (false, true) => mesh.add_colored_rect(screen_rect, compute_wall_color(thumbnail)),
            (false, false) => mesh.add_colored_rect(screen_rect, compute_floor_color(thumbnail)),
        }
    };
    match tile.block {
        Block::Wall { faces, .. } if faces == [faces[0]; 4] => add_quad(faces[0], FULL_UV_RECT, true),
        Block::Wall { faces, .. } => {
            let uv_rects =
                [(0.3, 0.0, 0.4, 0.5), (0.7, 0.0, 0.3, 1.0), (0.3, 0.5, 0.4, 0.5), (0.0, 0.0, 0.3, 1.0)];
            for (face, (x, y, width, height)) in faces.into_iter().zip(uv_rects) {
                add_quad(face, Rect::from_min_size(pos2(x, y), vec2(width, height)), true);
            }
        }
        _ => add_quad(tile.floor, FULL_UV_RECT, false),
    }
}
