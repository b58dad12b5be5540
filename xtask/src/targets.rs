//! The five targets: how to compile for each, and how to run the result on an x86-64 host.

use std::ffi::OsString;
use std::path::Path;

use xshell::{Cmd, Shell};

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// The prefix of Debian's cross tools.
    pub triple: &'static str,
    /// Debian's name for the architecture.
    pub debian: &'static str,
    emulator: &'static str,
    /// Whether the host runs the target's static binaries itself.
    is_native: bool,
}

pub const X86_64: Target = Target {
    name: "x86_64",
    triple: "x86_64-linux-gnu",
    debian: "amd64",
    emulator: "qemu-x86_64",
    is_native: true,
};

pub const I686: Target = Target {
    name: "i686",
    triple: "i686-linux-gnu",
    debian: "i386",
    emulator: "qemu-i386",
    is_native: true,
};

pub const AARCH64: Target = Target {
    name: "aarch64",
    triple: "aarch64-linux-gnu",
    debian: "arm64",
    emulator: "qemu-aarch64",
    is_native: false,
};

pub const RISCV64: Target = Target {
    name: "riscv64",
    triple: "riscv64-linux-gnu",
    debian: "riscv64",
    emulator: "qemu-riscv64",
    is_native: false,
};

pub const POWERPC64LE: Target = Target {
    name: "powerpc64le",
    triple: "powerpc64le-linux-gnu",
    debian: "ppc64el",
    emulator: "qemu-ppc64le",
    is_native: false,
};

pub const ALL: [Target; 5] = [X86_64, I686, AARCH64, RISCV64, POWERPC64LE];
pub const CROSS: [Target; 4] = [I686, AARCH64, RISCV64, POWERPC64LE];

impl Target {
    pub fn gcc(self) -> String {
        format!("{}-gcc-12", self.triple)
    }

    pub fn gxx(self) -> String {
        format!("{}-g++-12", self.triple)
    }

    pub fn clang_flag(self) -> String {
        format!("--target={}", self.triple)
    }

    /// The words before a static binary of this target that run it, perhaps with a qemu plugin.
    pub fn runner(self, plugin: Option<&Path>) -> Vec<OsString> {
        let words: &[&str] = match plugin {
            // The environment and the kernel's random bytes would change what is executed.
            Some(_) => &["env", "-i", "PATH=/usr/bin", self.emulator, "-seed", "1", "-plugin"],
            None if self.is_native => &[],
            None => &[self.emulator],
        };
        words.iter().map(OsString::from).chain(plugin.map(OsString::from)).collect()
    }

    /// The command that runs a static `binary` built for this target.
    pub fn command<'sh>(self, sh: &'sh Shell, binary: &Path) -> Cmd<'sh> {
        sh.cmd("env").args(self.runner(None)).arg(binary)
    }
}

impl clap::ValueEnum for Target {
    fn value_variants<'a>() -> &'a [Self] {
        &ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(self.name.into())
    }
}
