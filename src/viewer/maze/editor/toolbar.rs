//! The editor's tools and brushes, and their toolbars.

use egui::{Button, Color32, Key, RichText, ScrollArea, Sense, StrokeKind, Ui, Vec2};
use glam::Vec3;

use super::super::map_icons;
use super::super::map_view::FULL_UV_RECT;
use super::super::thumbnails::ThumbnailCache;
use crate::maze::edit::Brush;
use crate::maze::{self, Block, KEYS, Maze, MazeTexture, Role, TextureSource, Tile};
use crate::procedural::maze::TEXTURE_NAMES;
use crate::viewer::theme;

/// In points.
const THUMBNAIL_SIZE: f32 = 34.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tool {
    Pen,
    Line,
    Rectangle,
    FilledRectangle,
    Fill,
    Pick,
    Teleport,
    Select,
}

pub(crate) const TOOLS: [(Tool, &str, Key, &str); 8] = [
    (Tool::Pen, "Pen", Key::Num1, "Paint cell by cell"),
    (Tool::Line, "Line", Key::Num2, "Drag a line"),
    (Tool::Rectangle, "Rectangle", Key::Num3, "Drag the outline of a rectangle"),
    (Tool::FilledRectangle, "Solid", Key::Num4, "Drag a filled rectangle"),
    (Tool::Fill, "Fill", Key::Num5, "Flood-fill connected cells of the same tile"),
    (Tool::Pick, "Pick", Key::Num6, "Pick the brush from a cell"),
    (Tool::Teleport, "Teleport", Key::Num7, "Move the view to a cell; drag to aim it"),
    (Tool::Select, "Select", Key::Num8, "Drag to select cells, then drag them to move them"),
];

/// The first five variants paint with a texture, and index `Toolbar::brush_textures`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BrushKind {
    Wall,
    Face,
    Floor,
    Ceiling,
    Sprite,
    Sky,
    Door,
    Key,
    Grate,
    Glass,
    Mirror,
    Light,
    Start,
    Exit,
    Erase,
}

const BRUSH_KINDS: [(BrushKind, &str, &str); 15] = [
    (BrushKind::Wall, "Wall", "Builds walls"),
    (BrushKind::Face, "Face", "Repaints one side of a wall, or a door or pane"),
    (BrushKind::Floor, "Floor", "Repaints the floor"),
    (BrushKind::Ceiling, "Ceiling", "Repaints the ceiling"),
    (BrushKind::Sky, "Sky", "Removes the ceiling"),
    (BrushKind::Door, "Door", "A sliding door. It aligns with the adjacent walls"),
    (BrushKind::Key, "Key", "Opens the doors of its color"),
    (BrushKind::Grate, "Grate", "Blocks the player, but not the view"),
    (BrushKind::Glass, "Glass", "Blocks the player, but not the view. It reflects in the traced view"),
    (BrushKind::Mirror, "Mirror", "A wall that reflects in the traced view"),
    (BrushKind::Light, "Light", "A lamp that lights the cells around it"),
    (
        BrushKind::Sprite,
        "Sprite",
        "A textured billboard that faces the camera. One that stands on the floor is solid",
    ),
    (BrushKind::Start, "Start", "Where a game begins. Drag to set the heading"),
    (BrushKind::Exit, "Exit", "Where a game is won. There may be several"),
    (BrushKind::Erase, "Erase", "Leaves bare floor, as the right button does with any brush"),
];

pub(crate) struct Toolbar {
    pub tool: Tool,
    brush_kind: BrushKind,
    /// Indexed by `BrushKind`.
    brush_textures: [MazeTexture; 5],
    /// Includes textures that the maze does not use.
    imported_textures: Vec<MazeTexture>,
    face_index: usize,
    lock: Option<maze::Key>,
    key: maze::Key,
    light_color: Vec3,
}

impl Default for Toolbar {
    fn default() -> Self {
        Self {
            tool: Tool::Pen,
            brush_kind: BrushKind::Wall,
            brush_textures: ["brick", "wood", "planks", "plaster", "barrel"].map(MazeTexture::built_in),
            imported_textures: Vec::new(),
            face_index: 0,
            lock: None,
            key: KEYS[0],
            light_color: maze::DEFAULT_LIGHT_COLOR,
        }
    }
}

