//! Vectors for texts and pictures, and for frames whether or not the index has them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use image::RgbImage;
use rayon::prelude::*;

use super::footage::{EncoderSpec, Footage};
use super::frame::Frame;
use super::scoring::Embedding;
use super::supervisor::Supervisor;
use crate::base::Events;
use crate::base::cache::{Lazy, Lru};
use crate::base::text::{abbreviate, counted};
use crate::media::resize;
use crate::models::{
    Encoder, ModelFiles, PictureEncoder, SENTENCE_ENCODER, SentenceEncoder, TextEncoder,
};

/// At a tenth of a second each, more than this is a mistake.
const MAX_NEW_FRAMES: usize = 2_000;

/// It loads each model when it is first needed, and serves any number of videos and threads.
pub struct Embedder {
    encoders: Lru<Arc<Encoder>>,
    towers: Lru<Arc<Towers>>,
    sentence_encoder: Lazy<SentenceEncoder>,
    /// Each with the number of its tokens that did not fit.
    texts: Lru<(Arc<Embedding>, usize)>,
    frames: Lru<Arc<Embedding>>,
    sentences: Lru<Arc<[f32]>>,
    events: Events,
}

struct Towers {
    encoder: Arc<Encoder>,
    text: Lazy<TextEncoder>,
    pictures: Lazy<PictureEncoder>,
}

impl Embedder {
    /// `events` hears of downloads.
    pub fn new(events: &Events) -> Self {
        Self {
            encoders: Lru::new(1),
            towers: Lru::new(1),
            sentence_encoder: Lazy::default(),
            texts: Lru::new(512),
            frames: Lru::new(20_000),
            sentences: Lru::new(50_000),
            events: events.clone(),
        }
    }

