//! Records the input that follows a route, and replays it.

use rayscope::doom::{Game, PlayerInput};
use rayscope::glam::{DVec2, IVec2, Vec2};

use super::NO_INPUT;

const TIMEOUT_TIC_COUNT: u32 = 700;

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Ends on arrival, at a teleport or at an exit.
    WalkTo(i32, i32),
    /// Faces this heading, and uses what is there.
    Use(i32),
    Wait(u32),
}

/// What a player does in one tic.
#[derive(Clone, Copy, Default)]
struct Command {
    turn_degrees: f32,
    is_using: bool,
    input: PlayerInput,
}

fn apply_command(game: &mut Game, command: Command) {
    game.rotate_view(Vec2::new(command.turn_degrees, 0.0));
    if command.is_using {
        game.use_target();
    }
    game.run_tic(&command.input);
}

/// Appends the commands that take the player to `target`.
fn record_walk(game: &mut Game, target: DVec2, commands: &mut Vec<Command>) {
    let mut velocity = DVec2::ZERO;
    for _ in 0..TIMEOUT_TIC_COUNT {
        let position = game.player().position.truncate();
        if position.distance(target) < 6.0 || velocity.length() > 32.0 || game.exit().is_some() {
            return;
        }
        let (offset, heading) = (target - position, (target - position).to_angle());
        let correction = DVec2::from_angle(-heading).rotate((offset / 8.0).clamp_length_max(9.0) - velocity);
        let axes = correction.clamp_length_max(1.0).as_vec2();
        let command = Command {
            turn_degrees: (game.player().heading - heading.to_degrees()) as f32,
            is_using: false,
            input: PlayerInput { forward: axes.x, right: -axes.y, is_running: true, ..NO_INPUT },
        };
        apply_command(game, command);
        commands.push(command);
        velocity = game.player().position.truncate() - position;
    }
    panic!("the player is at {} and does not reach {target}", game.player().position);
}

/// Records the commands that follow `steps` in a copy of `game`, and then applies only those commands to `game`.
pub(super) fn replay_script(game: &mut Game, steps: &[Step]) {
    let (mut recording_game, mut commands) = (game.clone(), Vec::new());
    for &step in steps {
        let (command, tic_count) = match step {
            Step::WalkTo(x, y) => {
                record_walk(&mut recording_game, IVec2::new(x, y).as_dvec2(), &mut commands);
                continue;
            }
            Step::Use(heading) => {
                let turn_degrees = (recording_game.player().heading - f64::from(heading)) as f32;
                (Command { turn_degrees, is_using: true, input: NO_INPUT }, 1)
            }
            Step::Wait(tic_count) => (Command::default(), tic_count),
        };
        (0..tic_count).for_each(|_| apply_command(&mut recording_game, command));
        commands.extend((0..tic_count).map(|_| command));
    }
    commands.into_iter().for_each(|command| apply_command(game, command));
    assert_eq!(game.player(), recording_game.player());
}
