//! A partial one-to-one map between the things of two sides.

/// The position of each side's value in a pair of them.
pub(in crate::diff) const OLD: usize = 0;
pub(in crate::diff) const NEW: usize = 1;
pub(in crate::diff) const SIDES: [usize; 2] = [OLD, NEW];

#[derive(Clone, Debug)]
pub(in crate::diff) struct Pairs([Vec<u32>; 2]);

const NONE: u32 = u32::MAX;

impl Pairs {
    pub(in crate::diff) fn new(counts: [usize; 2]) -> Self {
        Self(counts.map(|count| vec![NONE; count]))
    }

    /// What a thing of one side is paired with.
    #[inline]
    pub(in crate::diff) fn partner(&self, side: usize, thing: u32) -> Option<u32> {
        Some(self.0[side][thing as usize]).filter(|&partner| partner != NONE)
    }

    #[inline]
    pub(in crate::diff) fn has(&self, side: usize, thing: u32) -> bool {
        self.partner(side, thing).is_some()
    }

    #[inline]
    pub(in crate::diff) fn holds(&self, [old, new]: [u32; 2]) -> bool {
        self.0[OLD][old as usize] == new
    }

    /// The old side's number for a thing that is paired.
    #[inline]
    pub(in crate::diff) fn common(&self, side: usize, thing: u32) -> Option<u32> {
        self.partner(side, thing).map(|partner| if side == OLD { thing } else { partner })
    }

    /// Pairs two things if both are free, and says whether they were.
    #[inline]
    pub(in crate::diff) fn add(&mut self, [old, new]: [u32; 2]) -> bool {
        let is_free = !self.has(OLD, old) && !self.has(NEW, new);
        if is_free {
            (self.0[OLD][old as usize], self.0[NEW][new as usize]) = (new, old);
        }
        is_free
    }

    pub(in crate::diff) fn remove(&mut self, [old, new]: [u32; 2]) {
        (self.0[OLD][old as usize], self.0[NEW][new as usize]) = (NONE, NONE);
    }

    /// The pairs, in the old side's order.
    pub(in crate::diff) fn iter(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        (0..).zip(&self.0[OLD]).filter(|&(_, &new)| new != NONE).map(|(old, &new)| [old, new])
    }

    /// The things of one side that have no partner.
    pub(in crate::diff) fn free(&self, side: usize) -> impl Iterator<Item = u32> + Clone {
        (0..self.0[side].len() as u32).filter(move |&thing| !self.has(side, thing))
    }
}
