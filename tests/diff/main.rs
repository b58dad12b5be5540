//! `diff` and `passes`, on the fixtures.

mod allocation;
#[path = "../common/mod.rs"]
mod common;
mod hidden;
mod inputs;
mod mutations;
mod output;
mod passes;

use common::{Sandbox, json_lines};

/// The functions that `regraft diff` does not find the same, each with its status.
#[track_caller]
fn differing(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let ran = sandbox.run(&format!("regraft diff --format json {arguments}"));
    let lines = json_lines(&ran.stdout);
    let field = |line: &serde_json::Value, key: &str| line[key].as_str().unwrap().to_owned();
    let found = lines.iter().filter(|line| line["status"] != "same");
    let found: Vec<_> =
        found.map(|line| field(line, "function") + " " + &field(line, "status")).collect();
    assert_eq!(ran.status, Some(i32::from(!found.is_empty())), "{}", ran.stderr);
    assert!(!lines.is_empty());
    found
}

/// Has a fixture as both `old` and `new`.
fn twice(fixture: &str) -> Sandbox {
    let (sandbox, text) = (Sandbox::with(&[]), std::fs::read(common::fixture(fixture)).unwrap());
    sandbox.write("old", &text);
    sandbox.write("new", &text);
    sandbox
}

const NONE: [&str; 0] = [];
