//! The maze editor, saving and crash recovery.

use std::fs;
use std::path::{Path, PathBuf};

use egui::{Event, Key, Modifiers, PointerButton, Pos2, pos2, vec2};

use super::RED;
use super::headless_harness::{HeadlessViewer, build_button_event, build_key_event};
use crate::formats::{self, Document};
use crate::maze::{Block, Maze, TextureSource};
use crate::render::{DeviceChoice, ViewOptions};
use crate::viewer::App;

const ROOM_MAZE: &str = "#######\n#S....#\n#.....#\n#....E#\n#######\n";

fn open_in_editor(name: &str, text: &str) -> HeadlessViewer {
    let mut viewer = HeadlessViewer::open(name, text);
    viewer.press_key(Key::F2);
    viewer.wait_until_idle();
    viewer
}

/// Returns the window position of a cell of [`ROOM_MAZE`], whose grid fills the panel's height.
fn cell_to_screen(viewer: &HeadlessViewer, [x, y]: [i32; 2]) -> Pos2 {
    let canvas_rect = viewer.app.canvas_rect();
    pos2(canvas_rect.left() / 2.0, canvas_rect.center().y)
        + vec2(x as f32 - 3.0, y as f32 - 2.0) * canvas_rect.height() / 7.3
}

fn send_button_event(viewer: &mut HeadlessViewer, cell: [i32; 2], pressed: bool) {
    let point = cell_to_screen(viewer, cell);
    viewer.update(vec![
        Event::PointerMoved(point),
        build_button_event(point, PointerButton::Primary, Modifiers::NONE, pressed),
    ]);
}

fn draw_stroke(viewer: &mut HeadlessViewer, from: [i32; 2], to: [i32; 2]) {
    send_button_event(viewer, from, true);
    send_button_event(viewer, to, false);
    viewer.wait_until_idle();
}

fn open_and_edit(name: &str) -> HeadlessViewer {
    let mut viewer = open_in_editor(name, ROOM_MAZE);
    draw_stroke(&mut viewer, [3, 1], [3, 2]);
    viewer
}

const EDITED_ROWS: [&str; 3] = ["#..#..#", "#..#..#", "#.....#"];
const UNEDITED_ROWS: [&str; 3] = ["#.....#"; 3];

fn load_maze(file: &Path) -> Maze {
    match formats::open(file).unwrap().document {
        Document::Maze(maze) => maze,
        Document::Scene(_) => panic!("{} is not a maze", file.display()),
    }
}

/// The walls of the three inner rows.
fn format_wall_rows(maze: &Maze) -> Vec<String> {
    let to_symbol =
        |&index: &u16| if maze.grid.palette[usize::from(index)].block == Block::Empty { '.' } else { '#' };
    maze.grid.rows[1..4].iter().map(|row| row.iter().map(to_symbol).collect()).collect()
}

fn save_and_read_walls(viewer: &mut HeadlessViewer) -> Vec<String> {
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.wait_until_idle();
    format_wall_rows(&load_maze(&viewer.directory.path().join("room.maze")))
}

fn save_as(viewer: &mut HeadlessViewer, name: &str) -> PathBuf {
    let path = viewer.directory.path().join(name);
    viewer.press_shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    viewer.submit_path(&path);
    path
}

#[test]
fn edit_updates_frame_and_warns_while_exit_is_unreachable() {
    let mut viewer = open_in_editor("room.maze", ROOM_MAZE);
    viewer.wait_until("the maze is solved", |viewer| viewer.has_text("Solvable in 6 steps"));
    let before = viewer.image().clone();
    viewer.click_text("Line");
    draw_stroke(&mut viewer, [3, 1], [3, 3]);
    assert!(viewer.image() != &before);
    viewer.wait_until("the warning shows", |viewer| viewer.has_text("The exit cannot be reached"));
    viewer.press_shortcut(Modifiers::COMMAND, Key::Z);
    viewer
        .wait_until("the edit is undone", |viewer| viewer.has_text("Solvable") && viewer.image() == &before);
}

