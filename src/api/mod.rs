//! The probing functions, free of any script language: JSON values in, a JSON value out.
//!
//! `table` declares them. Each family has a file, which binds script values to `query` or to a chat
//! model and keeps scripts within their limits. The algorithms are in `query`.

mod answer;
mod appearance;
mod args;
mod call;
mod frames;
mod ledger;
mod llm;
mod models;
mod naming;
mod objects;
mod quotes;
mod screen_text;
mod search;
mod signature;
mod structure;
mod table;
mod tracks;
mod transcript;
mod utility;
mod values;
mod videos;
mod vlm;

pub use answer::{Answer, Citation, option_letter, option_letters};
pub use call::{Means, Trace};
pub use frames::frames_in;
pub use ledger::{Budget, Ledger, ModelCall, ModelRole, ModelUsage, Usage};
pub use models::{ModelChoice, Models, Vlm};
pub use naming::{name_video, video_of};
pub use signature::Signature;
pub use table::{Ability, Body, Cost, FUNCTIONS, Function};
pub use values::rounded;
