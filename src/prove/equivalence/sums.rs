//! Shows that two sums are equal, modulo the power of two that the claim is about.
//!
//! Sums are first compared as they are written, which is all that most need. If that fails, each
//! is expanded through the sums that it is made of, and the addends are paired in any order.

use super::claims::{Claims, Pair, Premise};
use super::values::Values;
use super::{AFTER, BEFORE};
use crate::model::meaning::{Slice, Term};

/// How many sums are looked through in expanding one.
const EXPANSIONS: usize = 32;

/// A constant plus multiples of values.
struct Affine {
    constant: u64,
    addends: Vec<(Slice, u64)>,
}

pub(super) fn reduce(
    claims: &mut Claims<'_>,
    values: Pair,
    attempt: u32,
    premises: &mut Vec<Premise>,
) -> Option<()> {
    let own_bits = values.map(|value| match claims.values.terms[value.term] {
        Term::Sum { bits, .. } => Some(bits),
        _ => None,
    });
    let is_low = |side: usize| {
        own_bits[side].is_none_or(|own| values[side].offset == 0 && values[side].bits <= own)
    };
    if !is_low(BEFORE) || !is_low(AFTER) {
        return (attempt == 0).then(|| high_bits(claims.values, values, own_bits, premises))?;
    }
    let mut expand = |limit| values.map(|value| Affine::of(claims.values, value, limit));
    if attempt == 0
        && own_bits.iter().all(Option::is_some)
        && let [before, after] = expand(1)
        && before.constant == after.constant
        && before.addends.iter().map(|it| it.1).eq(after.addends.iter().map(|it| it.1))
    {
        let pairs = before.addends.iter().zip(&after.addends);
        premises.extend(pairs.map(|(old, new)| Premise::from([old.0, new.0])));
        return Some(());
    }
    let [before, mut after] = expand(EXPANSIONS).map(Affine::collected);
    (before.constant == after.constant && before.addends.len() == after.addends.len())
        .then_some(())?;
    for (old, factor) in before.addends {
        let fits = |&(new, other): &(Slice, u64)| other == factor && !claims.is_refuted([old, new]);
        let (new, _) = after.addends.remove(after.addends.iter().position(fits)?);
        premises.push([old, new].into());
    }
    Some(())
}

/// Bits that are not the low end of a sum: those of constants can be read, and others are equal if
/// the whole sums are.
fn high_bits(
    known: &Values,
    values: Pair,
    own_bits: [Option<u32>; 2],
    premises: &mut Vec<Premise>,
) -> Option<()> {
    let own_bits = [own_bits[BEFORE]?, own_bits[AFTER]?];
    let constant = |side: usize| {
        let Slice { term, offset, bits } = values[side];
        let whole = known.terms.as_constant(Slice::whole(term))?;
        (offset + bits <= own_bits[side]).then(|| (whole >> offset) & mask(bits))
    };
    if let (Some(before), Some(after)) = (constant(BEFORE), constant(AFTER)) {
        return (before == after).then_some(());
    }
    (own_bits[BEFORE] == own_bits[AFTER] && values[BEFORE].offset == values[AFTER].offset)
        .then(|| premises.push(values.map(|value| Slice::low(value.term, own_bits[BEFORE])).into()))
}

fn mask(bits: u32) -> u64 {
    u64::MAX >> (64 - bits.min(64))
}

impl Affine {
    /// Looks through at most `limit` sums.
    fn of(values: &mut Values, value: Slice, mut limit: usize) -> Self {
        let (mut constant, mut addends, mut waiting) = (0_u64, Vec::new(), vec![(value, 1_u64)]);
        while let Some((addend, factor)) = waiting.pop() {
            let addend = values.settle(addend.at_most(value.bits));
            match values.terms[addend.term] {
                Term::Sum { bits, constant: own, inputs }
                    if limit > 0
                        && addend.offset == 0
                        && bits >= value.bits
                        && addend.bits == value.bits =>
                {
                    limit -= 1;
                    constant = constant.wrapping_add(own.wrapping_mul(factor));
                    let inputs = values.terms[inputs].iter().rev();
                    waiting.extend(inputs.map(|it| (it.value, it.factor.wrapping_mul(factor))));
                }
                _ => addends.push((addend, factor & mask(value.bits))),
            }
        }
        Self { constant: constant & mask(value.bits), addends }
    }

    /// The same, with each value in it once, and none with a factor of zero.
    fn collected(self) -> Self {
        let mut addends = Vec::<(Slice, u64)>::new();
        for (value, factor) in self.addends {
            match addends.iter_mut().find(|(other, _)| *other == value) {
                Some((_, total)) => *total = total.wrapping_add(factor) & mask(value.bits),
                None => addends.push((value, factor)),
            }
        }
        addends.retain(|&(_, factor)| factor != 0);
        Self { addends, ..self }
    }
}
