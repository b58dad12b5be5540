//! Reads a dump in parallel, and prints how deep each function's loops go.
//!
//!     cargo run --example loop_depths -- fixtures/mir/loops.x86_64.greedy.mir

use std::io::{BufWriter, Write};

use regraft::analysis::{Graph, Loops};
use regraft::{Dump, Listing};

fn deepest(listing: Listing<'_>) -> regraft::Result<u32> {
    let loops = Loops::new(&Graph::new(&listing.function()?));
    Ok(loops.iter().map(|id| loops[id].depth).max().unwrap_or(0))
}

fn main() -> regraft::Result<()> {
    let dump = Dump::open(std::env::args_os().nth(1).unwrap_or("/dev/stdin".into()))?;
    let mut out = BufWriter::new(std::io::stdout());
    dump.for_each(deepest, |listing, depth| Ok(writeln!(out, "{depth} {}", listing.name())?))?;
    Ok(out.flush()?)
}
