//! A video as an editor sees it: frames at one rate, numbered from its start timecode.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;

use super::timecode::Counting;
use crate::media::{StatedTiming, Timeline, VideoFile};
use crate::query::{Footage, Span};

/// What sound alone is cut at.
const SOUND_RATE: f64 = 25.0;

pub struct Source {
    /// Absolute. Where the video was, if it is gone.
    pub path: PathBuf,
    pub has_pictures: bool,
    pub has_sound: bool,
    pub counting: Counting,
    /// All of it, numbered as its timecode has it.
    pub frames: Range<u64>,
    /// Why its frame numbers may not be an editor's.
    pub caveats: Vec<String>,
    /// The time and the number of its first picture.
    first_picture: (f64, u64),
}

impl Source {
    pub fn of(footage: &Footage) -> Result<Self> {
        let (metadata, timeline) = (footage.index().metadata(), footage.index().timeline()?);
        let was = || PathBuf::from(&metadata.video.absolute_path);
        let path = footage.video_path().map_or_else(|| Ok(was()), std::path::absolute)?;
        let (name, mut caveats) = (path.file_name().unwrap_or_default().display(), Vec::new());
        let stated = match (footage.has_pictures(), footage.video_path()) {
            (true, Some(video)) => VideoFile::open(video)?.stated_timing()?,
            (true, None) => {
                caveats.push(format!("{name} is gone, so an editor will not find it, and its timecode is taken to start at zero"));
                StatedTiming::default()
            }
            (false, _) => StatedTiming::default(),
        };
        let rate = match footage.has_pictures().then(|| constant_rate(&timeline, &stated.rates)) {
            Some(Some(rate)) => rate,
            Some(None) => {
                let rate = usual_rate(&timeline, &stated.rates);
                caveats.push(format!(
                    "{name} has a variable frame rate; its timecodes are counted at {} frames a \
                     second, and an editor may land on other frames",
                    (rate * 1e3).round() / 1e3
                ));
                rate
            }
            None => SOUND_RATE,
        };
        let labelled = stated.timecode.and_then(|label| {
            let parsed = Counting::parse(rate, &label);
            let unfit = || {
                format!("the timecode {label:?} of {name} does not fit its rate, so zero is used")
            };
            caveats.extend(parsed.is_none().then(unfit));
            parsed
        });
        // A timecode labels the first picture. Without one, zero is where a player starts.
        let lead = timeline.lead();
        let (counting, first) =
            labelled.unwrap_or((Counting::at(rate), (lead * rate).round() as u64));
        let end = first + (((timeline.duration() - lead) * rate).round() as u64).max(1);
        Ok(Self {
            has_pictures: footage.has_pictures(),
            has_sound: metadata.facts.has_audio,
            counting,
            frames: labelled.map_or(0, |_| first)..end,
            caveats,
            first_picture: (lead, first),
            path,
        })
    }

    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().display().to_string()
    }

    /// At least one frame, unless the span lies past the end.
    pub fn frames_of(&self, span: Span) -> Range<u64> {
        let (time, number) = self.first_picture;
        let nearest = |at: f64| (number as f64 + ((at - time) * self.counting.rate).round()) as u64;
        let Range { start, end } = self.frames;
        let first = nearest(span.start).max(start);
        let first = if first == end { end - 1 } else { first.min(end) };
        first..nearest(span.end).max(first + 1).min(end)
    }
}

/// A whole number or its NTSC twin, if `rate` is that but for rounding.
fn tidied(rate: f64) -> f64 {
    let standard = [rate.round(), rate.round() * 1000.0 / 1001.0];
    standard.into_iter().find(|own| (own / rate - 1.0).abs() < 3e-4).unwrap_or(rate)
}

/// The rate at which every frame comes within a quarter of a frame of its time.
fn constant_rate(timeline: &Timeline<'_>, stated: &[f64]) -> Option<f64> {
    let fits = |rate: &f64| {
        let place = |frame: usize| (timeline.time_of(frame) - timeline.lead()) * rate;
        (1..timeline.frame_count()).all(|frame| (place(frame) - frame as f64).abs() < 0.25)
    };
    let rates = stated.iter().copied().chain([timeline.frame_rate()]);
    rates.flat_map(|rate| [tidied(rate), rate]).find(fits)
}

fn usual_rate(timeline: &Timeline<'_>, stated: &[f64]) -> f64 {
    let gap = |frame: usize| timeline.time_of(frame + 1) - timeline.time_of(frame);
    let mut gaps: Vec<f64> = (0..timeline.frame_count()).map(gap).collect();
    let middle = gaps.len() / 2;
    let median = gaps.select_nth_unstable_by(middle, f64::total_cmp).1.max(1e-3).recip();
    let is_standard = |rate: &f64| rate.fract() == 0.0 || *rate == rate.round() * 1000.0 / 1001.0;
    let mut near = stated.iter().map(|&rate| tidied(rate)).filter(is_standard);
    near.find(|rate| (rate / median - 1.0).abs() < 0.03).unwrap_or(median.round().max(1.0))
}
