//! What is found, saved for other programs.

mod captions;
mod clips;
mod edl;
mod file;
mod format;
mod listing;
mod otio;
mod records;
mod source;
mod timecode;

pub use clips::{ClipFolder, choose_sound};
pub use file::ExportFile;
pub use format::Format;
pub use listing::{Listing, Moment, Sort};
