//! What each pass of one run changed.

use super::{BATCH, Run, State, Timeline, culprit};
use crate::diff::outline::Module;
use crate::diff::{Detail, Differ, FunctionDiff, Setting, Status, each};
use crate::source::Result;

/// How many changes of one function make a task. The listing between two tasks is read twice.
const STRIDE: usize = 8;

impl Differ {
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
            may_be_same: &|old, new| old == new,
            is_one_run: true,
            ..Setting::new([&none; 2], self.options.detail)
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
}
