//! The `text` track: the lines that are written on screen, each once for as long as it stays.

mod changes;
mod clocks;
mod line;
mod merging;
mod patch;
mod watcher;

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;

use self::watcher::{RATE, Watcher};
use super::pictures::{PictureChunk, PictureWork, Sampling};
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::base::cache::lock;
use crate::base::{Events, Fingerprint};
use crate::index::{Recipe, Shape, Table, TrackHeader, names};
use crate::models::ocr::{DEFAULT_OCR, Ocr, OcrFiles};

const VERSION: u32 = 1;
const WEIGHTS: &str = "weights";
const LONGEST_SIDE: u32 = 1920;

pub struct Text {
    /// A repository or a folder.
    model: String,
    /// The user named the model, so another's reading will not do.
    insists_on_model: bool,
    /// The video's, as displayed.
    size: (u32, u32),
    /// For the model's download.
    events: Events,
}

impl Text {
    pub fn new(
        named: Option<&str>,
        stored: Option<&TrackHeader>,
        size: (u32, u32),
        events: &Events,
    ) -> Self {
        let model = Self::model_for(named, stored).to_owned();
        Self { model, insists_on_model: named.is_some(), size, events: events.clone() }
    }

    /// The one that the user names; else the stored track's, unless its folder is gone.
    pub fn model_for<'a>(named: Option<&'a str>, stored: Option<&'a TrackHeader>) -> &'a str {
        let used = stored.and_then(|header| header.recipe.model.as_deref());
        let is_there = |name: &&str| !name.starts_with('/') || std::path::Path::new(name).is_dir();
        named.or(used.filter(is_there)).unwrap_or(DEFAULT_OCR)
    }
}

impl Producer for Text {
    fn name(&self) -> &str {
        names::TEXT
    }

    fn needs(&self) -> Needs {
        Needs::Pictures
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        if !self.insists_on_model || stored.recipe.model.as_ref() == Some(&self.model) {
            return Ok(None);
        }
        // The same weights may go by another name.
        let weights = OcrFiles::locate(&self.model, &self.events)?.fingerprint()?;
        let is_same = stored.setting::<Fingerprint>(WEIGHTS) == Some(weights);
        Ok((!is_same).then(|| "the screen text was read by another model".to_owned()))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let files = OcrFiles::locate(&self.model, context.events)?;
        let recipe = Recipe::new(VERSION, Some(&files.name)).with(WEIGHTS, files.fingerprint()?);
        let header =
            TrackHeader { costly: true, ..TrackHeader::new(names::TEXT, Shape::Spans, recipe) };
        let (width, height) = self.size;
        let scale = (f64::from(LONGEST_SIDE) / f64::from(width.max(height))).min(1.0);
        let scaled = |side: u32| ((f64::from(side) * scale).round() as u32).max(1);
        let work = Watching {
            ocr: Ocr::load(&files)?,
            size: (scaled(width), scaled(height)),
            unfinished: Mutex::default(),
            context,
        };
        Ok(Started { header, work: Work::Pictures(Box::new(work)) })
    }
}

struct Watching<'a> {
    ocr: Ocr,
    size: (u32, u32),
    /// Each waits for the next part of the chunk that begins at its frame.
    unfinished: Mutex<HashMap<usize, Watcher>>,
    context: Context<'a>,
}

impl PictureWork for Watching<'_> {
    fn sampling(&self) -> Sampling {
        Sampling::Regular { rate: RATE, width: self.size.0, height: self.size.1 }
    }

    /// Sightings, of which one line may have many. A chunk's come with its last part.
    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table> {
        let whole = chunk.whole();
        let mut watcher = lock(&self.unfinished).remove(&whole.start).unwrap_or_default();
        for picture in chunk.pictures() {
            self.context.events.check_cancelled()?;
            watcher.see(picture, &self.ocr, self.context)?;
        }
        if chunk.frames().end < whole.end {
            lock(&self.unfinished).insert(whole.start, watcher);
            return Table::of_rows(Shape::Spans, Vec::new());
        }
        // What is still there has been seen until the next chunk's first picture.
        let timeline = self.context.timeline;
        let end =
            (((timeline.time_of(whole.end) - 1e-6) * RATE).ceil() / RATE).min(timeline.duration());
        Table::of_rows(Shape::Spans, watcher.finish(end, &self.ocr, self.context)?)
    }

    fn finish(&self, sightings: Table) -> Result<Table> {
        let lines = merging::of_sightings(sightings.to_rows());
        Ok(Table::of_rows(Shape::Spans, lines)?.without_empty_columns())
    }
}
