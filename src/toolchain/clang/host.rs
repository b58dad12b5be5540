//! One compilation in Clang: its passes, and the points between them.

use std::cell::Cell;

use super::super::launch::{Host, label};
use super::super::llvm::pipeline::{self, is_step};
use super::super::points::{Run, choose, did_not_run};
use super::super::session::{Script, Session};
use super::super::{Compiler, major};
use super::live::Live;
use crate::model::{Dialect, Point, Side};
use crate::source::{Error, Result};
use crate::target::{NEWEST_LLVM, Target};

pub(super) struct Clang<'h> {
    triple: &'h str,
    /// All that the target adds to the pipeline. The plugin can follow any of them with a hook.
    passes: Vec<&'h str>,
    runs: Vec<Run>,
    /// Each run's position in `passes`.
    positions: Vec<usize>,
    /// The passes that this LLVM has, whether or not they run.
    known: &'h str,
    /// Whether metadata is to be numbered as in a file of the whole module, which is slow.
    with_details: bool,
    /// Whether this LLVM may have opcodes and registers that regraft's own tables lack.
    wants_tables: bool,
    target: Cell<Option<&'static Target>>,
}

impl<'h> Clang<'h> {
    pub(super) fn new(compiler: &Compiler, hello: &'h str, with_details: bool) -> Self {
        let mut lines = hello.lines();
        let [triple, passes, known] = [(); 3].map(|()| lines.next().unwrap_or_default());
        let passes: Vec<_> = passes.split_terminator(' ').collect();
        let (positions, runs) = pipeline::runs(&passes).into_iter().unzip();
        let wants_tables = compiler.headers.is_some() || major(&compiler.version) != NEWEST_LLVM;
        let target = Cell::new(Target::from_triple(triple));
        Self { triple, passes, runs, positions, known, with_details, wants_tables, target }
    }

    /// The pass that a point follows. An edit before a pass also comes before the analyses that
    /// the pass reads.
    fn anchor(&self, point: &Point) -> Option<usize> {
        let own = self.positions[self.runs.iter().position(|run| run.name == point.name())?];
        match point.side {
            Side::After => Some(own),
            Side::Before => self.passes[..own].iter().rposition(|pass| is_step(pass)),
        }
    }

    fn runs_pass(&self, pass: &str) -> bool {
        self.runs.iter().any(|run| run.pass == pass)
    }
}

impl Host for Clang<'_> {
    const DIALECT: Dialect = Dialect::Mir;
    type Live = Live;

    fn triple(&self) -> &str {
        self.triple
    }

    fn runs(&self) -> &[Run] {
        &self.runs
    }

    fn resolve(&self, point: &Point) -> Result<Option<Point>> {
        if !self.runs_pass(&point.pass) {
            let is_known =
                is_step(&point.pass) && self.known.split(' ').any(|pass| pass == point.pass);
            return match *point == Point::before_allocation(Dialect::Mir) {
                // Without optimisation, nothing is scheduled.
                true => self.resolve(&Point::parse(Side::Before, "regallocfast")?),
                false if is_known && self.passes.contains(&&*point.pass) => {
                    Err(Error::new(format!("`{}` runs on IR, before there is any MIR", point.pass)))
                }
                false if is_known => Ok(None),
                false => Err(did_not_run(&point.pass)),
            };
        }
        let (run, _) = choose(&self.runs, point)?;
        if point.side == Side::Before && run.name == self.runs[0].name {
            return Err(Error::new(format!("there is no MIR before `{}`", run.name)));
        }
        Ok(Some(Point { side: point.side, pass: run.pass.clone(), instance: run.instance }))
    }

    fn last_point(&self) -> Result<Point> {
        Point::parse(Side::After, self.runs.last().map_or("", |run| &run.name))
    }

    fn watch(&self, session: &mut Session, points: &[&Point]) -> Result<Option<String>> {
        let mut words = Script::default();
        words.words([self.with_details, self.wants_tables].map(u8::from));
        for (point, anchor) in points.iter().filter_map(|point| Some((point, self.anchor(point)?)))
        {
            words.words([anchor]).bytes(label(point).as_bytes());
        }
        session.reply(&words.0);
        if let Some(tables) = session.text()?.filter(|_| self.wants_tables) {
            self.target.update(|target| Some(target?.with_llvm_tables(tables)));
        }
        session.reply(b"");
        let source = session.text()?;
        session.reply(b"");
        Ok(source)
    }

    fn read(&self, message: Vec<u8>) -> Result<Live> {
        Live::read(message, self.target.get())
    }

    fn refusal(cause: &str, locate: impl FnOnce(String) -> Error) -> Error {
        let mut lines = cause.lines().map(|line| line.trim_matches(['-', '*', ' ']));
        let error =
            locate(format!("LLVM does not accept this: {}", lines.next().unwrap_or_default()));
        // The verifier goes on to name the function, the block, the instruction and the operand.
        let details = lines.filter(|line| {
            ["instruction:", "operand", "v. register"].iter().any(|it| line.starts_with(it))
        });
        details.fold(error, Error::note)
    }
}
