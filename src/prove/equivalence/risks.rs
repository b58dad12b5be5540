//! Shows that the second function traps nowhere that the first does not.

use super::claims::Claims;
use super::values::Stretch;
use crate::model::meaning::{Slice, Term, TermId};

/// What each side computes between two effects that may trap.
pub(super) struct Risks(pub Stretch, pub [Vec<Slice>; 2]);

/// The first that the first function has not computed too: between the same effects, or before them
/// on every path.
pub(super) fn first_new(all: &[Risks], claims: &mut Claims<'_>) -> Option<TermId> {
    for (index, Risks(stretch, [before, after])) in all.iter().enumerate() {
        for (position, &new) in after.iter().enumerate() {
            let (earlier, later) = before.split_at(position.min(before.len()));
            let is_taken = later.iter().chain(earlier).any(|&old| is_same(old, new, claims))
                || all[..index].iter().rev().any(|Risks(above, [before, _])| {
                    claims.spend()
                        && claims.values.dominates(*above, *stretch)
                        && before.iter().any(|&old| is_same(old, new, claims))
                });
            if !is_taken {
                return Some(new.term);
            }
        }
    }
    None
}

fn is_same(old: Slice, new: Slice, claims: &mut Claims<'_>) -> bool {
    let name = |value: Slice| match claims.values.terms[value.term] {
        Term::Apply { name, .. } => Some(name),
        _ => None,
    };
    name(old) == name(new) && claims.holds([old, new])
}
