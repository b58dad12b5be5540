//! A diff as JSON Lines. These types are the documented format.

use serde::Serialize;

use crate::analysis::Stats;
use crate::diff::{Change, Cost, Counts, FunctionDiff, LiveRange, Split, Status};
use crate::report::json_line;

#[derive(Serialize)]
struct Sides<T> {
    old: T,
    new: T,
}

impl<T> From<[T; 2]> for Sides<T> {
    fn from([old, new]: [T; 2]) -> Self {
        Self { old, new }
    }
}

#[derive(Serialize)]
struct Record<'a> {
    function: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pass: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<&'a str>,
    status: Status,
    #[serde(flatten)]
    counts: Counts,
    old_file: Option<&'a str>,
    old_function: Option<&'a str>,
    coarse: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stats: Option<Sides<Stats>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weighted: Option<Sides<Cost>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    lines: Vec<RowRecord<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ranges: Vec<RangeRecord<'a>>,
}

#[derive(Serialize)]
struct RowRecord<'a> {
    change: Change,
    block: Option<&'a str>,
    loop_depth: u32,
    #[serde(flatten)]
    sides: Sides<Option<LineRecord<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<&'a str>,
}

#[derive(Serialize)]
struct LineRecord<'a> {
    line: usize,
    text: &'a str,
}

#[derive(Serialize)]
struct RangeRecord<'a> {
    first: &'a str,
    #[serde(flatten)]
    sides: Sides<RangeSide<'a>>,
}

#[derive(Serialize)]
struct RangeSide<'a> {
    pieces: Vec<Piece<'a>>,
    splits: &'a [Split],
}

#[derive(Serialize)]
struct Piece<'a> {
    name: &'a str,
    blocks: &'a [String],
}

/// One function's difference as a line.
pub fn diff_json(diff: &FunctionDiff) -> String {
    let rows = diff.hunks.iter().flat_map(|hunk| hunk.rows.iter().map(move |row| (hunk, row)));
    let lines = rows.filter(|(_, row)| row.change != Change::Same).map(|(hunk, row)| RowRecord {
        change: row.change,
        block: hunk.block.as_deref(),
        loop_depth: hunk.loop_depth,
        sides: row
            .lines
            .each_ref()
            .map(|line| {
                line.as_ref().map(|line| LineRecord { line: line.number, text: &line.text })
            })
            .into(),
        remark: row.remark.as_deref(),
    });
    let record = Record {
        function: diff.name(),
        pass: diff.pass.as_deref(),
        location: diff.location.as_deref(),
        status: diff.status,
        counts: diff.counts,
        old_file: diff.files[0].as_deref(),
        old_function: diff.names[0].as_deref(),
        coarse: diff.is_coarse,
        stats: (diff.status != Status::Same).then(|| diff.stats.into()),
        weighted: diff.weighted.map(Sides::from),
        lines: lines.collect(),
        ranges: diff.ranges.iter().map(range).collect(),
    };
    json_line(diff.file(), record)
}

fn range(range: &LiveRange) -> RangeRecord<'_> {
    let side = |side: usize| RangeSide {
        pieces: range.pieces[side].iter().map(|(name, blocks)| Piece { name, blocks }).collect(),
        splits: &range.splits[side],
    };
    RangeRecord { first: &range.first, sides: [side(0), side(1)].into() }
}
