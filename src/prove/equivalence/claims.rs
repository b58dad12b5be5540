//! Shows that values are equal.
//!
//! A *claim* says that some bits of a term of the first function equal some of the second,
//! wherever both are defined. It is assumed, and replaced by the claims that would imply it. One
//! that fails takes with it those that rest on it, unless they have another reason to try. What is
//! left is the greatest fixed point, as in Liu and Smolka's local algorithm (1998), which is what
//! lets a claim about a loop rest on itself.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::values::{Link, Stretch, Values};
use super::{AFTER, BEFORE, sums};
use crate::model::meaning::{Nature, Slice, Term, TermId, Terms};

/// The values of the two sides.
pub(super) type Pair = [Slice; 2];

/// How deep a term is searched to see that it was already known before a join.
const DEPTH: usize = 4;

/// A claim that another rests on.
#[derive(Clone, Copy)]
pub(super) struct Premise {
    pub values: Pair,
    /// If it is about one way into a join, the stretches at the ends of that edge.
    pub edge: Option<[Stretch; 2]>,
}

impl From<Pair> for Premise {
    fn from(values: Pair) -> Self {
        Self { values, edge: None }
    }
}

/// Why values are not known to be equal.
pub(super) enum Refutation {
    /// The premises from the first claim down, each with the terms that it settled to.
    Chain(Vec<(Premise, Pair)>),
    TooLarge,
}

struct Claim {
    values: Pair,
    /// How many reasons have been tried and have failed.
    attempt: u32,
    has_failed: bool,
    /// The first premise that failed.
    cause: Option<u32>,
    /// The latest of the links from the claims that rest on this.
    dependents: Option<u32>,
}

/// That one claim rests on another, in one attempt.
struct Rest {
    claim: u32,
    attempt: u32,
    premise: Premise,
    on: u32,
    next: Option<u32>,
}

pub(super) struct Claims<'v> {
    pub values: &'v mut Values,
    claims: Vec<Claim>,
    known: FxHashMap<Pair, u32>,
    rests: Vec<Rest>,
    queue: VecDeque<u32>,
    premises: Vec<Premise>,
    budget: usize,
}

