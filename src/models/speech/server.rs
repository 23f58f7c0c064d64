//! Transcribing through an OpenAI-compatible `/audio/transcriptions`.

use std::io::Cursor;

use anyhow::{Context, Result};
use serde::Deserialize;
use ureq::unversioned::multipart::{Form, Part};

use super::cues::Transcript;
use super::vad::{AudioFrame, FRAMES_A_SECOND};
use super::vocabulary::Vocabulary;
use super::windows::{Shape, key_of};
use crate::base::checkpoints::Checkpoints;
use crate::base::{Events, clock};
use crate::media::audio::SAMPLE_RATE;
use crate::models::chat::{ChatClient, Endpoint};
use crate::text::{Cue, LanguageTag};

/// Five minutes are 9.6 MB, of OpenAI's 25. A server times whole segments, not words, so a window
/// keeps its short pauses and ends at a long one.
pub const SHAPE: Shape =
    Shape { length: 300 * FRAMES_A_SECOND, margin: 3 * FRAMES_A_SECOND, joins: false };
const PATH: &str = "/audio/transcriptions";

#[derive(Deserialize)]
struct Reply {
    language: Option<String>,
    text: Option<String>,
    segments: Option<Vec<Segment>>,
}

#[derive(Deserialize)]
struct Segment {
    start: f64,
    end: f64,
    text: String,
    no_speech_prob: Option<f32>,
    avg_logprob: Option<f32>,
}

pub fn transcribe(
    name: &str,
    url: Option<&str>,
    windows: impl Iterator<Item = Result<Vec<AudioFrame>>>,
    language: Option<&LanguageTag>,
    vocabulary: &Vocabulary,
    checkpoints: &dyn Checkpoints,
    events: &Events,
) -> Result<Vec<Transcript>> {
    let endpoint = match url.map(|url| url.trim_end_matches('/').trim_end_matches(PATH)) {
        Some(url) => Endpoint::at_url(name, url, "PROBE_TRANSCRIBER_KEY")?,
        None => Endpoint::of_provider(name)?.context("it needs --transcriber-url")?,
    };
    let client = ChatClient::new(endpoint, events);
    let prompt = vocabulary.list();
    let transcribe = |window: &[AudioFrame]| {
        let sound = wav(window)?;
        let reply = client.upload(PATH, || {
            let file = Part::bytes(&sound).file_name("speech.wav").mime_str("audio/wav")?;
            let form = Form::new().text("response_format", "verbose_json");
            let form = form.text("timestamp_granularities[]", "segment").part("file", file);
            let form = prompt.iter().fold(form, |form, list| form.text("prompt", list));
            Ok(language.iter().fold(form, |form, tag| form.text("language", tag.code)))
        })?;
        let reply = serde_json::from_value(reply).ok();
        reply.and_then(|reply| read(reply, window, vocabulary)).with_context(|| {
            format!("the model {name} gave no timed segments; use one that does, such as whisper-1")
        })
    };
    windows
        .map(|window| {
            window
                .and_then(|window| checkpoints.get_or_make(key_of(&window), || transcribe(&window)))
        })
        .collect()
}

fn wav(frames: &[AudioFrame]) -> Result<Vec<u8>> {
    let format = hound::WavSpec {
        channels: 1,
        sample_rate: SAMPLE_RATE as u32,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, format)?;
    for sample in frames.iter().flat_map(|frame| &frame.samples) {
        writer.write_sample((sample * f32::from(i16::MAX)) as i16)?;
    }
    writer.finalize()?;
    Ok(bytes.into_inner())
}

fn read(reply: Reply, frames: &[AudioFrame], vocabulary: &Vocabulary) -> Option<Transcript> {
    let says_nothing = reply.text.is_some_and(|text| text.trim().is_empty());
    let segments = reply.segments.filter(|all| !all.is_empty()).or(says_nothing.then(Vec::new))?;
    let spoken = segments.iter().filter(|segment| !vocabulary.is_echoed_by(&segment.text));
    Some(Transcript {
        cues: spoken.filter_map(|segment| cue(segment, frames)).collect(),
        language: reply.language.as_deref().and_then(LanguageTag::parse),
    })
}

/// The segment without the silence at its ends, or nothing if it is all silence.
fn cue(segment: &Segment, frames: &[AudioFrame]) -> Option<Cue> {
    let frame = |seconds: f64| ((seconds * FRAMES_A_SECOND as f64) as usize).min(frames.len());
    let first = frame(segment.start);
    let covered = &frames[first..frame(segment.end).max(first + 1).min(frames.len())];
    let start = covered.iter().find(|frame| frame.is_active)?.time();
    let end = covered.iter().rfind(|frame| frame.is_active)?.time() + 1.0 / FRAMES_A_SECOND as f64;
    let text = segment.text.split_whitespace().collect::<Vec<_>>().join(" ");
    // OpenAI's own rule.
    let is_speech = segment.no_speech_prob <= Some(0.6) || segment.avg_logprob >= Some(-1.0);
    (is_speech && !text.is_empty()).then(|| Cue { start, end: clock::tidy(end), text })
}
