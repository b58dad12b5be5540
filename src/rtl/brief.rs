//! An insn's pattern as one line in the style of C.

use super::chain::{Item, operands};
use super::{Code, Head};
use crate::source::lossy;
use crate::syntax::{Kind, Node};

pub(crate) fn brief(insn: Item<'_>) -> String {
    let pattern = insn.pattern().map(expression).unwrap_or_default();
    if insn.code() == Code::CallInsn && insn.head().has_flag(b'j') {
        format!("tail {pattern}")
    } else {
        pattern
    }
}

fn name(expr: Node<'_>) -> String {
    lossy(Head::of(expr).name()).into_owned()
}

fn infix(name: &str) -> Option<&'static str> {
    const OPERATORS: [(&str, &str); 23] = [
        ("plus", "+"),
        ("minus", "-"),
        ("mult", "*"),
        ("div", "/"),
        ("udiv", "/u"),
        ("mod", "%"),
        ("umod", "%u"),
        ("and", "&"),
        ("ior", "|"),
        ("xor", "^"),
        ("ashift", "<<"),
        ("ashiftrt", ">>"),
        ("lshiftrt", ">>u"),
        ("eq", "=="),
        ("ne", "!="),
        ("lt", "<"),
        ("le", "<="),
        ("gt", ">"),
        ("ge", ">="),
        ("ltu", "<u"),
        ("leu", "<=u"),
        ("gtu", ">u"),
        ("geu", ">=u"),
    ];
    OPERATORS.iter().find(|(code, _)| *code == name).map(|&(_, operator)| operator)
}

/// An operand of an operator, in parentheses if it has one of its own.
fn term(expr: Node<'_>) -> String {
    match Code::of(expr) == Code::IfThenElse || infix(&name(expr)).is_some() {
        true => format!("({})", expression(expr)),
        false => expression(expr),
    }
}

fn expression(expr: Node<'_>) -> String {
    let leaf = |kind| expr.child(kind).map(Node::string).unwrap_or_default();
    let mode = match Head::of(expr).mode() {
        [] => String::new(),
        mode => format!(":{}", lossy(mode)),
    };
    let parts: Vec<_> = operands(expr).collect();
    match (Code::of(expr), parts.as_slice()) {
        (Code::Reg, _) => match leaf(Kind::HardRegister) {
            hard if hard.is_empty() || hard.parse::<u32>().is_ok() => {
                format!("r{}{mode}", leaf(Kind::Register))
            }
            hard => format!("{hard}{mode}"),
        },
        (Code::ConstInt, _) => leaf(Kind::Integer).into_owned(),
        (Code::Number, _) => leaf(Kind::Word).split(" [0x").next().unwrap_or_default().to_owned(),
        (Code::SymbolRef, _) => {
            format!("&{}", leaf(Kind::String).trim_matches(['(', '"', '*', ')']))
        }
        (Code::LabelRef, []) => format!("L{}", leaf(Kind::Label)),
        (Code::Mem, &[address]) => format!(
            "{}[{}]{mode}",
            if Head::of(expr).has_flag(b'v') { "volatile " } else { "" },
            expression(address)
        ),
        (Code::Subreg, &[inner]) => format!("{}#{}{mode}", term(inner), leaf(Kind::Integer)),
        (Code::Set, &[destination, source]) => {
            format!("{} = {}", expression(destination), expression(source))
        }
        (Code::Parallel | Code::Sequence, _) => {
            parts.into_iter().map(expression).collect::<Vec<_>>().join("; ")
        }
        (Code::Use | Code::Clobber, &[operand]) => {
            format!("{} {}", name(expr), expression(operand))
        }
        (Code::Call, &[callee, _]) => {
            format!("call {}", expression(callee.child(Kind::Expr).unwrap_or(callee)))
        }
        (Code::IfThenElse, &[test, yes, no]) => {
            format!("{} ? {} : {}", expression(test), term(yes), term(no))
        }
        (code, _) if code.is_insn() => brief(Item(expr)),
        (_, parts) => match (parts, infix(&name(expr))) {
            (&[left, right], Some(operator)) => {
                format!("{} {operator} {}", term(left), term(right))
            }
            _ => application(expr, &mode),
        },
    }
}

fn application(expr: Node<'_>, mode: &str) -> String {
    let children = expr.children().skip(1).filter(|child| child.role().matters());
    let flat = children.flat_map(|child| {
        if child.kind() == Kind::Vector { child.children().collect() } else { vec![child] }
    });
    let argument = |node: Node<'_>| match node.kind() {
        Kind::Expr => expression(node),
        Kind::String => {
            node.string().trim_matches(['(', ')']).replace('\n', "\\n").replace('\t', "\\t")
        }
        _ => node.string().into_owned(),
    };
    match flat.map(argument).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => name(expr) + mode,
        arguments => format!("{}{mode}({arguments})", name(expr)),
    }
}
