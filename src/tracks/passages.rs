//! The `passages` track: a vector of meaning for the passage that each cue opens.

use anyhow::{Context as _, Result};
use half::f16;

use super::producer::{Context, Needs, Producer, Started, Work};
use crate::index::{Contents, Recipe, Shape, Table, TrackHeader, names};
use crate::models::{MULTILINGUAL_ENCODER, ModelFiles, MultilingualEncoder};
use crate::text::passages::passage_texts;

const VERSION: u32 = 1;
const BATCH: usize = 64;

pub struct Passages {
    /// The track that scripts see as the subtitles.
    pub cues: &'static str,
}

impl Passages {
    pub fn recipe(cues: &str) -> Recipe {
        Recipe::new(VERSION, Some(MULTILINGUAL_ENCODER)).with("cues", cues)
    }
}

impl Producer for Passages {
    fn name(&self) -> &str {
        names::PASSAGES
    }

    fn needs(&self) -> Needs {
        Needs::OnlyTracks
    }

    fn inputs(&self) -> Vec<&str> {
        vec![self.cues]
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let is_other = stored.recipe != Self::recipe(self.cues);
        Ok(is_other.then(|| "the passages are of other cues, or by another model".to_owned()))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let files = ModelFiles::locate(MULTILINGUAL_ENCODER, context.events)?;
        let encoder = MultilingualEncoder::load(&files)?;
        let work = move |contents: &Contents<'_>| {
            let cues = contents.track(self.cues).and_then(|track| track.table.cues());
            let cues = cues.with_context(|| format!("the track `{}` has no cues", self.cues))?;
            let (texts, mut vectors) = (passage_texts(&cues), Vec::new());
            let task = format!("embedding what is said in {}", context.video_name);
            let batches = texts.len().div_ceil(BATCH) as u64;
            for (done, batch) in (1..).zip(texts.chunks(BATCH)) {
                context.events.check_cancelled()?;
                let batch: Vec<&str> = batch.iter().map(String::as_str).collect();
                vectors.extend(encoder.embed(&batch)?.into_iter().flatten().map(f16::from_f32));
                context.events.progress(&task, done, batches);
            }
            Ok(Table::of_times(cues.iter().map(|cue| cue.start).collect()).with("vector", vectors))
        };
        Ok(Started {
            header: TrackHeader::new(names::PASSAGES, Shape::Vectors, Self::recipe(self.cues)),
            work: Work::OnlyTracks(Box::new(work)),
        })
    }
}
