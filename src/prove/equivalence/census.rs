//! Which operations a function has, wherever they stand and whatever they read.

use crate::model::Function;
use crate::model::meaning::{EffectKind, Meaning, Nature, Term, Terms};

#[derive(Default, PartialEq)]
pub(super) struct Census {
    /// The sum of the names of all operations and effects.
    operations: u64,
    pub branches: usize,
}

impl Census {
    pub(super) fn of(function: &Function) -> Self {
        let (mut census, mut terms, mut meaning) =
            (Self::default(), Terms::with_capacity(0), Meaning::default());
        let Some(mut interpreter) = function.interpreter() else { return census };
        for insn in function.insns() {
            meaning.clear();
            interpreter.insn(insn, &mut terms, &mut meaning);
            if let Some(effect) = meaning.effect {
                census.operations = census.operations.wrapping_add(effect.name.into());
                census.branches += usize::from(effect.kind == EffectKind::Branch);
            }
        }
        for term in terms.all().iter().filter(|&&term| is_operation(&terms, term)) {
            if let Term::Apply { name, .. } = *term {
                census.operations = census.operations.wrapping_add(name.into());
            }
        }
        census
    }
}

/// Whether a term is computed from others in a way that the checker does not understand.
pub(super) fn is_operation(terms: &Terms, term: Term) -> bool {
    matches!(term, Term::Apply { inputs, nature: Nature::Operation | Nature::Commutative, .. }
        if terms[inputs].first().is_some_and(|first| !matches!(terms[first.value.term], Term::Token)))
}
