//! Everything that touches FFmpeg: the packet table, exact frames and subtitle streams.

pub mod audio;
pub mod clip;
mod container;
mod damage;
mod demuxer;
mod downmix;
pub mod drawing;
mod ffi;
mod fields;
mod lead;
mod order;
mod packets;
mod picture;
mod reader;
mod scan;
mod sound_tracks;
mod splice;
mod start;
mod subtitle_stream;
mod thumbnail;
mod timeline;
mod tone;
mod viewer;
mod watch;

pub use container::{Orientation, SoundOnly, StatedTiming, VideoFacts, VideoFile};
pub use lead::lead_of;
pub use picture::{Converter, Region, decode_picture, encode_jpeg, fitted, resize};
pub use reader::{DecodedFrame, FrameReader, Shortcuts};
pub use sound_tracks::{SoundTrack, SoundTracks};
pub use start::Start;
pub use subtitle_stream::{SubtitleStream, read_subtitle_stream};
pub use thumbnail::Thumbnail;
pub use timeline::{Stamps, Timeline, Timing};
pub use viewer::Viewer;

#[cfg(test)]
mod tests;