#[test]
fn undo_during_stroke_reverts_stroke_and_preserves_history() {
    for tool in ["Pen", "Line", "Rectangle"] {
        let mut viewer = open_and_edit("room.maze");
        viewer.click_text(tool);
        send_button_event(&mut viewer, [5, 1], true);
        viewer.update(vec![Event::PointerMoved(cell_to_screen(&viewer, [5, 2]))]);
        viewer.press_shortcut(Modifiers::COMMAND, Key::Z);
        send_button_event(&mut viewer, [4, 2], false);
        assert_eq!(save_and_read_walls(&mut viewer), EDITED_ROWS, "{tool}");
        viewer.press_shortcut(Modifiers::COMMAND, Key::Z);
        assert_eq!(save_and_read_walls(&mut viewer), UNEDITED_ROWS, "{tool}");
        viewer.press_shortcut(Modifiers::COMMAND, Key::Y);
        assert_eq!(save_and_read_walls(&mut viewer), EDITED_ROWS, "{tool}");
    }
}

#[test]
fn every_close_action_prompts_for_unsaved_edits() {
    let close_actions: [fn(&mut HeadlessViewer); 6] = [
        |viewer| viewer.press_shortcut(Modifiers::COMMAND, Key::Q),
        |viewer| viewer.press_key(Key::N),
        |viewer| viewer.press_key(Key::F5),
        |viewer| viewer.drop_file(viewer.write_file("other.maze", "SE")),
        |viewer| ["Demos", "maze"].into_iter().for_each(|text| viewer.click_text(text)),
        |viewer| {
            viewer.press_shortcut(Modifiers::COMMAND, Key::O);
            viewer.submit_path(&viewer.write_file("other.maze", "SE"));
        },
    ];
    let mut viewer = open_and_edit("room.maze");
    for close_action in close_actions {
        close_action(&mut viewer);
        viewer.wait_until("the save dialog opens", |viewer| viewer.has_text("Save the changes to room?"));
        viewer.wait_until_idle();
        viewer.click_text("Cancel");
    }
    assert_eq!(save_and_read_walls(&mut viewer), EDITED_ROWS);
}

#[test]
fn external_change_does_not_replace_unsaved_edits() {
    let mut viewer = open_and_edit("room.maze");
    viewer.write_file("room.maze", "SE");
    viewer.wait_until("the change is detected", |viewer| viewer.has_text("has changed on disk"));
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.press_key(Key::Enter);
    viewer.click_text("Replace");
    viewer.wait_until_idle();
    assert_eq!(format_wall_rows(&load_maze(&viewer.directory.path().join("room.maze"))), EDITED_ROWS);
}

#[test]
fn save_prompts_before_overwriting_unparsable_version() {
    let mut viewer = HeadlessViewer::open("room.maze", &format!("rayscope maze 1\ngrid\n{ROOM_MAZE}"));
    let invalid_text = format!("rayscope maze 1\nstrat heading=0\ngrid\n{ROOM_MAZE}#######\n");
    let file = viewer.write_file("room.maze", &invalid_text);
    viewer.wait_until("the error shows", |viewer| viewer.has_text("has errors"));
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.press_key(Key::Enter);
    assert!(viewer.has_text("That file exists"));
    assert_eq!(fs::read_to_string(&file).unwrap(), invalid_text);
    viewer.click_text("Replace");
    viewer.wait_until_idle();
    assert_eq!((load_maze(&file).grid.rows.len(), viewer.app.active_diagnostic()), (5, None));
}

#[test]
fn failed_save_keeps_edits_and_original_file() {
    let mut viewer = open_and_edit("room.maze");
    save_as(&mut viewer, "room.maze/copy.maze");
    assert!(viewer.app.active_diagnostic().unwrap().contains("cannot write"));
    assert_eq!(fs::read_to_string(viewer.directory.path().join("room.maze")).unwrap(), ROOM_MAZE);
    assert_eq!(save_and_read_walls(&mut viewer), EDITED_ROWS);
}

#[test]
fn imported_map_is_saved_to_new_file() {
    let mut viewer = open_and_edit("room.txt");
    let original = save_as(&mut viewer, "room.txt");
    viewer.press_key(Key::Enter);
    assert!(viewer.app.active_diagnostic().unwrap().contains("room.maze"));
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.press_key(Key::Enter);
    viewer.wait_until_idle();
    assert_eq!(format_wall_rows(&load_maze(&original.with_extension("maze"))), EDITED_ROWS);
    assert_eq!(fs::read_to_string(original).unwrap(), ROOM_MAZE);
}

