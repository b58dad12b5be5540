//! Differences between functions, for a terminal, a program or a browser.

mod cell;
mod json;
mod marks;
mod page;
mod stat;
mod summary;
mod text;

pub use json::diff_json;
pub use page::{MOST_PAGE_BYTES, Page};
pub use stat::DiffStat;
pub use summary::{divergence, timeline};
pub use text::{DiffText, Layout};
