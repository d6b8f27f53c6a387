//! The example commands and the links in the README, the manual and `--help`.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn list_manual_pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.is_file()).chain([root.join("README.md")]).collect()
}

fn extract_shell_commands(page: &str) -> impl Iterator<Item = String> {
    let blocks = page.split("```sh\n").skip(1).map(|remainder| remainder.split("```").next().unwrap());
    let lines = blocks.flat_map(str::lines).map(|line| line.replace("cargo run --release --", "rayscope"));
    lines.filter(|line| line.starts_with("rayscope "))
}

/// Renders at a low resolution. A command that opens the window fails for lack of a display, so its
/// arguments are rendered instead, which proves that its file opens.
const RAYSCOPE_WRAPPER: &str = r#"rayscope() {
    case $1 in render | bench | cost | optimize) "$BINARY" "$@" --size 48x32 --samples 1; return ;; esac
    "$BINARY" "$@" 2> stderr.log && return
    cat stderr.log >&2
    grep -q 'no display' stderr.log || return
    [ $# = 0 ] || rayscope render "$@" --device cpu -o window.png
}"#;

/// Runs `lines` in order in one directory, and returns their count or the first failure.
fn run_shell_commands(lines: impl IntoIterator<Item = String>) -> Result<u32, String> {
    let (directory, mut command_count) = (tempfile::tempdir().unwrap(), 0);
    for line in lines {
        crate::stand_ins::create_input_files(directory.path(), &line);
        let output = Command::new("bash")
            .args(["-o", "pipefail", "-c", &format!("{RAYSCOPE_WRAPPER}\n{line}")])
            .current_dir(&directory)
            .env("BINARY", env!("CARGO_BIN_EXE_rayscope"))
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET")
            .output()
            .unwrap();
        if !output.status.success() {
            return Err(format!("{line}: {}", String::from_utf8_lossy(&output.stderr)));
        }
        command_count += 1;
    }
    Ok(command_count)
}

#[test]
fn manual_commands_run() {
    let run_page = |page| run_shell_commands(extract_shell_commands(&fs::read_to_string(page).unwrap()));
    let command_count: u32 = list_manual_pages().into_iter().map(run_page).sum::<Result<_, _>>().unwrap();
    assert!(command_count >= 10, "found only {command_count} commands, expected at least 10");
}

#[test]
fn help_examples_run_for_every_subcommand() {
    let get_help =
        |name: &str| crate::run_cli(&crate::create_test_directory(), &format!("{name} --help"), 0).0;
    let overview = get_help("");
    let command_lines = overview.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap().lines();
    let names = command_lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)).chain([""]) {
        let help = get_help(name);
        let (_, examples) = help.split_once("Example").unwrap_or_else(|| panic!("{name} has no example"));
        // The built-in benchmark suite is too slow for a test at any resolution.
        let lines = examples.lines().skip(1).filter(|line| *line != "  rayscope bench");
        let command_count =
            run_shell_commands(lines.take_while(|line| !line.is_empty()).map(String::from)).unwrap();
        assert_ne!(command_count, 0, "{name} has no example");
    }
}

#[test]
fn invalid_example_fails() {
    for (line, expected) in [
        ("rayscope info missing.unknown", "missing.unknown"),
        ("rayscope info demo:nonesuch", "nonesuch"),
        ("rayscope render tree.glb --nonesuch", "--nonesuch"),
        (
            "echo World.Nonesuch > broken.txt; mv broken.txt ./broken.world; rayscope ./broken.world",
            "Nonesuch",
        ),
    ] {
        let error = run_shell_commands([line.to_owned()]).unwrap_err();
        assert!(error[line.len()..].contains(expected), "{error}");
    }
}

/// Returns the anchors that GitHub generates for the headings of `markdown`.
fn list_heading_anchors(markdown: &str) -> Vec<String> {
    let lines_outside_code = markdown.split("```").step_by(2).flat_map(str::lines);
    let headings = lines_outside_code.filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_removed = |character: char| !character.is_alphanumeric() && !" -_".contains(character);
    headings.map(|(_, title)| title.trim().to_lowercase().replace(is_removed, "").replace(' ', "-")).collect()
}

/// Returns the relative links of `page` whose file or `#anchor` does not exist.
fn find_broken_links(page: &Path) -> Vec<String> {
    let is_valid = |link: &str| {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
        let has_anchor = |text: String| list_heading_anchors(&text).iter().any(|heading| heading == anchor);
        if anchor.is_empty() { target.exists() } else { fs::read_to_string(target).is_ok_and(has_anchor) }
    };
    let text = fs::read_to_string(page).unwrap();
    let links = text.split("](").skip(1).map(|remainder| remainder.split(')').next().unwrap());
    links.filter(|link| !link.starts_with("http") && !is_valid(link)).map(String::from).collect()
}

#[test]
fn manual_links_resolve() {
    for page in list_manual_pages() {
        assert_eq!(find_broken_links(&page), [""; 0], "{}", page.display());
    }
}

#[test]
fn missing_link_target_or_anchor_is_detected() {
    let directory = tempfile::tempdir().unwrap();
    let page = directory.path().join("a.md");
    fs::write(directory.path().join("b.md"), "## The `--fov` option\n```sh\n# comment\n```\n").unwrap();
    let valid_links = ["#title", "b.md", "b.md#the---fov-option"];
    let broken_links = ["#missing", "b.md#title", "b.md#comment", "c.md", "c.md#title"];
    let links = valid_links.iter().chain(&broken_links).map(|link| format!("[link]({link})\n"));
    fs::write(&page, format!("# Title\n{}", String::from_iter(links))).unwrap();
    assert_eq!(find_broken_links(&page), broken_links);
}
