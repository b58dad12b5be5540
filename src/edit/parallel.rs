//! Orders a parallel move so that no source is overwritten before it is read.
//!
//! Each destination has one source, so a connected set of moves holds at most one cycle. Moves to
//! places that nothing reads any more are made first, which leaves only the cycles. A cycle that
//! something branched off needs no scratch register: the branch already holds a copy.
//!
//! That gives one move for each real one, plus one for each cycle that nothing branches off. No
//! sequence of moves is shorter, since the first write into such a cycle destroys a value.

use std::fmt;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// What a move reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<L, C> {
    /// A register or a slot.
    Location(L),
    /// A value that can be made at any time.
    Constant(C),
}

/// One step of a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<L, C> {
    /// A destination, and what is moved there.
    Move(L, Source<L, C>),
    /// Two locations exchange their values.
    Swap(L, L),
}

/// What a machine can move, and what it has to spare. By default it moves anything and has nothing.
///
/// Locations must not overlap. One that is handed out as free must be in no move, and none of `taken`.
#[expect(unused_variables, reason = "the names are for the reader")]
pub trait Machine {
    /// A register or a slot.
    type Location: Copy + Eq + Hash;
    /// A value that can be made at any time.
    type Constant: Copy;

    /// Whether one instruction can do this. One from a slot to a slot often cannot.
    fn can_move(&self, to: Self::Location, from: Source<Self::Location, Self::Constant>) -> bool {
        true
    }

    /// Whether one instruction can exchange these.
    fn can_swap(&self, a: Self::Location, b: Self::Location) -> bool {
        false
    }

    /// Another way for `to` to get what `from` holds at the start, which no move disturbs.
    fn alternate(
        &self,
        to: Self::Location,
        from: Self::Location,
    ) -> Option<Source<Self::Location, Self::Constant>> {
        None
    }

    /// A free register, of a class that can hold what `like` does.
    fn scratch(
        &mut self,
        like: Self::Location,
        taken: &[Self::Location],
    ) -> Option<Self::Location> {
        None
    }

    /// A free stack slot that can hold what `like` does.
    fn slot(&mut self, like: Self::Location, taken: &[Self::Location]) -> Option<Self::Location> {
        None
    }

    /// Any register that can hold what `like` does, other than `taken`. It is saved and restored.
    fn borrow(&mut self, like: Self::Location, taken: &[Self::Location]) -> Option<Self::Location> {
        None
    }
}

/// Why a parallel move cannot be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<L> {
    /// Two moves have this destination.
    WrittenTwice(L),
    /// The move to this destination needs a place that the machine does not have.
    NoRoom(L),
}

impl<L: fmt::Debug> fmt::Display for Error<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WrittenTwice(to) => write!(f, "two moves write {to:?}"),
            Self::NoRoom(to) => write!(f, "the move to {to:?} needs a free register or slot"),
        }
    }
}

impl<L: fmt::Debug> std::error::Error for Error<L> {}

type SourceOf<M> = Source<<M as Machine>::Location, <M as Machine>::Constant>;
type StepOf<M> = Step<<M as Machine>::Location, <M as Machine>::Constant>;
type Sequenced<M, T = ()> = Result<T, Error<<M as Machine>::Location>>;

/// The fewest steps that give each destination what its source holds now, in linear time and space.
///
/// ```
/// use regraft::edit::parallel::{Machine, Source::Location, Step::Move, sequence};
///
/// struct Bare;
/// impl Machine for Bare {
///     type Location = char;
///     type Constant = ();
/// }
///
/// // `c` takes a copy of `a`, so `a` and `b` change places with no scratch register.
/// let moves = [('a', Location('b')), ('b', Location('a')), ('c', Location('a'))];
/// let steps = [Move('c', Location('a')), Move('a', Location('b')), Move('b', Location('c'))];
/// assert_eq!(sequence(&moves, &mut Bare).unwrap(), steps);
/// ```
pub fn sequence<M: Machine>(
    moves: &[(M::Location, SourceOf<M>)],
    machine: &mut M,
) -> Sequenced<M, Vec<StepOf<M>>> {
    let mut nodes = link::<M>(moves)?;
    let mut out = Sequence { machine, steps: Vec::with_capacity(moves.len()) };
    for first in 0..moves.len() {
        let mut next = Some(first);
        while let Some(at) = next.filter(|&at| nodes[at].is_pending && nodes[at].readers == 0) {
            out.copy(moves[at].0, moves[at].1, None)?;
            nodes[at].is_pending = false;
            next = nodes[at].source.map(|source| source as usize);
            if let Some(source) = next {
                nodes[source].readers -= 1;
                nodes[at].next_copy = nodes[source].first_copy.replace(at as u32);
            }
        }
    }
    let mut cycle = Vec::new();
    for first in 0..moves.len() {
        let mut next = Some(first);
        while let Some(at) = next.filter(|&at| nodes[at].is_pending) {
            nodes[at].is_pending = false;
            cycle.push(at);
            next = nodes[at].source.map(|source| source as usize);
        }
        if !cycle.is_empty() {
            let copies = |at: usize| {
                let all =
                    std::iter::successors(nodes[at].first_copy, |&it| nodes[it as usize].next_copy);
                all.map(|copy| moves[copy as usize].0)
            };
            let places: Vec<_> = cycle.iter().map(|&at| moves[at].0).collect();
            out.rotate(places, |position| copies(cycle[position]))?;
            cycle.clear();
        }
    }
    Ok(out.steps)
}

