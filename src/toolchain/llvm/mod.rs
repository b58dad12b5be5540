//! The route through LLVM: stop Clang or `llc` at a pass, and start `llc` there again.

pub(super) mod limits;
pub(super) mod mend;
mod options;
pub(super) mod pipeline;

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use super::command::{CommandLine, joined, scratch};
use super::points::{Run, choose};
use super::{Captured, Compiler, Family, Injected, clang};
use crate::dump::{Dump, Writer, capture_footer};
use crate::model::{Dialect, Point};
use crate::source::{Error, Result, lossy};
use crate::syntax::parser::after;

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
        clang::check_makes_code(&job)?;
        let flags = ["-emit-obj", "-S", "-sys-header-deps", "-MP"];
        let command = job
            .command
            .without(&flags, &["-o", "-dependency-file", "-MT", "-split-dwarf-output"])
            .with(["-S"]);
        let options = options::of_clang(&command);
        Ok(Self { command, prefix: Some("-mllvm"), options }
            .safe_from_pushes(job.triple.contains("86") && !clang::has_plugin(compiler)))
    }

    /// MIR does not record that calls push their arguments, so `llc` would lay out the frame wrongly.
    /// A Clang that takes the plugin needs no `llc`, and its code is left as it is.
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
        let line = said
            .lines()
            .filter_map(|line| line.strip_prefix("Pass Arguments:"))
            .rfind(|line| line.contains("finalize-isel"));
        let passes: Vec<_> = line.unwrap_or_default().split(" -").map(str::trim).collect();
        Ok(pipeline::runs(&passes).into_iter().map(|(_, run)| run).collect())
    }
}

pub(super) fn passes(compiler: &Compiler) -> Result<Vec<String>> {
    Ok(BackEnd::new(compiler)?.runs()?.into_iter().map(|run| run.name).collect())
}

/// A whole compilation, stopped at a point.
pub(super) struct Stopped {
    pub dump: Dump,
    pub point: Point,
    instances: Vec<String>,
    options: Vec<String>,
}

/// `keeps_names` has Clang keep the names of IR values, which it otherwise drops.
pub(super) fn stop(compiler: &Compiler, point: &Point, keeps_names: bool) -> Result<Stopped> {
    let back_end = BackEnd::new(compiler)?;
    let runs = back_end.runs()?;
    let (run, instances) = choose(&runs, point)?;
    let point = Point { side: point.side, pass: run.pass.clone(), instance: run.instance };
    let folder = scratch()?;
    let path = folder.path().join("stopped.mir");
    let status = back_end
        .with(&format!("-stop-{}={}", point.side, run.name))
        .without(if keeps_names { &["-discard-value-names"] } else { &[] }, &[])
        .with(["-o".as_ref(), path.as_os_str()])
        .status()?;
    if !status.success() {
        return Err(compiler.command.failed(status));
    }
    Ok(Stopped { dump: Dump::open(&path)?, point, instances, options: back_end.options })
}

pub(super) fn capture(
    compiler: &Compiler,
    point: &Point,
    takes: &dyn Fn(&str) -> bool,
    out: &mut dyn Write,
) -> Result<Captured> {
    // In llc, stack colouring finds a slot's variable by its name.
    let Stopped { dump, point, instances, options } = stop(compiler, point, true)?;
    if !dump.listings().all(|listing| takes(listing.name())) {
        let error = Error::new(
            "MIR is captured whole: llc would have nothing to put in a missing function's place",
        );
        return Err(error.help("choose functions afterwards, with `-f` of `print` or `opt`"));
    }
    let triple = dump.module().and_then(|module| {
        after(module, b"target triple = \"")?.split(|&byte| byte == b'"').next()
    });
    let target = lossy(triple.unwrap_or_default());
    out.write_all(compiler.record(Dialect::Mir, &target, &point, options).as_bytes())?;
    Writer::new(&dump, &mut *out).finish()?;
    out.write_all(capture_footer(Dialect::Mir).as_bytes())?;
    Ok(Captured { point, instances, functions: dump.listings().len() })
}

pub(super) fn inject(llc: &Compiler, dump: &Dump, point: Point) -> Result<Injected> {
    limits::check_resumable(llc, dump, &point)?;
    let folder = scratch()?;
    let path = folder.path().join("resumed.mir");
    let has_call_sites = mend::write(dump, &point, &path)?;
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
