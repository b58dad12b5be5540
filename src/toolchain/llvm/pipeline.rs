//! The passes of LLVM's back end at which a compilation can stop.

use super::super::points::Run;

/// What the pipeline lists that is not a pass of its own, so that nothing can stop there.
const ANALYSES: &str = "aa basic-aa block-freq branch-prob cseinfo domtree edge-bundles \
    gisel-known-bits lazy-block-freq lazy-branch-prob lazy-machine-block-freq livedebugvars \
    liveintervals liveregmatrix livestacks loops machine-block-freq machine-cycles \
    machine-domfrontier machine-loops machine-opt-remark-emitter machine-trace-metrics \
    machinedomtree machineinstr-printer machinepostdomtree machineverifier postdomtree \
    reaching-defs-analysis reaching-deps-analysis regallocscoringpass slotindexes \
    spill-code-placement virtregmap";

/// Whether a pass of this name does work of its own. One that has no name does.
pub(in super::super) fn is_step(pass: &str) -> bool {
    !pass.ends_with("-asm-printer") && ANALYSES.split(' ').all(|analysis| analysis != pass)
}

/// The runs from instruction selection on, each with its position in `passes`.
pub(in super::super) fn runs(passes: &[&str]) -> Vec<(usize, Run)> {
    let is_selector = |pass: &str| pass.ends_with("-isel") || pass == "irtranslator";
    let steps = passes.iter().copied().enumerate().skip_while(|(_, pass)| !is_selector(pass));
    let steps: Vec<_> = steps.filter(|(_, pass)| !pass.is_empty() && is_step(pass)).collect();
    let run = |&(position, pass): &(usize, &str)| {
        let alike = || steps.iter().filter(|(_, other)| *other == pass);
        let earlier = alike().filter(|(other, _)| *other < position).count() as u32;
        let instance = (alike().count() > 1).then_some(earlier);
        let name = instance.map_or(pass.to_owned(), |instance| format!("{pass},{instance}"));
        (position, Run { pass: pass.to_owned(), instance, name })
    };
    steps.iter().map(run).collect()
}
