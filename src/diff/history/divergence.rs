//! Where two runs part.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::{BATCH, History, Run, Timeline, culprit};
use crate::diff::align::sequence::{Budget, Keyed, common};
use crate::diff::align::{NEW, OLD, Pairs, SIDES};
use crate::diff::outline::Module;
use crate::diff::{Detail, Differ, FunctionDiff, Setting, Status, check_dialects, each, pairing};
use crate::dump::Listing;
use crate::source::Result;

/// Which of the differences between two runs are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// That at the pass from which on the function always differs.
    Divergence,
    /// That one and the later ones.
    SinceDivergence,
    /// That at each pass that changed either side.
    All,
}

impl Differ {
    /// Gives `consume` each function with the passes at which it differs between two runs. At a pass
    /// that only one of them ran, the other's function is as its last pass left it.
    pub fn divergences(
        &self,
        runs: [&Run; 2],
        extent: Extent,
        mut consume: impl FnMut(Timeline) -> Result<()>,
    ) -> Result<()> {
        runs[OLD].0.iter().zip(&runs[NEW].0).try_for_each(|(old, new)| check_dialects(old, new))?;
        let histories = runs.map(Run::histories);
        let by_name = histories.each_ref().map(|histories| {
            let named = histories.iter().map(|history| (history[0].listing.name(), history));
            named.collect::<FxHashMap<_, _>>()
        });
        let last = histories.each_ref().map(|histories| {
            histories.iter().filter_map(|history| Some(history.last()?.listing)).collect::<Vec<_>>()
        });
        let (pairs, none) = (pairing::pair([&last[OLD], &last[NEW]])?, Module::default());
        let (at_end, renaming) = self.unit(&pairs, [&none; 2], Detail::Counts)?;
        let free = Setting::new([&none; 2], self.options.detail);
        let setting = Setting { may_be_same: &|old, new| renaming.allows(old, new), ..free };
        let follow = |(pair, at_end): &([Option<Listing<'_>>; 2], FunctionDiff)| {
            let histories = SIDES.map(|side| Some(by_name[side][pair[side]?.name()]));
            let steps = match histories {
                _ if at_end.status == Status::Same && extent != Extent::All => Vec::new(),
                [Some(old), Some(new)] => {
                    self.differences(&meetings([old, new]), extent, setting)?
                }
                _ => vec![self.listings(*pair, setting)?.0],
            };
            Ok(Timeline {
                steps,
                ..histories[NEW].or(histories[OLD]).map(Timeline::of).unwrap_or_default()
            })
        };
        for batch in pairs.into_iter().zip(at_end).collect::<Vec<_>>().chunks(BATCH) {
            each(batch, runs[OLD].bytes(), follow)?.into_iter().try_for_each(&mut consume)?;
        }
        Ok(())
    }

    /// Goes back from the end, so that a divergence takes no look at the passes before it.
    fn differences(
        &self,
        meetings: &[Meeting<'_>],
        extent: Extent,
        setting: Setting<'_>,
    ) -> Result<Vec<FunctionDiff>> {
        let is_changed = |at: usize, side: usize| {
            !self.are_twins(meetings[at - 1].listings[side], meetings[at].listings[side])
        };
        let compare = |at: usize, detail| -> Result<_> {
            let Meeting { label, listings } = &meetings[at];
            let (diff, _) = self.listings(listings.map(Some), Setting { detail, ..setting })?;
            Ok(FunctionDiff { pass: Some(label.clone()), ..diff })
        };
        let detail = if extent == Extent::Divergence { Detail::Counts } else { setting.detail };
        let mut differing = Vec::new();
        for at in (0..meetings.len())
            .rev()
            .filter(|&at| at == 0 || is_changed(at, OLD) || is_changed(at, NEW))
        {
            let diff = compare(at, detail)?;
            match diff.status {
                Status::Same if extent == Extent::All => {}
                Status::Same => break,
                _ => differing.push((at, diff)),
            }
        }
        match (extent, differing.last()) {
            (Extent::Divergence, Some(&(at, _))) => Ok(vec![compare(at, setting.detail)?]),
            _ => Ok(differing.into_iter().rev().map(|(_, diff)| diff).collect()),
        }
    }
}

/// Where two runs stand after a pass that one or both of them ran.
struct Meeting<'d> {
    label: String,
    listings: [Listing<'d>; 2],
}

/// Starts at the first pass that both ran, or else has only their ends.
fn meetings<'d>(histories: [&History<'d>; 2]) -> Vec<Meeting<'d>> {
    let name = |side: usize, at: usize| match at.checked_sub(1) {
        Some(earlier) => culprit(&histories[side][earlier].point, &histories[side][at].point).1,
        None => Timeline::of(histories[side]).start,
    };
    let meeting = |at: [usize; 2], label| Meeting {
        label,
        listings: SIDES.map(|side| histories[side][at[side]].listing),
    };
    let (mut meetings, mut last) = (Vec::new(), None::<[usize; 2]>);
    for shared in shared_points(histories) {
        let mut at = last.unwrap_or(shared);
        for side in SIDES {
            while at[side] + 1 < shared[side] {
                at[side] += 1;
                meetings
                    .push(meeting(at, name(side, at[side]) + [" (old only)", " (new only)"][side]));
            }
        }
        meetings.push(meeting(shared, name(NEW, shared[NEW])));
        last = Some(shared);
    }
    // What follows is taken at once, since a run that has crashed or been stopped lacks it all.
    let ends = histories.map(|history| history.len() - 1);
    if last != Some(ends) {
        let [old, new] = SIDES.map(|side| name(side, ends[side]));
        meetings.push(meeting(ends, format!("the end (old: {old}, new: {new})")));
    }
    meetings
}

/// The positions of the points that both histories have, in order.
fn shared_points(histories: [&History<'_>; 2]) -> Vec<[usize; 2]> {
    let [old, new] = histories.map(|history| {
        let keys = history.iter().map(|state| xxh3_64(state.point.to_string().as_bytes()));
        (0..).zip(keys).map(|(id, key)| Keyed { key, id }).collect::<Vec<_>>()
    });
    let mut shared = Pairs::new([old.len(), new.len()]);
    common(&old, &new, &Budget::new(), &mut |pair| _ = shared.add(pair));
    shared.iter().map(|pair| pair.map(|at| at as usize)).collect()
}
