//! GCC's passes, as its plugin lists them, and the points between them.

use rustc_hash::FxHashSet;

use super::super::points::{Run, choose, position};
use super::super::session::{Script, Session};
use crate::model::{Facts, Point, Side};
use crate::source::{Error, Result};

/// What the compiler is able to run.
pub(super) struct Pipeline {
    pub word: u32,
    /// The source that it compiles.
    pub source: String,
    pub runs: Vec<Run>,
}

impl Pipeline {
    pub(super) fn new(hello: &str) -> Self {
        let (passes, source) = hello.split_once('\n').unwrap_or((hello, ""));
        let mut words = passes.split_whitespace();
        let word = words.next().and_then(|word| word.parse().ok()).unwrap_or(8);
        // Two passes share the name `dfinit`, and only one of them runs.
        let mut seen = FxHashSet::default();
        let names: Vec<_> = words.filter(|&name| seen.insert(name)).collect();
        // GCC numbers the runs of a repeated pass in the names of their dumps: `cse1`, `cse2`.
        let family = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let run = |&name: &&str| {
            let pass = family(name);
            let is_repeated = names.iter().filter(|other| family(other) == pass).count() > 1;
            match is_repeated {
                true => {
                    Run { instance: name[pass.len()..].parse().ok(), pass, name: name.to_owned() }
                }
                false => Run { pass: name.to_owned(), instance: None, name: name.to_owned() },
            }
        };
        Self { word, source: source.to_owned(), runs: names.iter().map(run).collect() }
    }

    /// The point by its dump's name, and the names of all the runs of its pass.
    pub(super) fn resolve(&self, point: &Point) -> Result<(Point, Vec<String>)> {
        let (run, instances) = choose(&self.runs, point)?;
        if point.side == Side::Before && run.name == "expand" {
            return Err(Error::new("there is no RTL before `expand`")
                .help("the first point is `--after expand`"));
        }
        Ok((Point { side: point.side, pass: run.name.clone(), instance: None }, instances))
    }

    /// Why an edit at a point would be lost or miscompiled, if it would.
    pub(super) fn why_frozen(&self, point: &Point) -> Option<&'static str> {
        let position = |side, name| position(&self.runs, side, name);
        let here = position(point.side, &point.pass);
        if (position(Side::After, "ira")..=position(Side::Before, "reload")).contains(&here) {
            return Some(
                "`ira` has chosen registers for the insns as they were; edit before `ira` or after `reload`",
            );
        }
        (here >= position(Side::After, "final"))
            .then_some("the assembly has been written; edit before `final`")
    }
}

/// Names the points to stop at, and the edited functions with what was captured of them.
pub(super) fn watch<'a>(
    session: &mut Session,
    points: impl IntoIterator<Item = &'a Point>,
    with_details: bool,
    edited: impl IntoIterator<Item = (&'a str, &'a Facts)>,
) {
    let mut words = Script::default();
    words.words(with_details.then_some("details"));
    points.into_iter().for_each(|point| _ = words.words([point.side]).words([&point.pass]));
    for (caller, facts) in edited {
        for (callee, used) in &facts.callees {
            words.words(["callee"]).bytes(caller.as_bytes()).bytes(callee.as_bytes());
            words.words([used.numbers().count()]).words(used.numbers());
        }
    }
    session.reply(&words.0);
}
