//! Compares what a MIR file's module has that belongs to no function.

use memchr::memchr_iter;
use xxhash_rust::xxh3::xxh3_64;

use super::align::sequence::{Budget, Keyed, common};
use super::align::{NEW, OLD, Pairs, SIDES};
use super::hash::mix;
use super::outline::{Module, Part};
use super::{Change, Detail, Differ, FunctionDiff, Hidden, Hunk, Line, Row, Status};
use crate::dump::Dump;
use crate::source::lossy;

/// Stands in the place of a function's name.
const NAME: &str = "(module)";

impl Differ {
    /// The data that other units can see and the top-level asm, and all the IR if that is shown.
    pub(super) fn modules(
        &self,
        dumps: [&Dump; 2],
        modules: [&Module<'_>; 2],
    ) -> Option<FunctionDiff> {
        if modules[OLD].text() == modules[NEW].text() || dumps.iter().any(|dump| dump.is_filtered())
        {
            return None;
        }
        let shows_ir = self.options.shown.contains(Hidden::IR);
        let all = modules.map(|module| module.lines().collect::<Vec<_>>());
        let ir = |side: usize| {
            all[side].iter().filter(|&&(.., part)| part == Part::Ir).map(|&(_, text, _)| text)
        };
        if !shows_ir && ir(OLD).ne(ir(NEW)) {
            self.hide(Hidden::IR);
        }
        let lines = all.map(|mut lines| {
            lines.retain(|&(.., part)| shows_ir || part != Part::Ir);
            // The order of data means nothing.
            lines.sort_by_key(
                |&(.., part)| if let Part::Data(symbol, _) = part { Ok(symbol) } else { Err(()) },
            );
            lines
        });
        let [old, new] = lines.each_ref().map(|lines| {
            let key = |&(_, text, part): &(usize, &[u8], Part<'_>)| match part {
                Part::Data(symbol, digest) if !shows_ir => mix(xxh3_64(symbol), digest),
                _ => xxh3_64(text),
            };
            (0..).zip(lines).map(|(id, line)| Keyed { key: key(line), id }).collect::<Vec<_>>()
        });
        let mut pairs = Pairs::new([old.len(), new.len()]);
        common(&old, &new, &Budget::new(), &mut |pair| _ = pairs.add(pair));

        let row = |side: usize, index: u32| {
            let (number, text, part) = lines[side][index as usize];
            let mut text = lossy(text).into_owned();
            if let Part::Data(symbol, _) = part {
                let further = modules[side].reached(symbol).into_iter().skip(1);
                further.for_each(|(symbol, definition)| {
                    text += &format!("; @{} = {}", lossy(symbol), lossy(definition))
                });
            }
            let mut row = Row {
                change: [Change::Removed, Change::Added][side],
                lines: [None, None],
                remark: None,
            };
            row.lines[side] = Some(Line { text, number, block: None });
            row
        };
        let mut rows: Vec<_> = SIDES
            .into_iter()
            .flat_map(|side| pairs.free(side).map(move |index| row(side, index)))
            .collect();
        for side in SIDES {
            let first = first_line(dumps[side]);
            rows.iter_mut()
                .filter_map(|row| row.lines[side].as_mut())
                .for_each(|line| line.number += first);
        }
        let mut diff = FunctionDiff {
            names: SIDES.map(|_| Some(NAME.to_owned())),
            files: dumps.map(|dump| Some(dump.source().name().to_owned())),
            status: Status::Changed,
            ..FunctionDiff::default()
        };
        diff.counts.other = rows.len();
        diff.hunks.extend(
            (self.options.detail != Detail::Counts).then_some(Hunk { rows, ..Hunk::default() }),
        );
        (diff.counts.other > 0).then_some(diff)
    }
}

fn first_line(dump: &Dump) -> usize {
    let text = dump.source().text();
    let start = dump.module().map_or(0, |module| module.as_ptr().addr() - text.as_ptr().addr());
    memchr_iter(b'\n', &text[..start]).count() + 1
}
