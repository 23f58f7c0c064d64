//! Searching the pictures of indexes that were not all made alike.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::entry::{Entry, Skipped};
use super::hit::{Kind, LibraryHit, Sought};
use crate::base::text::counted;
use crate::base::{Cancelled, Events};
use crate::models::Fidelity;
use crate::query::embedder::Embedder;
use crate::query::footage::{EncoderSpec, Footage};
use crate::query::scoring::Embedding;
use crate::query::search::SearchOptions;
use crate::query::supervisor::Supervisor;

/// An encoder's weights, and how closely they were followed.
type Network = (u128, Fidelity);

/// What is sought, as each network sees it. An index is scored with the one that made it, as a
/// script would score it.
#[derive(Default)]
pub struct PictureQuery(HashMap<Network, Vec<Arc<Embedding>>>);

impl PictureQuery {
    /// The indexes whose encoder cannot be had are told and added to `skipped`, unless that is all of
    /// them. `named` is tried first, for weights that have moved.
    pub fn prepare(
        entries: &[Arc<Entry>],
        named: Option<&str>,
        sought: Sought<'_>,
        embedder: &Embedder,
        skipped: &mut Vec<Skipped>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Self> {
        let specs = || entries.iter().filter_map(|entry| Some((entry, entry.encoder.as_ref()?)));
        let named = named.filter(|_| specs().next().is_some());
        let named = named.map(|name| embedder.open(name)).transpose()?;
        let (mut query, silence) = (Self::default(), Events::default());
        let mut failures: Vec<(&EncoderSpec, Error)> = Vec::new();
        for (_, used) in specs() {
            let has_failed = |(other, _): &(&EncoderSpec, _)| {
                (&other.name, other.weights) == (&used.name, used.weights)
            };
            if query.0.contains_key(&network(used)) || failures.iter().any(has_failed) {
                continue;
            }
            let moved = named.as_ref().filter(|named| named.fingerprint() == used.weights);
            let name = moved.map_or(used.name.as_str(), |moved| moved.name()).to_owned();
            // A text that is too long is so for every network, and one warning will do.
            let supervisor: &mut dyn Supervisor =
                if query.0.is_empty() { &mut *supervisor } else { &mut &silence };
            match embed(&EncoderSpec { name, ..used.clone() }, sought, embedder, supervisor) {
                Ok(embedded) => drop(query.0.insert(network(used), embedded)),
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => failures.push((used, error)),
            }
        }
        for (failed, error) in failures {
            if query.is_empty() {
                return Err(error);
            }
            let lost = specs().filter(|(_, used)| {
                (&used.name, used.weights) == (&failed.name, failed.weights)
                    && !query.0.contains_key(&network(used))
            });
            let before = skipped.len();
            skipped.extend(lost.map(|(entry, _)| Skipped {
                video: entry.name().display().to_string(),
                reason: format!("its pictures cannot be searched: {error:#}"),
            }));
            if skipped.len() > before {
                let videos = counted(skipped.len() - before, "video");
                supervisor.warn(format!("the pictures of {videos} are left out: {error:#}"));
            }
        }
        Ok(query)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn for_entry(&self, entry: &Entry) -> Option<&Embedding> {
        Some(self.0.get(&network(entry.encoder.as_ref()?))?.first()?)
    }

    /// All of a video's, or those that hold these `times`. There are none in a video without
    /// pictures, or one whose encoder could not be had.
    pub fn hits(
        &self,
        entry: usize,
        footage: &Footage,
        times: Option<&[f64]>,
        events: &Events,
    ) -> Result<Vec<LibraryHit>> {
        let Some(queries) = footage.encoder().ok().and_then(|used| self.0.get(&network(&used)))
        else {
            return Ok(Vec::new());
        };
        let whole = SearchOptions::default();
        let hit_at = |&time: &f64| {
            let range = (time - whole.window - 1.0, time + whole.window + 1.0).into();
            let near = footage.search(queries, SearchOptions { range, ..whole }, &events)?;
            Ok(near.into_iter().find(|hit| hit.span.overlaps((time, time).into())))
        };
        let hits = match times {
            Some(times) => times.iter().map(hit_at).filter_map(Result::transpose).collect(),
            None => footage.search(queries, whole, &events),
        }?;
        let hits = hits.into_iter().map(|hit| LibraryHit {
            entry,
            kind: Kind::Picture,
            span: hit.span,
            time: hit.time,
            score: hit.score,
            probability: hit.probability,
            text: None,
            is_exact: None,
        });
        Ok(hits.collect())
    }
}

fn network(spec: &EncoderSpec) -> Network {
    (spec.weights.digest(), spec.fidelity)
}

fn embed(
    spec: &EncoderSpec,
    sought: Sought<'_>,
    embedder: &Embedder,
    supervisor: &mut dyn Supervisor,
) -> Result<Vec<Arc<Embedding>>> {
    match sought {
        Sought::Text(text, _) => embedder.texts(spec, &[text], supervisor),
        Sought::Picture(picture) => Ok(vec![embedder.picture(spec, picture)?]),
    }
}
