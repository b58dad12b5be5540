//! Writes the blocks that split edges, in the style of the dump around them.

use std::fmt::Write as _;

use super::Code;
use super::chain::{Annotation, Item, item_of, items};
use super::jump::{Jump, table_entries};
use super::listing::{BLOCK_HEADER, FALLS_THROUGH};
use super::spell::Speller;
use crate::edit::{Bridge, Splices};
use crate::model::{BlockId, Edge, EdgeKind};
use crate::source::{Fault, lossy};
use crate::syntax::parser::{after, leading_number};
use crate::syntax::{Kind, Node};

impl<'f> Speller<'f> {
    pub(super) fn write_detour(
        &mut self,
        from: BlockId,
        to: BlockId,
        splices: &mut Splices,
    ) -> Result<(), Fault> {
        let comment = self.function.tree.node(self.function[from].last);
        if self.function.is_cfglayout {
            if comment.kind() != Kind::Successors {
                splices.insert(comment.lines().end, self.hint(to)?);
            }
            return Ok(());
        }
        let (jump, barrier) = self.jump(to)?;
        splices.insert(self.after_items(from), jump);
        // GCC prints a blank line after a block's comments, and then what is between the blocks.
        let end = comment.lines().end;
        let has_blank = self.function.tree.text().get(end as usize) == Some(&b'\n');
        splices.insert(end + u32::from(comment.kind() == Kind::Successors && has_blank), barrier);
        for annotation in self.annotations(from, to).into_iter().flatten() {
            let line = annotation.0.string().replace(" (FALLTHRU)", "").replace("(FALLTHRU,", "(");
            splices.replace(annotation.0.span(), line);
        }
        Ok(())
    }

