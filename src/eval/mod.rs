//! Running a script or an LLM over a set of questions, and scoring the answers.

mod judge;
mod labels;
mod metrics;
mod predictions;
mod question;
mod results;
mod row;
mod runner;
mod sample;
mod scored;
mod sets;
mod shard;
mod spans;
mod summary;

#[cfg(any(test, fuzzing))]
pub use metrics::score;
pub use predictions::predictions_for;
pub use question::Question;
pub use results::ResultsFolder;
pub use runner::Runner;
pub use sample::Selection;
pub use scored::{Scored, write_scores};
pub use sets::load;
pub use shard::Shard;
pub use summary::{AMOUNTS, Prices, Summary};
