//! How alike two lines are that no key has paired.

use super::pairs::Pairs;
use crate::diff::hash::{bit, mix, overlap};
use crate::diff::outline::{Holder, Line, Outline, Subject};
use crate::model::{Dialect, Effects};
use crate::syntax::Kind;

/// What is compared of a line, with its names in terms that both sides share.
pub(super) struct Features<'a> {
    line: &'a Line,
    /// Its words and names, as bits.
    bag: u64,
    /// The register that it writes first.
    result: Option<u64>,
    /// Whether it calls, and whether it ends a block.
    control: Effects,
    has_slot: bool,
    /// How a MIR opcode starts, which the forms of one operation have in common.
    operation: &'a [u8],
}

impl<'a> Features<'a> {
    pub(super) fn new(outline: &'a Outline<'_>, names: &Pairs, side: usize, line: u32) -> Self {
        let hash = |name: u32| names.common(side, name).map(|name| mix(1, name.into()));
        let mentioned = outline.mentions(line).iter().filter_map(|mention| hash(mention.name));
        let places = outline.places(line);
        let result = places.first().and_then(|&place| {
            let operand = outline.operand(line, place).filter(|operand| operand.writes())?;
            let unit =
                || Some(mix(2, outline.function.units(operand.register).first()?.index() as u64));
            place.name.map_or_else(unit, hash)
        });
        let effects =
            outline.insn(line).map(|insn| outline.function[insn].effects).unwrap_or_default();
        let is_mir = outline.function.dialect == Dialect::Mir;
        let opcode = outline
            .insn(line)
            .filter(|_| is_mir)
            .and_then(|insn| outline.function.syntax(insn).child(Kind::Head));
        Self {
            line: outline.line(line),
            bag: mentioned.fold(outline.line(line).words, |bag, name| bag | bit(name)),
            result,
            control: effects & (Effects::CALL | Effects::TERMINATOR),
            has_slot: places.iter().any(|place| matches!(place.holder, Holder::Slot { .. })),
            operation: opcode.and_then(|opcode| opcode.text().get(..4)).unwrap_or_default(),
        }
    }

    /// Above 0 if the two are better shown as one that has changed. That takes less if nothing else
    /// has changed between their neighbours.
    pub(super) fn score(&self, other: &Self, is_alone: bool) -> f32 {
        let (ours, theirs) = (self.line, other.line);
        if ours.subject.class() != theirs.subject.class() || self.control != other.control {
            return 0.0;
        }
        let has_one_result = self.result.is_some() && self.result == other.result;
        let moves = [ours, theirs].map(|line| line.nature.is_move());
        if moves[0] != moves[1] && !has_one_result {
            return 0.0;
        }
        let signs = [
            (has_one_result, 0.3),
            (ours.loose == theirs.loose, 0.4),
            (!self.operation.is_empty() && self.operation == other.operation, 0.15),
            (
                !self.control.is_empty()
                    || matches!(ours.subject, Subject::Header(_) | Subject::Ending(_)),
                0.35,
            ),
            // One of them may be the other with a spill or a reload folded in.
            (self.has_slot != other.has_slot, 0.25),
        ];
        let score = signs
            .iter()
            .filter(|(holds, _)| *holds)
            .fold(0.5 * overlap(self.bag, other.bag), |sum, (_, more)| sum + more);
        if score >= if is_alone { 0.15 } else { 0.35 } { score } else { 0.0 }
    }
}
