//! Tells the dialects apart, and says what a file is if it is neither.

use serde::Deserialize;

use super::Dump;
use crate::model::{Capture, Dialect};
use crate::source::{Error, Result, Source};
use crate::syntax::parser::{contains, line};
use crate::target::Target;
use crate::{mir, rtl};

const CAPTURE_RTL: &str = "capture RTL with: regraft dump --after PASS -o FILE -- gcc ...";
pub(super) const CAPTURE_MIR: &str =
    "capture MIR with: regraft dump --before PASS -o FILE -- clang ...";

fn comment(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Rtl => ";;",
        Dialect::Mir => "#",
    }
}

/// The first line of a captured file.
pub(crate) fn capture_header(dialect: Dialect, capture: &Capture) -> String {
    format!("{} regraft capture {}\n", comment(dialect), serde_json::json!(capture))
}

/// The last line of a captured file, without which it has been cut short.
pub(crate) fn capture_footer(dialect: Dialect) -> String {
    format!("{} regraft end\n", comment(dialect))
}

enum Sign<'t> {
    Captured(Dialect, &'t [u8]),
    Plain(Dialect),
    Log,
    /// What the file is instead, and the way out.
    Other(&'static str, &'static str),
}

/// The first line that shows what the text is. Lines before it are taken for a prompt or a remark.
fn first_sign(text: &[u8]) -> Option<(usize, Sign<'_>)> {
    let starts = memchr::memchr_iter(b'\n', text).map(|newline| newline + 1);
    [0].into_iter()
        .chain(starts)
        .find_map(|start| Some((start, sign(line(&text[start..]).trim_ascii_end())?)))
}

fn sign(line: &[u8]) -> Option<Sign<'_>> {
    let starts = |prefix: &str| line.starts_with(prefix.as_bytes());
    for dialect in [Dialect::Rtl, Dialect::Mir] {
        if let Some(record) = line
            .strip_prefix(comment(dialect).as_bytes())
            .and_then(|rest| rest.strip_prefix(b" regraft capture "))
        {
            return Some(Sign::Captured(dialect, record));
        }
    }
    Some(match line {
        _ if starts(";; Function ") => Sign::Plain(Dialect::Rtl),
        _ if line == b"---" || starts("--- |") || starts("name: ") => Sign::Plain(Dialect::Mir),
        _ if starts("; ModuleID = ") || starts("target datalayout = ") || starts("define ") => {
            Sign::Other("LLVM IR, not MIR", CAPTURE_MIR)
        }
        [b'B', b'C', 0xc0, 0xde, ..] => Sign::Other("LLVM bitcode, not MIR", CAPTURE_MIR),
        _ if starts(mir::log::START) || mir::log::is_banner(line) => Sign::Log,
        _ if starts("digraph ") => Sign::Other(
            "a Graphviz graph, not a dump",
            "GCC writes the dump beside it, without the `.dot`",
        ),
        _ if starts("(insn ") || starts("(note ") => {
            Sign::Other("RTL without a function header", "put a line `;; Function NAME` above it")
        }
        _ => return None,
    })
}

pub(super) fn recognizes(text: &[u8]) -> bool {
    // A folder may hold large files of any kind.
    match first_sign(&text[..text.len().min(1 << 20)]) {
        Some((_, Sign::Captured(..))) => true,
        Some((_, Sign::Plain(Dialect::Rtl))) => rtl::split::sections(text).next().is_some(),
        Some((_, Sign::Log)) => contains(text, mir::log::START.as_bytes()),
        Some((_, Sign::Plain(Dialect::Mir))) => {
            contains(text, b"\nbody:") || contains(text, b"--- |")
        }
        _ => false,
    }
}

pub(super) fn dump(source: Source) -> Result<Dump> {
    let text = source.text();
    let (start, dialect, capture) = match first_sign(text) {
        Some((start, Sign::Captured(dialect, record))) => {
            (start, dialect, Some(capture(record).map_err(|error| error.at(source.place(start)))?))
        }
        Some((start, Sign::Plain(dialect))) => (start, dialect, None),
        Some((start, Sign::Log)) => return log(source, start),
        // What `-debug` logs may start with IR.
        Some((start, Sign::Other(..))) if contains(text, mir::log::END.as_bytes()) => {
            return log(source, start);
        }
        Some((start, Sign::Other(what, help))) => {
            return Err(Error::new(format!("this is {what}")).at(source.place(start)).help(help));
        }
        None if text.trim_ascii().is_empty() => {
            let error = Error::new("the file is empty").at(source.place(0));
            return Err(error.note("GCC leaves a dump empty if its pass ran on no function"));
        }
        // `combine` prints its totals even for a source with no functions.
        None if text.trim_ascii_start().starts_with(b";; Combiner totals") => {
            (0, Dialect::Rtl, None)
        }
        None => {
            let error = Error::new("this is neither an RTL dump nor MIR").at(source.place(0));
            return Err(error.note("no line starts with `;; Function`, `---` or `# Machine code`"));
        }
    };
    let (module, sections) = match dialect {
        Dialect::Rtl => (None, rtl::split::sections(text).collect()),
        Dialect::Mir => mir::split::sections(text),
    };
    let target = match (&capture, dialect) {
        (Some(capture), _) => Target::from_triple(&capture.target),
        (None, Dialect::Rtl) => {
            sections.first().and_then(|first| rtl::split::target(&text[first.range.start..]))
        }
        (None, Dialect::Mir) => mir::split::target(
            &text[..sections.first().map_or(text.len(), |first| first.range.start)],
        ),
    };
    let dump = Dump { capture, target, module, ..Dump::of(source, dialect, sections) };
    check_is_whole(&dump, start)?;
    Ok(dump)
}

