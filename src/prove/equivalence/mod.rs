//! Decides whether one function does what another does.
//!
//! This is translation validation in the manner of Rideau and Leroy ("Validating Register Allocation
//! and Spilling", 2010). It knows nothing of how the second function came from the first.
//!
//! 1. [`walk`] runs both in step, and pairs their effects: stores, calls, branches and returns. The
//!    pairs of places that control can be in form a graph.
//! 2. [`values`] says, on demand, which term a cell holds at a point of that graph.
//! 3. [`claims`] shows that each pair of effects has equal inputs, by assuming so and following the
//!    terms backwards. If nothing contradicts the assumptions, they hold by induction on the run.
//! 4. [`explain`] turns a contradiction into a [`Finding`].

mod census;
mod claims;
mod explain;
mod risks;
mod side;
mod sums;
mod values;
mod walk;

use std::fmt;

use serde::Serialize;

use super::verify::verify_code;
use crate::dump::Listing;
use crate::model::{Dialect, Function};
use crate::rtl::hidden_cases;
use crate::source::{Error, Fault};
use claims::Claims;
use explain::Explainer;
use walk::Walk;

/// How many instructions may be run and claims examined for one function. Past that it is unknown.
pub const PROOF_CAP: usize = 10_000_000;

const BEFORE: usize = 0;
const AFTER: usize = 1;
const SIDES: [usize; 2] = [BEFORE, AFTER];

/// Whether a function does what another does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum Verdict {
    /// It has the same effects in the same order, on the same values.
    Equivalent,
    /// Along some path it has another effect, or the same one on another value.
    Differs(Box<Finding>),
    /// The checker cannot tell.
    Unknown(Box<Finding>),
}

/// Where a proof fails, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The cause, in a line.
    pub reason: String,
    /// The second function's instruction that shows it.
    pub instruction: Option<String>,
    /// Its operand that holds the wrong value, if a register does.
    pub operand: Option<String>,
    /// What the first function has there.
    pub before: Option<String>,
    /// What the second function has there.
    pub after: Option<String>,
    /// The second function's blocks along a way from the entry to that instruction.
    pub path: Vec<String>,
    /// Where the operand or the instruction is in the second function's text.
    #[serde(skip)]
    pub offset: u32,
}

impl Verdict {
    /// Why the functions are not proven equivalent, if they are not.
    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Equivalent => None,
            Self::Differs(finding) | Self::Unknown(finding) => Some(finding),
        }
    }

    /// The finding as an error in the second function's listing.
    pub fn error(&self, after: Listing<'_>) -> Option<Error> {
        let Finding { reason, offset, .. } = self.finding()?;
        let verb = if matches!(self, Self::Differs(_)) { "differs" } else { "is not proven" };
        let error =
            after.error(Fault::new(*offset, format!("`{}` {verb}: {reason}", after.name())));
        Some(self.finding()?.notes().fold(error, Error::note))
    }

    /// The verdict, with no more to it than a reason.
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self::Unknown(Finding::because(reason))
    }

    /// The verdict, with no more to it than a reason.
    pub fn differs(reason: impl Into<String>) -> Self {
        Self::Differs(Finding::because(reason))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, finding) = match self {
            Self::Equivalent => return f.write_str("equivalent"),
            Self::Differs(finding) => ("differs", finding),
            Self::Unknown(finding) => ("unknown", finding),
        };
        write!(f, "{word}: {}", finding.reason)?;
        finding.instruction.iter().try_for_each(|insn| write!(f, ", at `{insn}`"))
    }
}

impl Finding {
    /// What the two functions have there, and the way there, a line each.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        /// How many blocks are shown at each end of a long path.
        const ENDS: usize = 12;
        let path = match self.path.len().saturating_sub(2 * ENDS) {
            0 | 1 => self.path.join(" → "),
            left_out => {
                let [start, end] =
                    [0, ENDS + left_out].map(|at| self.path[at..][..ENDS].join(" → "));
                format!("{start} → {left_out} more → {end}")
            }
        };
        let path = (!path.is_empty()).then_some(path);
        let notes =
            [("before", self.before.clone()), ("after", self.after.clone()), ("path", path)];
        notes.into_iter().filter_map(|(title, text)| Some(format!("{title}: {}", text?)))
    }

    fn because(reason: impl Into<String>) -> Box<Self> {
        Box::new(Self { reason: reason.into(), ..Self::default() })
    }
}

