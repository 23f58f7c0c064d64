//! A program's producer, as the indexer wants one.

use anyhow::{Context as _, Result, anyhow, ensure};

use super::picture::Picture;
use super::producer::{Chunk, Needs, Producer, ProducerError, Recipe};
use crate::base::checkpoints::Checkpoints;
use crate::index::{self, Contents, Row, Table, TrackHeader, names};
use crate::indexer::IndexOptions;
use crate::tracks::pictures::{PictureChunk, PictureWork, Sampling};
use crate::tracks::{self, Context, SoundSource, SoundWork, Started, Work};

const SOUND_CHUNK_SAMPLES: usize = 30 * Chunk::SAMPLE_RATE;
const MAX_RATE: f64 = 1000.0;
const MAX_SIDE: u32 = 16_384;
const MAX_NAME_BYTES: usize = 40;
/// For tracks that probe may come to build.
const RESERVED: [&str; 1] = ["transitions"];

pub struct Adapter {
    producer: Box<dyn Producer>,
    needs: Needs,
    header: TrackHeader,
}

impl Adapter {
    pub fn new(producer: impl Producer) -> Result<Self> {
        let Recipe { name, shape, needs, version, model, settings } = producer.recipe();
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        ensure!(
            (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed),
            "{name:?} is no name for a track; use 1 to {MAX_NAME_BYTES} lower-case letters, digits, - and _"
        );
        ensure!(
            !names::is_built_in(&name)
                && !RESERVED.contains(&name.as_str())
                && name != IndexOptions::ALL,
            "the name `{name}` is kept for probe's own track; choose another"
        );
        let described = match &needs {
            &Needs::Pictures { rate, width, height } => {
                ensure!(
                    rate > 0.0 && rate <= MAX_RATE,
                    "the track `{name}` needs {rate} pictures a second, but the rate must be above 0 and at most {MAX_RATE}"
                );
                ensure!(
                    [width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)),
                    "the track `{name}` needs pictures of {width}x{height}, but a side must be from 1 to {MAX_SIDE}"
                );
                serde_json::json!({"pictures": {"rate": rate, "width": width, "height": height}})
            }
            Needs::Sound => serde_json::json!("sound"),
            Needs::Tracks(tracks) => serde_json::json!({"tracks": tracks}),
        };
        let recipe = index::Recipe::new(version, model.as_deref())
            .with("needs", described)
            .with("own", settings);
        Ok(Self {
            producer: Box::new(producer),
            needs,
            header: TrackHeader::new(&name, shape, recipe),
        })
    }

    fn table_of(&self, rows: Result<Vec<Row>, ProducerError>) -> Result<Table> {
        rows.map_err(|error| anyhow!(error))
            .and_then(|rows| Table::of_rows(self.header.shape, rows))
            .with_context(|| format!("cannot build the track `{}`", self.header.name))
    }

    fn produce(&self, chunk: &Chunk) -> Result<Table> {
        self.table_of(self.producer.produce(chunk))
    }

    fn finish(&self, table: &Table) -> Result<Table> {
        Ok(self.table_of(self.producer.finish(table.to_rows()))?.without_empty_columns())
    }

    fn derive(&self, inputs: &[String], contents: &Contents<'_>) -> Result<Table> {
        let tables = inputs.iter().filter_map(|name| contents.track(name));
        let tracks = tables.map(|track| track.table.to_rows()).collect();
        let end = contents.timeline.duration();
        self.finish(&self.produce(&Chunk { end, tracks, ..Chunk::default() })?)
    }
}

impl tracks::Producer for Adapter {
    fn name(&self) -> &str {
        &self.header.name
    }

    fn needs(&self) -> tracks::Needs {
        match self.needs {
            Needs::Pictures { .. } => tracks::Needs::Pictures,
            Needs::Sound => tracks::Needs::Sound,
            Needs::Tracks(_) => tracks::Needs::OnlyTracks,
        }
    }

    fn inputs(&self) -> Vec<&str> {
        match &self.needs {
            Needs::Tracks(tracks) => tracks.iter().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let is_same = (stored.shape, &stored.recipe) == (self.header.shape, &self.header.recipe);
        Ok((!is_same).then(|| format!("the recipe of `{}` has changed", self.header.name)))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let work = match &self.needs {
            &Needs::Pictures { rate, width, height } => {
                let sampling = Sampling::Regular { rate, width, height };
                Work::Pictures(Box::new(FromPictures { adapter: self, sampling, context }))
            }
            Needs::Sound => Work::Sound(Box::new(FromSound(self))),
            Needs::Tracks(inputs) => {
                Work::OnlyTracks(Box::new(|contents| self.derive(inputs, contents)))
            }
        };
        Ok(Started { header: self.header.clone(), work })
    }
}

struct FromPictures<'a> {
    adapter: &'a Adapter,
    sampling: Sampling,
    context: Context<'a>,
}

impl PictureWork for FromPictures<'_> {
    fn sampling(&self) -> Sampling {
        self.sampling
    }

    fn produce(&self, chunk: &mut dyn PictureChunk) -> Result<Table> {
        let pictures = chunk
            .pictures()
            .iter()
            .map(|own| Picture { time: own.time, image: own.picture.clone() });
        let pictures: Vec<Picture> = pictures.collect();
        if pictures.is_empty() {
            return self.adapter.table_of(Ok(Vec::new()));
        }
        let [start, end] = [chunk.frames().start, chunk.frames().end]
            .map(|frame| self.context.timeline.time_of(frame));
        self.adapter.produce(&Chunk { start, end, pictures, ..Chunk::default() })
    }

    fn finish(&self, rows: Table) -> Result<Table> {
        self.adapter.finish(&rows)
    }
}

struct FromSound<'a>(&'a Adapter);

impl SoundWork for FromSound<'_> {
    fn activity(&self) -> &str {
        "listening to"
    }

    fn listen(
        &self,
        source: &mut SoundSource<'_>,
        checkpoints: &dyn Checkpoints,
        _: &mut TrackHeader,
    ) -> Result<Table> {
        let (mut parts, mut position) = (vec![self.0.table_of(Ok(Vec::new()))?], 0);
        for sound in std::iter::repeat_with(|| source(SOUND_CHUNK_SAMPLES))
            .take_while(|sound| !sound.is_empty())
        {
            let piece = [position, position + sound.len() as u64];
            let [start, end] = piece.map(|sample| sample as f64 / Chunk::SAMPLE_RATE as f64);
            let chunk = Chunk { start, end, sound, ..Chunk::default() };
            parts.push(checkpoints.get_or_make(piece, || self.0.produce(&chunk))?);
            position = piece[1];
        }
        let failed = || format!("cannot build the track `{}`", self.0.header.name);
        self.0.finish(&Table::merge(&parts).with_context(failed)?)
    }
}
