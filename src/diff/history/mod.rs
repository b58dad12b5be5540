//! Follows each function through the passes of one compilation, or of two side by side.

mod divergence;
mod timeline;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Differ, FunctionDiff, Hidden};
use crate::dump::{Dump, Listing};
use crate::model::{Point, Side};
pub use divergence::Extent;

/// How many functions are worked on before their results are handed over and freed.
const BATCH: usize = 256;

/// The dumps of one unit in the order of their passes, or a log.
#[derive(Debug, Default)]
pub struct Run(Vec<Dump>);

/// What became of one function.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// Its symbol.
    pub function: String,
    /// The file of its first listing.
    pub file: String,
    /// The pass of its first listing.
    pub start: String,
    /// How many later passes it was seen at.
    pub passes: usize,
    /// The changes that passes made, or the differences between two runs, in order.
    pub steps: Vec<FunctionDiff>,
}

/// A function's text at one point.
#[derive(Clone)]
struct State<'d> {
    point: Point,
    listing: Listing<'d>,
}

type History<'d> = Vec<State<'d>>;

impl From<Dump> for Run {
    fn from(log: Dump) -> Self {
        let mut run = Self::default();
        run.push(log);
        run
    }
}

impl Run {
    /// Adds the dump of the next pass. Of a mapped file, only the index stays in memory.
    pub fn push(&mut self, dump: Dump) {
        dump.release();
        self.0.push(dump);
    }

    /// The dumps.
    pub fn dumps(&self) -> &[Dump] {
        &self.0
    }

    /// The passes that it has listings of, in the order in which they first appear.
    pub fn passes(&self) -> Vec<Point> {
        let mut seen = FxHashSet::default();
        let points = self.0.iter().flat_map(Dump::listings).flat_map(points);
        points.filter(|point| seen.insert(point.name())).collect()
    }

    fn histories(&self) -> Vec<History<'_>> {
        let (mut histories, mut numbers) = (Vec::<History<'_>>::new(), FxHashMap::default());
        for listing in self.0.iter().flat_map(Dump::listings) {
            let number = *numbers.entry(listing.name()).or_insert(histories.len());
            histories.resize_with(histories.len().max(number + 1), Vec::new);
            histories[number]
                .extend(points(listing).into_iter().map(|point| State { point, listing }));
        }
        histories
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|dump| dump.source().text().len()).sum()
    }
}

fn points(listing: Listing<'_>) -> Vec<Point> {
    match listing.points() {
        [] => {
            let in_log = listing.dump().is_log().then(|| format!("line {}", listing.line()));
            let pass =
                in_log.unwrap_or_else(|| listing.pass().unwrap_or("an unnamed pass").to_owned());
            vec![Point { side: Side::After, pass, instance: None }]
        }
        points => points.to_vec(),
    }
}

/// The pass that ran between two points, or else the point that several passes led to.
fn culprit<'p>(earlier: &'p Point, later: &'p Point) -> (&'p Point, String) {
    match (earlier.side, later.side) {
        (_, Side::After) => (later, later.name()),
        (Side::Before, Side::Before) => (earlier, earlier.name()),
        (Side::After, Side::Before) => (later, format!("before {}", later.name())),
    }
}

impl Differ {
    /// Whether two listings of one function are sure to compare as the same, by their text.
    fn are_twins(&self, earlier: Listing<'_>, later: Listing<'_>) -> bool {
        let are_twins = match self.options.shown.contains(Hidden::LOGS) {
            true => earlier.text() == later.text(),
            false => std::ptr::eq(earlier.text(), later.text()) || earlier.code() == later.code(),
        };
        [earlier, later].into_iter().for_each(Listing::release);
        are_twins
    }
}

impl Timeline {
    fn of(history: &History<'_>) -> Self {
        let State { point, listing } = &history[0];
        Self {
            function: listing.name().to_owned(),
            file: listing.dump().source().name().to_owned(),
            start: if point.side == Side::Before {
                format!("before {}", point.name())
            } else {
                point.name()
            },
            passes: history.len() - 1,
            steps: Vec::new(),
        }
    }
}
