//! Compiles through `regraft cc` with nothing to change, which must change no byte of any object.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use xshell::{Shell, cmd};

use super::quietly;
use super::suites::Trial;
use super::toolchain::Toolchain;
use crate::workspace;

/// C++ that throws and catches.
pub fn exceptions() -> Trial {
    let sources = ["fixtures/src/exceptions.cpp", "xtask/workloads/templates.cpp"];
    let (folder, sources) = (workspace::root().to_owned(), sources.map(PathBuf::from).into());
    Trial { name: "C++".to_owned(), folder, sources, ..Trial::default() }
}

pub fn run(regraft: &Path, toolchain: Toolchain, trial: &Trial, flags: &str) -> Result<String> {
    let compare = |source: &PathBuf| {
        let sh = Shell::new()?;
        sh.change_dir(&trial.folder);
        let is_c = source.extension().is_some_and(|it| it == "c");
        let (driver, own) =
            (&toolchain.driver(if is_c { "gcc" } else { "g++" }), &trial.compile_flags);
        let folder = sh.create_temp_dir()?;
        let compile = |launcher: &[&str]| {
            let (level, object) = (flags.split(' '), folder.path().join("object.o"));
            let program = if launcher.is_empty() { "env".as_ref() } else { regraft };
            quietly(cmd!(
                sh,
                "{program} {launcher...} {driver...} {level...} {own...} -w -c {source} -o {object}"
            ))?;
            anyhow::Ok(sh.read_binary_file(object)?)
        };
        let plain = compile(&[])?;
        for launcher in [&["cc", "--"][..], &["cc", "--filter", "cat", "--"]] {
            ensure!(compile(launcher)? == plain, "`{}` changes the object", launcher.join(" "));
        }
        Ok(())
    };
    let sources = trial.sources.par_iter();
    sources.try_for_each(|it| compare(it).with_context(|| format!("in {}", it.display())))?;
    Ok(format!("{} objects are identical at {flags}", trial.sources.len()))
}
