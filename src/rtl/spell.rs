//! Writes new registers and insns in RTL. Links and block numbers are left to the repair.

use super::chain::{Item, chain, item_of, items};
use super::layout::{lay_out, parse_one};
use super::{Code, Head};
use crate::edit::{Bridge, Identity, Reg, Spell, Splices};
use crate::model::{BlockId, EdgeId, EdgeKind, Effects, Function, InsnId, OperandId, RegId};
use crate::source::{Fault, Span, lossy};
use crate::syntax::{Kind, Node};
use crate::target::mode_size;

pub(crate) struct Speller<'f> {
    pub(super) function: &'f Function,
    new_registers: Vec<String>,
    last_uid: u32,
    last_label: u32,
    last_block: u32,
    /// Whether insns say which block they are in, as they do until GCC frees its CFG.
    has_block_fields: bool,
}

impl<'f> Speller<'f> {
    pub(crate) fn new(function: &'f Function) -> Self {
        let chain = || chain(&function.tree);
        // In cfglayout mode a jump can name a label that the listing leaves out.
        let mentioned =
            function.tree.nodes().filter(|node| matches!(node.kind(), Kind::Uid | Kind::Label));
        let labels = chain()
            .filter(|item| item.code() == Code::Label)
            .filter_map(|label| label.child(Kind::Integer));
        Self {
            function,
            new_registers: Vec::new(),
            last_uid: mentioned.filter_map(Node::number).max().unwrap_or(0),
            last_label: labels.filter_map(Node::number).max().unwrap_or(0),
            last_block: function
                .blocks()
                .filter_map(|block| function[block].number)
                .max()
                .unwrap_or(1),
            has_block_fields: chain().any(|item| item.child(Kind::Block).is_some()),
        }
    }

    /// The numbers that open a new item: its UID, and places for its links and its block.
    pub(super) fn fields(&mut self) -> (u32, String) {
        self.last_uid = self.last_uid.wrapping_add(1);
        (
            self.last_uid,
            format!("{} 0 0{}", self.last_uid, if self.has_block_fields { " 0" } else { "" }),
        )
    }

    pub(super) fn new_label(&mut self) -> u32 {
        self.last_label = self.last_label.wrapping_add(1);
        self.last_label
    }

    pub(super) fn new_block(&mut self) -> u32 {
        self.last_block = self.last_block.wrapping_add(1);
        self.last_block
    }

    fn first_mention(&self, register: RegId) -> Node<'f> {
        self.function.tree.node(self.function[register].node)
    }

    /// A pseudo has one mode. A hard register is given `mode`.
    fn name(&self, register: Reg, mode: &[u8]) -> String {
        match register {
            Reg::New(position) => self.new_registers[position as usize].clone(),
            Reg::Old(register) if self.function[register].is_virtual => {
                self.first_mention(register).string().into_owned()
            }
            Reg::Old(register) => {
                let leaf = |kind| {
                    self.first_mention(register).child(kind).map(Node::string).unwrap_or_default()
                };
                format!(
                    "(reg:{} {} {})",
                    lossy(mode),
                    leaf(Kind::Register),
                    leaf(Kind::HardRegister)
                )
            }
        }
    }

    fn mode(&self, register: Reg) -> &[u8] {
        match register {
            Reg::New(position) => Head(
                self.new_registers[position as usize].split(' ').next().unwrap_or("").as_bytes(),
            )
            .mode(),
            Reg::Old(register) if self.function[register].is_virtual => {
                Head::of(self.first_mention(register)).mode()
            }
            // The widest mode covers whichever value the register holds.
            Reg::Old(register) => {
                let mentions = self
                    .function
                    .operands()
                    .map(|operand| self.function[operand])
                    .filter(|operand| operand.register == register);
                let modes =
                    mentions.map(|operand| Head::of(self.function.tree.node(operand.node)).mode());
                modes
                    .max_by_key(|mode| {
                        mode_size(mode, self.function.target.map_or(8, |target| target.word))
                    })
                    .unwrap_or_default()
            }
        }
    }

    /// The offset after a block's last item.
    pub(super) fn after_items(&self, block: BlockId) -> u32 {
        items(self.function.roots_of(block)).last().map_or(0, |last| last.lines().end)
    }
}

