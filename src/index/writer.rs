//! Publishing an index: all of it, or nothing.

use std::borrow::Cow;
use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bytemuck::cast_slice;
use half::f16;
use tempfile::NamedTempFile;

use super::container;
use super::records::{self, Metadata, Scene, Shot, StoredCue};
use crate::media::Timeline;
use crate::text::Cue;

/// Everything in an index, fresh from the indexer or borrowed from an older file.
#[derive(Debug, Clone)]
pub struct Contents<'a> {
    pub metadata: Metadata,
    pub timeline: Timeline<'a>,
    pub shots: Cow<'a, [Shot]>,
    pub scenes: Cow<'a, [Scene]>,
    /// The numbers of the embedded frames, ascending.
    pub samples: Cow<'a, [u32]>,
    /// One unit vector for each sample.
    pub vectors: Cow<'a, [f16]>,
    pub cues: Vec<Cue>,
}

/// A place that an index can be written to.
pub struct PendingIndex {
    path: PathBuf,
}

impl PendingIndex {
    /// Fails now, and not after an hour's work, if the folder cannot be written.
    pub fn reserve(path: &Path) -> Result<Self> {
        let pending = Self { path: path.to_owned() };
        pending.temporary_sibling().with_context(|| pending.cannot_write())?;
        Ok(pending)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn publish(self, contents: &Contents<'_>) -> Result<()> {
        let metadata =
            bincode::serde::encode_to_vec(&contents.metadata, bincode::config::standard())?;
        let mut text = String::new();
        let mut cues = Vec::with_capacity(contents.cues.len());
        for cue in &contents.cues {
            let (text_offset, text_length) = (text.len().try_into()?, cue.text.len().try_into()?);
            cues.push(StoredCue { start: cue.start, end: cue.end, text_offset, text_length });
            text.push_str(&cue.text);
        }
        let sections = [
            (records::METADATA, &metadata[..]),
            (records::FRAMES, cast_slice(&contents.timeline.frames)),
            (records::SEEK_POINTS, cast_slice(&contents.timeline.seek_points)),
            (records::SHOTS, cast_slice(&contents.shots)),
            (records::SCENES, cast_slice(&contents.scenes)),
            (records::CUES, cast_slice(&cues)),
            (records::CUE_TEXT, text.as_bytes()),
            (records::SAMPLES, cast_slice(&contents.samples)),
            (records::VECTORS, cast_slice(&contents.vectors)),
        ];
        self.write_and_rename(&sections).with_context(|| self.cannot_write())
    }

    fn write_and_rename(&self, sections: &[(container::Tag, &[u8])]) -> io::Result<()> {
        let temporary = self.temporary_sibling()?;
        let mut out = BufWriter::new(temporary.as_file());
        container::write(&mut out, sections)?;
        out.flush()?;
        drop(out);
        temporary.as_file().sync_all()?;
        temporary.persist(&self.path)?;
        Ok(())
    }

    fn temporary_sibling(&self) -> io::Result<NamedTempFile> {
        let path = std::path::absolute(&self.path)?;
        // The usual mode, less the umask; a temporary file's default would be private.
        let mut builder = tempfile::Builder::new();
        builder.prefix(".probe-").permissions(Permissions::from_mode(0o666));
        builder.tempfile_in(path.parent().unwrap_or(&path)).map_err(|error| error.kind().into())
    }

    fn cannot_write(&self) -> String {
        format!(
            "cannot write {} (choose another place with `probe index -o FILE`)",
            self.path.display()
        )
    }
}
