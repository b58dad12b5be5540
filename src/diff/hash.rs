//! Combines hashes. Two lines count as equal if their hashes are, so these keep all 64 bits.

/// The hash of a sequence, given that of all but its last element.
#[inline]
pub(super) fn mix(before: u64, last: u64) -> u64 {
    // The finalizer of SplitMix64 is a bijection, so sequences that differ in one element differ.
    let mut hash = (before ^ last).wrapping_add(0x9e37_79b9_7f4a_7c15);
    hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash ^ hash >> 27
}

/// One of 64 bits, for a set that may hold too much.
#[inline]
pub(super) fn bit(hash: u64) -> u64 {
    1 << (hash >> 58)
}

/// How much of two such sets is common to them, from 0 to 1.
#[inline]
pub(super) fn overlap(one: u64, other: u64) -> f32 {
    (one & other).count_ones() as f32 / (one | other).count_ones().max(1) as f32
}