impl Spell for Speller<'_> {
    fn declare(&mut self, likes: &[RegId], _: &mut Splices) -> Result<(), Fault> {
        if likes.is_empty() {
            return Ok(());
        }
        if self.function.form.is_allocated() {
            return Err(Fault::new(0, "there can be no new pseudos after register allocation"));
        }
        let numbers = self
            .function
            .tree
            .nodes()
            .filter(|node| node.kind() == Kind::Register)
            .filter_map(Node::number);
        let first = numbers
            .max()
            .map_or(0, |last| u64::from(last) + 1)
            .max(self.function.facts.next_register.unwrap_or(0).into());
        for (&like, number) in likes.iter().zip(first..) {
            self.new_registers.push(format!("(reg:{} {number})", lossy(self.mode(like.into()))));
        }
        Ok(())
    }

    fn register(&self, operand: OperandId, register: Reg) -> (Span, Vec<u8>) {
        let old = self.function.tree.node(self.function[operand].node);
        (old.span(), self.name(register, Head::of(old).mode()).into())
    }

    fn copy(&self, to: Reg, from: Reg, like: Option<OperandId>) -> Vec<u8> {
        let is_hard = matches!(from, Reg::Old(register) if !self.function[register].is_virtual);
        let mode = match like {
            Some(like) => Head::of(self.function.tree.node(self.function[like].node)).mode(),
            None => self.mode(if is_hard { to } else { from }),
        };
        format!("(set {} {})", self.name(to, mode), self.name(from, mode)).into()
    }

    fn undefine(&self, register: Reg) -> Vec<u8> {
        format!("(clobber {})", self.name(register, self.mode(register))).into()
    }

    fn insn(
        &mut self,
        text: &[u8],
        identity: Identity,
        near: Option<InsnId>,
    ) -> Result<Vec<u8>, Fault> {
        let tree = parse_one(text)?;
        let Some(root) = tree.roots().next().filter(|_| identity == Identity::Fresh) else {
            return Ok([text, b"\n"].concat());
        };
        let (head, pattern) = match root.kind() {
            Kind::Insn => {
                (Item(root).head().0, Item(root).pattern().filter(|_| Code::of(root).is_insn()))
            }
            _ => (&b"insn"[..], Some(root)),
        };
        let pattern = pattern.ok_or_else(|| root.fault("expected an insn or a pattern"))?;
        let own = |kind| root.child(kind).filter(|_| root.kind() == Kind::Insn);
        let location =
            own(Kind::Location).or_else(|| self.function.syntax(near?).child(Kind::Location));
        let location = location.map_or(Vec::new(), |location| [b" ", location.text()].concat());
        let lists =
            own(Kind::List).map_or(&b"(nil))"[..], |notes| &text[notes.span().start as usize..]);
        let fields = self.fields().1;
        let mut lines = lay_out(
            &[b"(", head, b" ", fields.as_bytes(), b" ", pattern.text(), &location, b" -1 ", lists]
                .concat(),
        )?;
        lines.push(b'\n');
        Ok(lines)
    }

    fn block_start(&self, block: BlockId) -> u32 {
        let opening = item_of(self.function, block, Code::BlockNote)
            .or_else(|| item_of(self.function, block, Code::Label));
        opening.map_or_else(
            || self.function.tree.node(self.function[block].first).lines().start,
            |item| item.lines().end,
        )
    }

    fn block_end(&self, block: BlockId) -> Result<u32, Fault> {
        let function = self.function;
        let is_abnormal =
            |edge: EdgeId| matches!(function[edge].kind, EdgeKind::Exception | EdgeKind::Abnormal);
        match function.last_insn(block) {
            Some(last) if function[last].is(Effects::TERMINATOR) => {
                Ok(function.syntax(last).lines().start)
            }
            Some(last) if function[block].successors().any(is_abnormal) => Err(function
                .syntax(last)
                .fault("nothing can follow an insn that may throw in its block")),
            _ => Ok(self.after_items(block)),
        }
    }

    fn can_append_jump(&self, block: BlockId) -> bool {
        self.function.is_cfglayout
            || self.function[block].successors().len() == 1
                && self.function.terminators(block).next().is_none()
    }

    fn get_past(&mut self, from: BlockId, to: BlockId, splices: &mut Splices) -> Result<(), Fault> {
        self.write_detour(from, to, splices)
    }

    fn bridge(
        &mut self,
        bridge: &Bridge,
        is_last: bool,
        splices: &mut Splices,
    ) -> Result<Vec<u8>, Fault> {
        self.write_bridge(bridge, is_last, splices)
    }
}
