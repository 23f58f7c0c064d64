//! The `chapters` track: the video's parts, each with a quoted title and a sentence.

mod boundaries;
mod headings;
mod material;
mod outline;
mod titles;
mod topics;

use anyhow::{Context as _, Result};

use self::material::Material;
pub use self::material::{may_be_slides, needs_captions};
use self::outline::{Chapter, Quote, Source};
use super::producer::{Context, Needs, Producer, Started, Work};
use crate::base::Events;
use crate::base::cache::Lazy;
use crate::index::{Contents, Index, Recipe, Shape, Table, TrackHeader, names};
use crate::models::{MULTILINGUAL_ENCODER, ModelFiles, MultilingualEncoder};
use crate::text::Cue;

const VERSION: u32 = 1;
const INPUTS: &str = "inputs";
const BATCH: usize = 64;

pub struct Chapters {
    /// The track that scripts see as the subtitles.
    cues: Option<String>,
    others: Vec<&'static str>,
}

impl Chapters {
    /// It reads whichever of its tracks `exist`.
    pub fn new(cues: Option<&str>, exists: impl Fn(&str) -> bool) -> Self {
        let others = [names::EMBEDDINGS, names::SCENES, names::TEXT, names::CAPTIONS];
        let others = others.into_iter().filter(|name| exists(name)).collect();
        Self { cues: cues.map(str::to_owned), others }
    }

    /// A change of another track leaves them as they were until they are next used, since that
    /// change must need no model.
    pub fn are_current(index: &Index) -> bool {
        let cues = index.cue_track().map(|track| track.header.name.as_str());
        let producer = Self::new(cues, |name| index.listed(name).is_some());
        index.listed(names::CHAPTERS).is_some_and(|stored| {
            let is_unchanged = |(input, seen): (&String, &u32)| {
                index.listed(input).is_some_and(|now| now.checksum == Some(*seen))
            };
            producer.reads_as(&stored.header) && stored.header.inputs.iter().all(is_unchanged)
        })
    }

    fn reads_as(&self, stored: &TrackHeader) -> bool {
        stored.setting::<Vec<String>>(INPUTS).is_some_and(|inputs| inputs == self.inputs())
    }

    /// The track's rows, with `cues` for the speech.
    pub fn table(contents: &Contents<'_>, cues: &[Cue], events: &Events) -> Result<Table> {
        let encoder = Lazy::default();
        let load = || MultilingualEncoder::load(&ModelFiles::locate(MULTILINGUAL_ENCODER, events)?);
        let embed = |texts: &[&str]| -> Result<Vec<Vec<f32>>> {
            let (encoder, mut vectors) = (encoder.get_or_make(load)?, Vec::new());
            for batch in texts.chunks(BATCH) {
                events.check_cancelled()?;
                vectors.extend(encoder.embed(batch)?);
                events.progress("finding chapters", vectors.len() as u64, texts.len() as u64);
            }
            Ok(vectors)
        };
        let chapters = outline::outline(&Material::of(contents, cues), &embed)?;
        let column = |text: fn(&Chapter) -> &str| Vec::from_iter(chapters.iter().map(text));
        Table::of_spans(chapters.iter().map(|chapter| (chapter.start, chapter.end)))
            .with_texts("text", &column(|own| text_of(own.title.as_ref())))?
            .with_texts("label", &column(|own| source_of(own.title.as_ref())))?
            .with_texts("sentence", &column(|own| text_of(own.sentence.as_ref())))?
            .with_texts("sentence_by", &column(|own| source_of(own.sentence.as_ref())))
    }
}

fn text_of(quote: Option<&Quote>) -> &str {
    quote.map_or("", |quote| &quote.text)
}

fn source_of(quote: Option<&Quote>) -> &'static str {
    quote.map_or("", |quote| match quote.source {
        Source::Heading => "heading",
        Source::Speech => "speech",
        Source::Caption => "caption",
    })
}

impl Producer for Chapters {
    fn name(&self) -> &str {
        names::CHAPTERS
    }

    fn needs(&self) -> Needs {
        Needs::OnlyTracks
    }

    fn inputs(&self) -> Vec<&str> {
        let mut inputs: Vec<&str> = self.others.clone();
        inputs.extend(self.cues.as_deref());
        inputs
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        Ok((!self.reads_as(stored)).then(|| "the chapters are from other tracks".to_owned()))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let work = move |contents: &Contents<'_>| {
            let cues = self.cues.as_deref().map(|name| {
                let cues = contents.track(name).and_then(|track| track.table.cues());
                cues.with_context(|| format!("the track `{name}` has no cues"))
            });
            Self::table(contents, &cues.transpose()?.unwrap_or_default(), context.events)
        };
        let model = self.cues.is_some().then_some(MULTILINGUAL_ENCODER);
        let recipe = Recipe::new(VERSION, model).with(INPUTS, self.inputs());
        Ok(Started {
            header: TrackHeader::new(names::CHAPTERS, Shape::Spans, recipe),
            work: Work::OnlyTracks(Box::new(work)),
        })
    }
}

#[cfg(test)]
mod tests;
