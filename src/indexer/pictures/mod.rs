//! The picture pass: one decoding of the video, in chunks on every core, for all who need pictures.

mod buffer;
mod chunks;
mod pass;
mod sampler;
mod scanner;
mod shortcuts;
mod view;

pub use pass::{PictureJob, PicturePass};
