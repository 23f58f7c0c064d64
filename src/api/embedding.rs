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
    /// Also says how many tokens did not fit.
    pub(super) fn embed_text(&mut self, text: &str) -> Result<(Arc<Query>, usize)> {
        let (footage, models) = (self.footage, self.models);
        let key = format!("{} {text}", footage.index().metadata().encoder.weights);
        if let Some(known) = models.texts.get(&key) {
            return Ok(known);
        }
        let embedding = self.wait(|| models.encoder(footage)?.for_text()?.embed(text))?;
        let query = Query { pooled: embedding.pooled, tokens: embedding.tokens };
        Ok(models.texts.insert(key, (query.into(), embedding.dropped_tokens)))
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
        Ok(format!(
            "{} {}",
            self.footage.index().metadata().encoder.weights,
            self.footage.picture_key(frame)?
        ))
    }
}
