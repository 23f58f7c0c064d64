//! A folder of clips, named so that they sort as they were listed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::Events;
use crate::media::{VideoFile, clip};
use crate::query::Footage;

/// The length of the clip of a span that is only a moment.
const MOMENT_SECONDS: f64 = 2.0;
/// It leaves space for the rest of the name within a file system's 255.
const MAX_STEM_BYTES: usize = 120;

pub struct ClipFolder(PathBuf);

impl ClipFolder {
    pub fn create(path: &Path) -> Result<Self> {
        std::fs::create_dir_all(path)
            .and_then(|()| tempfile::tempfile_in(path))
            .with_context(|| format!("cannot save clips in {}", path.display()))?;
        Ok(Self(path.to_owned()))
    }

    pub fn source_of(footage: &Footage) -> Result<&Path> {
        let index = footage.index().path().display();
        footage
            .video_path()
            .with_context(|| format!("a clip needs the video, and that of {index} is gone"))
    }

    /// Saves the `nth` clip, from 1, as `01-talk-1m05s-1m12s.mp4`.
    pub fn save(
        &self,
        nth: usize,
        footage: &Footage,
        [start, end]: [f64; 2],
        events: &Events,
    ) -> Result<PathBuf> {
        let (source, timeline) = (Self::source_of(footage)?, footage.index().timeline()?);
        let span = match start < end {
            true => start..end,
            // The very end of the video stands for its last frame.
            false => start.min(timeline.duration() - 1e-3)..start + MOMENT_SECONDS,
        };
        let stem = source.file_stem().unwrap_or_default().to_string_lossy();
        let stem = &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)];
        let name = format!(
            "{nth:02}-{stem}-{}-{}",
            label(start),
            label(span.end.min(timeline.duration()))
        );
        let has_pictures = footage.has_pictures();
        let path = self.0.join(name + if has_pictures { ".mp4" } else { ".m4a" });
        match has_pictures {
            true => clip::save_video(&VideoFile::open(source)?, &timeline, span, &path, events)?,
            false => clip::save_sound(source, &timeline, span, &path)?,
        }
        Ok(path)
    }
}

fn label(seconds: f64) -> String {
    format!("{}m{:02}s", seconds as u64 / 60, seconds as u64 % 60)
}
