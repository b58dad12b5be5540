//! Finds the operands in which two lines differ.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Longer lines are compared only from their ends.
const MOST_TOKENS: usize = 400;

/// Cuts a line into names and numbers, and the single characters between them.
fn tokens(line: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || "_%$@.'".contains(c);
    let mut rest = line;
    let next = || {
        let first = rest.chars().next()?;
        let length = if is_in_word(first) {
            rest.find(|c| !is_in_word(c)).unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

/// A line in pieces, each with whether the other line lacks it.
pub(super) type Marked<'t> = Vec<(&'t str, bool)>;

pub(super) fn marks<'t>(lines: [&'t str; 2]) -> [Marked<'t>; 2] {
    let tokens = lines.map(tokens);
    let [old, new] = &tokens;
    let same = |(a, b): &(&&str, &&str)| a == b;
    let start = old.iter().zip(new).take_while(same).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    let [old, new] = tokens.each_ref().map(|tokens| &tokens[start..tokens.len() - end]);
    let differing: Vec<[Range<usize>; 2]> = match old.len() + new.len() > MOST_TOKENS {
        true => vec![[0..old.len(), 0..new.len()]],
        false => {
            let edits = capture_diff_slices(Algorithm::Myers, old, new).into_iter();
            edits
                .filter(|edit| edit.tag() != DiffTag::Equal)
                .map(|edit| [edit.old_range(), edit.new_range()])
                .collect()
        }
    };
    [0, 1].map(|side| {
        let mut is_marked = vec![false; tokens[side].len()];
        differing.iter().for_each(|ranges| is_marked[start..][ranges[side].clone()].fill(true));
        let (mut rest, mut tokens) = (lines[side], tokens[side].iter());
        let piece = |run: &[bool]| {
            let (piece, after) =
                rest.split_at(tokens.by_ref().take(run.len()).map(|token| token.len()).sum());
            rest = after;
            (piece, run[0])
        };
        is_marked.chunk_by(PartialEq::eq).map(piece).collect()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_changed_operands_are_marked() {
        let marked = super::marks(["%1 = ADD %2, 10 ; é", "%1 = ADD %3, 100 ; é"]);
        let [old, new] = marked.map(|pieces| {
            pieces.into_iter().filter(|piece| piece.1).map(|piece| piece.0).collect::<Vec<_>>()
        });
        assert_eq!((old, new), (vec!["%2", "10"], vec!["%3", "100"]));
    }
}
