//! Divides a dump into its functions' sections, and finds out what they have in common.

use memchr::memmem;

use super::listing;
use crate::model::Section;
use crate::source::lossy;
use crate::syntax::parser::{after, line};
use crate::target::Target;

const HEADER: &str = ";; Function ";

/// The sections that list insns. Each runs from its header to the next one.
pub(crate) fn sections(text: &[u8]) -> impl Iterator<Item = Section> {
    let mut starts = headers(text).peekable();
    let ranges =
        std::iter::from_fn(move || Some(starts.next()?..*starts.peek().unwrap_or(&text.len())));
    ranges.filter(|range| listing::has_items(&text[range.clone()])).map(|range| {
        let name = lossy(symbol(line(&text[range.start + HEADER.len()..])));
        Section::new(name.into_owned(), range)
    })
}

/// Where the `;; Function` lines start.
pub(crate) fn headers(text: &[u8]) -> impl Iterator<Item = usize> {
    memmem::find_iter(text, HEADER).filter(|&at| at == 0 || text[at - 1] == b'\n')
}

/// The symbol in `name (symbol, funcdef_no=0, …)`. The name may hold anything, so this reads from
/// the right.
fn symbol(header: &[u8]) -> &[u8] {
    let header = header.trim_ascii_end();
    let named = match memmem::rfind(header, b", funcdef_no=") {
        Some(end) => &header[..end],
        None => header.strip_suffix(b")").unwrap_or(header),
    };
    let symbol = memmem::rfind(named, b" (").map_or(named, |open| &named[open + 2..]);
    // A star says that the symbol is not to get the target's prefix.
    symbol.strip_prefix(b"*").unwrap_or(symbol)
}

/// The target, by the names of its registers and the size of its pointers.
pub(crate) fn target(text: &[u8]) -> Option<&'static Target> {
    const SAMPLE: usize = 5000;
    let registers = || {
        memmem::find_iter(text, b"(reg").take(SAMPLE).map(|at| &text[at..text.len().min(at + 40)])
    };
    let word = registers().find_map(|register| {
        match after(register.split(|&byte| byte == b' ').next()?, b"/f")? {
            [.., b':', b'S', b'I'] => Some(4),
            _ => Some(8),
        }
    });
    let is_sign = |register: &[u8], sign: &str| {
        let rest =
            after(register, b" ").and_then(|numbered| numbered.strip_prefix(sign.as_bytes()));
        matches!(rest, Some([b')' | b' ', ..]))
    };
    let fitting = Target::all().filter(|target| target.word == word.unwrap_or(8));
    registers().find_map(|register| {
        fitting.clone().find(|target| target.gcc.signs.iter().any(|sign| is_sign(register, sign)))
    })
}

/// Whether a pass runs between register allocation and the x87 stack conversion.
pub(crate) fn is_before_stack(pass: &str) -> bool {
    const PASSES: &str = "reload postreload late_combine2 vzeroupper gcse2 split2 ree \
        cmpelim pro_and_epilogue dse2 csa jump2 compgotos sched_fusion peephole2 ce3 \
        fold_mem_offsets rnreg cprop_hardreg rtl_dce bbro split3 sched2 split4";
    PASSES.split_whitespace().any(|known| known == pass)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_symbol_is_read_from_the_right() {
        for (header, symbol) in [
            ("main (main, funcdef_no=6, decl_uid=24) (executed once)", "main"),
            ("tagged<','> (_Z6taggedILc44EEii, funcdef_no=7, decl_uid=1)", "_Z6taggedILc44EEii"),
            ("f(int (*)(int))::<lambda ()> (*_ZZ1f, funcdef_no=0)\r", "_ZZ1f"),
            ("old (old_symbol)", "old_symbol"),
            ("older", "older"),
        ] {
            assert_eq!(super::symbol(header.as_bytes()), symbol.as_bytes());
        }
    }
}
