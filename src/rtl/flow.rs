//! Rebuilds the edges, which a default dump does not list.
//!
//! Jumps, tables and barriers decide every edge that they can, so that an edited jump counts even
//! if the comments around it are stale. A `succ:` comment supplies only what no insn shows. Without
//! one, such edges are guesses that cover every possibility.

use rustc_hash::FxHashMap;

use super::Code;
use super::chain::{Annotation, Item, chain, operands};
use super::jump::{Jump, table_entries};
use crate::model::{BlockId, Builder, Edge, EdgeKind, Effects};
use crate::source::Fault;
use crate::syntax::{Kind, Node, Tree};

/// GCC's number for the block that stands for the caller.
const EXIT: u32 = 1;

/// How a block ends.
#[derive(Default)]
pub(super) struct Ending<'t> {
    pub last: Option<(Item<'t>, Effects)>,
    pub jump: Option<Jump<'t>>,
    pub has_barrier: bool,
    pub successors: Option<Node<'t>>,
}

pub(super) struct Flow<'t> {
    pub tree: &'t Tree,
    pub is_cfglayout: bool,
    pub endings: Vec<Ending<'t>>,
    pub labels: FxHashMap<u32, BlockId>,
    numbers: FxHashMap<u32, BlockId>,
    tables: FxHashMap<u32, Item<'t>>,
    /// The labels that GCC keeps although no jump names them, with their serial numbers.
    pub preserved: Vec<(Option<u32>, BlockId)>,
    /// The blocks with edges that the dump leaves open.
    pub open: Vec<(BlockId, EdgeKind)>,
}

impl<'t> Flow<'t> {
    pub(super) fn new(tree: &'t Tree) -> Self {
        // Entering cfglayout mode sets aside all that is between blocks, with the first note.
        let is_cfglayout = chain(tree)
            .next()
            .is_some_and(|first| matches!(first.code(), Code::BlockNote | Code::Label))
            && chain(tree).all(|item| item.code() != Code::Barrier);
        let (endings, preserved, open) = Default::default();
        let (labels, numbers, tables) = Default::default();
        Self { tree, is_cfglayout, endings, labels, numbers, tables, preserved, open }
    }

    pub(super) fn add_label(&mut self, label: Item<'t>, block: BlockId) {
        self.labels.extend(label.uid().map(|uid| (uid, block)));
        if label.head().has_flag(b's') {
            self.preserved.push((label.child(Kind::Integer).and_then(Node::number), block));
        }
    }

    pub(super) fn add_table(&mut self, label: Option<Item<'t>>, table: Item<'t>) {
        self.tables.extend(label.and_then(Item::uid).map(|uid| (uid, table)));
    }

    pub(super) fn add_number(
        &mut self,
        number: Option<u32>,
        block: BlockId,
        note: Node<'t>,
    ) -> Result<(), Fault> {
        match number.filter(|&number| self.numbers.insert(number, block).is_some()) {
            Some(number) => Err(note.fault(format!("there is already a block {number}"))),
            None => Ok(()),
        }
    }

    pub(super) fn connect(mut self, builder: &mut Builder) -> Result<(), Fault> {
        if self.endings.is_empty() {
            return Err(Fault::new(0, "the function has no blocks"));
        }
        let mut edges = Vec::new();
        for (ending, block) in std::mem::take(&mut self.endings).iter().zip(builder.blocks()) {
            builder.block_mut(block).exits =
                self.block(block, ending, builder.blocks().len(), &mut edges)?;
            edges.drain(..).for_each(|edge| builder.add_edge(edge));
        }
        if !self.open.is_empty() || !self.preserved.is_empty() {
            self.guess(builder);
        }
        let pads = builder
            .edges()
            .iter()
            .filter(|edge| edge.kind == EdgeKind::Exception)
            .map(|edge| edge.to);
        pads.collect::<Vec<_>>()
            .into_iter()
            .for_each(|pad| builder.block_mut(pad).is_landing_pad = true);
        Ok(())
    }

