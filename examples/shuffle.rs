//! Orders a parallel move among so many registers, and prints how many moves that takes. Half of the
//! registers are permuted, and each of the others copies any one.
//!
//!     cargo run --release --example shuffle -- 1000000

use regraft::edit::parallel::{Machine, Source, sequence};

struct OneScratch;

impl Machine for OneScratch {
    type Location = u32;
    type Constant = ();

    fn scratch(&mut self, _: u32, _: &[u32]) -> Option<u32> {
        Some(u32::MAX)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let count: u32 = std::env::args().nth(1).unwrap_or_default().parse()?;
    let mut state = 1_u64;
    let mut below = |bound: u32| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 32) as u32 % bound
    };
    let mut sources: Vec<_> = (0..count / 2).collect();
    (1..count / 2).for_each(|last| sources.swap(last as usize, below(last + 1) as usize));
    sources.extend((count / 2..count).map(|_| below(count)));
    let moves: Vec<_> = (0..).zip(sources.into_iter().map(Source::Location)).collect();
    println!("{}", sequence(&moves, &mut OneScratch)?.len());
    Ok(())
}
