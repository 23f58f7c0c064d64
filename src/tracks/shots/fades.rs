//! Finding fades through black or white: a blank picture that the one beside it grows out of.

use std::ops::Range;

use super::change::{change, distance};
use super::signature::Signature;
use crate::media::{Thumbnail, Timeline};
use crate::tracks::pictures::FrameThumbnail;

/// A blank picture's levels deviate from their mean by no more than this, and the mean is outside
/// `MIDTONES`. In a quick fade the darkest frame may still show a trace.
const BLANK_CONTRAST: f32 = 5.0;
const MIDTONES: Range<f32> = 36.0..220.0;
/// The frames beside the blankest that differ from it by less than this are blank too.
const STILL_BLANK: f32 = 2.5;
/// The seconds for which the blank is part of one fade. A longer one is a shot of its own.
const LONGEST_HOLD: f64 = 1.0;
/// The seconds in which a picture may grow out of the blank, and how far it must get.
const LONGEST_RAMP: f64 = 3.0;
const LEAST_DEPTH: f32 = 12.0;
/// A ramp has ended when it gains less than this share of its mean pace over the next `LOOK_AHEAD` seconds.
const SLOWEST_PACE: f32 = 0.25;
const LOOK_AHEAD: f64 = 0.15;
/// A fade scales the whole picture, so halfway it has this cosine with its end. A thing that walks in has less.
const EVENNESS: f32 = 0.85;
/// Within this many seconds, the same view before and after makes it a flash.
const LONGEST_FLASH: f64 = 1.0;

/// The way from a blank to the picture on one side of it.
struct Ramp {
    /// The first clean picture.
    end: usize,
    is_gradual: bool,
}

struct Pictures<'a> {
    timeline: &'a Timeline<'a>,
    decoded: &'a [FrameThumbnail],
}

/// A blank and its ramps.
pub struct Fade {
    /// From the last clean frame before it to the first after.
    pub frames: Range<usize>,
    /// Where the next shot starts. `None` in a flash, and where the video opens or closes.
    pub boundary: Option<usize>,
}

pub fn find(timeline: &Timeline<'_>, decoded: &[FrameThumbnail]) -> Vec<Fade> {
    let pictures = Pictures { timeline, decoded };
    let contrasts: Vec<f32> = decoded.iter().map(|own| blank_contrast(&own.thumbnail)).collect();
    let indices: Vec<usize> = (0..decoded.len()).collect();
    let is_blank = |at: usize| contrasts[at] <= BLANK_CONTRAST;
    let runs = indices.chunk_by(|&a, &b| is_blank(a) == is_blank(b)).filter(|run| is_blank(run[0]));
    let blankest = runs.filter_map(|run| {
        run.iter().copied().min_by(|&a, &b| contrasts[a].total_cmp(&contrasts[b]))
    });
    blankest.flat_map(|blank| pictures.around(blank)).collect()
}

/// Infinite for a picture that is neither dark nor bright.
fn blank_contrast(Thumbnail { luma, .. }: &Thumbnail) -> f32 {
    let mean = luma.iter().map(|&level| u32::from(level)).sum::<u32>() as f32 / luma.len() as f32;
    if MIDTONES.contains(&mean) {
        return f32::INFINITY;
    }
    let deviations = luma.iter().map(|level| u32::from(level.abs_diff(mean.round() as u8)));
    deviations.sum::<u32>() as f32 / luma.len() as f32
}

impl Pictures<'_> {
    fn picture(&self, at: usize) -> &Thumbnail {
        &self.decoded[at].thumbnail
    }

    fn seconds(&self, a: usize, b: usize) -> f64 {
        let [a, b] = [a, b].map(|at| self.timeline.time_of(self.decoded[at].frame));
        (a - b).abs()
    }

    fn around(&self, blank: usize) -> Vec<Fade> {
        let is_same = |at: &usize| distance(self.picture(*at), self.picture(blank)) < STILL_BLANK;
        let first = (0..blank).rev().take_while(is_same).last().unwrap_or(blank);
        let last = (blank + 1..self.decoded.len()).take_while(is_same).last().unwrap_or(blank);
        let out = self.ramp(blank, (0..=first).rev().collect());
        let into = self.ramp(blank, (last..self.decoded.len()).collect());
        let frame = |at: usize| self.decoded[at].frame;
        let is_brief = self.seconds(first, last) <= LONGEST_HOLD;
        if let (Some(out), Some(into)) = (&out, &into)
            && is_brief
            && (out.is_gradual || into.is_gradual)
        {
            let is_flash = self.seconds(out.end, into.end) <= LONGEST_FLASH
                && self.is_same_view(out.end, into.end);
            let boundary = (!is_flash).then(|| frame(first).midpoint(frame(last)));
            return vec![Fade { frames: frame(out.end)..frame(into.end), boundary }];
        }
        let is_at_an_end = frame(first) == 0 || frame(last) + 1 == self.timeline.frame_count();
        let is_shot = !(is_brief && is_at_an_end);
        let out = out
            .filter(|ramp| ramp.is_gradual)
            .map(|ramp| (frame(ramp.end)..frame(first), frame(first)));
        let into = into
            .filter(|ramp| ramp.is_gradual)
            .map(|ramp| (frame(last)..frame(ramp.end), frame(last) + 1));
        let fade = |(frames, boundary)| Fade { frames, boundary: is_shot.then_some(boundary) };
        out.into_iter().chain(into).map(fade).collect()
    }

    /// `way` leads away from the blank, starting at its edge. `None` if no picture lies that way.
    fn ramp(&self, blank: usize, mut way: Vec<usize>) -> Option<Ramp> {
        let edge = way[0];
        way.truncate(way.partition_point(|&at| self.seconds(edge, at) <= LONGEST_RAMP).max(2));
        let depths: Vec<f32> =
            way.iter().map(|&at| distance(self.picture(at), self.picture(blank))).collect();
        let goes_on = |step: usize| {
            let ahead = (step + 1..way.len())
                .find(|&next| self.seconds(way[step], way[next]) >= LOOK_AHEAD);
            let ahead = ahead.unwrap_or(way.len() - 1);
            let pace = depths[step] / self.seconds(edge, way[step]) as f32;
            depths[ahead] - depths[step]
                > SLOWEST_PACE * pace * self.seconds(way[step], way[ahead]) as f32
        };
        let end = (1..way.len())
            .find(|&step| !goes_on(step))
            .filter(|&end| depths[end] >= LEAST_DEPTH)?;
        let is_partial = |step: &usize| (0.1..0.9).contains(&(depths[*step] / depths[end]));
        let partial: Vec<usize> = (1..end).filter(is_partial).collect();
        let is_even = |halfway: usize| self.cosine_from(blank, way[halfway], way[end]) >= EVENNESS;
        Some(Ramp {
            end: way[end],
            is_gradual: partial.len() >= 2 && is_even(partial[partial.len() / 2]),
        })
    }

    /// Of two pictures' differences from the blank.
    fn cosine_from(&self, blank: usize, a: usize, b: usize) -> f32 {
        let [a, b] = [a, b].map(|at| {
            let levels = self.picture(at).luma.iter().zip(&self.picture(blank).luma);
            crate::base::vector::unit(
                levels.map(|(&own, &blank)| f32::from(own) - f32::from(blank)).collect(),
            )
        });
        crate::base::vector::dot(&a, &b)
    }

    fn is_same_view(&self, a: usize, b: usize) -> bool {
        let (a, b) = (self.picture(a), self.picture(b));
        change(a, b) < LEAST_DEPTH || Signature::of(a).shared_edges(&Signature::of(b)) > 0.5
    }
}
