//! The present format: a manifest, the packet table, and a section for each column of each track.

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::column::{Column, ColumnHeader};
use super::container::{self, Container, Tag};
use super::manifest::{FORMAT_VERSION, Metadata, TrackHeader};
use super::section::Section;
use super::table::Table;
use crate::base::atomic::AtomicFile;
use crate::media::Timeline;

const MANIFEST: Tag = *b"MANI";
const COLUMN: Tag = *b"COLM";
const MAX_MANIFEST_BYTES: usize = 4 << 20;

#[derive(Debug, Clone)]
pub struct Track {
    pub header: TrackHeader,
    pub table: Table,
}

/// Everything in an index, fresh from the indexer or borrowed from an older file.
#[derive(Debug, Clone)]
pub struct Contents<'a> {
    pub metadata: Metadata,
    pub timeline: Timeline<'a>,
    pub tracks: Vec<Track>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    #[serde(flatten)]
    metadata: Metadata,
    tracks: Vec<StoredTrack>,
}

#[derive(Serialize, Deserialize)]
struct StoredTrack {
    #[serde(flatten)]
    header: TrackHeader,
    rows: usize,
    columns: Vec<StoredColumn>,
}

#[derive(Serialize, Deserialize)]
struct StoredColumn {
    #[serde(flatten)]
    header: ColumnHeader,
    /// Its place in the table of sections.
    section: usize,
}

/// `None` if the manifest is damaged. No column is read.
pub fn read(container: &Container) -> Option<(Metadata, Vec<Track>)> {
    let bytes = container.records(MANIFEST).filter(|bytes| bytes.len() <= MAX_MANIFEST_BYTES)?;
    let Manifest { metadata, tracks } = serde_json::from_slice(bytes).ok()?;
    let column = |StoredColumn { header, section }| {
        Some(Column { header, section: container.sections.get(section)?.1.clone() })
    };
    let track = |StoredTrack { header, rows, columns }| {
        let columns = columns.into_iter().map(column).collect::<Option<_>>()?;
        Some(Track { header, table: Table { rows, columns } })
    };
    Some((metadata, tracks.into_iter().map(track).collect::<Option<_>>()?))
}

impl Contents<'_> {
    pub fn track(&self, name: &str) -> Option<&Track> {
        self.tracks.iter().find(|track| track.header.name == name)
    }

    pub fn remove(&mut self, name: &str) -> Option<Track> {
        let at = self.tracks.iter().position(|track| track.header.name == name)?;
        Some(self.tracks.remove(at))
    }

    /// Fails now, and not after an hour's work, if an index cannot be written at `path`.
    pub fn check_writable(path: &Path) -> Result<()> {
        // The rename would take the place of a pipe or a device.
        ensure!(path.is_file() || !path.exists(), "{} is not a file", path.display());
        AtomicFile::create(path).map(drop).with_context(|| cannot_write(path))
    }

    /// Writes all of it, or nothing.
    pub fn publish(&self, path: &Path) -> Result<()> {
        let sections = self.sections()?;
        let write = || {
            let file = AtomicFile::create(path)?;
            let mut out = BufWriter::new(file.file());
            container::write(&mut out, FORMAT_VERSION, &sections)?;
            out.flush()?;
            drop(out);
            file.commit()
        };
        write().with_context(|| cannot_write(path))
    }

    fn sections(&self) -> Result<Vec<(Tag, Section)>> {
        let mut sections = vec![
            (container::FRAMES, Section::new(self.timeline.frames.to_vec())),
            (container::SEEK_POINTS, Section::new(self.timeline.seek_points.to_vec())),
        ];
        let mut store = |column: &Column| {
            sections.push((COLUMN, column.section.clone()));
            // The manifest will go before them all.
            StoredColumn { header: column.header.clone(), section: sections.len() }
        };
        let tracks = self.tracks.iter().map(|Track { header, table }| StoredTrack {
            header: header.clone(),
            rows: table.rows,
            columns: table.columns.iter().map(&mut store).collect(),
        });
        let metadata = Metadata {
            built_by: env!("CARGO_PKG_VERSION").to_owned(),
            timing: self.timeline.timing,
            ..self.metadata.clone()
        };
        let manifest = serde_json::to_vec(&Manifest { metadata, tracks: tracks.collect() })?;
        ensure!(
            manifest.len() <= MAX_MANIFEST_BYTES,
            "the tracks' recipes are past the limit of {} MiB",
            MAX_MANIFEST_BYTES >> 20
        );
        sections.insert(0, (MANIFEST, Section::new(manifest)));
        Ok(sections)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {} (choose another place with `probe index -o FILE`)", path.display())
}
