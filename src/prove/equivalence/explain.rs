//! Says where a proof failed, and whether that shows a difference.
//!
//! The checker knows no algebra but that of sums. So where other operations are involved, values
//! count as different only if both functions have the same operations: then nothing has been
//! simplified or combined, and some operand is simply not what it was.

use super::census::{Census, is_operation};
use super::claims::{Pair, Premise, Refutation};
use super::side::Position;
use super::values::{Link, Stretch};
use super::walk::{Obligation, Parting, Site, Walk};
use super::{AFTER, BEFORE, Finding, PROOF_CAP, SIDES, Verdict};
use crate::model::meaning::{Cell, EffectKind, Nature, Slice, Term, TermId, Terms};
use crate::model::{Function, InsnId, OperandId};

pub(super) fn too_large() -> Verdict {
    Verdict::unknown(format!("the proof would take more than {PROOF_CAP} steps"))
}

pub(super) struct Explainer<'a> {
    functions: [&'a Function; 2],
    walk: &'a Walk<'a>,
    censuses: [Census; 2],
}

impl<'a> Explainer<'a> {
    pub(super) fn new(functions: [&'a Function; 2], walk: &'a Walk<'a>) -> Self {
        Self { functions, walk, censuses: functions.map(Census::of) }
    }

    fn has_same_operations(&self) -> bool {
        self.censuses[BEFORE] == self.censuses[AFTER]
    }

    fn has_same_branches(&self) -> bool {
        self.censuses[BEFORE].branches == self.censuses[AFTER].branches
    }

    pub(super) fn parting(&self, parting: Parting) -> Verdict {
        let (site, reason, is_sure) = match parting {
            Parting::TooLarge => return too_large(),
            Parting::Spins(site) => (site, "only one of the two loops for ever here", true),
            Parting::Ways(site) => (site, "control can go on to other places from here", false),
            Parting::Effects(site, [before, after]) => {
                let [old, new] =
                    SIDES.map(|side| Some(self.functions[side].opcode(site.insns[side]?)));
                // One store can be spelled in many ways, and a branch can be turned into arithmetic.
                let is_plain = match (before, after) {
                    (EffectKind::Branch, _) | (_, EffectKind::Branch) => false,
                    (EffectKind::Call | EffectKind::Return, _) if old == new => true,
                    _ => before != after,
                };
                let is_sure = self.has_same_operations() || is_plain && self.has_same_branches();
                (site, "the two do different things here", is_sure)
            }
        };
        let [before, after] = SIDES.map(|side| Some(self.doing(side, site.insns[side])));
        let finding =
            self.finding(reason, site.insns[AFTER], None, &self.walk.way_to(site.stretch));
        verdict(is_sure, Finding { before, after, ..finding })
    }

    pub(super) fn new_risk(&self, term: TermId) -> Verdict {
        let origin = self.walk.values.origin(term);
        let reason = "this may trap, and the first function has not done it by then";
        verdict(false, self.finding(reason, origin.insn, None, &self.walk.way_to(origin.stretch)))
    }

    pub(super) fn refutation(&self, obligation: Obligation, refutation: Refutation) -> Verdict {
        let Refutation::Chain(chain) = refutation else { return too_large() };
        let last = chain.last().map_or(obligation.values, |&(_, settled)| settled);
        let finding = self.at_maker(last).or_else(|| self.at_read(&chain)).unwrap_or_else(|| {
            let Site { insns, stretch } = obligation.site;
            self.finding(
                "an operand has another value",
                insns[AFTER],
                None,
                &self.walk.way_to(stretch),
            )
        });
        let [before, mut after] = last.map(|value| self.describe(value));
        if before == after {
            after = "the same text, where an attribute or a declaration that it names is another"
                .into();
        }
        let upper = last.iter().map(|value| value.offset).max().filter(|&offset| offset > 0);
        let part = upper.map(|offset| format!("from bit {offset} on, ")).unwrap_or_default();
        let [before, after] = [before, after].map(|text| Some(format!("{part}{text}")));
        let doubt =
            if obligation.is_guess { ", and nothing shows that it is not reserved" } else { "" };
        let reason = finding.reason + doubt;
        let is_sure = !obligation.is_guess && self.shows_difference(&chain, last);
        verdict(is_sure, Finding { reason, before, after, ..finding })
    }

    fn shows_difference(&self, chain: &[(Premise, Pair)], last: Pair) -> bool {
        let terms = &self.walk.values.terms;
        let involved = || chain.iter().flat_map(|(_, settled)| settled).map(|it| terms[it.term]);
        let is_doubt = |term| matches!(term, Term::Apply { nature: Nature::Doubt, .. });
        let has_addends = |value: Slice| match terms[value.term] {
            Term::Sum { inputs, .. } => !terms[inputs].is_empty(),
            _ => false,
        };
        let is_plain = !involved().any(|term| is_operation(terms, term))
            && !last.into_iter().any(has_addends)
            && self.has_same_branches();
        !involved().any(is_doubt) && (is_plain || self.has_same_operations())
    }

    /// Blames the instruction that made the second value, if it is the first's with another constant.
    fn at_maker(&self, values: Pair) -> Option<Finding> {
        let terms = &self.walk.values.terms;
        let origins = values.map(|value| self.walk.values.origin(value.term));
        let insns = [origins[BEFORE].insn?, origins[AFTER].insn?];
        let is_understood = |value: Slice| match terms[value.term] {
            Term::Apply { inputs, .. } => terms[inputs].is_empty(),
            term => matches!(term, Term::Sum { .. }),
        };
        let [old, new] = SIDES.map(|side| match values.into_iter().all(is_understood) {
            true => self.functions[side].opcode(insns[side]).into_owned(),
            false => self.functions[side].brief(insns[side]),
        });
        let is_twin = old == new
            && (origins[BEFORE].stretch == origins[AFTER].stretch
                || values.into_iter().all(is_understood));
        let origin =
            Some(origins[AFTER]).filter(|origin| is_twin && usize::from(origin.side) == AFTER)?;
        let way = self.walk.way_to(origin.stretch);
        Some(self.finding("this computes another value", origin.insn, None, &way))
    }

    /// Blames the innermost instruction that the two have in common, for what it reads.
    fn at_read(&self, chain: &[(Premise, Pair)]) -> Option<Finding> {
        chain.iter().enumerate().rev().find_map(|(depth, (premise, _))| {
            let read = premise.values[AFTER].term;
            let Term::Read(cell, operand) = self.walk.values.terms[read] else { return None };
            let origin = self.walk.values.origin(read);
            let is_own = premise.edge.is_none() && (origin.insn.is_some() || depth == 0);
            let way = is_own.then(|| self.way_along(origin.stretch, &chain[depth..]))?;
            Some(self.finding(&self.wrong(cell, operand), origin.insn, operand, &way))
        })
    }

    fn wrong(&self, cell: Cell, operand: Option<OperandId>) -> String {
        match operand {
            _ if cell == Cell::MEMORY => "this finds memory in another state".to_owned(),
            Some(operand) => format!("`{}` holds another value", self.name(AFTER, operand)),
            None => format!("{} holds another value", self.cell(cell)),
        }
    }

    fn name(&self, side: usize, operand: OperandId) -> String {
        self.functions[side].register_name(self.functions[side][operand].register)
    }

    fn cell(&self, cell: Cell) -> String {
        let named = self.functions.iter().filter(|_| cell.is_hard()).find_map(|function| {
            let starts_there =
                |&it: &_| function.units(it).first().map(|&it| it.into()) == Some(cell);
            function
                .registers()
                .find(starts_there)
                .map(|it| format!("`{}`", function.register_name(it)))
        });
        named.unwrap_or_else(|| if cell.is_hard() { "a register" } else { "a slot" }.to_owned())
    }

    fn doing(&self, side: usize, insn: Option<InsnId>) -> String {
        insn.map_or("the end of a block".to_owned(), |it| {
            format!("`{}`", self.functions[side].brief(it))
        })
    }

    fn describe(&self, value: Slice) -> String {
        let origin = self.walk.values.origin(value.term);
        let maker = self.doing(origin.side.into(), origin.insn);
        match self.walk.values.terms[value.term] {
            Term::Undefined => "no defined value".to_owned(),
            Term::Read(Cell::MEMORY, _) if origin.link == Link::Initial => {
                "memory as it was on entry".to_owned()
            }
            Term::Read(cell, _) if origin.link == Link::Initial => {
                format!("what {} held on entry", self.cell(cell))
            }
            Term::Read(..) => {
                let block = match self.walk.start(origin.stretch) {
                    Position::Edge(edge) => self.functions[AFTER][edge].to,
                    Position::At(block, _) => block,
                    Position::Returning(call) => self.functions[AFTER][call].block,
                };
                format!(
                    "what reaches {}, where paths join",
                    self.functions[AFTER].block_name(block)
                )
            }
            Term::Token => format!("memory as {maker} leaves it"),
            Term::Apply { nature: Nature::Garbage | Nature::Doubt, .. }
                if origin.insn.is_some() =>
            {
                format!("whatever {maker} leaves there")
            }
            _ if value.term == Terms::ZERO => "zero".to_owned(),
            _ if origin.insn.is_none() => "what the unwinder or `longjmp` leaves there".to_owned(),
            _ => format!("a value from {maker}"),
        }
    }

    /// A way that takes the edges of these premises. Each join dominates the end that follows it.
    fn way_along(&self, end: Stretch, chain: &[(Premise, Pair)]) -> Vec<Stretch> {
        let (mut backwards, mut end) = (Vec::new(), end);
        for [from, join] in chain.iter().filter_map(|(premise, _)| premise.edge) {
            let way = self.walk.way_to(end);
            let Some(start) = way.iter().position(|&stretch| stretch == join) else { break };
            backwards.extend(way[start..].iter().rev());
            end = from;
        }
        self.walk.way_to(end).into_iter().chain(backwards.into_iter().rev()).collect()
    }

    fn finding(
        &self,
        reason: &str,
        insn: Option<InsnId>,
        operand: Option<OperandId>,
        way: &[Stretch],
    ) -> Finding {
        let (function, mut blocks) = (self.functions[AFTER], self.walk.blocks_along(way));
        if let Some(last) =
            insn.and_then(|insn| blocks.iter().rposition(|&it| it == function[insn].block))
        {
            blocks.truncate(last + 1);
        }
        let end = blocks.last().map(|&block| {
            function.last_insn(block).map_or(function[block].first, |last| function[last].node)
        });
        let node = operand.map(|it| function[it].node).or(insn.map(|it| function[it].node)).or(end);
        Finding {
            reason: reason.to_owned(),
            instruction: insn.map(|insn| function.brief(insn)),
            operand: operand.map(|operand| self.name(AFTER, operand)),
            path: blocks.into_iter().map(|block| function.block_name(block)).collect(),
            offset: node.map_or(0, |node| function.tree.node(node).span().start),
            ..Finding::default()
        }
    }
}

fn verdict(is_sure: bool, finding: Finding) -> Verdict {
    if is_sure { Verdict::Differs(Box::new(finding)) } else { Verdict::Unknown(Box::new(finding)) }
}
