//! The route through LLVM: stop Clang or `llc` at a pass, and start `llc` there again.

mod limits;
mod mend;
mod options;

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use super::command::{CommandLine, joined, scratch};
use super::points::{Run, choose};
use super::{Captured, Compiler, Family, Injected};
use crate::dump::{Dump, Writer, capture_footer, capture_header};
use crate::model::{Capture, Dialect, Point};
use crate::source::{Error, Result, Source, lossy};
use crate::syntax::parser::after;

/// What the pipeline lists that is not a pass of its own, so that nothing can stop there.
const ANALYSES: &str = "aa basic-aa block-freq branch-prob cseinfo domtree edge-bundles \
    gisel-known-bits lazy-block-freq lazy-branch-prob lazy-machine-block-freq livedebugvars \
    liveintervals liveregmatrix livestacks loops machine-block-freq machine-cycles \
    machine-domfrontier machine-loops machine-opt-remark-emitter machine-trace-metrics \
    machinedomtree machinepostdomtree postdomtree reaching-defs-analysis \
    reaching-deps-analysis regallocscoringpass slotindexes spill-code-placement virtregmap";

/// A command that writes assembly to wherever `-o` is added, and how it takes a back-end option.
struct BackEnd {
    command: CommandLine,
    prefix: Option<&'static str>,
    options: Vec<String>,
}

impl BackEnd {
    fn new(compiler: &Compiler) -> Result<Self> {
        if compiler.family == Family::Llc {
            let mut command =
                compiler.command.clone().without(&[], &["-o", "-filetype", "--filetype"]);
            command.arguments.retain(|word| {
                !["o=", "filetype="]
                    .iter()
                    .any(|name| word.to_string_lossy().trim_start_matches('-').starts_with(name))
            });
            let options = options::of_llc(&command);
            return Ok(Self { command, prefix: None, options }.safe_from_pushes(true));
        }
        let job = compiler.command.job()?;
        if !job.command.words().any(|word| matches!(word, "-emit-obj" | "-S")) {
            return Err(Error::new("the command stops at LLVM IR, before there is any MIR")
                .help("leave out `-flto` and `-emit-llvm`"));
        }
        // Stack colouring finds a slot's variable by its name.
        let flags = ["-emit-obj", "-S", "-discard-value-names", "-sys-header-deps", "-MP"];
        let command = job
            .command
            .without(&flags, &["-o", "-dependency-file", "-MT", "-split-dwarf-output"])
            .with(["-S"]);
        let options = options::of_clang(&command);
        Ok(Self { command, prefix: Some("-mllvm"), options }
            .safe_from_pushes(job.triple.contains("86")))
    }

    /// MIR does not record that calls push their arguments, so `llc` would lay out the frame wrongly.
    fn safe_from_pushes(mut self, is_x86: bool) -> Self {
        const OPTION: &str = "-no-x86-call-frame-opt";
        if is_x86 && !self.options.iter().any(|option| option.ends_with(OPTION)) {
            self.command = self.with(OPTION);
            self.options.push(OPTION.to_owned());
        }
        self
    }

    fn with(&self, option: &str) -> CommandLine {
        self.command.clone().with(self.prefix).with([option])
    }

    /// The pipeline from instruction selection on.
    fn runs(&self) -> Result<Vec<Run>> {
        let mut command = self.with("-debug-pass=Arguments").with(["-o", "/dev/null"]);
        // Clang builds the same pipeline for an empty source, which follows `-x LANGUAGE`.
        let language = command
            .arguments
            .iter()
            .rposition(|word| word == "-x")
            .filter(|_| self.prefix.is_some());
        if let Some(source) = language.and_then(|at| command.arguments.get_mut(at + 2)) {
            *source = "/dev/null".into();
        }
        let said = command.output()?.stderr;
        let said = lossy(&said);
        let is_selector = |pass: &str| pass.ends_with("-isel") || pass == "irtranslator";
        let line = said
            .lines()
            .filter_map(|line| line.strip_prefix("Pass Arguments:"))
            .rfind(|line| line.contains("finalize-isel"));
        let passes = line
            .unwrap_or_default()
            .split(" -")
            .map(str::trim)
            .skip_while(|pass| !is_selector(pass));
        let passes: Vec<_> = passes
            .filter(|pass| {
                !pass.ends_with("-asm-printer")
                    && ANALYSES.split(' ').all(|analysis| analysis != *pass)
            })
            .collect();
        let run = |(position, &pass): (usize, &&str)| {
            let count =
                |passes: &[&str]| passes.iter().filter(|&&other| other == pass).count() as u32;
            let instance = (count(&passes) > 1).then(|| count(&passes[..position]));
            Run {
                pass: pass.to_owned(),
                instance,
                name: instance.map_or(pass.to_owned(), |instance| format!("{pass},{instance}")),
            }
        };
        Ok(passes.iter().enumerate().map(run).collect())
    }
}

