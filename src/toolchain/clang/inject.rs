//! Finishes a compilation with a dump's functions in the place of its own.

use rustc_hash::FxHashMap;

use super::super::launch::{Host, Live as _, check_proven, refusal};
use super::super::llvm::{self, Stopped};
use super::super::session::Message;
use super::super::{Compiler, Injected};
use super::{Clang, check_has_plugin, start};
use crate::dump::{Dump, Listing};
use crate::model::Point;
use crate::source::{Error, Fault, Result, lossy};

pub(in super::super) fn inject(
    compiler: &Compiler,
    dump: &Dump,
    point: &Point,
) -> Result<Injected> {
    check_has_plugin(compiler)?;
    // `regraft dump` has Clang keep the names of IR values, and the dump's text uses them.
    let keeps_names = dump.capture().is_some();
    let Stopped { dump: original, point, .. } = llvm::stop(compiler, point, keeps_names)?;
    check_same_module(dump, &original, &point)?;
    let mut waiting = edited(dump, &original, &point)?;

    let names = keeps_names.then_some("-fno-discard-value-names");
    let mut session = start(compiler, compiler.command.clone().with(names))?;
    let mut edited = 0;
    while let Some(hello) = session.hello()? {
        let host = Clang::new(compiler, &hello, true);
        let point = host.resolve(&point)?.filter(|_| !waiting.is_empty());
        host.watch(&mut session, &Vec::from_iter(&point))?;
        let mut current = None;
        while let Some(message) = session.next()? {
            match message {
                Message::Function(text) => {
                    let live = host.read(text)?;
                    current = waiting.remove(live.function.name.as_str());
                    let write = |listing: Listing<'_>| {
                        let wanted = listing.function()?;
                        if compiler.proves {
                            check_proven(listing, &live.function, &wanted)?;
                        }
                        live.script(&wanted, true).map_err(|fault| listing.error(fault))
                    };
                    let script = current.map_or(Ok(Vec::new()), write)?;
                    edited += usize::from(!script.is_empty());
                    session.reply(&script);
                }
                Message::Refused(fault) => return Err(refusal::<Clang<'_>>(current, fault)),
                Message::End(_) => break,
            }
        }
        if let Some(listing) = waiting.values().min_by_key(|listing| listing.range().start) {
            return Err(listing.error(Fault::new(0, "the compiler did not come to this function")));
        }
        session.reply(b"");
    }
    Ok(Injected { status: session.finish()?, point, edited: Some(edited) })
}

/// The functions that are not as the compiler makes them.
fn edited<'d>(
    dump: &'d Dump,
    original: &Dump,
    point: &Point,
) -> Result<FxHashMap<&'d str, Listing<'d>>> {
    let mut originals: FxHashMap<_, _> =
        original.listings().map(|listing| (listing.name(), Some(listing.text()))).collect();
    let mut edited = FxHashMap::default();
    for listing in dump.listings() {
        let refuse = |cause: String| Err(listing.error(Fault::new(0, cause)));
        match originals.get_mut(listing.name()).map(Option::take) {
            None => return refuse(format!("no function `{}` is compiled {point}", listing.name())),
            Some(None) => return refuse(format!("`{}` is in the dump twice", listing.name())),
            Some(Some(text)) if text == listing.text() => {}
            Some(Some(_)) => _ = edited.insert(listing.name(), listing),
        }
    }
    Ok(edited)
}

/// The functions refer to the module's data, which is the compiler's own.
fn check_same_module(dump: &Dump, original: &Dump, point: &Point) -> Result<()> {
    /// Two commands may name one source by different paths.
    fn lines(module: &[u8]) -> impl Iterator<Item = &[u8]> {
        let lines = module.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        lines.filter(|line| {
            !matches!(line, [] | [b';' | b'!', ..]) && !line.starts_with(b"source_filename")
        })
    }
    let name = dump.source().name();
    let again = format!("regraft dump --{} {}", point.side, point.name());
    let Some(module) = dump.module() else {
        return Err(Error::new(format!(
            "`{name}` has no IR module, to show which compilation it is of"
        ))
        .help(format!(
            "capture with `{again}`, or edit as you compile with `regraft cc --filter`"
        )));
    };
    let mut own = lines(original.module().unwrap_or_default());
    let differing =
        lines(module).map(|line| (line, own.next())).find(|&(line, own)| own != Some(line));
    let Some((line, own)) = differing else { return Ok(()) };
    let text = dump.source().text();
    Err(Error::new(
        "the IR in this dump is not that of the compilation, and only MIR can be edited",
    )
    .at(dump.source().place(line.as_ptr().addr() - text.as_ptr().addr()))
    .note(format!("the compilation has `{}`", lossy(own.unwrap_or_default())))
    .help(format!("capture again with the same source and flags: {again} -- ...")))
}
