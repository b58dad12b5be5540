//! An insn's pattern as one line in the style of C.

use super::chain::{Item, operands, unquoted};
use super::{Code, Head};
use crate::syntax::{Kind, Node};

/// May write another name for a pseudo's number, a label or a symbol. Says whether it has.
type Rename<'r, 't> = &'r dyn Fn(Node<'t>, &mut Vec<u8>) -> bool;

pub(crate) fn brief<'t>(insn: Item<'t>, rename: Rename<'_, 't>, out: &mut Vec<u8>) {
    Brief { out, rename }.insn(insn);
}

fn infix(expr: Node<'_>) -> Option<&'static str> {
    Some(match Some(expr).filter(|&expr| Code::of(expr) == Code::Binary).map(Head::of)?.name() {
        b"plus" => " + ",
        b"minus" => " - ",
        b"mult" => " * ",
        b"div" => " / ",
        b"udiv" => " /u ",
        b"mod" => " % ",
        b"umod" => " %u ",
        b"and" => " & ",
        b"ior" => " | ",
        b"xor" => " ^ ",
        b"ashift" => " << ",
        b"ashiftrt" => " >> ",
        b"lshiftrt" => " >>u ",
        b"eq" => " == ",
        b"ne" => " != ",
        b"lt" => " < ",
        b"le" => " <= ",
        b"gt" => " > ",
        b"ge" => " >= ",
        b"ltu" => " <u ",
        b"leu" => " <=u ",
        b"gtu" => " >u ",
        b"geu" => " >=u ",
        _ => return None,
    })
}

struct Brief<'b, 't> {
    out: &'b mut Vec<u8>,
    rename: Rename<'b, 't>,
}

impl<'t> Brief<'_, 't> {
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.extend_from_slice(text.as_ref());
        self
    }

    fn insn(&mut self, insn: Item<'t>) -> &mut Self {
        if insn.code() == Code::CallInsn && insn.head().has_flag(b'j') {
            self.put("tail ");
        }
        insn.pattern().into_iter().fold(self, Self::expression)
    }

    fn mode(&mut self, expr: Node<'t>) -> &mut Self {
        match Head::of(expr).mode() {
            [] => self,
            mode => self.put(":").put(mode),
        }
    }

    fn name(
        &mut self,
        leaf: Option<Node<'t>>,
        plainly: impl for<'s> FnOnce(&'s mut Self, &[u8]) -> &'s mut Self,
    ) -> &mut Self {
        match leaf.filter(|&leaf| !(self.rename)(leaf, self.out)) {
            Some(leaf) => plainly(self, leaf.text()),
            None => self,
        }
    }

    /// An operand of an operator, in parentheses if it has one of its own.
    fn term(&mut self, expr: Node<'t>) -> &mut Self {
        match Code::of(expr) == Code::IfThenElse || infix(expr).is_some() {
            true => self.put("(").expression(expr).put(")"),
            false => self.expression(expr),
        }
    }

    fn expression(&mut self, expr: Node<'t>) -> &mut Self {
        let leaf = |kind| expr.child(kind).map_or(&[][..], Node::text);
        let mut parts = expr.children_of(Kind::Expr);
        match (Code::of(expr), parts.next(), parts.next(), parts.next()) {
            (Code::Reg, ..) => self.register(expr).mode(expr),
            (Code::ConstInt, ..) => self.put(leaf(Kind::Integer)),
            (Code::Number, ..) => {
                let digits = leaf(Kind::Word);
                self.put(&digits[..memchr::memmem::find(digits, b" [0x").unwrap_or(digits.len())])
            }
            (Code::SymbolRef, ..) => self.put("&").name(expr.child(Kind::String), |out, name| {
                out.put(unquoted(name).strip_prefix(b"*").unwrap_or(unquoted(name)))
            }),
            (Code::LabelRef, None, ..) => {
                self.name(expr.child(Kind::Label), |out, uid| out.put("L").put(uid))
            }
            (Code::Mem, Some(address), ..) => {
                let open = if Head::of(expr).has_flag(b'v') { "volatile [" } else { "[" };
                self.put(open).expression(address).put("]").mode(expr)
            }
            (Code::Subreg, Some(inner), ..) => {
                self.term(inner).put("#").put(leaf(Kind::Integer)).mode(expr)
            }
            (Code::Set, Some(to), Some(from), _) => self.expression(to).put(" = ").expression(from),
            (Code::Parallel | Code::Sequence, ..) => self.list(operands(expr), "; "),
            (Code::Use | Code::Clobber, Some(operand), ..) => {
                self.put(Head::of(expr).name()).put(" ").expression(operand)
            }
            (Code::Call, Some(callee), ..) => {
                self.put("call ").expression(callee.child(Kind::Expr).unwrap_or(callee))
            }
            (Code::IfThenElse, Some(test), Some(yes), Some(no)) => {
                self.expression(test).put(" ? ").term(yes).put(" : ").term(no)
            }
            (code, ..) if code.is_insn() => self.insn(Item(expr)),
            (_, left, right, _) => match (left, infix(expr), right) {
                (Some(left), Some(operator), Some(right)) => {
                    self.term(left).put(operator).term(right)
                }
                _ => self.application(expr),
            },
        }
    }

    fn register(&mut self, reg: Node<'t>) -> &mut Self {
        // PowerPC's registers are named by bare numbers that several of them share.
        match reg.child(Kind::HardRegister).filter(|name| name.number().is_none()) {
            Some(name) => self.put(name.text()),
            None => self.put("r").name(reg.child(Kind::Register), |out, number| out.put(number)),
        }
    }

    fn application(&mut self, expr: Node<'t>) -> &mut Self {
        let children = expr.children().skip(1).filter(|child| child.role().matters());
        let mut arguments = children
            .flat_map(|child| {
                let is_vector = child.kind() == Kind::Vector;
                child.children().filter(move |_| is_vector).chain((!is_vector).then_some(child))
            })
            .peekable();
        self.put(Head::of(expr).name()).mode(expr);
        match arguments.peek() {
            Some(_) => self.put("(").list(arguments, ", ").put(")"),
            None => self,
        }
    }

    fn list(&mut self, nodes: impl Iterator<Item = Node<'t>>, separator: &str) -> &mut Self {
        for (position, node) in nodes.enumerate() {
            self.put(if position == 0 { "" } else { separator });
            match node.kind() {
                Kind::Expr | Kind::Insn => self.expression(node),
                Kind::String => {
                    let text = node.string();
                    self.put(
                        text.trim_matches(['(', ')']).replace('\n', "\\n").replace('\t', "\\t"),
                    )
                }
                _ => self.put(node.text()),
            };
        }
        self
    }
}
