//! Choosing, by their sketches, the few videos of a large library that a search has to open.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::entry::Entry;
use super::hit::Limit;
use super::pictures::PictureQuery;
use super::sketch::Sketch;
use super::words::paraphrase_probability;
use crate::models::MultilingualEncoder;
use crate::text::phrase::Keywords;

/// So many indexes, or seconds of video, are read sooner than their sketches would pay.
const FEW_VIDEOS: usize = 64;
const FEW_SECONDS: f64 = 10.0 * 3600.0;

/// What to look at in one video.
#[derive(Default)]
pub struct Leads {
    /// A time inside each likely hit in the pictures.
    pub times: Vec<f64>,
    pub has_words: bool,
}

/// By entry. A video with no sketch has `None`, and is searched whole.
pub struct Shortlist(pub HashMap<usize, Option<Leads>>);

/// A likely hit: its rough probability, and its time if it is in the pictures.
type Lead = (f32, Option<f64>);

impl Shortlist {
    pub fn pays(entries: &[Arc<Entry>]) -> bool {
        entries.len() > FEW_VIDEOS
            || entries.iter().map(|entry| entry.duration).sum::<f64>() > FEW_SECONDS
    }

    pub fn by_pictures_and_words(
        entries: &[Arc<Entry>],
        pictures: &PictureQuery,
        [said, written]: [Option<&Keywords>; 2],
        limit: Limit,
    ) -> Self {
        Self::of(entries, limit, |entry, sketch| {
            let mut leads: Vec<Lead> = Vec::new();
            if let Some((frames, query)) = sketch.pictures.as_ref().zip(pictures.for_entry(entry)) {
                let best = frames.best(query, with_margin(limit.per_video));
                leads.extend(best.into_iter().map(|(time, probability)| (probability, Some(time))));
            }
            for (keywords, words) in [(said, &sketch.said), (written, &sketch.written)] {
                let Some(keywords) = keywords else { continue };
                let scores = keywords.scores_in(words).into_iter();
                leads.extend(scores.map(|score| (keywords.probability(score), None)));
            }
            leads
        })
    }

    /// Only passages that may be likelier than `to_beat` count.
    pub fn by_meaning(entries: &[Arc<Entry>], meaning: &[f32], to_beat: f32, limit: Limit) -> Self {
        /// More than a sketch's cosine is off by.
        const DOUBT: f32 = 0.02;
        let mut shortlist = Self::of(entries, limit, |_, sketch| {
            let cosines = sketch.passages.iter().flat_map(|all| all.products(meaning));
            // Neighbouring passages share cues, so a run of related ones is one hit.
            let cosines: Vec<f32> = cosines.map(|cosine| cosine + DOUBT).collect();
            let runs = cosines.split(|&cosine| cosine < MultilingualEncoder::RELATED);
            let best = runs.filter_map(|run| run.iter().copied().reduce(f32::max));
            let likely = best.map(paraphrase_probability).filter(|&own| own > to_beat);
            likely.map(|probability| (probability, None)).collect()
        });
        let unstored = entries.iter().enumerate().filter(|(_, entry)| entry.missing_passages > 0);
        shortlist.0.extend(unstored.map(|(number, _)| (number, None)));
        shortlist
    }

    fn of(
        entries: &[Arc<Entry>],
        limit: Limit,
        leads_in: impl Fn(&Entry, &Sketch) -> Vec<Lead> + Sync,
    ) -> Self {
        let own_leads = |entry: &Arc<Entry>| {
            let mut leads = leads_in(entry, entry.sketch()?);
            leads.sort_by(|a, b| b.0.total_cmp(&a.0));
            leads.truncate(with_margin(limit.per_video));
            Some(leads)
        };
        let each: Vec<Option<Vec<Lead>>> = entries.par_iter().map(own_leads).collect();
        // A video's leads past its share of the hits do not push out another video's.
        let shares = each.iter().flatten().flat_map(|own| own.iter().take(limit.per_video));
        let mut ranked: Vec<f32> = shares.map(|lead| lead.0).collect();
        let count = with_margin(limit.in_all);
        let (mut least, mut ties_left) = (f32::MIN, usize::MAX);
        if count < ranked.len() {
            let (better, last, _) = ranked.select_nth_unstable_by(count, |a, b| b.total_cmp(a));
            // Matches of words have few distinct probabilities. Of equal hits the first are listed.
            (least, ties_left) = (*last, better.iter().filter(|own| *own == last).count());
        }

        let mut chosen = HashMap::new();
        for (number, leads) in each.into_iter().enumerate() {
            let Some(leads) = leads else {
                chosen.insert(number, None);
                continue;
            };
            let mut own = Leads::default();
            for (nth, (probability, time)) in leads.into_iter().enumerate() {
                if probability == least && ties_left > 0 {
                    ties_left -= usize::from(nth < limit.per_video);
                } else if probability <= least {
                    break;
                }
                own.times.extend(time);
                own.has_words |= time.is_none();
            }
            if own.has_words || !own.times.is_empty() {
                chosen.insert(number, Some(own));
            }
        }
        Self(chosen)
    }
}

/// Rough probabilities put some hits a few places too low.
fn with_margin(count: usize) -> usize {
    count.saturating_add(count / 4 + 6)
}
