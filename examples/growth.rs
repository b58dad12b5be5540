//! Compares two dumps, and prints how many instructions each function that differs has gained.
//!
//!     cargo run --example growth -- fixtures/mir/pressure.x86_64.{greedy,virtregrewriter}.mir

use std::io::{BufWriter, Write};

use regraft::Dump;
use regraft::diff::{Differ, Options, Status};

fn main() -> regraft::Result<()> {
    let [old, new] =
        [1, 2].map(|position| Dump::open(std::env::args_os().nth(position).unwrap_or_default()));
    let mut out = BufWriter::new(std::io::stdout());
    for function in Differ::new(Options::default()).dumps(&old?, &new?)? {
        let [before, after] = function.stats.map(|stats| stats.instructions.cast_signed());
        if function.status != Status::Same {
            writeln!(out, "{:+} {}", after - before, function.name())?;
        }
    }
    Ok(out.flush()?)
}
