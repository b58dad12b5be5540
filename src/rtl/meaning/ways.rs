//! Where control can go from an insn, and what selects each way.

use rustc_hash::FxHashMap;

use super::super::chain::{Item, chain, items, label_of, operands};
use super::super::jump::{Jump, table_entries};
use super::super::{Code, Head};
use super::Interpreter;
use super::statement::Statement;
use crate::model::meaning::{Goal, Name, Sign, Way};
use crate::model::{BlockId, EdgeId, EdgeKind, Effects, Function, InsnId};
use crate::syntax::{Kind, Node};

/// What the labels of a function stand for.
pub(super) struct Labels<'f> {
    blocks: FxHashMap<u32, BlockId>,
    tables: FxHashMap<u32, Item<'f>>,
    /// The name of each label's address, which does not change when UIDs do.
    addresses: FxHashMap<u32, Name>,
}

impl<'f> Labels<'f> {
    pub(super) fn new(function: &'f Function) -> Self {
        let (blocks, tables, addresses) = Default::default();
        let mut labels = Self { blocks, tables, addresses };
        for block in function.blocks() {
            labels.blocks.extend(labels_of(function, block).map(|uid| (uid, block)));
        }
        let is_computed = |insn: InsnId| function[insn].is(Effects::INDIRECT);
        if !function.insns().any(is_computed) {
            return labels;
        }
        // Those that the code takes are counted in the order in which it does.
        let users = function.insns().filter(|&insn| {
            is_computed(insn) || !function[insn].is(Effects::TERMINATOR | Effects::DEBUG)
        });
        let patterns = users.filter_map(|insn| Item(function.syntax(insn)).pattern());
        for uid in patterns.flat_map(Node::subtree).filter_map(label_of).filter_map(Node::number) {
            let next = labels.addresses.len() as u32;
            labels.addresses.entry(uid).or_insert(Name::of(b"&&").and(next));
        }
        // Data knows the others by their numbers in the assembly.
        for (label, next) in chain(&function.tree).zip(chain(&function.tree).skip(1)) {
            let Some(uid) = label.uid().filter(|_| label.code() == Code::Label) else { continue };
            let number = label.child(Kind::Integer).map_or(&[][..], Node::text);
            labels.addresses.entry(uid).or_insert(Name::of(b".L").with(number));
            labels.tables.extend((next.code() == Code::JumpTable).then_some((uid, next)));
        }
        labels
    }

    pub(super) fn name(&self, label: Node<'_>) -> Name {
        self.name_of(label.number().unwrap_or_default())
    }

    fn name_of(&self, uid: u32) -> Name {
        self.addresses.get(&uid).copied().unwrap_or(Name::of(b"label").and(uid))
    }
}

/// The numbers of the blocks in each jump table that only the recorded facts show.
pub(crate) fn hidden_cases(function: &Function) -> Vec<Vec<Option<u32>>> {
    let tables = function.facts.tables.values();
    let blocks = if tables.len() > 0 { Labels::new(function).blocks } else { FxHashMap::default() };
    let number = |uid| function[*blocks.get(uid)?].number;
    tables.map(|labels| labels.iter().map(number).collect()).collect()
}

fn labels_of(function: &Function, block: BlockId) -> impl Iterator<Item = u32> {
    let leading = items(function.roots_of(block)).take_while(|item| item.code() == Code::Label);
    leading.filter_map(Item::uid)
}

impl<'f> Interpreter<'f> {
    /// A jump's own ways come first, in the order of its pattern.
    pub(super) fn ways(&self, insn: InsnId, ways: &mut Vec<Way>) {
        let (function, block) = (self.function, self.function[insn].block);
        let item = Item(function.syntax(insn));
        let mut goes_on = !function[insn].is(Effects::BARRIER);
        if let Some(jump) = function[insn].is(Effects::TERMINATOR).then(|| Jump::of(item)).flatten()
        {
            let goals = jump.labels.iter().filter_map(|&label| self.goal(block, label));
            ways.extend(goals.enumerate().map(|(position, to)| Way::nth(position, to)));
            if jump.is_computed {
                self.computed(block, &jump, ways);
            }
            goes_on = jump.falls_through;
        }
        if function[insn].is(Effects::RETURN) {
            ways.push(Way::nth(ways.len(), Goal::Caller));
        }
        let is_unnamed = |&edge: &EdgeId| {
            matches!(function[edge].kind, EdgeKind::Exception | EdgeKind::Abnormal)
        };
        if function.last_insn(block) == Some(insn) {
            // The insn's own note says which landing pad it has.
            for edge in function[block].successors().filter(is_unnamed) {
                let is_known =
                    function[edge].kind == EdgeKind::Exception && !function[edge].is_guess;
                let sign = if is_known { Sign::Named(Name::of(b"pad")) } else { Sign::Hidden };
                ways.push(Way { sign, to: Goal::Edge(edge) });
            }
        }
        if goes_on && !ways.is_empty() {
            ways.push(Way { sign: Sign::Position(u32::MAX), to: Goal::Next });
        }
    }

