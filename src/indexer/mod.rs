//! From a video to a current index: where it lives, which tracks it lacks, and the passes that
//! build them.

mod checkpoints;
mod clock;
mod groundwork;
mod location;
mod losses;
mod open;
mod options;
mod ownership;
mod pictures;
mod plan;
mod production;
mod retention;
mod served;
mod sound;
mod sound_choice;
mod sources;
mod subtitle_candidates;
mod subtitle_choice;
mod survey;
mod update;
mod walk;

pub use location::existing_index;
pub use open::{IndexedVideo, Outcome, open_existing, open_if_current, open_or_build};
pub use options::{IndexOptions, Policy, SubtitleChoice};
pub use ownership::check_output;
pub use served::ServedFolder;
pub use walk::Listing;
