//! Puts an empty block on each critical edge, so that every edge has a place for code of its own.

use super::{Builtin, Counters, Pass, Skip};
use crate::analysis::{Graph, Loops};
use crate::edit::Edits;
use crate::model::Function;

pub(super) const BUILTIN: Builtin = Builtin {
    name: "split-critical-edges",
    summary: "Put an empty block on each edge from a block that branches to a block that joins",
    options: &[("only=loops", "Split only the edges that enter or leave a loop")],
    build: |options| {
        let only_loops = options.choice("only", &[("loops", true)])?.unwrap_or(false);
        Ok(Box::new(SplitCriticalEdges { only_loops }))
    },
};

/// Splits the critical edges that can be split.
///
/// It counts those as `split`, and as `unsplittable` the ones that no text can redirect: those of
/// exceptions, computed gotos and shared jump tables, and jumps between hot and cold sections.
#[derive(Clone, Copy, Debug, Default)]
pub struct SplitCriticalEdges {
    /// Whether to leave the edges that neither enter nor leave a loop.
    pub only_loops: bool,
}

impl Pass for SplitCriticalEdges {
    fn name(&self) -> &str {
        BUILTIN.name
    }

    fn is_exact(&self) -> bool {
        true
    }

    fn run(&self, function: &Function, counters: &mut Counters) -> Result<Edits, Skip> {
        let loops = self.only_loops.then(|| Loops::new(&Graph::new(function)));
        let mut edits = Edits::new();
        for id in function.edges().filter(|&id| function.is_critical(id)) {
            let edge = function[id];
            if edge.is_guess
                || loops.as_ref().is_some_and(|loops| !loops.is_boundary(edge.from, edge.to))
            {
                continue;
            }
            if edge.is_editable {
                edits.split_edge(id);
            }
            counters.add(if edge.is_editable { "split" } else { "unsplittable" }, 1);
        }
        Ok(edits)
    }
}
