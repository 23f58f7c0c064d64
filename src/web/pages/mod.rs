//! The pages, a file each.

mod answer;
mod layout;
mod library;
mod parts;
mod picks;
mod results;
mod video;

pub use answer::answer;
pub use layout::{SCRIPT, STYLE, error};
pub use library::library;
pub use picks::picks;
pub use results::results;
pub use video::video;
