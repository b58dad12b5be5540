//! regraft
pub mod analysis;
pub mod model;
pub mod source;
pub mod syntax;
pub mod target;
