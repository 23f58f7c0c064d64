//! Timed text from a file's sound, by Whisper on this machine or by a server.
//!
//! Sound flows through in 20 ms audio frames that carry their own time. Voice activity detection
//! (`vad`) drops the long pauses, and the rest is cut at its quietest places into windows
//! (`windows`), which are transcribed independently. So memory is flat, every core has work, and a
//! mistake ends with its window.

mod config;
mod cues;
mod decoder;
mod decoding;
mod encoder;
mod local;
mod mel;
mod respelling;
mod server;
mod timing;
mod vad;
mod vocabulary;
mod whisper;
mod windows;

use anyhow::Result;

use crate::base::Events;
use crate::base::checkpoints::Checkpoints;
use crate::text::{Cue, LanguageTag};
use vad::VoiceDetector;
use windows::Windows;

pub use cues::Transcript;
pub use vocabulary::{Hints, Vocabulary};

const DEFAULT_MODEL: &str = "openai/whisper-small";
const SIZES: [&str; 5] = ["tiny", "base", "small", "medium", "large"];
/// OpenAI's one model that returns times. Most other servers accept its name.
const HOSTED_MODEL: &str = "whisper-1";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SpeechModel {
    /// A Hugging Face repository, or a folder's absolute path.
    Local(String),
    /// At an OpenAI-compatible server, or with no URL at the provider that its name starts with.
    Remote { name: String, url: Option<String> },
}

impl Default for SpeechModel {
    fn default() -> Self {
        Self::Local(DEFAULT_MODEL.to_owned())
    }
}

impl SpeechModel {
    /// `None` if the user named neither.
    pub fn named(name: Option<&str>, url: Option<&str>) -> Option<Self> {
        let name = name.or(url.and(Some(HOSTED_MODEL)))?;
        let size = name.strip_prefix("whisper-").unwrap_or(name);
        // `openai/` is a provider and also Whisper's publisher on the hub.
        let is_hosted = name
            .strip_prefix("openai/")
            .is_some_and(|model| model == HOSTED_MODEL || !model.starts_with("whisper-"));
        Some(match std::fs::canonicalize(name) {
            _ if url.is_some() || is_hosted => {
                Self::Remote { name: name.to_owned(), url: url.map(str::to_owned) }
            }
            Ok(folder) if folder.join("config.json").is_file() => {
                Self::Local(folder.to_string_lossy().into_owned())
            }
            // As in OpenAI's own package. On the hub, `whisper-large` is the first of three.
            _ if size == "large" => Self::Local("openai/whisper-large-v3".to_owned()),
            _ if size == "large-v1" => Self::Local("openai/whisper-large".to_owned()),
            _ if size == "turbo" => Self::Local("openai/whisper-large-v3-turbo".to_owned()),
            _ if size.split(['.', '-']).next().is_some_and(|size| SIZES.contains(&size)) => {
                Self::Local(format!("openai/whisper-{size}"))
            }
            _ => Self::Local(name.to_owned()),
        })
    }

    pub fn name(&self) -> &str {
        let (Self::Local(name) | Self::Remote { name, .. }) = self;
        name
    }

    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Remote { .. })
    }
}

/// `read` gives as many samples as it is asked for, or fewer at the end. Without a `language`, it is
/// detected. A window that `checkpoints` hold is not transcribed again.
pub fn transcribe(
    read: impl FnMut(usize) -> Vec<f32> + Send,
    model: &SpeechModel,
    language: Option<&LanguageTag>,
    hints: Hints<'_>,
    checkpoints: &dyn Checkpoints,
    events: &Events,
) -> Result<Transcript> {
    let shape = if model.is_remote() { server::SHAPE } else { local::SHAPE };
    let windows = Windows::new(VoiceDetector::new(read, shape.margin), shape)
        .map(|window| events.check_cancelled().map(|()| window));
    let mut parts = match model {
        SpeechModel::Local(name) => {
            local::transcribe(name, windows, language, hints, checkpoints, events)?
        }
        SpeechModel::Remote { name, url } => {
            let (url, vocabulary) = (url.as_deref(), hints.vocabulary);
            server::transcribe(name, url, windows, language, vocabulary, checkpoints, events)?
        }
    };
    parts.retain(|part| !part.cues.is_empty());
    let language = language.cloned().or_else(|| most_heard(&parts));
    let mut cues: Vec<Cue> = parts.into_iter().flat_map(|part| part.cues).collect();
    cues.sort_by(|a, b| a.start.total_cmp(&b.start));
    Ok(Transcript { cues, language })
}

fn most_heard(parts: &[Transcript]) -> Option<LanguageTag> {
    let mut seconds = std::collections::BTreeMap::<&str, f64>::new();
    for (language, cues) in parts.iter().filter_map(|p| Some((p.language.as_ref()?, &p.cues))) {
        *seconds.entry(language.code).or_default() +=
            cues.iter().map(|cue| cue.end - cue.start).sum::<f64>();
    }
    LanguageTag::parse(seconds.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0)
}

#[cfg(test)]
mod tests;
