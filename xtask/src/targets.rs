//! The five targets: how to compile for each, and how to run the result on an x86-64 host.

use std::path::Path;

use xshell::{Cmd, Shell};

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    /// The prefix of Debian's cross tools.
    pub triple: &'static str,
    /// Debian's name for the architecture.
    pub debian: &'static str,
    /// `None` where the host runs the target's static binaries itself.
    emulator: Option<&'static str>,
}

pub const X86_64: Target =
    Target { name: "x86_64", triple: "x86_64-linux-gnu", debian: "amd64", emulator: None };

pub const I686: Target =
    Target { name: "i686", triple: "i686-linux-gnu", debian: "i386", emulator: None };

pub const AARCH64: Target = Target {
    name: "aarch64",
    triple: "aarch64-linux-gnu",
    debian: "arm64",
    emulator: Some("qemu-aarch64"),
};

pub const RISCV64: Target = Target {
    name: "riscv64",
    triple: "riscv64-linux-gnu",
    debian: "riscv64",
    emulator: Some("qemu-riscv64"),
};

pub const POWERPC64LE: Target = Target {
    name: "powerpc64le",
    triple: "powerpc64le-linux-gnu",
    debian: "ppc64el",
    emulator: Some("qemu-ppc64le"),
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

    /// The command that runs a static `binary` built for this target.
    pub fn command<'sh>(self, sh: &'sh Shell, binary: &Path) -> Cmd<'sh> {
        match self.emulator {
            Some(emulator) => sh.cmd(emulator).arg(binary),
            None => sh.cmd(binary),
        }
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