    fn goal(&self, from: BlockId, label: Node<'_>) -> Option<Goal> {
        self.function.edge(from, *self.labels.blocks.get(&label.number()?)?).map(Goal::Edge)
    }

    fn computed(&self, block: BlockId, jump: &Jump<'_>, ways: &mut Vec<Way>) {
        let (function, labels) = (self.function, &self.labels);
        if let Some((uid, &table)) =
            jump.table.and_then(|uid| Some((uid, labels.tables.get(&uid)?)))
        {
            let cases = (0_u32..).zip(table_entries(table));
            return ways.extend(cases.filter_map(|(case, label)| {
                Some(Way {
                    sign: Sign::Named(labels.name_of(uid).and(case)),
                    to: self.goal(block, label)?,
                })
            }));
        }
        for edge in function[block].successors() {
            let addresses = labels_of(function, function[edge].to).filter(|_| jump.table.is_none());
            let signs = addresses.map(|uid| Sign::Named(labels.name_of(uid)));
            let before = ways.len();
            ways.extend(signs.map(|sign| Way { sign, to: Goal::Edge(edge) }));
            ways.extend(
                (ways.len() == before).then_some(Way { sign: Sign::Hidden, to: Goal::Edge(edge) }),
            );
        }
    }

    /// Whether a pattern does nothing but go to one block.
    pub(super) fn is_jump(&self, pattern: Node<'_>, ways: &[Way]) -> bool {
        matches!(ways, [Way { to: Goal::Edge(_), sign: Sign::Position(_) }])
            && Code::of(pattern) == Code::Set
            && operands(pattern).nth(1).is_some_and(|source| Code::of(source) == Code::LabelRef)
    }

    /// Whether the labels in an insn are its ways, and not values.
    pub(super) fn names_its_ways(&self, insn: InsnId) -> bool {
        self.function[insn].is(Effects::TERMINATOR) && !self.function[insn].is(Effects::INDIRECT)
    }

    pub(super) fn ways_from_end(&self, block: BlockId, ways: &mut Vec<Way>) {
        let function = self.function;
        let edges = function[block].successors();
        let edges = edges.filter(|&edge| function[edge].kind == EdgeKind::Fallthrough);
        ways.extend(edges.map(|edge| {
            let sign = if function[edge].is_guess { Sign::Hidden } else { Sign::Position(0) };
            Way { sign, to: Goal::Edge(edge) }
        }));
        let returns =
            function.last_insn(block).is_some_and(|last| function[last].is(Effects::RETURN));
        if function[block].exits && !returns {
            ways.push(Way::nth(1, Goal::Caller));
        }
    }
}

impl<'f> Statement<'_, 'f> {
    /// What is assigned to `pc`. A branch is made to test a condition that is not a negation, and to
    /// have its ways in the order of its arms.
    pub(super) fn jump(&mut self, source: Node<'f>) {
        let mut arms = operands(source);
        let is_branch = Code::of(source) == Code::IfThenElse
            && matches!(self.meaning.ways[..], [_, Way { to: Goal::Next, .. }])
            && !self.owner.function[self.insn].is(Effects::INDIRECT);
        let value = match (arms.next().filter(|_| is_branch), arms.next()) {
            (Some(condition), Some(first)) => {
                let opposite = opposite(condition);
                if opposite.is_some() != (Code::of(first) == Code::Pc) {
                    let [taken, other] = [0, 1].map(|position| self.meaning.ways[position].to);
                    (self.meaning.ways[0].to, self.meaning.ways[1].to) = (other, taken);
                }
                match opposite {
                    Some(code) => self.opaque_as(code, condition),
                    None => self.value(condition, 64),
                }
            }
            _ if Code::of(source) == Code::LabelRef => return,
            _ => self.value(source, 64),
        };
        self.values.push(value);
        self.name = self.name.with(b"pc");
    }
}

/// The code that a comparison is the negation of. With NaNs, only `ne` is one.
fn opposite(condition: Node<'_>) -> Option<&'static [u8]> {
    let is_float =
        condition.child(Kind::Expr).is_some_and(|it| Head::of(it).mode().contains(&b'F'));
    Some(match Head::of(condition).name() {
        b"ne" => b"eq",
        _ if is_float => return None,
        b"ge" => b"lt",
        b"le" => b"gt",
        b"geu" => b"ltu",
        b"leu" => b"gtu",
        _ => return None,
    })
}
