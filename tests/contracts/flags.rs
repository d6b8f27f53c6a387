//! Every subcommand, flag and enumerated value.

use std::collections::BTreeSet;

use crate::{assert_snapshot, run_rayscope};

fn read_help(subcommand: &str) -> String {
    run_rayscope(&format!("{subcommand} -h"), "".as_ref())
}

/// The entries under every heading of a help text, as `(heading, entry)`, with wrapped lines joined.
fn parse_entries(help: &str) -> Vec<(&str, String)> {
    const CONTINUATION_INDENT: &str = "        ";
    let mut entries: Vec<(&str, String)> = Vec::new();
    let mut heading = "";
    for line in help.lines() {
        if line.starts_with(CONTINUATION_INDENT) {
            entries.last_mut().unwrap().1 += &format!(" {}", line.trim());
        } else if line.starts_with(' ') {
            entries.push((heading, line.trim().to_owned()));
        } else {
            heading = line;
        }
    }
    entries
}

/// The names of an entry, whether it takes a value, and its enumerated values, without the description.
fn extract_signature(entry: &str) -> String {
    let names = entry.split(' ').take_while(|token| token.starts_with(['-', '<', '[']));
    let names = names.map(|token| match token.split_once("[=") {
        Some((flag, _)) => format!("{flag}[=VALUE]"),
        None if token.starts_with('-') => token.to_owned(),
        None if token.starts_with('<') => "VALUE".to_owned(),
        None => "[VALUE]".to_owned(),
    });
    let values = entry.split_once("[possible values: ").and_then(|(_, suffix)| suffix.split(']').next());
    Vec::from_iter(names.chain(values.map(|values| format!("({values})")))).join(" ")
}

#[test]
fn flags_match_snapshot() {
    let overview = read_help("");
    let entries = parse_entries(&overview);
    let subcommands = entries.iter().filter(|(heading, _)| *heading == "Commands:");
    let subcommands = subcommands.filter_map(|(_, entry)| entry.split(' ').next());
    let mut signatures = BTreeSet::new();
    for subcommand in subcommands.filter(|&name| name != "help").chain([""]) {
        for (heading, entry) in parse_entries(&read_help(subcommand)) {
            if heading == "Arguments:"
                || heading.to_lowercase().ends_with("options:")
                || entry.starts_with('-')
            {
                signatures.insert(format!("rayscope {subcommand}: {}", extract_signature(&entry)));
            }
        }
    }
    assert_snapshot("flags.txt", &signatures);
}
