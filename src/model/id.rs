//! Typed indexes.

use std::marker::PhantomData;
use std::ops::Range;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The position to use in a side table.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }
    )*};
}

ids! {
    /// A basic block, by its position in the layout.
    BlockId;
    /// A control-flow edge.
    EdgeId;
    /// An instruction, by its position in the function.
    InsnId;
    /// One mention of a register in an instruction.
    OperandId;
    /// A virtual or hard register that the function mentions.
    RegId;
    /// The smallest piece of a register. Two registers overlap if they share one.
    Unit;
}

/// A run of consecutive ids.
#[derive(Clone, Debug)]
pub struct Ids<T>(Range<u32>, PhantomData<T>);

impl<T> Ids<T> {
    pub(crate) fn new(range: &Range<u32>) -> Self {
        Self(range.clone(), PhantomData)
    }

    pub(crate) fn up_to(count: usize) -> Self {
        Self::new(&(0..count as u32))
    }
}

impl<T: From<usize>> Iterator for Ids<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.next().map(|index| T::from(index as usize))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T: From<usize>> DoubleEndedIterator for Ids<T> {
    fn next_back(&mut self) -> Option<T> {
        self.0.next_back().map(|index| T::from(index as usize))
    }
}

impl<T: From<usize>> ExactSizeIterator for Ids<T> {}
