//! Vectors for texts and pictures, and for frames whether or not the index has them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use image::RgbImage;
use rayon::prelude::*;

use super::footage::{EncoderSpec, Footage};
use super::frame::Frame;
use super::scoring::Embedding;
use super::supervisor::Supervisor;
use crate::base::cache::{Lazy, Lru};
use crate::base::stash::Stash;
use crate::base::text::{abbreviate, counted};
use crate::base::{Events, Fingerprint, folders};
use crate::media::resize;
use crate::models::{
    Background, Calibration, Encoder, MULTILINGUAL_ENCODER, ModelFiles, MultilingualEncoder,
    PictureEncoder, SENTENCE_ENCODER, SentenceEncoder, TextEncoder,
};

/// At a tenth of a second each, more than this is a mistake.
const MAX_NEW_FRAMES: usize = 2_000;
/// About 1,300 frames.
const BYTES_ON_DISK: u64 = 4 << 20;

/// It loads each model when it is first needed, and serves any number of videos and threads.
pub struct Embedder {
    encoders: Lru<Arc<Encoder>>,
    towers: Lru<Arc<Towers>>,
    english: Lazy<SentenceEncoder>,
    multilingual: Lazy<MultilingualEncoder>,
    /// Each with the number of its tokens that did not fit.
    texts: Lru<(Arc<Embedding>, usize)>,
    frames: Lru<Arc<Embedding>>,
    /// The next question about a video looks at many of the same frames.
    stored_frames: Stash,
    sentences: Lru<Arc<[f32]>>,
    events: Events,
}

/// Which sentence encoder. Vectors of one mean nothing to the other.
#[derive(Debug, Clone, Copy)]
pub(super) enum Languages {
    English,
    Many,
}

struct Towers {
    encoder: Arc<Encoder>,
    text: Lazy<(TextEncoder, Background)>,
    pictures: Lazy<PictureEncoder>,
}

impl Embedder {
    /// `events` hears of downloads.
    pub fn new(events: &Events) -> Self {
        Self {
            // A folder may hold indexes of the default encoder and of the one before it.
            encoders: Lru::new(2),
            towers: Lru::new(2),
            english: Lazy::default(),
            multilingual: Lazy::default(),
            texts: Lru::new(512),
            frames: Lru::new(20_000),
            stored_frames: Stash::new(
                folders::cache().map(|all| all.join("frames")),
                BYTES_ON_DISK,
            ),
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
        Ok(of_picture(network.embed(&resize(picture, side, side)?)?, Calibration::of(&spec.name)))
    }

    pub fn frames(
        &self,
        footage: &Footage,
        frames: &[Frame],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Arc<Embedding>>> {
        let spec = footage.encoder()?;
        let calibration = Calibration::of(&spec.name);
        let key_of = |frame| anyhow::Ok(key(&spec, &footage.picture_key(frame)?));
        let known = |frame| match indexed_vector(footage, frame)? {
            Some(vector) => Ok(Some(of_picture(vector, calibration))),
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
                let embed = |picture: &RgbImage| {
                    let pixels = Fingerprint::of_bytes(picture).to_string();
                    self.stored_frames.get_or_make(&key(&spec, &pixels), || network.embed(picture))
                };
                let pictures = batch.iter().map(|&at| footage.square_picture(&frames[at], side));
                let pictures = pictures.collect::<Result<Vec<_>>>()?;
                pictures.par_iter().map(embed).collect::<Result<_>>()
            })?;
            for (&at, vector) in batch.iter().zip(embedded) {
                vectors[at] =
                    Some(self.frames.insert(key_of(&frames[at])?, of_picture(vector, calibration)));
            }
        }
        Ok(vectors.into_iter().flatten().collect())
    }

    /// Frames of `source`, as the encoder of `target` sees them.
    pub fn frames_for(
        &self,
        target: &Footage,
        source: &Footage,
        frames: &[Frame],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Arc<Embedding>>> {
        let spec = target.encoder()?;
        if source.encoder()?.weights == spec.weights {
            return self.frames(source, frames, supervisor);
        }
        let embed = |frame| self.picture(&spec, &source.picture(frame)?);
        supervisor.wait(|| frames.iter().map(embed).collect())
    }

    /// Vectors of meaning, which can be compared only with each other.
    pub(super) fn sentences(
        &self,
        languages: Languages,
        texts: &[String],
        supervisor: &mut dyn Supervisor,
    ) -> Result<Vec<Arc<[f32]>>> {
        let key = |text: &String| format!("{languages:?} {text}");
        if let Some(known) = texts.iter().map(|text| self.sentences.get(&key(text))).collect() {
            return Ok(known);
        }
        let files = |name| ModelFiles::locate(name, &self.events);
        let vectors: Vec<Vec<f32>> = supervisor.wait(|| match languages {
            Languages::English => {
                let load = || SentenceEncoder::load(&files(SENTENCE_ENCODER)?);
                let encoder = self.english.get_or_make(load)?;
                texts.par_iter().map(|text| encoder.embed(text)).collect()
            }
            Languages::Many => {
                let load = || MultilingualEncoder::load(&files(MULTILINGUAL_ENCODER)?);
                let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
                self.multilingual.get_or_make(load)?.embed(&texts)
            }
        })?;
        let keep = |(text, vector): (_, Vec<f32>)| self.sentences.insert(key(text), vector.into());
        Ok(texts.iter().zip(vectors).map(keep).collect())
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
        let (network, background) = &*towers.text.get_or_make(|| {
            let network = towers.encoder.text_encoder(spec.fidelity)?;
            let background = towers.encoder.background(&network, spec.fidelity)?;
            Ok((network, background))
        })?;
        let embed = |text: &&str| {
            self.texts.get_or_make(key(spec, text), || {
                let embedded = network.embed(text)?;
                let embedding = Embedding {
                    contrast: Some(background.contrast(&embedded.pooled)),
                    calibration: towers.encoder.calibration().text,
                    pooled: embedded.pooled,
                    tokens: embedded.tokens,
                };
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
                "{} was made with other weights than those of {}; `probe index --drop embeddings` embeds it again",
                spec.index.display(),
                spec.name
            );
            Ok(Arc::new(Towers { encoder, text: Lazy::default(), pictures: Lazy::default() }))
        })
    }
}

fn key(spec: &EncoderSpec, input: &str) -> String {
    format!("{} {:?} {input}", spec.weights, spec.fidelity)
}

fn of_picture(pooled: Vec<f32>, calibration: Calibration) -> Arc<Embedding> {
    Arc::new(Embedding {
        pooled,
        tokens: Vec::new(),
        contrast: None,
        calibration: calibration.picture,
    })
}

fn indexed_vector(footage: &Footage, frame: &Frame) -> Result<Option<Vec<f32>>> {
    let layout = footage.layout()?;
    match layout.samples.binary_search(&(layout.timeline.frame_at(frame.time) as u32)) {
        Ok(sample) if frame.is_plain() => Ok(Some(footage.index().vectors()?.get(sample))),
        _ => Ok(None),
    }
}
