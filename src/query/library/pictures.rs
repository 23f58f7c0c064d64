//! Searching the pictures of indexes that were not all made alike.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::hit::{Kind, LibraryHit, Sought};
use super::indexes::{Library, Skipped};
use crate::base::text::counted;
use crate::base::{Events, Fingerprint};
use crate::models::Fidelity;
use crate::query::embedder::Embedder;
use crate::query::footage::{EncoderSpec, Footage};
use crate::query::scoring::Embedding;
use crate::query::search::SearchOptions;

/// What is sought, as one encoder sees it. It means nothing to the vectors of another.
pub struct PictureQuery {
    weights: Fingerprint,
    /// Each index is scored with the network that made it, as a script would score it.
    embeddings: BTreeMap<Fidelity, Vec<Arc<Embedding>>>,
    good_score: f32,
}

impl PictureQuery {
    /// `None` if no index has pictures.
    pub fn prepare(
        library: &Library,
        sought: Sought<'_>,
        embedder: &Embedder,
        skipped: &mut Vec<Skipped>,
        events: &Events,
    ) -> Result<Option<Self>> {
        let Some(commonest) = library.commonest_encoder() else { return Ok(None) };
        let name = library.encoder.as_ref().unwrap_or(&commonest.name);
        let encoder = embedder.open(name)?;
        let weights = encoder.fingerprint();
        let (mut embeddings, silence) = (BTreeMap::new(), Events::default());
        for used in made_with(library, name, weights, skipped, events)? {
            if embeddings.contains_key(&used.fidelity) {
                continue;
            }
            let spec = EncoderSpec { name: name.clone(), ..used.clone() };
            // A text that is too long is so for every network, and one warning will do.
            let mut supervisor = if embeddings.is_empty() { events } else { &silence };
            let embedded = match sought {
                Sought::Text(text, _) => embedder.texts(&spec, &[text], &mut supervisor)?,
                Sought::Picture(picture) => vec![embedder.picture(&spec, picture)?],
            };
            embeddings.insert(spec.fidelity, embedded);
        }
        let good_score = match sought {
            Sought::Text(..) => encoder.calibration().good_text,
            Sought::Picture(_) => encoder.calibration().good_picture,
        };
        Ok(Some(Self { weights, embeddings, good_score }))
    }

    /// There are none in a video without pictures, or of another encoder.
    pub fn hits(
        &self,
        entry: usize,
        footage: &Footage,
        count: usize,
        events: &Events,
    ) -> Result<Vec<LibraryHit>> {
        let used = footage.encoder().ok();
        let used = used.filter(|used| used.weights == self.weights);
        let Some(queries) = used.and_then(|used| self.embeddings.get(&used.fidelity)) else {
            return Ok(Vec::new());
        };
        let options = SearchOptions { count, ..SearchOptions::default() };
        let hits = footage.search(queries, options, &events)?.into_iter().map(|hit| LibraryHit {
            entry,
            kind: Kind::Picture,
            span: hit.span,
            time: hit.time,
            score: hit.score,
            is_good: hit.score >= self.good_score,
            text: None,
        });
        Ok(hits.collect())
    }
}

/// How each index of these `weights` was made. The others are told, and added to `skipped`.
fn made_with<'a>(
    library: &'a Library,
    name: &str,
    weights: Fingerprint,
    skipped: &mut Vec<Skipped>,
    events: &Events,
) -> Result<Vec<&'a EncoderSpec>> {
    let with_pictures =
        library.entries.iter().filter_map(|entry| Some((entry, entry.encoder.as_ref()?)));
    let (own, others): (Vec<_>, Vec<_>) =
        with_pictures.partition(|(_, used)| used.weights == weights);
    let remedy = format!("`probe index --encoder {name}` rebuilds them");
    ensure!(
        !own.is_empty(),
        "the indexes were made with other weights than those of {name}; {remedy}"
    );
    if let Some((first, used)) = others.first() {
        events.warn(format!(
            "the pictures of {} are left out, as another encoder indexed them ({} for {}); {remedy}",
            counted(others.len(), "video"),
            used.name,
            first.name().display()
        ));
    }
    skipped.extend(others.iter().map(|(entry, used)| Skipped {
        video: entry.name().display().to_string(),
        reason: format!("its pictures were indexed with another encoder, {}", used.name),
    }));
    Ok(own.into_iter().map(|(_, used)| used).collect())
}