/// Decides whether `after` does what `before` does. It may do more only where `before` is undefined.
///
/// ```
/// use regraft::prove::{Verdict, equivalent};
///
/// let read = |path| regraft::Dump::open(path)?.listings().next().unwrap().function();
/// let before = read("fixtures/mir/pressure.x86_64.greedy.mir")?;
/// let allocated = read("fixtures/mir/pressure.x86_64.virtregrewriter.mir")?;
/// assert_eq!(equivalent(&before, &allocated), Verdict::Equivalent);
/// # Ok::<(), regraft::Error>(())
/// ```
pub fn equivalent(before: &Function, after: &Function) -> Verdict {
    if before.text() == after.text() && before.target == after.target {
        return Verdict::Equivalent;
    }
    // A compiler's own dump may break a rule in the middle of the pipeline.
    let old = std::cell::LazyCell::new(|| verify_code(before));
    let is_new = |fault: &Fault| old.iter().all(|old| old.message != fault.message);
    match verify_code(after).into_iter().find(is_new) {
        Some(Fault { offset, message }) => {
            let reason = format!("it is not well formed: {message}");
            Verdict::Unknown(Box::new(Finding { reason, offset, ..Finding::default() }))
        }
        None => equivalent_if_well_formed(before, after),
    }
}

/// As [`equivalent`], for a result that has been verified already.
pub(crate) fn equivalent_if_well_formed(before: &Function, after: &Function) -> Verdict {
    // GCC's allocator spills to plain memory and replaces the frame pointer, which looks like a change.
    let is_reload =
        before.dialect == Dialect::Rtl && !before.form.is_allocated() && after.form.is_allocated();
    match prove([before, after]) {
        Ok(()) => Verdict::Equivalent,
        Err(Verdict::Differs(finding)) if is_reload => Verdict::Unknown(finding),
        Err(verdict) => verdict,
    }
}

fn prove(functions: [&Function; 2]) -> Result<(), Verdict> {
    check_comparable(functions)?;
    let mut walk = Walk::new(functions)
        .ok_or_else(|| Verdict::unknown("there is no description of the target"))?;
    walk.run().map_err(|parting| Explainer::new(functions, &walk).parting(parting))?;
    let budget = PROOF_CAP.saturating_sub(walk.steps());
    let Walk { values, obligations, risks, .. } = &mut walk;
    let mut claims = Claims::new(values, budget);
    for obligation in obligations.iter() {
        if let Err(refutation) = claims.prove(obligation.values) {
            let obligation = *obligation;
            return Err(Explainer::new(functions, &walk).refutation(obligation, refutation));
        }
    }
    match risks::first_new(risks, &mut claims) {
        _ if claims.is_exhausted() => Err(explain::too_large()),
        Some(term) => Err(Explainer::new(functions, &walk).new_risk(term)),
        None => Ok(()),
    }
}

fn check_comparable([before, after]: [&Function; 2]) -> Result<(), Verdict> {
    let (old, new) = (&before.facts, &after.facts);
    let changed = old
        .constants
        .iter()
        .find(|&(symbol, content)| new.constants.get(symbol).is_some_and(|other| other != content));
    Err(match changed {
        _ if before.dialect != after.dialect || before.target != after.target => {
            Verdict::unknown("the two are not for one compiler and target")
        }
        _ if before.blocks().len() == 0 || after.blocks().len() == 0 => {
            Verdict::unknown("one of the two has no body")
        }
        Some((symbol, _)) => Verdict::differs(format!("the constant `{symbol}` has another value")),
        None if old.form.is_some()
            && new.form.is_some()
            && hidden_cases(before) != hidden_cases(after) =>
        {
            Verdict::unknown("a jump table that only the recorded facts show has other entries")
        }
        None => return Ok(()),
    })
}
