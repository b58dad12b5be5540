//! Reads GCC RTL dumps and LLVM MIR into one model, rewrites them with passes, and writes them back.
//!
//! A [`Dump`] is a file of [`Listing`]s. Each parses to a [`Function`], which the [`analysis`]
//! module can be asked about:
//!
//! ```
//! use regraft::Dump;
//! use regraft::analysis::{Graph, Loops};
//!
//! let dump = Dump::open("fixtures/rtl/loops.x86_64.asmcons")?;
//! let listing = dump.listings().find(|listing| listing.name() == "nested").unwrap();
//! let function = listing.function()?;
//! let loops = Loops::new(&Graph::new(&function));
//! assert_eq!(function.blocks().map(|block| loops.depth(block)).max(), Some(2));
//! # Ok::<(), regraft::Error>(())
//! ```
//!
//! A function never changes. A [`Pass`] reads one and returns [`Edits`], and a [`Pipeline`] applies
//! them, verifies the result and writes the dump:
//!
//! ```
//! use regraft::{Dump, Pipeline};
//!
//! let dump = Dump::open("fixtures/mir/loops.x86_64.greedy.mir")?;
//! let pipeline: Pipeline = "split-critical-edges<only=loops>".parse()?;
//! let mut rewritten = Vec::new();
//! pipeline.rewrite(&dump, &mut rewritten, |_, _, _| Ok(()))?;
//! assert!(rewritten.len() > dump.source().text().len());
//! # Ok::<(), regraft::Error>(())
//! ```
//!
//! The [`toolchain`] module captures dumps from GCC and Clang, and compiles edited ones.

#![warn(missing_docs)]

// A module uses only those above it.
pub mod source;

pub mod syntax;

pub mod target;

pub mod model;

pub mod analysis;

pub mod edit;

mod mir;
mod rtl;

pub mod dump;

pub mod prove;

pub mod diff;

pub mod passes;

pub mod report;

pub mod toolchain;

pub use dump::{Dump, Listing};
pub use edit::Edits;
pub use model::Function;
pub use passes::{Pass, Pipeline};
pub use source::{Error, Result};
