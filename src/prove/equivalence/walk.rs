//! Runs two functions in step, and pairs their effects.
//!
//! Each runs on until it has an effect or enters a block where paths join. So neither the blocks
//! nor the instructions between effects need to correspond. A *stretch* is what both do from one
//! pair of places until a branch or a join.

use rustc_hash::FxHashMap;

use super::risks::Risks;
use super::side::{Position, Side};
use super::values::{Stretch, Values};
use super::{AFTER, BEFORE, PROOF_CAP, SIDES};
use crate::model::meaning::{Boundary, Cell, Effect, EffectKind, Goal, Slice};
use crate::model::{BlockId, Function, InsnId};

/// A pair of effects: where they are, and their instructions unless they end a block.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub stretch: Stretch,
    pub insns: [Option<InsnId>; 2],
}

/// Two values that must be equal.
#[derive(Clone, Copy)]
pub(super) struct Obligation {
    pub values: [Slice; 2],
    /// Whether it may be that nothing reads them.
    pub is_guess: bool,
    pub site: Site,
}

/// Why the walk cannot go on.
pub(super) enum Parting {
    Effects(Site, [EffectKind; 2]),
    /// The effects are alike, but control can go on from them in other ways.
    Ways(Site),
    /// One side goes round a loop with no effect, while the other has one to come.
    Spins(Site),
    TooLarge,
}

pub(super) struct Walk<'f> {
    pub values: Values,
    pub obligations: Vec<Obligation>,
    pub risks: Vec<Risks>,
    edges: Vec<(Stretch, Stretch)>,
    /// In the order in which a breadth-first search finds them.
    stretches: Vec<Found>,
    /// All but the first, so that nothing leads back to that.
    known: FxHashMap<[Position; 2], Stretch>,
    sides: [Side<'f>; 2],
    boundary: Boundary,
    steps: usize,
}

struct Found {
    start: [Position; 2],
    /// The stretch from which it was found.
    parent: Option<Stretch>,
    /// The part of the second side's list of entered blocks that is its own.
    entered: std::ops::Range<usize>,
    /// The next one, if one side only waits for the other in this.
    after_waiting: Option<Stretch>,
}

impl Found {
    fn new(start: [Position; 2], parent: Option<Stretch>) -> Self {
        Self { start, parent, entered: 0..0, after_waiting: None }
    }
}