pub(super) fn passes(compiler: &Compiler) -> Result<Vec<String>> {
    Ok(BackEnd::new(compiler)?.runs()?.into_iter().map(|run| run.name).collect())
}

pub(super) fn capture(
    compiler: &Compiler,
    point: &Point,
    takes: &dyn Fn(&str) -> bool,
    out: &mut dyn Write,
) -> Result<Captured> {
    let back_end = BackEnd::new(compiler)?;
    let runs = back_end.runs()?;
    let (run, instances) = choose(&runs, point)?;
    let point = Point { side: point.side, pass: run.pass.clone(), instance: run.instance };
    let folder = scratch()?;
    let path = folder.path().join("stopped.mir");
    let command = back_end
        .with(&format!("-stop-{}={}", point.side, run.name))
        .with(["-o".as_ref(), path.as_os_str()]);
    let status = command.command().status().map_err(|cause| command.cannot_run(cause))?;
    if !status.success() {
        return Err(compiler.command.failed(status));
    }
    let dump = Dump::new(Source::read(&path)?)?;
    if !dump.listings().all(|listing| takes(listing.name())) {
        let error = Error::new(
            "MIR is captured whole: llc would have nothing to put in a missing function's place",
        );
        return Err(error.help("choose functions afterwards, with `-f` of `print` or `opt`"));
    }
    let triple = dump.module().and_then(|module| {
        after(module, b"target triple = \"")?.split(|&byte| byte == b'"').next()
    });
    let target = lossy(triple.unwrap_or_default()).into_owned();
    let capture = Capture {
        format: Capture::FORMAT,
        compiler: compiler.version.clone(),
        target,
        point: point.clone(),
        options: back_end.options,
    };
    out.write_all(capture_header(Dialect::Mir, &capture).as_bytes())?;
    Writer::new(&dump, &mut *out).finish()?;
    out.write_all(capture_footer(Dialect::Mir).as_bytes())?;
    Ok(Captured { point, instances, functions: dump.listings().len() })
}

pub(super) fn inject(llc: &Compiler, dump: &Dump, point: Point) -> Result<Injected> {
    limits::check_resumable(llc, dump, &point)?;
    let folder = scratch()?;
    let path = folder.path().join("resumed.mir");
    let has_call_sites = mend::write(dump, &path)?;
    let mut wanted = dump.capture().map(|capture| capture.options.clone()).unwrap_or_default();
    wanted.extend(has_call_sites.then(|| "-emit-call-site-info".to_owned()));
    let mut command = llc.command.clone().with(options::to_replay(&llc.command, wanted)?);
    if !options::has(&command, "o") {
        let is_object = command.words().any(|word| word == "obj" || word.ends_with("filetype=obj"));
        let output =
            Path::new(dump.source().name()).with_extension(if is_object { "o" } else { "s" });
        command = command.with([joined(
            "-o=",
            if dump.source().name() == "<stdin>" { Path::new("-") } else { &output },
        )]);
    }
    let command = command.with([format!("-start-{}={}", point.side, point.name())]).with([&path]);
    let output = command
        .command()
        .stdout(Stdio::inherit())
        .output()
        .map_err(|cause| command.cannot_run(cause))?;
    // The mended file has the dump's own lines, so llc's messages fit the dump.
    _ = std::io::stderr().write_all(
        lossy(&output.stderr).replace(&*path.to_string_lossy(), dump.source().name()).as_bytes(),
    );
    Ok(Injected { status: output.status, point, edited: None })
}
