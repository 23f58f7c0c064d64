//! Finding the words that answer a question. Lines are retrieved by their words and their meaning,
//! the stretches around the best are ranked, and only the first few of those are read.

mod lines;
mod odds;
mod reader;

pub use reader::{AnswerFinder, Quote};