#[test]
fn dropped_image_becomes_texture_that_save_as_copies() {
    let mut viewer = open_in_editor("room.maze", ROOM_MAZE);
    let texture_path = viewer.directory.path().join("my wall.png");
    image::RgbImage::from_pixel(301, 7, RED.into()).save(&texture_path).unwrap();
    viewer.drop_file(texture_path);
    viewer.wait_until("the texture is imported", |viewer| viewer.has_text("Painting with my wall.png"));
    draw_stroke(&mut viewer, [2, 1], [2, 2]);
    assert!(viewer.image().pixels().any(|pixel| pixel[0] > 150 && pixel[1] < 20));
    save_and_read_walls(&mut viewer);
    assert!(
        fs::read_to_string(viewer.directory.path().join("room.maze")).unwrap().contains("\"my wall.png\"")
    );

    fs::create_dir(viewer.directory.path().join("export")).unwrap();
    let exported_path = save_as(&mut viewer, "export/room.maze");
    let expected_source =
        TextureSource::File(exported_path.with_file_name("my wall.png").canonicalize().unwrap());
    assert!(load_maze(&exported_path).textures.iter().any(|texture| texture.source == expected_source));
}

#[test]
fn level_stays_self_contained_when_brush_or_undo_step_holds_original_path() {
    let mut viewer = open_in_editor("room.maze", ROOM_MAZE);
    let other_directory = tempfile::tempdir().unwrap();
    let texture_path = other_directory.path().join("wall.png");
    image::RgbImage::from_pixel(2, 2, RED.into()).save(&texture_path).unwrap();
    viewer.drop_file(texture_path.clone());
    viewer.wait_until("the texture is imported", |viewer| viewer.has_text("Painting with wall.png"));
    let save_and_list_tiles = |viewer: &mut HeadlessViewer| {
        save_and_read_walls(viewer);
        let text = fs::read_to_string(viewer.directory.path().join("room.maze")).unwrap();
        text.lines().filter(|line| line.contains(".png")).map(String::from).collect::<Vec<_>>()
    };
    let expected = ["tile % wall=\"wall.png\""];
    draw_stroke(&mut viewer, [3, 1], [3, 2]);
    assert_eq!(save_and_list_tiles(&mut viewer), expected);
    fs::remove_file(texture_path).unwrap();
    draw_stroke(&mut viewer, [5, 1], [5, 2]);
    assert_eq!(save_and_list_tiles(&mut viewer), expected);
    (0..3).for_each(|_| viewer.press_shortcut(Modifiers::COMMAND, Key::Z));
    assert_eq!(save_and_list_tiles(&mut viewer), expected);
    assert_eq!(save_and_read_walls(&mut viewer), EDITED_ROWS);
    assert!(viewer.directory.path().join("wall.png").is_file());
}

#[test]
fn comments_survive_editing_recovery_and_saving() {
    let text = format!("// Mine.\nrayscope maze 1\ntile u lamp\nstart heading=0\ngrid\n{ROOM_MAZE}");
    let mut viewer = HeadlessViewer::open("room.maze", &text);
    restart_app(&mut viewer, "room.maze");
    viewer.press_key(Key::F2);
    draw_stroke(&mut viewer, [3, 1], [3, 1]);
    restart_app(&mut viewer, "room.maze");
    viewer.click_text("Restore");
    viewer.wait_until("the edits are restored", |viewer| viewer.has_text("Restored"));
    save_and_read_walls(&mut viewer);
    let saved = fs::read_to_string(viewer.directory.path().join("room.maze")).unwrap();
    assert_eq!(saved, text.replace("#S....#", "#S.#..#"));
}

#[test]
fn save_waits_for_running_fill() {
    let mut viewer =
        open_in_editor("room.maze", &format!("SE{}", format!("{}\n", ".".repeat(400)).repeat(400)));
    viewer.click_text("Fill");
    send_button_event(&mut viewer, [3, 2], true);
    send_button_event(&mut viewer, [3, 2], false);
    assert!(save_and_read_walls(&mut viewer).iter().all(|row| row.starts_with(&"#".repeat(400))));
}

#[test]
fn solver_result_for_large_maze_appears_without_input() {
    let border_row = "#".repeat(1502);
    let interior_rows = format!("#{}#\n", ".".repeat(1500)).repeat(1500).replacen('.', "S", 1);
    let mut viewer = HeadlessViewer::open(
        "hall.maze",
        &format!("{border_row}\n{interior_rows}#{}E#\n{border_row}\n", ".".repeat(1499)),
    );
    viewer.press_key(Key::F2);
    viewer.wait_until("the maze is solved", |viewer| viewer.has_text("Solvable in 2999 steps"));
}