impl<'f> Walk<'f> {
    pub(super) fn new([before, after]: [&'f Function; 2]) -> Option<Self> {
        let sides = [Side::new(BEFORE, before, before)?, Side::new(AFTER, after, before)?];
        let mut boundary = sides[BEFORE].interpreter.boundary();
        // Until allocation, a frame pointer is kept live in case it is needed.
        if !before.form.is_allocated() && after.form.is_allocated() && !boundary.is_guess {
            boundary.shared = sides[AFTER].interpreter.boundary().shared;
        }
        let cells = sides.each_ref().map(|side| side.interpreter.cell_count());
        Some(Self {
            values: Values::new(cells, before.insns().len() + after.insns().len()),
            obligations: Vec::new(),
            risks: Vec::new(),
            edges: Vec::new(),
            stretches: vec![Found::new(sides.each_ref().map(|side| side.position), None)],
            known: FxHashMap::default(),
            boundary,
            sides,
            steps: 0,
        })
    }

    pub(super) fn run(&mut self) -> Result<(), Parting> {
        let mut next = 0;
        while next < self.stretches.len() {
            let first = self.sides[AFTER].entered.len();
            let ended = self.stretch(next.into());
            self.stretches[next].entered = first..self.sides[AFTER].entered.len();
            ended?;
            next += 1;
        }
        self.values.connect(self.stretches.len(), std::mem::take(&mut self.edges));
        Ok(())
    }

    pub(super) fn steps(&self) -> usize {
        self.steps + self.sides.iter().map(|side| side.steps).sum::<usize>()
    }

    /// A shortest way from the entry.
    pub(super) fn way_to(&self, end: Stretch) -> Vec<Stretch> {
        let backwards = std::iter::successors(Some(end), |it| self.stretches[it.index()].parent);
        let mut way: Vec<_> = backwards.collect();
        way.reverse();
        way
    }

    /// The second function's blocks that a way from the entry passes.
    pub(super) fn blocks_along(&self, way: &[Stretch]) -> Vec<BlockId> {
        let entered =
            |it: &Stretch| &self.sides[AFTER].entered[self.stretches[it.index()].entered.clone()];
        [0.into()].into_iter().chain(way.iter().flat_map(entered).copied()).collect()
    }

    /// Where the second function is when a stretch starts.
    pub(super) fn start(&self, stretch: Stretch) -> Position {
        self.stretches[stretch.index()].start[AFTER]
    }

    fn go_to(&mut self, positions: [Position; 2]) {
        self.sides.iter_mut().zip(positions).for_each(|(side, position)| side.position = position);
    }

    fn stretch(&mut self, stretch: Stretch) -> Result<(), Parting> {
        self.go_to(self.stretches[stretch.index()].start);
        self.values.enter(stretch);
        let mut has_effects = false;
        loop {
            let effects = self.sides.each_mut().map(|side| side.advance(&mut self.values));
            let risks = self.sides.each_mut().map(|side| std::mem::take(&mut side.risks));
            self.risks
                .extend(risks.iter().any(|it| !it.is_empty()).then_some(Risks(stretch, risks)));
            let site = Site { stretch, insns: self.sides.each_ref().map(Side::insn) };
            match effects {
                _ if self.steps() > PROOF_CAP => return Err(Parting::TooLarge),
                [Some(before), Some(after)] => self.pair([before, after], site)?,
                _ => {
                    let next = self.link(stretch, self.sides.each_ref().map(|side| side.position));
                    let is_idle = !has_effects && effects.iter().any(Option::is_some);
                    return if is_idle { self.wait(next, site) } else { Ok(()) };
                }
            }
            has_effects = true;
            match self.sides.each_ref().map(Side::next) {
                [Some(before), Some(after)] => self.go_to([before, after]),
                _ => return self.fork(site),
            }
        }
    }

    fn pair(&mut self, effects: [Effect; 2], site: Site) -> Result<(), Parting> {
        let [before, after] = effects.map(|effect| &self.values.terms[effect.inputs]);
        if effects[BEFORE].name != effects[AFTER].name || before.len() != after.len() {
            return Err(Parting::Effects(site, effects.map(|effect| effect.kind)));
        }
        let inputs = before.iter().zip(after).map(|(old, new)| [old.value, new.value]);
        self.obligations.extend(inputs.map(|values| Obligation { values, is_guess: false, site }));

        let kind = effects[BEFORE].kind;
        let ways = &self.sides[BEFORE].meaning.ways;
        let leaves = ways.iter().any(|way| matches!(way.to, Goal::Caller));
        let Boundary { shared, is_guess, owed, results } = &self.boundary;
        let is_call = kind == EffectKind::Call;
        for (cells, is_read, is_guess) in [
            (shared, leaves || is_call, *is_guess),
            (owed, leaves, false),
            (results, leaves && !is_call, false),
        ] {
            for &(cell, bits) in cells.iter().filter(|_| is_read) {
                let read = |side| Slice::low(self.values.read(side, cell, site.insns[side]), bits);
                self.obligations.push(Obligation { values: SIDES.map(read), is_guess, site });
            }
        }

        let token = effects[BEFORE].token;
        self.values.identify(effects[AFTER].token, token);
        for side in SIDES {
            self.values.assign(side, &self.sides[side].meaning.writes);
            if kind != EffectKind::Branch {
                self.values.assign(side, &[(Cell::MEMORY, token)]);
            }
        }
        Ok(())
    }

    /// Ends a stretch at a pair of effects from which control can go several ways, or none.
    fn fork(&mut self, site: Site) -> Result<(), Parting> {
        let [before, after] = self.sides.each_ref().map(Side::ways);
        if !before.iter().map(|(label, _)| label).eq(after.iter().map(|(label, _)| label)) {
            return Err(Parting::Ways(site));
        }
        for ((_, old), (_, new)) in before.into_iter().zip(after) {
            match (old, new) {
                (Some(old), Some(new)) => _ = self.link(site.stretch, [old, new]),
                (None, None) => {}
                _ => return Err(Parting::Ways(site)),
            }
        }
        Ok(())
    }

    fn link(&mut self, from: Stretch, start: [Position; 2]) -> Stretch {
        self.steps += 1;
        let to = *self.known.entry(start).or_insert_with(|| {
            self.stretches.push(Found::new(start, Some(from)));
            (self.stretches.len() - 1).into()
        });
        self.edges.push((from, to));
        to
    }

    fn wait(&mut self, next: Stretch, site: Site) -> Result<(), Parting> {
        let later =
            std::iter::successors(Some(next), |it| self.stretches[it.index()].after_waiting);
        if later.inspect(|_| self.steps += 1).any(|stretch| stretch == site.stretch) {
            return Err(Parting::Spins(site));
        }
        self.stretches[site.stretch.index()].after_waiting = Some(next);
        Ok(())
    }
}
