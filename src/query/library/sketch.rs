//! A video in an eighth of its index's size: enough to tell whether a search should open it.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;

use crate::base::Events;
use crate::index::Vectors;
use crate::nn::CoarseVectors;
use crate::query::evidence::Evidence;
use crate::query::footage::Footage;
use crate::query::scoring::Embedding;
use crate::text::phrase::Stem;

pub struct Sketch {
    pub pictures: Option<Pictures>,
    pub said: Box<[Stem]>,
    pub written: Box<[Stem]>,
    pub passages: Option<CoarseVectors>,
}

pub struct Pictures {
    vectors: CoarseVectors,
    kept: OnceLock<Vec<f32>>,
    times: Vec<f64>,
    /// The samples of each stretch that can be a hit.
    pieces: Vec<Range<u32>>,
}

impl Sketch {
    pub fn of(footage: &Footage) -> Result<Self> {
        let screen = footage.has_screen_text().then(|| footage.screen_text(&Events::default()));
        let passages = footage.stored_passages();
        Ok(Self {
            pictures: footage.has_pictures().then(|| Pictures::of(footage)).transpose()?,
            said: footage.transcript()?.stems(),
            written: screen.transpose()?.map(|screen| screen.stems()).unwrap_or_default(),
            passages: passages.as_ref().and_then(Vectors::of).map(coarse),
        })
    }
}

impl Pictures {
    fn of(footage: &Footage) -> Result<Self> {
        let (layout, pieces) = (footage.layout()?, footage.searched_pieces()?);
        Ok(Self {
            vectors: coarse(footage.index().vectors()?),
            kept: OnceLock::new(),
            times: (0..layout.samples.len()).map(|sample| layout.sample_time(sample)).collect(),
            pieces: pieces.iter().map(|own| own.start as u32..own.end as u32).collect(),
        })
    }

    /// A time in each of the `count` pieces with the best frames, and roughly its probability.
    pub fn best(&self, query: &Embedding, count: usize) -> Vec<(f64, f32)> {
        let log_odds = query.log_odds_of_all(|vector| self.vectors.products(vector), &self.kept);
        let samples_of = |piece: u32| {
            let Range { start, end } = self.pieces[piece as usize];
            start as usize..end as usize
        };
        let peak =
            |piece| (log_odds[samples_of(piece)].iter().copied().fold(f32::MIN, f32::max), piece);
        let mut peaks: Vec<(f32, u32)> = (0..self.pieces.len() as u32).map(peak).collect();
        if peaks.len() > count {
            peaks.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
            peaks.truncate(count);
        }
        let evidence = Evidence { first_sample: 0, times: self.times[..].into(), log_odds };
        let weighed = |own: Range<usize>| (self.times[own.start], evidence.probability(own));
        peaks.into_iter().map(|(_, piece)| samples_of(piece)).map(weighed).collect()
    }
}

fn coarse(vectors: Vectors<'_>) -> CoarseVectors {
    let count = vectors.values.len() / vectors.dimensions;
    CoarseVectors::new(count, vectors.dimensions, |row| vectors.get(row))
}