    /// New texts are encoded side by side.
    pub fn texts(
        &self,
        spec: &EncoderSpec,
        texts: &[&str],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Arc<Embedding>>> {
        let known = texts.iter().map(|text| self.texts.get(&key(spec, text))).collect();
        let embedded: Vec<_> = match known {
            Some(known) => known,
            None => supervisor.wait(|| self.encode_texts(spec, texts))?,
        };
        for (text, &(_, dropped)) in texts.iter().zip(&embedded).filter(|(_, (_, lost))| *lost > 0)
        {
            let (text, dropped) = (abbreviate(text, 40), counted(dropped, "token"));
            supervisor.warn(format!(
                "the query {text:?} is too long for the encoder, which ignores its last {dropped}"
            ));
        }
        Ok(embedded.into_iter().map(|(embedding, _)| embedding).collect())
    }

    /// A picture of any size, from anywhere.
    pub fn picture(&self, spec: &EncoderSpec, picture: &RgbImage) -> Result<Arc<Embedding>> {
        let (side, network) = self.picture_tower(spec)?;
        Ok(of_picture(network.embed(&resize(picture, side, side)?)?))
    }

    pub fn frames(
        &self,
        footage: &Footage,
        frames: &[Frame],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Arc<Embedding>>> {
        let spec = footage.encoder()?;
        let key_of = |frame| anyhow::Ok(key(&spec, &footage.picture_key(frame)?));
        let known = |frame| match indexed_vector(footage, frame)? {
            Some(vector) => Ok(Some(of_picture(vector))),
            None => Ok(self.frames.get(&key_of(frame)?)),
        };
        let mut vectors: Vec<_> = frames.iter().map(known).collect::<Result<_>>()?;
        let mut new: Vec<usize> = (0..frames.len()).filter(|&at| vectors[at].is_none()).collect();
        ensure!(
            new.len() <= MAX_NEW_FRAMES,
            "that needs {} frames embedded, past the limit of {MAX_NEW_FRAMES}",
            new.len()
        );
        // In time order the decoder only moves forward.
        new.sort_by(|&a, &b| frames[a].time.total_cmp(&frames[b].time));
        for batch in new.chunks(4 * rayon::current_num_threads()) {
            supervisor.go_on()?;
            let embedded: Vec<Vec<f32>> = supervisor.wait(|| {
                // A missing video should not cost a download to discover.
                footage.check_video()?;
                let (side, network) = self.picture_tower(&spec)?;
                let pictures = batch.iter().map(|&at| footage.square_picture(&frames[at], side));
                let pictures = pictures.collect::<Result<Vec<_>>>()?;
                pictures.par_iter().map(|picture| network.embed(picture)).collect::<Result<_>>()
            })?;
            for (&at, vector) in batch.iter().zip(embedded) {
                vectors[at] = Some(self.frames.insert(key_of(&frames[at])?, of_picture(vector)));
            }
        }
        Ok(vectors.into_iter().flatten().collect())
    }

    /// Vectors of meaning, which can be compared only with each other.
    pub(super) fn sentences(
        &self,
        texts: &[String],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Arc<[f32]>>> {
        if let Some(known) = texts.iter().map(|text| self.sentences.get(text)).collect() {
            return Ok(known);
        }
        supervisor.wait(|| {
            let load =
                || SentenceEncoder::load(&ModelFiles::locate(SENTENCE_ENCODER, &self.events)?);
            let encoder = self.sentence_encoder.get_or_make(load)?;
            let embed = |text: &String| {
                self.sentences.get_or_make(text.clone(), || Ok(encoder.embed(text)?.into()))
            };
            texts.par_iter().map(embed).collect()
        })
    }

    /// The encoder that goes by this name now, which is kept for the indexes that it made.
    pub(super) fn open(&self, name: &str) -> Result<Arc<Encoder>> {
        let encoder = Encoder::open(ModelFiles::locate(name, &self.events)?)?;
        Ok(self.encoders.insert(encoder.fingerprint().to_string(), encoder.into()))
    }

    fn encode_texts(
        &self,
        spec: &EncoderSpec,
        texts: &[&str],
    ) -> Result<Vec<(Arc<Embedding>, usize)>> {
        let towers = self.towers(spec)?;
        let network = towers.text.get_or_make(|| towers.encoder.text_encoder(spec.fidelity))?;
        let embed = |text: &&str| {
            self.texts.get_or_make(key(spec, text), || {
                let embedded = network.embed(text)?;
                let embedding = Embedding { pooled: embedded.pooled, tokens: embedded.tokens };
                Ok((embedding.into(), embedded.dropped_tokens))
            })
        };
        texts.par_iter().map(embed).collect()
    }

    /// With the side of the squares that it takes.
    fn picture_tower(&self, spec: &EncoderSpec) -> Result<(u32, Arc<PictureEncoder>)> {
        let towers = self.towers(spec)?;
        let network =
            towers.pictures.get_or_make(|| towers.encoder.picture_encoder(spec.fidelity))?;
        Ok((towers.encoder.picture_side(), network))
    }

    fn towers(&self, spec: &EncoderSpec) -> Result<Arc<Towers>> {
        self.towers.get_or_make(key(spec, ""), || {
            let kept = self.encoders.get(&spec.weights.to_string());
            let encoder = kept.map_or_else(|| self.open(&spec.name), Ok)?;
            ensure!(
                encoder.fingerprint() == spec.weights,
                "the weights of {} are not those that made {}; `probe index --drop embeddings` embeds it again",
                spec.name,
                spec.index.display()
            );
            Ok(Arc::new(Towers { encoder, text: Lazy::default(), pictures: Lazy::default() }))
        })
    }
}

fn key(spec: &EncoderSpec, input: &str) -> String {
    format!("{} {:?} {input}", spec.weights, spec.fidelity)
}

fn of_picture(pooled: Vec<f32>) -> Arc<Embedding> {
    Arc::new(Embedding { pooled, tokens: Vec::new() })
}

fn indexed_vector(footage: &Footage, frame: &Frame) -> Result<Option<Vec<f32>>> {
    let layout = footage.layout()?;
    match layout.samples.binary_search(&(layout.timeline.frame_at(frame.time) as u32)) {
        Ok(sample) if frame.is_plain() => Ok(Some(footage.index().vectors()?.get(sample))),
        _ => Ok(None),
    }
}
