//! Parallel moves, run on a small machine.

use std::collections::HashMap;

use proptest::prelude::*;
use regraft::edit::parallel::Source::{Constant, Location};
use regraft::edit::parallel::{Error, Machine, Source, Step, sequence};

use crate::common::for_all;

type Moves = [(u32, Source<u32, u32>)];

/// Locations from here on are slots, between which nothing moves directly.
const SLOTS: u32 = 1 << 24;
const SCRATCH: [u32; 2] = [SLOTS - 1, SLOTS - 2];
const FREE_SLOTS: [u32; 2] = [u32::MAX, u32::MAX - 1];

#[derive(Clone, Copy, Debug, Default)]
struct Toy {
    scratch: usize,
    slots: usize,
    swaps: bool,
    /// A location whose value is also a constant.
    known: Option<u32>,
}

const SPACIOUS: Toy = Toy { scratch: 1, slots: 0, swaps: false, known: None };

impl Machine for Toy {
    type Location = u32;
    type Constant = u32;

    fn can_move(&self, to: u32, from: Source<u32, u32>) -> bool {
        to < SLOTS || matches!(from, Location(..SLOTS))
    }

    fn can_swap(&self, a: u32, b: u32) -> bool {
        self.swaps && a.max(b) < SLOTS
    }

    fn alternate(&self, _: u32, from: u32) -> Option<Source<u32, u32>> {
        self.known.filter(|&known| known == from).map(Constant)
    }

    fn scratch(&mut self, _: u32, taken: &[u32]) -> Option<u32> {
        SCRATCH[..self.scratch].iter().copied().find(|it| !taken.contains(it))
    }

    fn slot(&mut self, _: u32, taken: &[u32]) -> Option<u32> {
        FREE_SLOTS[..self.slots].iter().copied().find(|it| !taken.contains(it))
    }

    fn borrow(&mut self, _: u32, taken: &[u32]) -> Option<u32> {
        (0..).find(|it| !taken.contains(it))
    }
}

/// Checks that the steps do what the moves say and no more. Each location starts with its number.
#[track_caller]
fn run(moves: &Moves, mut machine: Toy) -> usize {
    let steps = sequence(moves, &mut machine).unwrap();
    let mut state = HashMap::new();
    let value = |state: &HashMap<u32, u32>, source| match source {
        Location(place) => state.get(&place).copied().unwrap_or(place),
        Constant(value) => value,
    };
    for &step in &steps {
        let writes = match step {
            Step::Move(to, from) if machine.can_move(to, from) => vec![(to, value(&state, from))],
            Step::Swap(a, b) if machine.can_swap(a, b) => {
                vec![(a, value(&state, Location(b))), (b, value(&state, Location(a)))]
            }
            _ => panic!("the machine cannot do {step:?}"),
        };
        state.extend(writes);
    }
    let wanted: HashMap<_, _> =
        moves.iter().map(|&(to, from)| (to, value(&HashMap::new(), from))).collect();
    let free = [&SCRATCH[..machine.scratch], &FREE_SLOTS[..machine.slots]].concat();
    for &place in state.keys().chain(wanted.keys()).filter(|place| !free.contains(place)) {
        assert_eq!(
            value(&state, Location(place)),
            wanted.get(&place).copied().unwrap_or(place),
            "{steps:?}"
        );
    }
    steps.len()
}

/// The real moves, and the cycles that nothing branches off, counted from their definitions.
fn fewest(sources: &[u32]) -> usize {
    let source = |place: u32| sources[place as usize];
    let readers = |place: u32| sources.iter().filter(|&&it| it == place).count();
    let leads_closed_cycle = |&first: &u32| {
        let mut onward =
            std::iter::successors(Some(source(first)), |&it| Some(source(it))).take(sources.len());
        let stop = onward.find(|&it| it <= first || readers(it) > 1);
        stop == Some(first) && readers(first) == 1
    };
    let real = || (0..sources.len() as u32).filter(|&place| source(place) != place);
    real().count() + real().filter(leads_closed_cycle).count()
}

fn from_sources(sources: &[u32]) -> Vec<(u32, Source<u32, u32>)> {
    (0..).zip(sources).map(|(to, &from)| (to, Location(from))).collect()
}

#[test]
fn every_graph_on_six_registers_takes_the_fewest_moves() {
    for code in 0..6_u32.pow(6) {
        let sources: Vec<_> = (0..6).map(|place| code / 6_u32.pow(place) % 6).collect();
        let mut moves = from_sources(&sources);
        assert_eq!(run(&moves, SPACIOUS), fewest(&sources), "{sources:?}");
        moves.retain(|&(to, from)| from != Location(to));
        moves.reverse();
        assert_eq!(run(&moves, SPACIOUS), fewest(&sources), "{sources:?}");
    }
}

/// The argument shuffles of the tail calls with which Karl Forner tested Parrot in 2006.
#[test]
fn forners_seven_cases() {
    let call = |arguments: &str| -> Vec<_> {
        let source =
            |it: char| it.to_digit(10).map_or_else(|| Location(it as u32 - 'h' as u32), Constant);
        (0..).zip(arguments.chars().map(source)).collect()
    };
    // The first passes a register that is no parameter.
    let cases = [
        ("z", 1),
        ("19ijk", 5),
        ("1jii", 4),
        ("1mijkl", 7),
        ("1mljik", 7),
        ("1kmijl", 8),
        ("1jijij", 6),
    ];
    for (arguments, count) in cases {
        assert_eq!(run(&call(arguments), SPACIOUS), count, "{arguments}");
    }
}

#[test]
fn a_closed_cycle_takes_what_the_machine_has() {
    let (cycle, bare) = (from_sources(&[1, 2, 3, 0]), Toy::default());
    for known in 0..4 {
        assert_eq!(run(&cycle, Toy { known: Some(known), ..bare }), 4);
    }
    assert_eq!(run(&cycle, Toy { swaps: true, ..bare }), 3);
    assert_eq!(run(&cycle, Toy { slots: 1, ..bare }), 5);
    assert_eq!(sequence(&cycle, &mut { bare }), Err(Error::NoRoom(0)));
    assert_eq!(run(&from_sources(&[1, 0, 0]), bare), 3);
}

#[test]
fn two_writes_to_one_place_are_an_error() {
    for second in [Location(1), Location(0), Constant(1)] {
        assert_eq!(
            sequence(&[(0, Location(1)), (0, second)], &mut { SPACIOUS }),
            Err(Error::WrittenTwice(0))
        );
    }
}

#[test]
fn slots_and_constants_move_on_any_machine_with_room() {
    let place = |index: u32| if index < 4 { index } else { SLOTS + index };
    let source = prop_oneof![4 => (0..8_u32).prop_map(move |it| Location(place(it))), 1 => (50..60_u32).prop_map(Constant)];
    for_all(
        (proptest::collection::vec(source, 8), 0..3_usize, any::<bool>()),
        |(sources, scratch, swaps)| {
            let moves: Vec<_> = (0..).map(place).zip(sources).collect();
            run(&moves, Toy { scratch, slots: 2, swaps, known: None });
        },
    );
}

#[test]
fn a_long_chain_and_a_long_cycle_need_no_deep_stack() {
    const LENGTH: u32 = 200_000;
    for (last, count) in [(LENGTH - 1, LENGTH - 1), (0, LENGTH + 1)] {
        let sources: Vec<_> = (1..LENGTH).chain([last]).collect();
        assert_eq!(run(&from_sources(&sources), SPACIOUS), count as usize);
    }
}
