//! Follows each function through the passes of one compilation, or of two side by side.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::align::sequence::{Budget, Keyed, common};
use super::align::{NEW, OLD, Pairs, SIDES};
use super::outline::Module;
use super::{Detail, Differ, FunctionDiff, Hidden, Setting, Status, check_dialects, each, pairing};
use crate::dump::{Dump, Listing};
use crate::model::{Point, Side};
use crate::source::Result;

/// How many functions are worked on before their results are handed over and freed.
const BATCH: usize = 256;
/// How many changes of one function make a task. The listing between two tasks is read twice.
const STRIDE: usize = 8;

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

/// Which of the differences between two runs are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent<'p> {
    /// That at the pass from which on the function always differs.
    Divergence,
    /// That one and the later ones.
    SinceDivergence,
    /// All, or those at the pass with this name.
    All(Option<&'p str>),
}

/// A function's text at one point.
#[derive(Clone)]
struct State<'d> {
    point: Point,
    listing: Listing<'d>,
}

type History<'d> = Vec<State<'d>>;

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
        let mut seen = rustc_hash::FxHashSet::default();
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
            let pass =
                listing.pass().map_or_else(|| format!("line {}", listing.line()), str::to_owned);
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

    /// Gives `consume` each function with the changes that passes made to it: all passes, or only
    /// that with the name `pass`.
    pub fn timelines(
        &self,
        run: &Run,
        pass: Option<&str>,
        mut consume: impl FnMut(Timeline) -> Result<()>,
    ) -> Result<()> {
        let none = Module::default();
        // Within one run, a symbol keeps its number.
        let setting = Setting {
            modules: [&none; 2],
            may_be_same: &|old, new| old == new,
            detail: self.options.detail,
        };
        for batch in run.histories().chunks(BATCH) {
            let suspects = each(batch, run.bytes(), |history| {
                let is_wanted = |step: &&[State<'_>; 2]| {
                    pass.is_none_or(|pass| culprit(&step[0].point, &step[1].point).0.is_named(pass))
                };
                let steps = history.array_windows().filter(is_wanted);
                Ok(steps
                    .filter(|[earlier, later]| !self.are_twins(earlier.listing, later.listing))
                    .cloned()
                    .collect::<Vec<_>>())
            })?;
            let tasks: Vec<_> = (0..)
                .zip(&suspects)
                .flat_map(|(index, steps)| steps.chunks(STRIDE).map(move |steps| (index, steps)))
                .collect();
            let results = each(&tasks, run.bytes(), |&(_, steps)| {
                self.steps(steps, pass.is_none(), setting)
            })?;
            let mut results = tasks.iter().zip(results).peekable();
            for (index, history) in batch.iter().enumerate() {
                let ours =
                    std::iter::from_fn(|| results.next_if(|((owner, _), _)| *owner == index));
                consume(Timeline {
                    steps: ours.flat_map(|(_, steps)| steps).collect(),
                    ..Timeline::of(history)
                })?;
            }
        }
        Ok(())
    }

    /// Compares each pair of states. If `is_chain`, each starts with the code that the last ended with.
    fn steps(
        &self,
        steps: &[[State<'_>; 2]],
        is_chain: bool,
        setting: Setting<'_>,
    ) -> Result<Vec<FunctionDiff>> {
        let (mut changes, mut last) = (Vec::new(), None);
        for [earlier, later] in steps {
            // Lines are numbered from the start of a listing, so its twin will not do for them.
            let kept = last.take().filter(|_| is_chain && setting.detail == Detail::Counts);
            let (old, new) =
                (kept.map_or_else(|| earlier.listing.function(), Ok)?, later.listing.function()?);
            let (mut diff, _) = self.compare([&old, &new], setting);
            diff.locate([Some(earlier.listing), Some(later.listing)]);
            diff.pass = Some(culprit(&earlier.point, &later.point).1);
            changes.extend((diff.status != Status::Same).then_some(diff));
            [earlier, later].iter().for_each(|state| state.listing.release());
            last = Some(new);
        }
        Ok(changes)
    }

    /// Gives `consume` each function with the passes at which it differs between two runs. At a pass
    /// that only one of them ran, the other's function is as its last pass left it.
    pub fn divergences(
        &self,
        runs: [&Run; 2],
        extent: Extent<'_>,
        mut consume: impl FnMut(Timeline) -> Result<()>,
    ) -> Result<()> {
        runs[OLD].0.iter().zip(&runs[NEW].0).try_for_each(|(old, new)| check_dialects(old, new))?;
        let histories = runs.map(Run::histories);
        let last = histories.each_ref().map(|histories| {
            histories.iter().filter_map(|history| Some(history.last()?.listing)).collect::<Vec<_>>()
        });
        let pairs = pairing::pair([&last[OLD], &last[NEW]])?;
        let none = Module::default();
        let (at_end, renaming) = self.unit(&pairs, [&none; 2], Detail::Counts)?;
        let setting = Setting {
            modules: [&none; 2],
            may_be_same: &|old, new| renaming.allows(old, new),
            detail: self.options.detail,
        };
        let by_name = histories.each_ref().map(|histories| {
            histories
                .iter()
                .map(|history| (history[0].listing.name(), history))
                .collect::<FxHashMap<_, _>>()
        });
        let tasks: Vec<_> = pairs.into_iter().zip(at_end).collect();
        for batch in tasks.chunks(BATCH) {
            let timelines = each(batch, runs[OLD].bytes(), |(pair, at_end)| {
                let steps = match SIDES
                    .map(|side| pair[side].map(|listing| by_name[side][listing.name()]))
                {
                    [Some(_), Some(_)]
                        if at_end.status == Status::Same && !matches!(extent, Extent::All(_)) =>
                    {
                        Vec::new()
                    }
                    [Some(old), Some(new)] => {
                        self.differences(&meetings([old, new]), extent, setting)?
                    }
                    _ => vec![self.listings(*pair, setting)?.0],
                };
                let side = if pair[NEW].is_some() { NEW } else { OLD };
                Ok(Timeline { steps, ..Timeline::of(by_name[side][at_end.name()]) })
            })?;
            timelines.into_iter().try_for_each(&mut consume)?;
        }
        Ok(())
    }

    fn differences(
        &self,
        meetings: &[Meeting<'_, '_>],
        extent: Extent<'_>,
        setting: Setting<'_>,
    ) -> Result<Vec<FunctionDiff>> {
        let is_named = |meeting: &&Meeting<'_, '_>| matches!(extent, Extent::All(Some(pass)) if meeting.point.is_named(pass));
        let is_news = |&at: &usize| {
            at == 0
                || SIDES.iter().any(|&side| {
                    !self.are_twins(meetings[at - 1].listings[side], meetings[at].listings[side])
                })
        };
        let compare = |meeting: &Meeting<'_, '_>, detail| {
            let (diff, _) =
                self.listings(meeting.listings.map(Some), Setting { detail, ..setting })?;
            Ok(FunctionDiff { pass: Some(meeting.label.clone()), ..diff })
        };
        if let Extent::All(Some(_)) = extent {
            return meetings
                .iter()
                .filter(is_named)
                .map(|meeting| compare(meeting, setting.detail))
                .collect();
        }
        let mut differing = Vec::new();
        for at in (0..meetings.len()).rev().filter(is_news) {
            let diff = compare(
                &meetings[at],
                if extent == Extent::Divergence { Detail::Counts } else { setting.detail },
            )?;
            match diff.status {
                Status::Same if extent == Extent::All(None) => {}
                Status::Same => break,
                _ => differing.push((at, diff)),
            }
        }
        match (extent, differing.last()) {
            (Extent::Divergence, Some(&(at, _))) => {
                Ok(vec![compare(&meetings[at], setting.detail)?])
            }
            _ => Ok(differing.into_iter().rev().map(|(_, diff)| diff).collect()),
        }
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

/// Where two runs stand after a pass that one or both of them ran.
struct Meeting<'h, 'd> {
    point: &'h Point,
    label: String,
    listings: [Listing<'d>; 2],
}

fn meetings<'h, 'd>(histories: [&'h History<'d>; 2]) -> Vec<Meeting<'h, 'd>> {
    let [old, new] = histories.map(|history| {
        let key = |point: &Point| xxh3_64(point.to_string().as_bytes());
        (0..)
            .zip(history)
            .map(|(id, state)| Keyed { key: key(&state.point), id })
            .collect::<Vec<_>>()
    });
    let mut shared = Pairs::new([old.len(), new.len()]);
    common(&old, &new, &Budget::new(), &mut |pair| _ = shared.add(pair));
    if shared.iter().next().is_none() {
        shared.add([old.len() as u32 - 1, new.len() as u32 - 1]);
    }
    let (mut meetings, mut done) = (Vec::new(), [0; 2]);
    let mut has_met = false;
    while SIDES.iter().any(|&side| done[side] < histories[side].len()) {
        let is_alone = |&side: &usize| {
            done[side] < histories[side].len() && !shared.has(side, done[side] as u32)
        };
        let alone = SIDES.into_iter().find(is_alone);
        SIDES
            .into_iter()
            .filter(|&side| alone.is_none_or(|alone| alone == side))
            .for_each(|side| done[side] += 1);
        has_met |= alone.is_none();
        if has_met {
            let side = alone.unwrap_or(NEW);
            let (history, at) = (histories[side], done[side] - 1);
            let (point, name) = match at.checked_sub(1) {
                Some(earlier) => culprit(&history[earlier].point, &history[at].point),
                None => (&history[at].point, Timeline::of(history).start),
            };
            let label = name + alone.map_or("", |side| [" (old only)", " (new only)"][side]);
            meetings.push(Meeting {
                point,
                label,
                listings: SIDES.map(|side| histories[side][done[side] - 1].listing),
            });
        }
    }
    meetings
}
