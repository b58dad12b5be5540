//! Orders one parallel move among some groups of registers, and prints how many moves that takes. In
//! each group, half of the registers are permuted, and each of the others copies any one.
//!
//!     cargo run --release --example shuffle -- GROUPS SIZE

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
    let [groups, size] =
        [1, 2].map(|it| std::env::args().nth(it).unwrap_or_default().parse::<u32>());
    let (groups, size) = (groups?, size?);
    let mut state = 1_u64;
    let mut below = |bound: u32| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 32) as u32 % bound
    };
    let mut moves = Vec::new();
    for first in (0..groups).map(|group| group * size) {
        let mut sources: Vec<_> = (0..size / 2).collect();
        (1..size / 2).for_each(|last| sources.swap(last as usize, below(last + 1) as usize));
        sources.extend((size / 2..size).map(|_| below(size)));
        moves.extend((first..).zip(sources.into_iter().map(|it| Source::Location(first + it))));
    }
    println!("{}", sequence(&moves, &mut OneScratch)?.len());
    Ok(())
}