impl<'v> Claims<'v> {
    pub(super) fn new(values: &'v mut Values, budget: usize) -> Self {
        let (claims, known, rests, queue, premises) = Default::default();
        Self { values, claims, known, rests, queue, premises, budget }
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    /// Takes a step, and returns whether more may be taken.
    pub(super) fn spend(&mut self) -> bool {
        self.budget = self.budget.saturating_sub(1);
        !self.is_exhausted()
    }

    pub(super) fn holds(&mut self, values: Pair) -> bool {
        let Some(root) = self.claim(values) else { return true };
        while !self.claims[root as usize].has_failed
            && !self.is_exhausted()
            && let Some(next) = self.queue.pop_front()
        {
            self.examine(next);
        }
        !self.claims[root as usize].has_failed
    }

    pub(super) fn prove(&mut self, values: Pair) -> Result<(), Refutation> {
        match self.holds(values) {
            _ if self.is_exhausted() => return Err(Refutation::TooLarge),
            true => return Ok(()),
            false => {}
        }
        let root = self.claim(values).map(|root| (Premise::from(values), root));
        let chain = std::iter::successors(root, |&(_, claim)| {
            let rest = &self.rests[self.claims[claim as usize].cause? as usize];
            Some((rest.premise, rest.on))
        });
        let settled = |(premise, claim): (_, u32)| (premise, self.claims[claim as usize].values);
        Err(Refutation::Chain(chain.map(settled).collect()))
    }

    /// The terms that made two values, unless they are plainly equal.
    fn settle(&mut self, values: Pair) -> Option<Pair> {
        // An opcode reads no more of a register than the narrower of the two has.
        let bits = values[BEFORE].bits.min(values[AFTER].bits);
        let [before, after] = values.map(|value| self.values.settle(value.at_most(bits)));
        (before != after && before.term != Terms::UNDEFINED && bits > 0).then_some([before, after])
    }

    pub(super) fn is_refuted(&mut self, values: Pair) -> bool {
        self.spend();
        let known = self.settle(values).and_then(|values| self.known.get(&values));
        known.is_some_and(|&claim| self.claims[claim as usize].has_failed)
    }

    fn claim(&mut self, values: Pair) -> Option<u32> {
        self.spend();
        let values = self.settle(values)?;
        Some(*self.known.entry(values).or_insert_with(|| {
            self.queue.push_back(self.claims.len() as u32);
            self.claims.push(Claim {
                values,
                attempt: 0,
                has_failed: false,
                cause: None,
                dependents: None,
            });
            self.claims.len() as u32 - 1
        }))
    }

    fn examine(&mut self, claim: u32) {
        let Claim { values, attempt, .. } = self.claims[claim as usize];
        let mut premises = std::mem::take(&mut self.premises);
        premises.clear();
        if self.reduce(values, attempt, &mut premises).is_none() {
            self.fail(claim);
            premises.clear();
        }
        for &premise in &premises {
            let Some(on) = self.claim(premise.values) else { continue };
            let link = self.rests.len() as u32;
            let next = self.claims[on as usize].dependents.replace(link);
            self.rests.push(Rest { claim, attempt, premise, on, next });
            if self.claims[on as usize].has_failed {
                self.retry(link);
                break;
            }
        }
        self.premises = premises;
    }

    fn fail(&mut self, claim: u32) {
        self.claims[claim as usize].has_failed = true;
        let mut link = self.claims[claim as usize].dependents;
        while let Some(rest) = link {
            self.retry(rest);
            link = self.rests[rest as usize].next;
        }
    }

    /// Has a claim try its next reason, since a premise of this one has failed.
    fn retry(&mut self, link: u32) {
        let rest = &self.rests[link as usize];
        let claim = &mut self.claims[rest.claim as usize];
        if claim.attempt == rest.attempt && !claim.has_failed {
            claim.attempt += 1;
            claim.cause = claim.cause.or(Some(link));
            self.queue.push_front(rest.claim);
        }
    }

    /// Finds premises that imply a claim, if it has a reason that has not been tried.
    fn reduce(&mut self, values: Pair, attempt: u32, premises: &mut Vec<Premise>) -> Option<()> {
        let terms = values.map(|value| self.values.terms[value.term]);
        if let Some(cut) =
            [BEFORE, AFTER].into_iter().find_map(|side| seam(values[side], terms[side]))
        {
            let rest = values[BEFORE].bits - cut;
            let halves =
                [(0, cut), (cut, rest)].map(|(at, bits)| values.map(|it| it.part(at, bits)));
            return (attempt == 0).then(|| premises.extend(halves.map(Premise::from)));
        }
        let join = self.latest_join(values);
        match (terms, join) {
            (_, Some(stretch)) if attempt == 0 => self.by_each_way(values, stretch, premises),
            (
                [
                    Term::Apply { name, inputs, nature },
                    Term::Apply { name: other, inputs: others, .. },
                ],
                _,
            ) => {
                let [before, after] = [inputs, others].map(|it| &self.values.terms[it]);
                let is_alike = name == other
                    && before.len() == after.len()
                    && values[BEFORE].offset == values[AFTER].offset;
                let swaps = attempt == 1 && nature == Nature::Commutative && before.len() > 1;
                (is_alike && (attempt == 0 || swaps)).then_some(())?;
                let partner = |position: usize| position ^ usize::from(swaps && position < 2);
                let pair =
                    |position: usize| [before[position].value, after[partner(position)].value];
                premises.extend((0..before.len()).map(pair).map(Premise::from));
            }
            ([Term::Sum { .. }, _] | [_, Term::Sum { .. }], _) => {
                return sums::reduce(self, values, attempt, premises);
            }
            _ => return None,
        }
        Some(())
    }

    /// The stretch of the later join among two values, if the other was fixed before it.
    fn latest_join(&mut self, values: Pair) -> Option<Stretch> {
        let origins = values.map(|value| self.values.origin(value.term));
        [BEFORE, AFTER].into_iter().find_map(|side| {
            let (own, other) = (origins[side], origins[1 - side]);
            let is_twin = other.link == Link::Join && other.stretch == own.stretch;
            (own.link == Link::Join
                && (is_twin || self.is_older(values[1 - side].term, own.stretch, DEPTH)))
            .then_some(own.stretch)
        })
    }

    /// Whether a term has the same value at the end of each way into a stretch as it has after it.
    fn is_older(&mut self, term: TermId, join: Stretch, depth: usize) -> bool {
        let term = self.values.resolve(term);
        let made = self.values.origin(term).stretch;
        if made != join && self.values.dominates(made, join) {
            return true;
        }
        match self.values.terms[term] {
            _ if depth == 0 => false,
            Term::Sum { inputs, .. } | Term::Apply { inputs, .. } => {
                (0..self.values.terms[inputs].len()).all(|position| {
                    let input = self.values.settle(self.values.terms[inputs][position].value);
                    self.is_older(input.term, join, depth - 1)
                })
            }
            Term::Splice { base, part, .. } => {
                [base, part.term].into_iter().all(|term| self.is_older(term, join, depth - 1))
            }
            _ => false,
        }
    }

    fn by_each_way(&mut self, values: Pair, join: Stretch, premises: &mut Vec<Premise>) {
        for position in 0..self.values.predecessors(join).len() {
            let from = self.values.predecessors(join)[position];
            let values = values.map(|value| match self.values.origin(value.term) {
                origin if origin.link == Link::Join && origin.stretch == join => {
                    Slice { term: self.values.on_leaving(value.term, from), ..value }
                }
                _ => value,
            });
            premises.push(Premise { values, edge: Some([from, join]) });
        }
    }
}

/// How many of a value's bits come before the first seam of the splice that it straddles.
fn seam(value: Slice, term: Term) -> Option<u32> {
    let Term::Splice { at, part, .. } = term else { return None };
    Some(if value.offset < at { at } else { at + part.bits } - value.offset)
}
