//! Transcribing on this machine, and mending Whisper's habits: it writes something for any noise,
//! it gets caught in loops, and it stops early.

use std::cell::RefCell;
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde::{Deserialize, Serialize};

use super::config::POSITIONS;
use super::cues::{self, Transcript};
use super::timing::Piece;
use super::vad::{AudioFrame, FRAMES_A_SECOND, count_active};
use super::vocabulary::Hints;
use super::whisper::{Expected, Hearing, TRUSTED_LOG_PROBABILITY, Whisper};
use super::windows::{Shape, key_of, quietest};
use crate::base::checkpoints::Checkpoints;
use crate::base::text::counted;
use crate::base::{Events, clock};
use crate::models::ModelFiles;
use crate::nn::on_all_cores;
use crate::text::LanguageTag;

pub const SHAPE: Shape = Shape { length: POSITIONS, margin: 20, joins: true };

/// The first window with speech whose language is this probable sets the video's.
const SETTLES_LANGUAGE: f32 = 0.6;
/// How often a window's parts may be heard again, one within another.
const RETRIES: usize = 3;
/// A stretch with no words but this many active frames may have been passed over.
const SUSPECT_FRAMES: usize = 2 * FRAMES_A_SECOND;
/// 40 dB below a window's loudest frame. The model overlooks such speech until it hears it alone.
const FAINT: f32 = 1e-4;
/// In frames. Given a mere scrap of sound, the model writes a stock phrase.
const SHORTEST_TO_HALVE: usize = 4 * FRAMES_A_SECOND;
/// Words less probable than this are made up.
const LEAST_LOG_PROBABILITY: f32 = -1.5;
/// Below this probability of no speech, leaving a stretch out deserves a warning.
const SURELY_SPEECH: f32 = 0.2;

pub fn transcribe(
    name: &str,
    windows: impl Iterator<Item = Result<Vec<AudioFrame>>> + Send,
    asked: Option<&LanguageTag>,
    hints: Hints<'_>,
    checkpoints: &dyn Checkpoints,
    events: &Events,
) -> Result<Vec<Transcript>> {
    let mut windows = windows.peekable();
    // Silence needs no model.
    if windows.peek().is_none() {
        return Ok(Vec::new());
    }
    let whisper = Whisper::load(&ModelFiles::locate(name, events)?)?;
    if let Some(language) = asked {
        ensure!(whisper.knows(language), "the model {name} does not know the language {language}");
    }
    let listener = Listener { whisper, hints, events };
    let hear = |window: Result<Vec<AudioFrame>>, expected: Expected<'_>| {
        let window = window?;
        checkpoints.get_or_make(key_of(&window), || listener.transcribe(&window, expected))
    };
    let (mut parts, mut settled) = (Vec::new(), None);
    while settled.is_none()
        && let Some(window) = windows.next()
    {
        let expected = asked.map_or(Expected::Unknown, Expected::Certain);
        let part: Heard = on_all_cores(|| hear(window, expected))?;
        let is_sure = part.language_probability >= SETTLES_LANGUAGE;
        if asked.is_some() || (is_sure && !part.transcript.cues.is_empty()) {
            settled.clone_from(&part.transcript.language);
        }
        parts.push(part);
    }
    let likely = settled.as_ref().map_or(Expected::Unknown, Expected::Likely);
    let expected = asked.map_or(likely, Expected::Certain);
    let rest = windows.par_bridge().map(|window| hear(window, expected));
    parts.extend(rest.collect::<Result<Vec<_>>>()?);
    let unclear: Vec<f64> = parts.iter().flat_map(|part| &part.unclear).copied().collect();
    if let Some(first) = unclear.iter().copied().reduce(f64::min) {
        events.warn(format!(
            "left out {} that {name} cannot make out, the first at {}; try a larger \
             --transcriber, or name the --language",
            counted(unclear.len(), "passage"),
            clock::format(first)
        ));
    }
    Ok(parts.into_iter().map(|part| part.transcript).collect())
}

/// All that one window gives.
#[derive(Serialize, Deserialize)]
struct Heard {
    transcript: Transcript,
    language_probability: f32,
    /// The start of each stretch that was left out although it seems to hold speech.
    unclear: Vec<f64>,
}

struct Listener<'a> {
    whisper: Whisper,
    hints: Hints<'a>,
    events: &'a Events,
}

