//! Decides how each pair of lines differs, if it does.

use rustc_hash::FxHashMap;

use super::align::{Alignment, NEW, OLD, SIDES};
use super::outline::{Nature, Outline, Weight};
use super::values::{Judge, Verdict};
use crate::model::{Access, Dialect, Effects};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grade {
    Same,
    Reassigned,
    Changed,
    /// The text is the same, but another line's new assignment has put another value in the place
    /// at this position, or else in a callee-saved register.
    Misreads(Option<u16>),
}

pub(super) struct Grades {
    /// For each old line that has a partner.
    grades: Vec<Grade>,
    /// On each side, the unpaired lines that compute a constant which the other side has too.
    recomputed: [Vec<u32>; 2],
}

impl Grades {
    pub(super) fn new(outlines: [&Outline<'_>; 2], alignment: &Alignment) -> Self {
        let mut grades = vec![Grade::Changed; outlines[OLD].lines.len()];
        let mut candidates = Vec::new();
        for pair in alignment.lines.iter() {
            grades[pair[OLD] as usize] = by_text(outlines, alignment, pair);
            candidates.extend((grades[pair[OLD] as usize] == Grade::Reassigned).then_some(pair));
        }
        let may_be_recomputed = |line| outlines[NEW].line(line).nature == Nature::Pure;
        if candidates.is_empty() && !alignment.lines.free(NEW).any(may_be_recomputed) {
            return Self { grades, recomputed: Default::default() };
        }
        let judge = Judge::new(outlines, alignment);
        let unchanged =
            alignment.lines.iter().filter(|pair| grades[pair[OLD] as usize] == Grade::Same);
        candidates.extend(judge.affected(&candidates, unchanged));
        for (pair, (verdict, place)) in candidates.iter().zip(judge.judge(&candidates)) {
            let grade = &mut grades[pair[OLD] as usize];
            *grade = match (*grade, verdict) {
                (Grade::Same, Verdict::Differs) => Grade::Misreads(place.map(|place| place as u16)),
                (Grade::Reassigned, Verdict::Unknown | Verdict::Differs) => Grade::Changed,
                (grade, _) => grade,
            };
        }
        let recomputed = SIDES.map(|side| {
            alignment.lines.free(side).filter(|&line| judge.is_recomputed(side, line)).collect()
        });
        Self { grades, recomputed }
    }

    pub(super) fn of(&self, old: u32) -> Grade {
        self.grades[old as usize]
    }

    pub(super) fn is_recomputed(&self, side: usize, line: u32) -> bool {
        self.recomputed[side].binary_search(&line).is_ok()
    }
}

/// Grades a pair without regard to values. `Reassigned` here means only that it may be.
fn by_text(outlines: [&Outline<'_>; 2], alignment: &Alignment, pair: [u32; 2]) -> Grade {
    let [old, new] = SIDES.map(|side| outlines[side].line(pair[side]));
    let agree = |weights: &[Weight]| {
        let partners = outlines[OLD]
            .names_in(pair[OLD], weights)
            .map(|name| alignment.names.partner(OLD, name));
        partners.eq(outlines[NEW].names_in(pair[NEW], weights).map(Some))
    };
    let has_one_constant = old.constants.zip(new.constants).is_none_or(|(old, new)| old == new);
    if old.shown != new.shown || !has_one_constant || !agree(&[Weight::Shown]) {
        return Grade::Changed;
    }
    if old.shape == new.shape && agree(&[Weight::Code, Weight::Assignment]) {
        return Grade::Same;
    }
    if old.loose != new.loose || !agree(&[Weight::Code]) {
        return Grade::Changed;
    }
    if can_be_reassigned(outlines, pair) { Grade::Reassigned } else { Grade::Changed }
}

/// Whether an allocator would have been free to choose the new line's places for the old line's.
fn can_be_reassigned(outlines: [&Outline<'_>; 2], pair: [u32; 2]) -> bool {
    let [ours, theirs] = SIDES.map(|side| outlines[side].places(pair[side]));
    let operands = |position: usize| {
        SIDES.map(|side| outlines[side].operand(pair[side], [ours, theirs][side][position]))
    };
    let is_asm = outlines[OLD]
        .insn(pair[OLD])
        .is_some_and(|insn| outlines[OLD].function[insn].is(Effects::ASM));
    let can_stand_in = |position: usize| {
        let (old, new) = (ours[position], theirs[position]);
        let [Some(a), Some(b)] = operands(position) else {
            // A slot that is the same has no reason to be at another address.
            let slots =
                SIDES.map(|side| [old, new][side].name.map(|name| outlines[side].names.get(name)));
            return slots[OLD] != slots[NEW] || old.part == new.part;
        };
        let units =
            [outlines[OLD].function.units(a.register), outlines[NEW].function.units(b.register)];
        match (old.name, new.name) {
            (Some(_), Some(_)) => old.part == new.part,
            // The text of an asm may count on the very registers, as a system call does.
            (None, None) if is_asm => {
                outlines[OLD].function.register_name(a.register)
                    == outlines[NEW].function.register_name(b.register)
            }
            // Only a copy's opcode does not say how wide its registers are.
            (None, None) => {
                outlines[OLD].line(pair[OLD]).nature != Nature::Copy
                    || units[OLD].len() == units[NEW].len()
            }
            _ => true,
        }
    };
    // Tied operands must stay one register, and so must the undefined ones of `xor r, r`.
    let stays_one = |kind: Access| {
        let bound = (0..ours.len())
            .filter_map(|position| operands(position)[OLD].zip(operands(position)[NEW]));
        let mut chosen = FxHashMap::default();
        let mut bound = bound.filter(|(old, _)| {
            old.access.contains(kind) && (kind == Access::TIED || !old.writes())
        });
        bound.all(|(old, new)| *chosen.entry(old.register).or_insert(new.register) == new.register)
    };
    !ours.is_empty()
        && ours.len() == theirs.len()
        && (0..ours.len()).all(can_stand_in)
        && (outlines[OLD].function.dialect == Dialect::Rtl
            || stays_one(Access::TIED) && stays_one(Access::UNDEFINED))
}
