//! Compares functions by what they mean, and finds the passes that changed them.
//!
//! ```
//! use regraft::Dump;
//! use regraft::diff::{Differ, Options, Status};
//!
//! let plain = Dump::open("fixtures/rtl/ipa-ra.x86_64.asmcons")?;
//! let debug = Dump::open("fixtures/rtl/ipa-ra.x86_64-debug.asmcons")?;
//! let functions = Differ::new(Options::default()).dumps(&plain, &debug)?;
//! assert!(functions.iter().all(|function| function.status == Status::Same));
//! # Ok::<(), regraft::Error>(())
//! ```
//!
//! Each function becomes an *outline* of lines. The two outlines are *aligned*, which also gives one
//! renaming of their registers, blocks and other names. Each pair of lines is then *graded*, with
//! the help of the *values* that they read, and what differs is *described*.

mod align;
mod describe;
mod grade;
mod hash;
mod hidden;
mod history;
mod module;
mod outline;
mod pairing;
mod result;
mod symbols;
mod unit;
mod values;

use std::sync::atomic::{AtomicU8, Ordering};

use rayon::prelude::*;

use crate::dump::{Dump, Listing, WORTH_THREADS};
use crate::model::Function;
use crate::source::{Error, Result};
pub use align::sequence::ALIGNMENT_CAP;
use align::{Alignment, MayBeSame, NEW, OLD};
use grade::Grades;
pub use hidden::Hidden;
pub use history::{Extent, Run, Timeline};
use outline::{Module, Outline, View};
pub use result::{
    Change, Cost, Counts, FunctionDiff, Hunk, Line, LiveRange, Row, Sketch, Split, Status,
};
use symbols::SymbolPair;

/// What is compared, and how much is said of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// The hidden kinds that are compared after all.
    pub shown: Hidden,
    /// Whether an instruction that is only reassigned counts as the same.
    pub ignores_assignment: bool,
    /// Which lines the result holds.
    pub detail: Detail,
    /// Whether RTL keeps its own syntax even where a brief line would show the change.
    pub is_verbatim: bool,
    /// Whether to find [`FunctionDiff::weighted`].
    pub weighs: bool,
    /// Whether to find [`FunctionDiff::ranges`].
    pub follows_ranges: bool,
}

/// Which lines the result of a comparison holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Detail {
    /// None: they are only counted.
    #[default]
    Counts,
    /// Those that differ, and up to this many of their block on each side of them.
    Context(usize),
    /// All of a function that differs, with its graphs.
    Whole,
}

/// Makes comparisons, and remembers what they have hidden.
#[derive(Debug)]
pub struct Differ {
    options: Options,
    hidden: AtomicU8,
}

/// What two functions are compared in.
#[derive(Clone, Copy)]
struct Setting<'s> {
    modules: [&'s Module<'s>; 2],
    may_be_same: MayBeSame<'s>,
    detail: Detail,
    /// Whether they are one function at two passes of one compilation.
    is_one_run: bool,
}

impl<'s> Setting<'s> {
    fn new(modules: [&'s Module<'s>; 2], detail: Detail) -> Self {
        Self { modules, may_be_same: &|_, _| true, detail, is_one_run: false }
    }
}

impl Differ {
    /// Starts with nothing hidden yet.
    pub fn new(options: Options) -> Self {
        Self { options, hidden: AtomicU8::new(0) }
    }

    /// The kinds in which the comparisons so far have passed over a difference.
    pub fn hidden(&self) -> Hidden {
        Hidden::from_bits_retain(self.hidden.load(Ordering::Relaxed))
    }

    fn hide(&self, kinds: Hidden) {
        self.hidden.fetch_or(kinds.bits(), Ordering::Relaxed);
    }

    /// Compares two functions on their own. Lines are counted from the start of each.
    pub fn functions(&self, old: &Function, new: &Function) -> FunctionDiff {
        let none = Module::default();
        let setting = Setting::new([&none; 2], self.options.detail);
        self.compare([old, new], setting).0
    }