#[test]
fn edit_during_save_remains_unsaved() {
    let mut viewer = open_and_edit("room.maze");
    let (position, no_modifiers) = (cell_to_screen(&viewer, [5, 1]), Modifiers::NONE);
    let click_events = [true, false]
        .map(|pressed| build_button_event(position, PointerButton::Primary, no_modifiers, pressed));
    let key_events =
        [true, false].map(|pressed| build_key_event(Key::S, Key::S, Modifiers::COMMAND, pressed));
    viewer.update([key_events, click_events].concat());
    viewer.wait_until_idle();
    assert_eq!(format_wall_rows(&load_maze(&viewer.directory.path().join("room.maze"))), EDITED_ROWS);
    viewer.press_shortcut(Modifiers::COMMAND, Key::Q);
    viewer.wait_until("the save dialog opens", |viewer| viewer.has_text("Save the changes to room?"));
    viewer.wait_until_idle();
    viewer.click_text("Save");
    viewer.wait_until_idle();
    assert_eq!(format_wall_rows(&load_maze(&viewer.directory.path().join("room.maze")))[0], "#..#.##");
}

#[test]
fn play_starts_from_editor_pose() {
    let mut viewer = open_in_editor("room.maze", ROOM_MAZE);
    viewer.click_text("Teleport");
    draw_stroke(&mut viewer, [5, 1], [5, 2]);
    viewer.click_text("Play from here");
    viewer.hold_key(Key::W, Key::W, 60);
    viewer.wait_until("the results screen opens", |viewer| viewer.has_text("You took the shortest path"));
}

/// Opens `file` in a new app with a sibling recovery directory. The old app is dropped without a prompt.
fn replace_app(viewer: &mut HeadlessViewer, file: PathBuf) {
    let directory = file.parent().map(PathBuf::from);
    viewer.context = egui::Context::default();
    let app = App::new(&viewer.context, file, ViewOptions::default(), DeviceChoice::Cpu.into());
    viewer.app = app.with_state_directory(directory);
    viewer.wait_until_idle();
}

fn restart_app(viewer: &mut HeadlessViewer, name: &str) {
    replace_app(viewer, viewer.directory.path().join(name));
}

fn list_recovery_drafts(viewer: &HeadlessViewer) -> Vec<PathBuf> {
    let files =
        fs::read_dir(viewer.directory.path().join("recovery")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|file| formats::get_extension(file) == "maze").collect()
}

fn open_and_edit_with_recovery() -> HeadlessViewer {
    let mut viewer = HeadlessViewer::open("room.maze", ROOM_MAZE);
    restart_app(&mut viewer, "room.maze");
    viewer.press_key(Key::F2);
    draw_stroke(&mut viewer, [3, 1], [3, 2]);
    viewer.wait_until("the draft is written", |viewer| {
        list_recovery_drafts(viewer)
            .iter()
            .any(|draft_path| format_wall_rows(&load_maze(draft_path)) == EDITED_ROWS)
    });
    viewer
}

#[test]
fn orphaned_draft_is_offered_until_saved() {
    let mut viewer = open_and_edit_with_recovery();
    for button_label in ["Later", "Restore", "Restore"] {
        restart_app(&mut viewer, "room.maze");
        assert!(viewer.has_text("Edits to room.maze"));
        viewer.click_text(button_label);
        viewer.wait_until("the recovery prompt closes", |viewer| !viewer.has_text("Edits to"));
    }
    assert_eq!(save_and_read_walls(&mut viewer), EDITED_ROWS);
    let directory = viewer.directory.path().join("recovery");
    viewer.wait_until("the draft and its lock file are deleted", |_| {
        fs::read_dir(&directory).unwrap().count() == 0
    });
}

#[test]
fn unanswered_recovery_prompt_persists_to_next_maze() {
    let mut viewer = open_and_edit_with_recovery();
    viewer.write_file("other.maze", "SE");
    restart_app(&mut viewer, "other.maze");
    viewer.drop_file(viewer.directory.path().join("room.maze"));
    viewer.wait_until("the maze opens", |viewer| viewer.has_text("7×5 cells"));
    assert!(viewer.has_text("Edits to room.maze"));
}

#[test]
fn restored_draft_does_not_overwrite_other_open_maze() {
    let mut viewer = open_and_edit_with_recovery();
    let other_path = viewer.write_file("other.maze", "SE");
    restart_app(&mut viewer, "other.maze");
    viewer.click_text("Restore");
    viewer.wait_until("the edits are restored", |viewer| viewer.has_text("7×5 cells"));
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.submit_path(&other_path.with_file_name("new.maze"));
    assert_eq!(format_wall_rows(&load_maze(&other_path.with_file_name("new.maze"))), EDITED_ROWS);
    assert_eq!(fs::read_to_string(other_path).unwrap(), "SE");
}

