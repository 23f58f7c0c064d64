//! Vectors for texts, and for frames whether or not the index has them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::Call;
use super::scoring::Query;
use super::values::Frame;

/// At a tenth of a second each, more than this is a mistake.
const MAX_NEW_FRAMES: usize = 2_000;

impl Call<'_> {
    /// Each with the number of its tokens that did not fit. New texts are encoded side by side.
    pub(super) fn embed_texts(&mut self, texts: &[&str]) -> Result<Vec<(Arc<Query>, usize)>> {
        let (footage, models) = (self.footage, self.models);
        let metadata = footage.index().metadata();
        let key = |text: &str| format!("{} {} {text}", metadata.encoder.weights, metadata.quality);
        if let Some(known) = texts.iter().map(|text| models.texts.get(&key(text))).collect() {
            return Ok(known);
        }
        self.wait(|| {
            let encoder = models.encoder(footage)?.for_text()?;
            let embed = |text: &&str| {
                models.texts.get_or_make(key(text), || {
                    let embedding = encoder.embed(text)?;
                    let query = Query { pooled: embedding.pooled, tokens: embedding.tokens };
                    Ok((query.into(), embedding.dropped_tokens))
                })
            };
            texts.par_iter().map(embed).collect()
        })
    }

    pub(super) fn embed_frames(&mut self, frames: &[Frame]) -> Result<Vec<Arc<Query>>> {
        let (footage, models) = (self.footage, self.models);
        let mut vectors: Vec<_> =
            frames.iter().map(|frame| self.known_vector(frame)).collect::<Result<_>>()?;
        let mut new: Vec<usize> = (0..frames.len()).filter(|&at| vectors[at].is_none()).collect();
        ensure!(
            new.len() <= MAX_NEW_FRAMES,
            "that needs {} frames embedded, past the limit of {MAX_NEW_FRAMES}",
            new.len()
        );
        // In time order the decoder only moves forward.
        new.sort_by(|&a, &b| frames[a].time.total_cmp(&frames[b].time));
        for batch in new.chunks(4 * rayon::current_num_threads()) {
            self.check_deadline()?;
            let embedded: Vec<Vec<f32>> = self.wait(|| {
                let encoder = models.encoder(footage)?;
                let pictures = batch
                    .iter()
                    .map(|&at| footage.square_picture(&frames[at], encoder.picture_side()));
                let (pictures, network) =
                    (pictures.collect::<Result<Vec<_>>>()?, encoder.for_pictures()?);
                pictures.par_iter().map(|picture| network.embed(picture)).collect::<Result<_>>()
            })?;
            for (&at, pooled) in batch.iter().zip(embedded) {
                let query = Arc::new(Query { pooled, tokens: Vec::new() });
                vectors[at] = Some(models.pictures.insert(self.vector_key(&frames[at])?, query));
            }
        }
        Ok(vectors.into_iter().flatten().collect())
    }

    fn known_vector(&self, frame: &Frame) -> Result<Option<Arc<Query>>> {
        let layout = self.footage.layout()?;
        let sample = layout.samples.binary_search(&(layout.timeline.frame_at(frame.time) as u32));
        Ok(match sample {
            Ok(sample) if frame.is_plain() => Some(Arc::new(Query {
                pooled: self.footage.index().vectors()?.get(sample),
                tokens: Vec::new(),
            })),
            _ => self.models.pictures.get(&self.vector_key(frame)?),
        })
    }

    fn vector_key(&self, frame: &Frame) -> Result<String> {
        let metadata = self.footage.index().metadata();
        Ok(format!(
            "{} {} {}",
            metadata.encoder.weights,
            metadata.quality,
            self.footage.picture_key(frame)?
        ))
    }
}