    /// Compares two files. The results are in the order of the new one, and then come the functions
    /// that it has lost. Data that belongs to no function comes first, as `(module)`, if it differs.
    pub fn dumps(&self, old: &Dump, new: &Dump) -> Result<Vec<FunctionDiff>> {
        check_dialects(old, new)?;
        let texts = old.module().zip(new.module()).map(<[_; 2]>::from).unwrap_or_default();
        let modules = texts.map(Module::new);
        let data = self.modules([old, new], modules.each_ref());
        let listings = [old, new].map(|dump| dump.listings().collect::<Vec<_>>());
        let pairs = pairing::pair([&listings[OLD], &listings[NEW]])?;
        let (functions, _) = self.unit(&pairs, modules.each_ref(), self.options.detail)?;
        Ok(data.into_iter().chain(functions).collect())
    }

    /// Describes the functions of a file that has no counterpart, as added or as removed.
    pub fn lone_dump(&self, dump: &Dump, status: Status) -> Result<Vec<FunctionDiff>> {
        let pair = |listing| {
            if status == Status::Added { [None, Some(listing)] } else { [Some(listing), None] }
        };
        let pairs: Vec<_> = dump.listings().map(pair).collect();
        let module = Module::new(dump.module().unwrap_or_default());
        Ok(self.unit(&pairs, [&module; 2], self.options.detail)?.0)
    }

    fn listings(
        &self,
        pair: [Option<Listing<'_>>; 2],
        setting: Setting<'_>,
    ) -> Result<(FunctionDiff, Vec<SymbolPair>)> {
        let [old, new] = pair.map(|listing| listing.map(Listing::function).transpose());
        let (mut diff, symbols) = match (old?, new?) {
            (Some(old), Some(new)) => self.compare([&old, &new], setting),
            (Some(old), None) => (self.lone(&old, OLD, setting), Vec::new()),
            (None, Some(new)) => (self.lone(&new, NEW, setting), Vec::new()),
            (None, None) => Default::default(),
        };
        diff.locate(pair);
        pair.into_iter().flatten().for_each(Listing::release);
        Ok((diff, symbols))
    }

    fn compare(
        &self,
        functions: [&Function; 2],
        setting: Setting<'_>,
    ) -> (FunctionDiff, Vec<SymbolPair>) {
        let view = View::new(functions, self.options.shown, !self.hidden() - Hidden::IR);
        let view = if setting.is_one_run { view.within_run(functions) } else { view };
        let outlines =
            [OLD, NEW].map(|side| Outline::new(functions[side], setting.modules[side], view));
        let outlines = outlines.each_ref();
        self.hide(outlines[OLD].tally.differences(&outlines[NEW].tally));
        let alignment = Alignment::new(outlines, setting.may_be_same);
        let grades = Grades::new(outlines, &alignment);
        let options = Options { detail: setting.detail, ..self.options };
        (
            describe::pair(outlines, &alignment, &grades, options),
            symbols::assumed(outlines, &alignment),
        )
    }

    fn lone(&self, function: &Function, side: usize, setting: Setting<'_>) -> FunctionDiff {
        let view = View::new([function; 2], self.options.shown, Hidden::empty());
        let options = Options { detail: setting.detail, ..self.options };
        describe::lone(&Outline::new(function, setting.modules[side], view), side, options)
    }
}

/// Fails unless both dumps are RTL or both are MIR.
pub fn check_dialects(old: &Dump, new: &Dump) -> Result<()> {
    if old.dialect() == new.dialect() {
        return Ok(());
    }
    let [old, new] =
        [old, new].map(|dump| format!("`{}` is {}", dump.source().name(), dump.dialect()));
    Err(Error::new(format!("{old}, but {new}"))
        .note("only the dumps of one compiler's back end can be compared"))
}

/// Maps tasks that read `bytes` in all, in parallel if that pays. Fails as the first of them does.
fn each<T: Sync, R: Send>(
    tasks: &[T],
    bytes: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    match bytes < WORTH_THREADS * 2 {
        true => tasks.iter().map(work).collect(),
        false => {
            tasks.par_iter().with_max_len(4).map(&work).collect::<Vec<_>>().into_iter().collect()
        }
    }
}
