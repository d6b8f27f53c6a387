//! Times each command's whole process.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::inputs::SIZES;

/// `NAME` is replaced by the input name, `CELLS` by the maze size and `PIXELS` by the image size.
const COMMANDS: &[&str] = &[
    "maze --size CELLS -o new.maze",
    "info NAME.maze",
    "info NAME.obj",
    "info NAME.ply",
    "info NAME.gltf",
    "probe NAME.maze 640 360",
    "probe NAME.obj 640 360",
    "cost NAME.maze",
    "cost NAME.obj",
    "render NAME.maze -o a.png --samples 1",
    "render NAME.obj -o a.png --samples 1",
    "render NAME.ply -o a.png --samples 1",
    "render NAME.gltf -o a.png --samples 1",
    "render demo:maze -o a.bmp --samples 1 --size PIXELS",
    "render demo:maze -o a.png --samples 1 --size PIXELS",
    "render demo:maze -o a.jpg --samples 1 --size PIXELS",
    "render demo:maze -o a.exr --samples 1 --size PIXELS",
    "render demo:maze -o a.png --heatmap --size PIXELS",
];
const IMAGE_SIZES: [&str; 2] = ["1280x720", "3840x2160"];

pub fn print_table(directory: &Path) {
    println!("\n| Command, minimum of three runs | Small | Large |\n|---|---|---|");
    for command in COMMANDS {
        let [small, large] = [0, 1].map(|size_index| {
            let (name, maze_size, _) = SIZES[size_index];
            let command_line = command
                .replace("NAME", name)
                .replace("CELLS", maze_size)
                .replace("PIXELS", IMAGE_SIZES[size_index]);
            (0..3).map(|_| time_command(directory, &command_line)).min().unwrap().as_secs_f32()
        });
        println!("| `{command}` | {small:.2} s | {large:.2} s |");
    }
}

pub fn time_command(directory: &Path, command_line: &str) -> Duration {
    let (mut command, start) = (Command::new(env!("CARGO_BIN_EXE_rayscope")), Instant::now());
    let output = command.args(command_line.split(' ')).current_dir(directory).output().unwrap();
    assert!(output.status.success(), "{command_line}: {}", String::from_utf8_lossy(&output.stderr));
    start.elapsed()
}