/// What is known of one move.
#[derive(Clone, Copy, Default)]
struct Node {
    is_pending: bool,
    /// The move that writes this one's source.
    source: Option<u32>,
    /// How many pending moves read this one's destination.
    readers: u32,
    /// The list of the moves that have copied the destination's old value.
    first_copy: Option<u32>,
    next_copy: Option<u32>,
}

fn link<M: Machine>(moves: &[(M::Location, SourceOf<M>)]) -> Sequenced<M, Vec<Node>> {
    let mut writers = FxHashMap::with_capacity_and_hasher(moves.len(), Default::default());
    for (&(to, _), position) in moves.iter().zip(0_u32..) {
        if writers.insert(to, position).is_some() {
            return Err(Error::WrittenTwice(to));
        }
    }
    let mut nodes = vec![Node::default(); moves.len()];
    for (position, &(to, from)) in moves.iter().enumerate() {
        let source = match from {
            Source::Location(from) if from == to => continue,
            Source::Location(from) => writers.get(&from).copied(),
            Source::Constant(_) => None,
        };
        (nodes[position].is_pending, nodes[position].source) = (true, source);
        source.into_iter().for_each(|source| nodes[source as usize].readers += 1);
    }
    Ok(nodes)
}

struct Sequence<'m, M: Machine> {
    machine: &'m mut M,
    steps: Vec<StepOf<M>>,
}

impl<M: Machine> Sequence<'_, M> {
    /// Makes one move, through a register if it must. `held` has a value that is still needed.
    fn copy(
        &mut self,
        to: M::Location,
        from: SourceOf<M>,
        held: Option<M::Location>,
    ) -> Sequenced<M> {
        use Source::Location;
        if self.machine.can_move(to, from) {
            self.steps.push(Step::Move(to, from));
            return Ok(());
        }
        let source = if let Location(source) = from { Some(source) } else { None };
        let taken: Vec<_> = [to].into_iter().chain(source).chain(held).collect();
        let through = |via| [Step::Move(via, from), Step::Move(to, Location(via))];
        if let Some(via) = self.machine.scratch(to, &taken) {
            self.steps.extend(through(via));
            return Ok(());
        }
        let via = self.machine.borrow(to, &taken).ok_or(Error::NoRoom(to))?;
        let slot = self.machine.slot(via, &taken).ok_or(Error::NoRoom(to))?;
        self.steps.push(Step::Move(slot, Location(via)));
        self.steps.extend(through(via));
        self.steps.push(Step::Move(via, Location(slot)));
        Ok(())
    }

    /// Gives each place of a cycle what the next one holds, and the last what the first does.
    fn rotate<I: Iterator<Item = M::Location>>(
        &mut self,
        mut places: Vec<M::Location>,
        copies: impl Fn(usize) -> I,
    ) -> Sequenced<M> {
        let machine = &*self.machine;
        let reader = |position: usize| places[position.checked_sub(1).unwrap_or(places.len() - 1)];
        let spare = (0..places.len()).find_map(|position| {
            let (to, copies) = (reader(position), copies(position).map(Source::Location));
            let mut spares = copies.chain(machine.alternate(to, places[position]));
            Some((position, spares.find(|&spare| machine.can_move(to, spare))?))
        });
        // A move that must go through a register anyway is the one to break the cycle at.
        let is_indirect = |&at: &usize| !machine.can_move(reader(at), Source::Location(places[at]));
        let first =
            spare.map(|(position, _)| position).or_else(|| (0..places.len()).find(is_indirect));
        places.rotate_left(first.unwrap_or(0));

        let (saved, held) = match spare {
            Some((_, spare)) => (spare, None),
            None => {
                let scratch = self.machine.scratch(places[0], &[]);
                let pairs = || places.array_windows().map(|&[a, b]| (a, b));
                if scratch.is_none() && pairs().all(|(a, b)| self.machine.can_swap(a, b)) {
                    self.steps.extend(pairs().map(|(a, b)| Step::Swap(a, b)));
                    return Ok(());
                }
                let held = scratch.or_else(|| self.machine.slot(places[0], &[]));
                let held = held.ok_or(Error::NoRoom(places[0]))?;
                self.copy(held, Source::Location(places[0]), None)?;
                (Source::Location(held), Some(held))
            }
        };
        let sources = places[1..].iter().map(|&place| Source::Location(place)).chain([saved]);
        places.iter().zip(sources).try_for_each(|(&to, from)| self.copy(to, from, held))
    }
}
