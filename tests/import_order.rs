//! A module imports only from the modules that `src/lib.rs` declares before it.

use std::fs;
use std::path::{Path, PathBuf};

/// The top-level modules of the library in declaration order.
fn parse_module_order(lib_source: &str) -> Vec<&str> {
    let declarations = lib_source.lines().map(|line| line.strip_prefix("pub ").unwrap_or(line));
    declarations.filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect()
}

/// The first path segment after each `crate::` in the code, comments and unit tests excluded.
fn find_imports(source: &str) -> Vec<&str> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let paths = code.lines().filter(|line| !line.trim_start().starts_with("//"));
    let paths = paths.flat_map(|line| line.split("crate::").skip(1));
    paths
        .flat_map(|path| {
            let group = path.strip_prefix('{').map_or(vec![path], |group| group.split(',').collect());
            group
                .into_iter()
                .filter_map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next())
        })
        .collect()
}

fn list_source_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        _ if path.file_stem().is_some_and(|stem| stem == "tests") => Vec::new(),
        Ok(entries) => entries.flat_map(|entry| list_source_files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

#[test]
fn import_scanner_finds_plain_and_grouped_paths() {
    let source = "use crate::scene::Scene;\n// crate::cli\nuse crate::{gpu, render::Renderer};";
    assert_eq!(find_imports(source), ["scene", "gpu", "render"]);
}

#[test]
fn modules_import_only_from_earlier_modules() {
    let source_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib_source = fs::read_to_string(source_directory.join("lib.rs")).unwrap();
    let mut modules = parse_module_order(&lib_source);
    modules.retain(|module| !module.starts_with("test_"));
    assert!(modules.len() > 10, "found only {modules:?}");
    for (index, module) in modules.iter().enumerate() {
        for path in list_source_files(&source_directory.join(module)) {
            for import in find_imports(&fs::read_to_string(&path).unwrap()) {
                assert!(!modules[index + 1..].contains(&import), "{} imports from {import}", path.display());
            }
        }
    }
}

#[test]
fn only_the_terminal_module_prints() {
    for path in list_source_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        if !["src/terminal.rs", "src/main.rs"].iter().any(|exempt_path| path.ends_with(exempt_path)) {
            let source = fs::read_to_string(&path).unwrap();
            for call in ["stdout()", "stderr()", "print!(", "println!("] {
                let is_call = |line: &str| line.contains(call) && !line.trim_start().starts_with("//");
                assert!(!source.lines().any(is_call), "{} contains {call}", path.display());
            }
        }
    }
}