#[test]
fn locked_draft_is_not_offered_and_discard_deletes_it() {
    let mut first_viewer = open_and_edit_with_recovery();
    let mut second_viewer = HeadlessViewer::open("room.maze", ROOM_MAZE);
    replace_app(&mut second_viewer, first_viewer.directory.path().join("room.maze"));
    assert!(second_viewer.has_text("7×5 cells"));
    assert!(!second_viewer.has_text("Edits to"));
    first_viewer.press_shortcut(Modifiers::COMMAND, Key::Q);
    first_viewer.wait_until_idle();
    first_viewer.click_text("Discard");
    first_viewer
        .wait_until("the draft is deleted", |first_viewer| list_recovery_drafts(first_viewer).is_empty());
}

/// [`ROOM_MAZE`] with the two walls of [`open_and_edit`] selected.
fn open_with_selected_walls() -> HeadlessViewer {
    let mut viewer = open_and_edit("room.maze");
    viewer.press_key(Key::Num8);
    draw_stroke(&mut viewer, [3, 1], [3, 2]);
    viewer
}

#[test]
fn dragged_selection_moves_in_one_undo_step_and_uncovers_cells() {
    let mut viewer = open_with_selected_walls();
    draw_stroke(&mut viewer, [3, 1], [6, 1]);
    assert_eq!(format_wall_rows(&load_maze(&viewer.directory.path().join("room.maze"))), UNEDITED_ROWS);
    send_button_event(&mut viewer, [6, 2], true);
    viewer.update(vec![Event::PointerMoved(cell_to_screen(&viewer, [5, 2]))]);
    send_button_event(&mut viewer, [4, 3], false);
    assert_eq!(save_and_read_walls(&mut viewer), ["#.....#", "#...#.#", "#...#.#"]);
    viewer.press_shortcut(Modifiers::COMMAND, Key::Z);
    assert_eq!(save_and_read_walls(&mut viewer), UNEDITED_ROWS);
    viewer.press_shortcut(Modifiers::COMMAND, Key::Z);
    viewer.press_shortcut(Modifiers::COMMAND, Key::ArrowLeft);
    assert_eq!(save_and_read_walls(&mut viewer), ["#.#...#", "#.#...#", "#.....#"]);
}

#[test]
fn clipboard_shortcuts_copy_cut_paste_and_delete() {
    let mut viewer = open_with_selected_walls();
    let paste_at = |viewer: &mut HeadlessViewer, cell| {
        viewer.update(vec![Event::PointerMoved(cell_to_screen(viewer, cell))]);
        viewer.press_shortcut(Modifiers::COMMAND, Key::V);
    };
    viewer.press_shortcut(Modifiers::COMMAND, Key::C);
    paste_at(&mut viewer, [5, 1]);
    assert_eq!(save_and_read_walls(&mut viewer), ["#..#.##", "#..#.##", "#.....#"]);
    viewer.press_shortcut(Modifiers::COMMAND, Key::X);
    paste_at(&mut viewer, [2, 2]);
    assert_eq!(save_and_read_walls(&mut viewer), ["#..#..#", "#.##..#", "#.#...#"]);
    viewer.press_shortcut(Modifiers::COMMAND, Key::A);
    viewer.press_key(Key::Delete);
    assert_eq!(save_and_read_walls(&mut viewer), ["......."; 3]);
    assert_eq!(viewer.clipboard, "");
}

#[test]
fn moved_region_takes_start_and_items_into_saved_file() {
    let header = "rayscope maze 1\nstart heading=0\ntile L lamp light=#ff0000\ntile i sprite=pillar\ntile D door along=x\ngrid\n";
    let mut viewer =
        open_in_editor("room.maze", &format!("{header}#######\n#SL...#\n#iD...#\n#....E#\n#######\n"));
    viewer.click_text("Select");
    draw_stroke(&mut viewer, [1, 1], [2, 2]);
    draw_stroke(&mut viewer, [1, 1], [3, 2]);
    viewer.press_shortcut(Modifiers::COMMAND, Key::S);
    viewer.wait_until_idle();
    let text = fs::read_to_string(viewer.directory.path().join("room.maze")).unwrap();
    assert_eq!(text, format!("{header}#######\n#.....#\n#..SL.#\n#..iDE#\n#######\n"));
}
