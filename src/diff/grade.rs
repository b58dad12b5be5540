//! Decides how each pair of lines differs, if it does.

use super::align::{Alignment, NEW, OLD, SIDES};
use super::outline::{Nature, Outline, Weight};
use super::values::{Judge, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Grade {
    Same,
    Reassigned,
    Changed,
    /// The text is the same, but another line's new assignment has put another value in the place
    /// at this position.
    Misreads(u8),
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
                (Grade::Same, Verdict::Differs) => {
                    Grade::Misreads(place.try_into().unwrap_or(u8::MAX))
                }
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
    let [ours, theirs] = SIDES.map(|side| outlines[side].places(pair[side]));
    let can_stand_in = ours.iter().zip(theirs).all(|(&a, &b)| {
        let width = |side: usize, place| {
            outlines[side]
                .operand(pair[side], place)
                .map(|operand| outlines[side].function.units(operand.register).len())
        };
        match (a.name, b.name) {
            (Some(_), Some(_)) => {
                a.part == b.part || width(OLD, a).is_none() || width(NEW, b).is_none()
            }
            // Only a copy's opcode does not say how wide its registers are.
            (None, None) => old.nature != Nature::Copy || width(OLD, a) == width(NEW, b),
            _ => true,
        }
    });
    match !ours.is_empty() && ours.len() == theirs.len() && can_stand_in {
        true => Grade::Reassigned,
        false => Grade::Changed,
    }
}