impl Listener<'_> {
    fn transcribe(&self, frames: &[AudioFrame], expected: Expected<'_>) -> Result<Heard> {
        let (hearing, unclear) = (self.hear(frames, expected)?, RefCell::default());
        let (language, language_probability) =
            (Some(hearing.language.clone()), hearing.language_probability);
        let cues = cues::cues(&self.mend(hearing, frames, RETRIES, &unclear)?, frames);
        Ok(Heard {
            transcript: Transcript { cues, language },
            language_probability,
            unclear: unclear.take(),
        })
    }

    /// An accent can mislead the guess at the language, which improbable words then give away.
    fn hear(&self, frames: &[AudioFrame], expected: Expected<'_>) -> Result<Hearing> {
        let first = self.whisper.hear(frames, expected, self.hints)?;
        let is_garbled = first.log_probability < TRUSTED_LOG_PROBABILITY
            && first.no_speech_probability < SURELY_SPEECH;
        let Some(other) = first.runner_up.as_ref().filter(|_| is_garbled) else { return Ok(first) };
        let second = self.whisper.hear(frames, Expected::Certain(other), self.hints)?;
        let is_clear = second.log_probability >= TRUSTED_LOG_PROBABILITY && !second.is_stuck;
        // One close call does not settle the video's language.
        Ok(if is_clear { Hearing { language_probability: 0.0, ..second } } else { first })
    }

    fn mend(
        &self,
        hearing: Hearing,
        frames: &[AudioFrame],
        retries: usize,
        unclear: &RefCell<Vec<f64>>,
    ) -> Result<Vec<Piece>> {
        let Hearing { mut pieces, language, is_stuck, no_speech_probability: doubt, .. } = hearing;
        if !pieces.iter().any(Piece::is_spoken) {
            return Ok(Vec::new());
        }
        let again = |part: Range<usize>| -> Result<Vec<Piece>> {
            self.events.check_cancelled()?;
            let frames = &frames[part.clone()];
            let hearing = self.whisper.hear(frames, Expected::Certain(&language), self.hints)?;
            let pieces = self.mend(hearing, frames, retries - 1, unclear)?.into_iter();
            Ok(pieces
                .map(|piece| Piece { position: piece.position + part.start, ..piece })
                .collect())
        };
        let length = frames.len();
        let may_retry = retries > 0;
        if is_stuck && may_retry && length >= SHORTEST_TO_HALVE && doubt < 0.5 {
            let middle = quietest(frames, length / 3..length * 2 / 3);
            return Ok([again(0..middle)?, again(middle..length)?].concat());
        }
        // The likelier it is that nobody speaks, the surer the model must be of its words.
        if hearing.log_probability < LEAST_LOG_PROBABILITY + doubt {
            if doubt < SURELY_SPEECH {
                unclear.borrow_mut().push(frames[0].time());
            }
            return Ok(Vec::new());
        }
        if may_retry {
            for (before, stretch) in passed_over(&pieces, frames).into_iter().rev() {
                pieces.splice(before..before, again(stretch)?);
            }
        }
        Ok(pieces)
    }
}

/// Stretches with no words that deserve another hearing, each with the piece that follows it: the
/// busiest, and the faint ones. To take them all would multiply the work wherever music plays.
fn passed_over(pieces: &[Piece], frames: &[AudioFrame]) -> Vec<(usize, Range<usize>)> {
    /// The words on either side end within this many frames of their positions.
    const WORD: Range<usize> = 10..40;
    let mut from = None;
    let mut stretches = Vec::new();
    for (nth, piece) in pieces.iter().enumerate().filter(|(_, piece)| piece.is_spoken()) {
        stretches.push((nth, from, Some(piece.position)));
        from = Some(piece.position);
    }
    stretches.push((pieces.len(), from, None));
    let sound = |&(_, after, before): &(usize, Option<usize>, Option<usize>)| {
        &frames[after.unwrap_or(0)..before.unwrap_or(frames.len())]
    };
    stretches.retain(|own| count_active(sound(own)) >= SUSPECT_FRAMES);
    let busiest = stretches.iter().copied().max_by_key(|own| count_active(sound(own)));
    let faint = FAINT * frames.iter().map(|frame| frame.power).fold(0.0, f32::max);
    let is_faint = |frames: &[AudioFrame]| {
        let active = frames.iter().filter(|frame| frame.is_active);
        2 * active.filter(|frame| frame.power < faint).count() > count_active(frames)
    };
    stretches.retain(|own| Some(*own) == busiest || is_faint(sound(own)));
    let between_words = |(nth, after, before): (usize, Option<usize>, Option<usize>)| {
        let start = after.map_or(0, |at| quietest(frames, at + WORD.start..at + WORD.end));
        let end = before.map(|at| quietest(frames, at - WORD.end..at - WORD.start));
        (nth, start..end.unwrap_or(frames.len()))
    };
    stretches.into_iter().map(between_words).collect()
}