impl Toolbar {
    /// Returns `None` for `BrushKind::Start`, which moves the start instead of painting.
    pub(crate) fn build_brush(&self) -> Option<Brush> {
        let get_texture = || self.brush_textures[self.brush_kind as usize].clone();
        Some(match self.brush_kind {
            BrushKind::Wall => Brush::Wall(get_texture()),
            BrushKind::Face => Brush::Face(self.face_index, get_texture()),
            BrushKind::Floor => Brush::Floor(get_texture()),
            BrushKind::Ceiling => Brush::Ceiling(Some(get_texture())),
            BrushKind::Sprite => Brush::Sprite(get_texture()),
            BrushKind::Sky => Brush::Ceiling(None),
            BrushKind::Door => Brush::Door(self.lock),
            BrushKind::Key => Brush::Key(self.key),
            BrushKind::Grate => Brush::Grate,
            BrushKind::Glass => Brush::Glass,
            BrushKind::Mirror => Brush::Mirror,
            BrushKind::Light => Brush::Light(self.light_color),
            BrushKind::Exit => Brush::Exit,
            BrushKind::Erase => Brush::Erase,
            BrushKind::Start => return None,
        })
    }

    /// Selects the brush that paints the most prominent feature of `tile`.
    pub(crate) fn pick_brush(&mut self, maze: &Maze, tile: Tile) {
        let texture_index;
        (self.brush_kind, texture_index) = match (tile.block, tile.role, tile.light_color, tile.sprite) {
            (Block::Wall { is_mirror: true, .. }, ..) => (BrushKind::Mirror, None),
            (Block::Wall { faces, .. }, ..) => (BrushKind::Wall, Some(faces[0])),
            (Block::Pane { is_glass, .. }, ..) => {
                (if is_glass { BrushKind::Glass } else { BrushKind::Grate }, None)
            }
            (Block::Door { lock, .. }, ..) => {
                self.lock = lock;
                (BrushKind::Door, None)
            }
            (_, Role::Exit, ..) => (BrushKind::Exit, None),
            (_, Role::Key(key), ..) => {
                self.key = key;
                (BrushKind::Key, None)
            }
            (_, _, Some(light_color), _) => {
                self.light_color = light_color;
                (BrushKind::Light, None)
            }
            (.., Some(sprite)) => (BrushKind::Sprite, Some(sprite)),
            _ => (BrushKind::Floor, Some(tile.floor)),
        };
        if let Some(index) = texture_index {
            self.brush_textures[self.brush_kind as usize] = maze.textures[usize::from(index)].clone();
        }
        self.tool = Tool::Pen;
    }

    /// Imports `texture` and assigns it to the current brush.
    pub(crate) fn add_texture(&mut self, texture: MazeTexture) {
        if self.brush_kind as usize >= self.brush_textures.len() {
            self.brush_kind = BrushKind::Wall;
        }
        self.imported_textures.retain(|existing| existing.source != texture.source);
        self.imported_textures.push(texture.clone());
        self.brush_textures[self.brush_kind as usize] = texture;
    }

    pub(crate) fn show_tools(&mut self, ui: &mut Ui) {
        for (tool, name, key, help) in TOOLS {
            ui.selectable_value(&mut self.tool, tool, name)
                .on_hover_text(format!("{help}   {}", key.symbol_or_name()));
        }
    }

    /// Returns whether "Add a texture" was clicked.
    pub(crate) fn show_brushes(&mut self, ui: &mut Ui, maze: &Maze, thumbnails: &mut ThumbnailCache) -> bool {
        let mut help = "";
        ui.horizontal_wrapped(|ui| {
            for (kind, name, description) in BRUSH_KINDS {
                let is_clicked = ui
                    .selectable_value(&mut self.brush_kind, kind, name)
                    .on_hover_text(description)
                    .clicked();
                if is_clicked && matches!(self.tool, Tool::Pick | Tool::Teleport | Tool::Select) {
                    self.tool = Tool::Pen;
                }
                help = if self.brush_kind == kind { description } else { help };
            }
        });
        let row_size = Vec2::new(ui.available_width(), THUMBNAIL_SIZE + 4.0);
        let show_options = |ui: &mut Ui| {
            ui.set_min_size(row_size);
            self.show_brush_options(ui);
            if (self.brush_kind as usize) < self.brush_textures.len() {
                return self.show_texture_list(ui, maze, thumbnails);
            }
            ui.weak(help);
            false
        };
        ui.allocate_ui_with_layout(row_size, egui::Layout::left_to_right(egui::Align::Center), show_options)
            .inner
    }