fn log(source: Source, start: usize) -> Result<Dump> {
    let text = source.text();
    let sections = mir::log::sections(text).map_err(|open| {
        Error::new("this listing does not end")
            .at(source.place(open))
            .note("the log is cut short, or several compilers wrote to it at once")
    })?;
    let Some(first) = sections.first() else {
        let help = match contains(text, mir::log::START.as_bytes()) {
            true => "log with plain `-print-changed`, without `=diff`",
            false => "log the back end too, as in: llc -print-after-all",
        };
        let error = Error::new("this log of LLVM's passes lists no machine code");
        return Err(error.at(source.place(start)).help(help));
    };
    let target = mir::split::target(&text[..first.range.start])
        .or_else(|| mir::log::target(text, &sections));
    let dump = Dump { is_log: true, target, ..Dump::of(source, Dialect::Mir, sections) };
    check_is_whole(&dump, start)?;
    Ok(dump)
}

fn capture(record: &[u8]) -> Result<Capture> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let damaged = |cause| Error::new(format!("the record of the capture is damaged: {cause}"));
    match serde_json::from_slice::<Version>(record).map_err(damaged)?.format {
        ..=Capture::FORMAT => serde_json::from_slice(record).map_err(damaged),
        newer => Err(Error::new(format!(
            "the capture is in format {newer}, which is newer than this regraft"
        ))
        .help("upgrade regraft")),
    }
}

fn check_is_whole(dump: &Dump, start: usize) -> Result<()> {
    let text = dump.source.text();
    let fail = |offset, message: &str| Err(Error::new(message).at(dump.source.place(offset)));
    let end = text.trim_ascii_end().len();
    let last = dump.sections.last().map(|last| last.range.clone());
    let tail = &text[last.clone().or(dump.module.clone()).map_or(start, |last| last.start)..];
    if let Some(large) =
        dump.sections.iter().find(|section| u32::try_from(section.range.len()).is_err())
    {
        return fail(large.range.start, "the function's text is over 4 GiB");
    }
    match dump.dialect {
        _ if dump.capture.is_some()
            && !contains(tail, capture_footer(dump.dialect).trim_end().as_bytes()) =>
        {
            fail(
                end,
                &format!(
                    "the dump is cut short: `{}` is missing",
                    capture_footer(dump.dialect).trim_end()
                ),
            )
        }
        _ if dump.capture.is_some() || dump.is_log => Ok(()),
        Dialect::Rtl => match last {
            None if rtl::split::headers(text).next().is_none() => Ok(()),
            None => Err(no_insns(text).at(dump.source.place(start))),
            Some(last) if last.end < text.len() => {
                fail(end, "the dump is cut short: the last function has no insns")
            }
            Some(_) => Ok(()),
        },
        Dialect::Mir
            if dump
                .module
                .as_ref()
                .is_some_and(|module| mir::split::is_from_llvm(text, module))
                && (!contains(tail, b"\n...") || text[..end].ends_with(b"-")) =>
        {
            fail(end, "the file is cut short: its last document does not end in `...`")
        }
        Dialect::Mir if last.is_none() && dump.module.is_none() => {
            fail(start, "the file has no functions and no module")
        }
        Dialect::Mir => Ok(()),
    }
}

fn no_insns(text: &[u8]) -> Error {
    if contains(text, b": NOTE_INSN_BASIC_BLOCK") {
        Error::new("this is a slim dump, which leaves out modes and flags")
            .help("dump again without `-slim`")
    } else if contains(text, b"\n{\n") && !contains(text, b";; Generating RTL") {
        Error::new("this is a GIMPLE dump, not RTL").help(CAPTURE_RTL)
    } else {
        Error::new("the dump lists no insns")
            .note("it is cut short, or from a pass that prints none")
    }
}