    /// Finds a block's edges, and whether it can leave the function.
    fn block(
        &mut self,
        from: BlockId,
        ending: &Ending<'t>,
        blocks: usize,
        edges: &mut Vec<Edge>,
    ) -> Result<bool, Fault> {
        let mut exits = ending.last.is_some_and(|(_, effects)| effects.contains(Effects::RETURN));
        let taken = ending
            .last
            .filter(|_| ending.jump.is_some())
            .and_then(|(jump, _)| branch_probability(jump));
        let hidden = self.jump_edges(from, ending, taken, edges)?;
        let comment = ending.successors.filter(|successors| !successors.role().matters());
        let mut falls = ending.can_fall_through();
        // Until there is an epilogue, even a block in the middle may fall out of the function.
        let is_way_out =
            |line: Annotation<'_>| line.block().is_none() && (line.has_flag("FALLTHRU") || !exits);
        let falls_out = comment
            .is_some_and(|comment| comment.children_of(Kind::Edge).map(Annotation).any(is_way_out));
        if falls && !falls_out && !(self.is_cfglayout && comment.is_some()) {
            falls = false;
            match self.next(from, ending, blocks)? {
                Some(to) => edges.push(
                    Edge::new(from, to, EdgeKind::Fallthrough)
                        .with_probability(taken.map(|taken| 1.0 - taken)),
                ),
                None => exits = true,
            }
            if self.is_cfglayout && from.index() + 1 == blocks && ending.successors.is_none() {
                self.open.push((from, EdgeKind::Fallthrough));
            }
        }
        match comment {
            Some(_) => exits |= self.annotated_edges(from, ending, hidden, falls, edges)?,
            None => {
                let throws = ending.landing_pad().map(|_| EdgeKind::Exception);
                self.open.extend(hidden.into_iter().chain(throws).map(|kind| (from, kind)));
            }
        }
        // Such a jump leads to the other text section, and GCC cannot put a block on its edge.
        if ending.jump.is_some() && ending.last.is_some_and(|(jump, _)| jump.head().has_flag(b'j'))
        {
            edges
                .iter_mut()
                .filter(|edge| edge.kind != EdgeKind::Fallthrough)
                .for_each(|edge| *edge = edge.fixed());
        }
        Ok(exits)
    }

    /// Adds the edges that a jump names. If it has others, returns their kind.
    fn jump_edges(
        &self,
        from: BlockId,
        ending: &Ending<'t>,
        taken: Option<f32>,
        edges: &mut Vec<Edge>,
    ) -> Result<Option<EdgeKind>, Fault> {
        let Some(jump) = &ending.jump else { return Ok(None) };
        for &label in &jump.labels {
            edges.push(
                Edge::new(from, self.labelled(label)?, EdgeKind::Branch).with_probability(taken),
            );
        }
        match jump.table.map(|label| self.tables.get(&label)) {
            _ if !jump.is_computed => {}
            None => return Ok(Some(EdgeKind::Indirect)),
            Some(None) => return Ok(Some(EdgeKind::Table)),
            Some(Some(&table)) => {
                for label in table_entries(table) {
                    // A case that cannot happen may keep a label that has been deleted.
                    let to = label.number().and_then(|uid| self.labels.get(&uid));
                    edges.extend(to.map(|&to| Edge::new(from, to, EdgeKind::Table)));
                }
            }
        }
        Ok(None)
    }

    fn labelled(&self, label: Node<'t>) -> Result<BlockId, Fault> {
        let block = label.number().and_then(|uid| self.labels.get(&uid));
        block
            .copied()
            .ok_or_else(|| label.fault(format!("there is no label {} to jump to", label.string())))
    }

    fn numbered(&self, number: u32, node: Node<'t>) -> Result<BlockId, Fault> {
        self.numbers
            .get(&number)
            .copied()
            .ok_or_else(|| node.fault(format!("there is no block {number}")))
    }

    /// Where a block falls through to, unless that is out of the function.
    fn next(
        &self,
        from: BlockId,
        ending: &Ending<'t>,
        blocks: usize,
    ) -> Result<Option<BlockId>, Fault> {
        let named = ending.successors.and_then(|hint| hint.child(Kind::Block));
        match named.map(|leaf| (leaf, leaf.number().unwrap_or(u32::MAX))) {
            Some((_, EXIT)) => Ok(None),
            Some((leaf, number)) => self.numbered(number, leaf).map(Some),
            None => Ok((from.index() + 1 < blocks).then(|| BlockId::from(from.index() + 1))),
        }
    }