    fn show_brush_options(&mut self, ui: &mut Ui) {
        let format_key_name = |key: maze::Key| RichText::new(key.name()).color(map_icons::get_key_color(key));
        match self.brush_kind {
            BrushKind::Face => {
                for (face_index, name) in ["north", "east", "south", "west"].into_iter().enumerate() {
                    ui.selectable_value(&mut self.face_index, face_index, name);
                }
            }
            BrushKind::Door => {
                ui.selectable_value(&mut self.lock, None, "no lock");
                KEYS.into_iter()
                    .for_each(|key| _ = ui.selectable_value(&mut self.lock, Some(key), format_key_name(key)));
            }
            BrushKind::Key => KEYS
                .into_iter()
                .for_each(|key| _ = ui.selectable_value(&mut self.key, key, format_key_name(key))),
            BrushKind::Light => show_color_field(ui, &mut self.light_color),
            _ => {}
        }
    }

    /// Lists the imported textures, then the built-in ones that are compatible with the brush.
    fn show_texture_list(&mut self, ui: &mut Ui, maze: &Maze, thumbnails: &mut ThumbnailCache) -> bool {
        let is_add_clicked =
            ui.add(Button::new("Add a texture…")).on_hover_text("Or drop an image on the window").clicked();
        let is_imported = |texture: &&MazeTexture| !matches!(texture.source, TextureSource::BuiltIn(_));
        let unused = self
            .imported_textures
            .iter()
            .filter(|imported| maze.textures.iter().all(|used| used.source != imported.source));
        let is_compatible = |texture: &MazeTexture| {
            self.brush_kind == BrushKind::Face
                || texture.texture.has_transparency() == (self.brush_kind == BrushKind::Sprite)
        };
        let built_in = TEXTURE_NAMES.into_iter().map(MazeTexture::built_in).filter(is_compatible);
        let textures: Vec<MazeTexture> =
            maze.textures.iter().filter(is_imported).chain(unused).cloned().chain(built_in).collect();
        let selected = &mut self.brush_textures[self.brush_kind as usize];
        ScrollArea::horizontal().show(ui, |ui| {
            for texture in textures {
                let (rect, response) = ui.allocate_exact_size(Vec2::splat(THUMBNAIL_SIZE), Sense::CLICK);
                if ui.is_rect_visible(rect) {
                    ui.painter().image(
                        thumbnails.get_or_create(ui.ctx(), &texture).texture,
                        rect,
                        FULL_UV_RECT,
                        Color32::WHITE,
                    );
                }
                if texture.source == selected.source {
                    ui.painter().rect_stroke(rect, 0, (3.0, theme::ACCENT), StrokeKind::Inside);
                }
                if response.on_hover_text(format_texture_name(&texture)).clicked() {
                    *selected = texture;
                }
            }
        });
        is_add_clicked
    }
}

pub(crate) fn format_texture_name(texture: &MazeTexture) -> String {
    match &texture.source {
        TextureSource::BuiltIn(name) => name.clone(),
        TextureSource::Color([red, green, blue]) => format!("{red},{green},{blue}"),
        TextureSource::File(path) => path.file_name().unwrap_or_default().display().to_string(),
    }
}

/// Writes `color` only when it is edited, to avoid rounding it to 8 bits.
pub(crate) fn show_color_field(ui: &mut Ui, color: &mut Vec3) {
    let mut bytes = (*color * 255.0).round().as_u8vec3().to_array();
    if ui.color_edit_button_srgb(&mut bytes).changed() {
        *color = (Vec3::from(bytes.map(f32::from)) / 255.0 * 1000.0).round() / 1000.0;
    }
}
