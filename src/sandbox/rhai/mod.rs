//! The Rhai front end.
//!
//! Bare Rhai is silently wrong on cells that look ordinary to anyone who knows Python or JavaScript.
//! Where the library can give the expected result it does (`arrays`, `numbers`, `strings`, `variables`);
//! where only the author can, there is a warning (`lints`, `copies`) or an error with a hint (`hints`).

mod arrays;
mod convert;
mod copies;
mod display;
mod engine;
mod error;
mod front_end;
mod helpers;
mod hints;
mod lint;
mod lints;
mod numbers;
mod parser;
mod sorting;
mod strings;
mod subtitles;
mod syntax;
mod variables;

pub use front_end::RhaiFrontEnd;
pub use helpers::{STANDARD_LIBRARY, load_helpers};
