//! Copies a program's sources out of the crate that carries them.
//!
//! Cargo does the download, so its mirrors, proxies and checksums all apply.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::programs::Origin;

/// Makes `destination` hold the sources, unless it holds this version of them already.
pub fn fetch(sh: &Shell, origin: Origin, destination: &Path) -> Result<()> {
    let stamp = destination.join(".origin");
    let wanted = format!("{} {}\n", origin.package, origin.version);
    if sh.read_file(&stamp).is_ok_and(|found| found == wanted) {
        return Ok(());
    }

    let scratch = sh.create_temp_dir()?;
    vendor(sh, origin, scratch.path())?;
    let package = scratch.path().join("vendor").join(origin.package);

    sh.remove_path(destination)?;
    sh.create_dir(destination)?;
    for file in sh.read_dir(package.join(origin.folder))? {
        let is_c = file.extension().is_some_and(|it| it == "c" || it == "h");
        if is_c && !origin.except.iter().any(|name| file.ends_with(name)) {
            sh.copy_file(file, destination)?;
        }
    }
    // Last, so that an interrupted fetch starts again.
    Ok(sh.write_file(stamp, wanted)?)
}

/// Unpacks the crate under `scratch/vendor`, by way of a package that depends on it.
fn vendor(sh: &Shell, origin: Origin, scratch: &Path) -> Result<()> {
    let Origin { package, version, .. } = origin;
    eprintln!("fetching {package} {version}");
    let manifest = format!(
        r#"package = {{ name = "corpus", edition = "2024" }}
           dependencies = {{ {package} = "={version}" }}
           workspace = {{}}"#
    );
    sh.write_file(scratch.join("Cargo.toml"), manifest)?;
    sh.write_file(scratch.join("src/lib.rs"), "")?;

    // From the workspace, so that its toolchain and Cargo configuration hold.
    let vendor = cmd!(sh, "cargo vendor --quiet --respect-source-config");
    let vendor = vendor.arg("--manifest-path").arg(scratch.join("Cargo.toml"));
    Ok(vendor.arg(scratch.join("vendor")).quiet().ignore_stdout().run()?)
}
