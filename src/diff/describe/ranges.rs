//! Gives live ranges their text.

use rustc_hash::FxHashMap;

use super::remarks::role;
use super::rows::Writer;
use crate::diff::align::{Alignment, NEW, OLD, SIDES};
use crate::diff::outline::{Outline, Printer};
use crate::diff::values::{Range, ranges};
use crate::diff::{LiveRange, Split};

/// The ranges that are split on one side only, or held in other places.
pub(super) fn describe(
    writer: &Writer<'_, '_>,
    outlines: [&Outline<'_>; 2],
    alignment: &Alignment,
) -> Vec<LiveRange> {
    let own_names =
        outlines.map(|outline| move |id: u32, out: &mut Vec<u8>| outline.names.get(id).write(out));
    let printers = SIDES.map(|side| Printer { outline: outlines[side], rename: &own_names[side] });
    let block_of = |side: usize, line| outlines[side].block_of(line).unwrap_or(0);
    let pieces = |side: usize, range: &Range| {
        let (mut pieces, mut numbers) = (Vec::<(String, Vec<String>)>::new(), FxHashMap::default());
        for &(line, place) in &range.holders[side] {
            let name = printers[side].place(line, place);
            let number = *numbers.entry(name.clone()).or_insert(pieces.len());
            pieces.extend((number == pieces.len()).then(|| (name, Vec::new())));
            pieces[number].1.push(printers[side].name("bb.", block_of(side, line)));
        }
        pieces.iter_mut().for_each(|(_, blocks)| blocks.dedup());
        pieces
    };
    let split = |side: usize, line| Split {
        kind: role(outlines[side].line(line).nature).unwrap_or("recomputed"),
        block: printers[side].name("bb.", block_of(side, line)),
        loop_depth: writer.loop_depth(side, block_of(side, line)),
        text: printers[side].line(line, writer.verbosity()),
    };
    let differs = |range: &Range| {
        let holder = |side: usize| {
            let holders = range.holders[side].iter();
            holders.map(move |&(line, place)| {
                place.name.map_or_else(
                    || Err(printers[side].place(line, place)),
                    |name| Ok(alignment.names.common(side, name)),
                )
            })
        };
        range.splits.iter().any(|splits| !splits.is_empty()) || holder(OLD).ne(holder(NEW))
    };
    let described =
        ranges(outlines, alignment).into_iter().filter(|range| differs(range)).map(|range| {
            LiveRange {
                first: printers[OLD].line(range.holders[OLD][0].0, writer.verbosity()),
                pieces: SIDES.map(|side| pieces(side, &range)),
                splits: SIDES
                    .map(|side| range.splits[side].iter().map(|&line| split(side, line)).collect()),
            }
        });
    described.collect()
}