    pub(super) fn write_bridge(
        &mut self,
        Bridge { edge, insns }: &Bridge,
        is_last: bool,
        splices: &mut Splices,
    ) -> Result<Vec<u8>, Fault> {
        let number = self.new_block();
        let [leaving, entering] = self.annotations(edge.from, edge.to);
        let mut text = leaving.map_or(String::new(), |leaving| self.header(number, *edge, leaving));
        if edge.kind != EdgeKind::Fallthrough {
            let (uid, fields) = self.fields();
            // The repair counts the uses that it can see.
            let unseen = u32::from(!self.retarget(*edge, uid, splices));
            _ = writeln!(text, "(code_label {fields} {} (nil) [{unseen} uses])", self.new_label());
        }
        _ = writeln!(text, "(note {} [bb {number}] NOTE_INSN_BASIC_BLOCK)", self.fields().1);

        let falls = is_last || self.function.is_cfglayout;
        let (mut ending, barrier) = if falls { Default::default() } else { self.jump(edge.to)? };
        let hint = self.function.tree.node(self.function[edge.from].last).child(Kind::Block);
        if let Some(leaving) = leaving {
            let details = onward_details(leaving, falls);
            _ = writeln!(ending, ";;  succ:       {}{details}\n", self.number(edge.to)?);
            leaving
                .0
                .child(Kind::Block)
                .into_iter()
                .for_each(|leaf| splices.replace(leaf.span(), number.to_string()));
            entering
                .into_iter()
                .for_each(|line| splices.replace(line.0.span(), format!("{number}{details}")));
        } else if self.function.is_cfglayout {
            let is_hint = |_: &Node<'_>| {
                edge.kind == EdgeKind::Fallthrough
                    && self.function.tree.node(self.function[edge.from].last).kind()
                        == Kind::Successors
            };
            hint.filter(is_hint)
                .into_iter()
                .for_each(|leaf| splices.replace(leaf.span(), number.to_string()));
            if !is_last {
                ending = self.hint(edge.to)?;
            }
        }
        Ok([text.as_bytes(), insns, ending.as_bytes(), barrier.as_bytes()].concat())
    }

    fn header(&self, number: u32, edge: Edge, leaving: Annotation<'_>) -> String {
        let depth = |block: BlockId| {
            after(self.function.tree.node(self.function[block].first).text(), b"loop depth ")
                .and_then(leading_number)
        };
        let mut text = format!(
            "{BLOCK_HEADER}{number}, loop depth {}",
            depth(edge.from).min(depth(edge.to)).unwrap_or(0)
        );
        if let Some(count) = count(leaving) {
            _ = write!(text, ", count {count}");
        }
        if leaving.is_detailed() {
            text.push_str("\n;;  prev block 0, next block 0, flags: (NEW, RTL)");
        }
        let details = leaving.0.string();
        let from = self.function[edge.from].number.unwrap_or(0);
        _ = writeln!(
            text,
            "\n;;  pred:       {from}{}",
            details.trim_start_matches(|c: char| c.is_ascii_digit())
        );
        text
    }

    /// The lines for an edge in its source's `succ:` list and in its destination's `pred:` list.
    fn annotations(&self, from: BlockId, to: BlockId) -> [Option<Annotation<'f>>; 2] {
        let function = self.function;
        [(function[from].last, Kind::Successors, to), (function[to].first, Kind::BlockHeader, from)]
            .map(|(list, kind, other)| {
                let list = Some(function.tree.node(list)).filter(|list| list.kind() == kind)?;
                list.children_of(Kind::Edge)
                    .map(Annotation)
                    .find(|line| line.block() == function[other].number)
            })
    }

    /// Makes a jump or its table name `label`. Returns whether the listing shows any such name.
    fn retarget(&self, edge: Edge, label: u32, splices: &mut Splices) -> bool {
        let function = self.function;
        let Some(jump) = function.last_insn(edge.from).map(|last| Item(function.syntax(last)))
        else {
            return false;
        };
        let mentions: Vec<_> = match Jump::of(jump)
            .and_then(|jump| jump.table)
            .filter(|_| edge.kind == EdgeKind::Table)
        {
            Some(_) if function.is_cfglayout => Vec::new(),
            Some(uid) => {
                let mut from_label =
                    items(function.tree.roots_from(jump.id()).chain(function.tree.roots()))
                        .skip_while(|item| item.uid() != Some(uid));
                from_label.nth(1).into_iter().flat_map(table_entries).collect()
            }
            None => jump.subtree().filter(|leaf| leaf.kind() == Kind::Label).collect(),
        };
        let labels =
            items(function.roots_of(edge.to)).take_while(|item| item.code() == Code::Label);
        let old: Vec<_> = labels.map(Item::uid).collect();
        let mentions = mentions.into_iter().filter(|leaf| old.contains(&leaf.number()));
        mentions.map(|leaf| splices.replace(leaf.span(), label.to_string())).count() > 0
    }

    /// An unconditional jump, and the barrier that follows it.
    fn jump(&mut self, to: BlockId) -> Result<(String, String), Fault> {
        let label = item_of(self.function, to, Code::Label)
            .and_then(Item::uid)
            .ok_or_else(|| self.fault(to, "the block has no label to jump to"))?;
        let jump = format!(
            "(jump_insn {} (set (pc)\n        (label_ref {label})) -1\n     (nil)\n -> {label})\n",
            self.fields().1
        );
        Ok((jump, format!("(barrier {} 0 0)\n", self.fields().0)))
    }

    fn hint(&self, to: BlockId) -> Result<String, Fault> {
        Ok(format!("      {FALLS_THROUGH}{}\n", self.number(to)?))
    }

    fn number(&self, block: BlockId) -> Result<u32, Fault> {
        self.function[block].number.ok_or_else(|| self.fault(block, "the block has no number"))
    }

    fn fault(&self, block: BlockId, message: &str) -> Fault {
        self.function.tree.node(self.function[block].first).fault(message)
    }
}

/// The `123 (estimated locally)` in an edge's line.
fn count(edge: Annotation<'_>) -> Option<String> {
    let count = after(edge.0.text(), b"count:")?;
    Some(lossy(count.split_inclusive(|&byte| byte == b')').next()?).into_owned())
}

/// What follows the block's number in the lines for the edge that leaves a bridge.
fn onward_details(edge: Annotation<'_>, falls: bool) -> String {
    if !edge.is_detailed() {
        return String::new();
    }
    let count = count(edge).map_or(String::new(), |count| format!(" count:{count}"));
    format!(" [always] {count}{}", if falls { " (FALLTHRU)" } else { "" })
}
