//! Says what a row is, where its text alone does not.

use super::order::Entry;
use super::rows::Writer;
use crate::diff::Change;
use crate::diff::align::{NEW, OLD, SIDES};
use crate::diff::grade::Grade;
use crate::diff::outline::Nature;
use crate::model::Effects;

impl Writer<'_, '_> {
    pub(super) fn remark(&self, entry: Entry, pair: Option<([u32; 2], Grade)>) -> Option<String> {
        let (side, line) = entry.line();
        let Some((pair, grade)) = pair.filter(|_| entry.change != Change::Same) else {
            return (entry.change != Change::Same)
                .then(|| self.remark_on_unpaired(side, line))
                .flatten();
        };
        let how = match grade {
            Grade::Same => None,
            Grade::Reassigned => Some(self.exchanges(pair)),
            Grade::Changed => self.folded(pair).map(str::to_owned),
            Grade::Misreads(None) => Some("a callee-saved register holds another value".to_owned()),
            Grade::Misreads(Some(position)) => {
                let place = self.outlines[NEW].places(pair[NEW]).get(usize::from(position));
                place.map(|&place| {
                    format!(
                        "{} holds another value",
                        self.print(NEW, |printer| printer.place(pair[NEW], place))
                    )
                })
            }
        };
        if !matches!(entry.change, Change::MovedAway | Change::MovedHere) {
            return how;
        }
        let how =
            how.or((grade == Grade::Changed).then(|| "changed".to_owned())).filter(|_| side == NEW);
        Some(self.journey(side, pair) + &how.map_or(String::new(), |how| format!("; {how}")))
    }

    fn remark_on_unpaired(&self, side: usize, line: u32) -> Option<String> {
        if let Some(block) = self.block_started(side, line) {
            return Some(self.loop_depth(side, block))
                .filter(|&depth| depth > 0)
                .map(|depth| format!("loop depth {depth}"));
        }
        let recomputed = self
            .order?
            .grades
            .is_recomputed(side, line)
            .then_some(["computed elsewhere", "recomputed"][side]);
        role(self.outlines[side].line(line).nature)
            .or(self.use_of_slot(side, line))
            .or(recomputed)
            .map(str::to_owned)
    }

    /// Where a line has gone to, for the old side, or has come from, for the new.
    fn journey(&self, side: usize, pair: [u32; 2]) -> String {
        let other = 1 - side;
        let [here, there] =
            [side, other].map(|side| self.outlines[side].block_of(pair[side]).unwrap_or(0));
        if self.block_started(side, pair[side]).is_some() {
            let verb = ["block moved to", "block moved from"][side];
            return there.checked_sub(1).map_or(format!("{verb} the start"), |before| {
                format!("{verb} after {}", self.block_name(other, before))
            });
        }
        let stays = self
            .order
            .is_some_and(|order| order.alignment.names.partner(side, here) == Some(there));
        match stays {
            true => "moved within the block".to_owned(),
            false => {
                format!("{} {}", ["moved to", "moved from"][side], self.block_name(other, there))
            }
        }
    }

    /// The registers and slots of a reassigned line, as in `%3 → %9, $eax → $ecx`.
    fn exchanges(&self, pair: [u32; 2]) -> String {
        let [old, new] = SIDES.map(|side| {
            let places = self.outlines[side].places(pair[side]).iter();
            self.print(side, |printer| {
                places.map(|&place| printer.place(pair[side], place)).collect::<Vec<_>>()
            })
        });
        let mut exchanges = Vec::new();
        for exchange in old
            .iter()
            .zip(&new)
            .filter(|(old, new)| old != new)
            .map(|(old, new)| format!("{old} → {new}"))
        {
            if !exchanges.contains(&exchange) {
                exchanges.push(exchange);
            }
        }
        if exchanges.is_empty() {
            format!("was {}", self.contrast(pair)[OLD])
        } else {
            exchanges.join(", ")
        }
    }

    /// What a line has become that now works on a spill slot, or no longer does.
    fn folded(&self, pair: [u32; 2]) -> Option<&'static str> {
        match SIDES.map(|side| self.use_of_slot(side, pair[side])) {
            [Some(_), None] => Some("no longer on a spill slot"),
            [_, new] => new.or(role(self.outlines[NEW].line(pair[NEW]).nature)),
        }
    }

    fn use_of_slot(&self, side: usize, line: u32) -> Option<&'static str> {
        let outline = self.outlines[side];
        let insn = &outline.function[outline.insn(line)?];
        let folded = match (insn.is(Effects::RELOAD), insn.is(Effects::SPILL)) {
            (true, true) => "folded reload and spill",
            (true, false) => "folded reload",
            (false, true) => "folded spill",
            (false, false) => return None,
        };
        role(outline.line(line).nature).or(Some(folded))
    }
}

pub(super) fn role(nature: Nature) -> Option<&'static str> {
    match nature {
        Nature::Copy => Some("copy"),
        Nature::Spill => Some("spill"),
        Nature::Reload => Some("reload"),
        Nature::Pure | Nature::Other => None,
    }
}