    /// Completes `edges` from a `succ:` comment, which must also name the fallthrough if `falls`.
    /// Returns whether that leaves the function.
    fn annotated_edges(
        &self,
        from: BlockId,
        ending: &Ending<'t>,
        hidden: Option<EdgeKind>,
        falls: bool,
        edges: &mut Vec<Edge>,
    ) -> Result<bool, Fault> {
        let Some(comment) = ending.successors else { return Ok(false) };
        let mut exits = false;
        edges.sort_by_key(|edge| edge.to);
        edges.dedup_by_key(|edge| (edge.to, edge.kind));
        let known = edges.len();
        for annotation in comment.children_of(Kind::Edge).map(Annotation) {
            let Some(number) = annotation.block() else {
                exits |= falls;
                continue;
            };
            // The comment may name a block that has been deleted by hand.
            let next = Some(BlockId::from(from.index() + 1)).filter(|next| {
                annotation.has_flag("FALLTHRU") && next.index() < self.numbers.len()
            });
            let Some(to) = self.numbers.get(&number).copied().or(next) else { continue };
            let same = edges[..known].binary_search_by_key(&to, |edge| edge.to).ok();
            let is_pad = || self.preserved.iter().any(|&(_, block)| block == to);
            let kind = match same {
                _ if annotation.has_flag("FALLTHRU") => falls.then_some(EdgeKind::Fallthrough),
                Some(_) => None,
                None if annotation.has_flag("EH") => Some(EdgeKind::Exception),
                None if hidden.is_some() => hidden,
                None if annotation.has_flag("ABNORMAL") => Some(EdgeKind::Abnormal),
                None if annotation.is_detailed() => None,
                None if is_pad() && ending.landing_pad().is_some() => Some(EdgeKind::Exception),
                None if is_pad() && (!falls || comment.children_of(Kind::Edge).count() > 1) => {
                    Some(EdgeKind::Abnormal)
                }
                None => falls.then_some(EdgeKind::Fallthrough),
            };
            edges.extend(
                kind.map(|kind| {
                    Edge::new(from, to, kind).with_probability(annotation.probability())
                }),
            );
            if let Some(edge) = same.map(|position| &mut edges[position]) {
                edge.probability = edge.probability.or(annotation.probability());
                edge.is_editable &=
                    !annotation.has_flag("CROSSING") && !annotation.has_flag("ABNORMAL");
            }
        }
        Ok(exits)
    }
}

impl Ending<'_> {
    fn can_fall_through(&self) -> bool {
        let never_returns = |(insn, effects): (Item<'_>, Effects)| {
            effects.contains(Effects::BARRIER) || never_returns(insn, effects)
        };
        !self.has_barrier
            && self
                .jump
                .as_ref()
                .map_or(!self.last.is_some_and(never_returns), |jump| jump.falls_through)
    }

    fn landing_pad(&self) -> Option<u32> {
        landing_pad(self.last?.0)
    }
}

/// Zero and negative regions mean that the insn throws to no pad of this function.
pub(super) fn landing_pad(insn: Item<'_>) -> Option<u32> {
    let region = insn.members().find_map(|member| member.note(b"REG_EH_REGION"))?;
    region.child(Kind::Integer)?.number().filter(|&number| number > 0)
}

pub(super) fn never_returns(insn: Item<'_>, effects: Effects) -> bool {
    effects.contains(Effects::CALL)
        && is_unconditional(insn)
        && insn.note(b"REG_NORETURN").is_some()
        || effects.contains(Effects::MAY_TRAP) && always_traps(insn)
}

fn is_unconditional(insn: Item<'_>) -> bool {
    insn.pattern().is_some_and(|pattern| Code::of(pattern) != Code::CondExec)
}

fn always_traps(insn: Item<'_>) -> bool {
    let condition = insn
        .pattern()
        .filter(|&pattern| Code::of(pattern) == Code::TrapIf)
        .and_then(|trap| operands(trap).next());
    condition.is_some_and(|condition| Code::of(condition) == Code::ConstInt)
}

/// The note holds the probability in units of 2⁻²⁷, above three bits that say how it was found.
fn branch_probability(jump: Item<'_>) -> Option<f32> {
    let value = jump.members().find_map(|member| member.note(b"REG_BR_PROB"))?.number()?;
    Some(((value >> 3) as f32 / (1 << 27) as f32).min(1.0))
}
