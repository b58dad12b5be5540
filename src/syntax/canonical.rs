//! Prints nodes on one line each, renumbered and without what does not matter.

use rustc_hash::FxHashMap;

use super::{Node, Noise, Role, Space};

/// A canonical printing in progress. Names are numbered in the order in which they are first
/// declared or printed.
pub(crate) struct Canonical<'t> {
    numbers: [FxHashMap<&'t [u8], u32>; Space::COUNT],
    firsts: [u32; Space::COUNT],
    /// For each space, whether its leaves keep their text.
    as_written: [bool; Space::COUNT],
    pub(crate) out: Vec<u8>,
}

impl<'t> Canonical<'t> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            numbers: Default::default(),
            firsts: [0; Space::COUNT],
            as_written: [false; Space::COUNT],
            out: Vec::with_capacity(capacity),
        }
    }

    /// One node without its noise, but with the numbers that the dump uses.
    pub(crate) fn as_written(node: Node<'t>) -> Vec<u8> {
        let mut canonical =
            Self { as_written: [true; Space::COUNT], ..Self::new(node.text().len()) };
        canonical.node(node);
        canonical.out
    }

    /// Leaves a space's names as they are.
    pub(crate) fn keep(&mut self, space: Space) {
        self.as_written[space as usize] = true;
    }

    /// Starts a space's numbers at `first`, where the dialect reserves the lower ones.
    pub(crate) fn start_at(&mut self, space: Space, first: u32) {
        self.firsts[space as usize] = first;
    }

    /// The number of a name, which gets the next one if it has none.
    pub(crate) fn number(&mut self, space: Space, name: &'t [u8]) -> u32 {
        let numbers = &mut self.numbers[space as usize];
        let next = self.firsts[space as usize] + numbers.len() as u32;
        *numbers.entry(name).or_insert(next)
    }

    /// The number of a name that already has one.
    pub(crate) fn known(&self, space: Space, name: &[u8]) -> Option<u32> {
        self.numbers[space as usize].get(name).copied()
    }

    pub(crate) fn text(&mut self, text: &[u8]) {
        self.out.extend_from_slice(text);
    }

    pub(crate) fn integer(&mut self, value: u32) {
        self.text(itoa::Buffer::new().format(value).as_bytes());
    }

    /// Prints `root` as a line of its own.
    pub(crate) fn line(&mut self, indent: &[u8], root: Node<'t>) {
        self.text(indent);
        self.node(root);
        self.out.push(b'\n');
    }

    /// Prints `root`, whatever its own role. Each run of blanks between leaves becomes one space.
    pub(crate) fn node(&mut self, root: Node<'t>) {
        let text = root.tree.text();
        let mut done = root.span().start as usize;
        let mut spaced = false;
        let mut index = root.index + u32::from(!root.is_leaf());
        while index < root.data().after {
            let node = Node { index, ..root };
            if !node.is_leaf() && node.role().matters() {
                index += 1;
                continue;
            }
            let span = node.span().range();
            self.punctuation(&text[done..span.start], &mut spaced);
            self.leaf(node.role(), &text[span.clone()], &mut spaced);
            (done, index) = (span.end, node.data().after);
        }
        self.punctuation(&text[done..root.span().end as usize], &mut spaced);
    }

    #[inline]
    fn punctuation(&mut self, text: &[u8], spaced: &mut bool) {
        for &byte in text {
            if byte <= b' ' {
                *spaced = true;
            } else {
                self.space_before(byte, spaced);
                self.out.push(byte);
            }
        }
    }

    #[inline]
    fn space_before(&mut self, next: u8, spaced: &mut bool) {
        let opens_line = matches!(self.out.last(), None | Some(b' '));
        if std::mem::take(spaced) && !opens_line && !matches!(next, b')' | b',') {
            self.out.push(b' ');
        }
    }

    #[inline]
    fn leaf(&mut self, role: Role, text: &'t [u8], spaced: &mut bool) {
        let text = match role {
            Role::Noise(Noise::Serial) => b"#",
            Role::Derived | Role::Noise(_) => return,
            Role::Significant | Role::Numbered(_) => text,
        };
        self.space_before(text.first().copied().unwrap_or_default(), spaced);
        match role {
            Role::Numbered(space) if !self.as_written[space as usize] => {
                let number = self.number(space, text);
                self.integer(number);
            }
            _ => self.text(text),
        }
    }
}
