//! The passes, the table that names them, and the runner.

mod lower_phis;
mod options;
mod pipeline;
mod resequence_moves;
mod split_critical_edges;

use std::collections::BTreeMap;

use crate::edit::Edits;
use crate::model::{Dialect, Form, Function, Point};
use crate::source::Result;
pub use lower_phis::LowerPhis;
use options::Options;
pub use pipeline::{Outcome, Pipeline, Proving, Report};
pub use resequence_moves::ResequenceMoves;
pub use split_critical_edges::SplitCriticalEdges;

/// A rewrite that is written once for both dialects.
pub trait Pass: Send + Sync {
    /// The name in reports.
    fn name(&self) -> &str;

    /// The forms of function that it takes. It is not run on the others.
    fn forms(&self) -> &[Form] {
        Form::ALL
    }

    /// Where it runs in a live compiler, unless the user names another point.
    fn point(&self, dialect: Dialect) -> Point {
        Point::before_allocation(dialect)
    }

    /// Whether it promises that its result does what its input does. If so, that is proven.
    fn is_exact(&self) -> bool {
        false
    }

    /// Decides what to change.
    fn run(&self, function: &Function, counters: &mut Counters) -> Result<Edits, Skip>;
}

/// Why a pass cannot handle a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip(pub String);

/// What a pass counted in one function, for its report.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counters(BTreeMap<&'static str, usize>);

impl Counters {
    /// Adds to a count.
    pub fn add(&mut self, name: &'static str, amount: usize) {
        *self.0.entry(name).or_default() += amount;
    }

    /// The counts, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, usize)> {
        self.0.iter().map(|(&name, &count)| (name, count))
    }
}

/// A pass that `-p` can name.
pub struct Builtin {
    /// Its name.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Each option as it is written, and what it does.
    pub options: &'static [(&'static str, &'static str)],
    build: fn(&mut Options<'_>) -> Result<Box<dyn Pass>>,
}

/// Every built-in pass.
pub const BUILTINS: &[Builtin] =
    &[split_critical_edges::BUILTIN, lower_phis::BUILTIN, resequence_moves::BUILTIN];
