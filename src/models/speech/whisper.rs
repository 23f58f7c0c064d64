//! One pass of Whisper over one window: its language, and its words by greedy decoding.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tokenizers::Tokenizer;

use super::mel::Mel;
use super::network::{Config, Networks, POSITIONS};
use super::ticks::Tick;
use super::timing::{self, Piece};
use crate::models::ModelFiles;
use crate::models::weights::{WEIGHTS_FILE, Weights};
use crate::subtitles::LanguageTag;

/// A window is taken to be in a language, whatever the others are in, from this probability on.
const SURE_OF_LANGUAGE: f32 = 0.9;
/// Fainter windows are amplified to this peak.
const LEAST_PEAK: f32 = 0.25;
/// Decoding is stuck when this many tokens, or three rounds if that is more, only repeat.
const LOOP_TOKENS: usize = 24;

/// `generation_config.json`.
#[derive(Deserialize)]
struct Generation {
    decoder_start_token_id: u32,
    /// The text tokens are those below this one.
    eos_token_id: u32,
    no_timestamps_token_id: u32,
    suppress_tokens: Option<Vec<usize>>,
    /// These two are empty in a model for English alone.
    #[serde(default)]
    lang_to_id: BTreeMap<String, u32>,
    #[serde(default)]
    task_to_id: BTreeMap<String, u32>,
    alignment_heads: Option<Vec<[usize; 2]>>,
}

pub struct Whisper {
    networks: Networks,
    mel: Mel,
    tokenizer: Tokenizer,
    generation: Generation,
    languages: Vec<(LanguageTag, u32)>,
}

/// What is known of a window's language.
#[derive(Clone, Copy)]
pub enum Expected<'a> {
    Unknown,
    Likely(&'a LanguageTag),
    Certain(&'a LanguageTag),
}

pub struct Hearing {
    pub pieces: Vec<Piece>,
    pub language: LanguageTag,
    pub language_probability: f32,
    pub no_speech_probability: f32,
    /// The mean over the tokens.
    pub log_probability: f32,
    /// It went round in a loop or ran out of room; `pieces` has a loop's first round only.
    pub is_stuck: bool,
}

impl Whisper {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let config: Config = files.json("config.json")?;
        let generation: Generation = files.json("generation_config.json")?;
        let weights = Weights::open(&files.get(WEIGHTS_FILE)?)?;
        let languages: Vec<_> = (generation.lang_to_id.iter())
            .filter_map(|(name, &id)| {
                Some((LanguageTag::parse(name.trim_matches(['<', '|', '>']))?, id))
            })
            .collect();
        let ends = [generation.eos_token_id, generation.no_timestamps_token_id];
        let mut ids = languages.iter().map(|(_, id)| id).chain(&ends);
        let unusable = || format!("{} is not a Whisper model that probe can run", files.name());
        ensure!(ids.all(|&id| (1..config.vocab_size).contains(&(id as usize))), unusable());
        // Where the publisher names no heads, those of the later layers serve together.
        let (layers, heads) = (config.decoder_layers, config.decoder_attention_heads);
        let aligned = generation.alignment_heads.clone().unwrap_or_else(|| {
            (layers / 2..layers).flat_map(|at| (0..heads).map(move |head| [at, head])).collect()
        });
        Ok(Self {
            mel: Mel::new(config.num_mel_bins),
            tokenizer: files.tokenizer()?,
            networks: Networks::new(config, &weights, &aligned).with_context(unusable)?,
            generation,
            languages,
        })
    }

    pub fn knows(&self, language: &LanguageTag) -> bool {
        self.token_of(language).is_some() || language.code == "en"
    }

    pub fn hear(&self, ticks: &[Tick], expected: Expected<'_>) -> Result<Hearing> {
        let Generation { eos_token_id: end, no_timestamps_token_id: untimed, .. } = self.generation;
        let mut samples: Vec<f32> = ticks.iter().flat_map(|tick| tick.samples).collect();
        let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| sample.abs().max(peak));
        let gain = peak.clamp(LEAST_PEAK, 1.0) / peak;
        samples.iter_mut().for_each(|sample| *sample *= gain);
        let mut state = self.networks.encode(&self.mel.spectrogram(&samples, 2 * POSITIONS)?)?;

        let opening = self.networks.read(self.generation.decoder_start_token_id, &mut state)?;
        let (language, language_probability) = self.language(&opening.probabilities, expected);
        let task = self.generation.task_to_id.get("transcribe").copied();
        for token in self.token_of(&language).into_iter().chain(task) {
            self.networks.read(token, &mut state)?;
        }
        let (mut tokens, mut attention, mut log_sum) = (Vec::new(), Vec::new(), 0.0);
        let mut is_stuck = true;
        while tokens.len() + 4 < self.networks.config.max_target_positions {
            let last = tokens.last().copied().unwrap_or(untimed);
            let mut next = self.networks.read(last, &mut state)?;
            let (token, probability) = self.likeliest(&mut next.probabilities[..=end as usize]);
            log_sum += probability.ln();
            if token == end {
                is_stuck = false;
                break;
            }
            tokens.push(token);
            attention.push(next.attention);
            if repeated_tail(&tokens) > 0 {
                break;
            }
        }
        let log_probability = log_sum / (tokens.len() + 1) as f32;
        tokens.truncate(tokens.len() - repeated_tail(&tokens));
        let places = timing::follow(&attention[..tokens.len()], ticks);
        Ok(Hearing {
            pieces: self.spell(&tokens, &places)?,
            language,
            language_probability,
            no_speech_probability: opening.probabilities[untimed as usize - 1],
            log_probability,
            is_stuck,
        })
    }

    fn token_of(&self, language: &LanguageTag) -> Option<u32> {
        self.languages.iter().find(|(known, _)| known.code == language.code).map(|(_, id)| *id)
    }

    fn language(&self, probabilities: &[f32], expected: Expected<'_>) -> (LanguageTag, f32) {
        let shares = self.languages.iter().map(|(tag, id)| (tag, probabilities[*id as usize]));
        let total: f32 = shares.clone().map(|(_, share)| share).sum();
        let Some((best, share)) = shares.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return (LanguageTag { code: "en", variant: String::new() }, 1.0);
        };
        match expected {
            Expected::Certain(language) => (language.clone(), 1.0),
            Expected::Likely(language) if share / total < SURE_OF_LANGUAGE => {
                (language.clone(), 0.0)
            }
            _ => (best.clone(), share / total),
        }
    }

    fn likeliest(&self, probabilities: &mut [f32]) -> (u32, f32) {
        for &token in self.generation.suppress_tokens.iter().flatten() {
            probabilities.get_mut(token).into_iter().for_each(|banned| *banned = 0.0);
        }
        let mut best = (self.generation.eos_token_id, f32::MIN_POSITIVE);
        for (token, &probability) in (0..).zip(&*probabilities) {
            if probability > best.1 {
                best = (token, probability);
            }
        }
        best
    }

    /// Tokens are bytes, so outside the Latin alphabet several may make one character.
    fn spell(&self, tokens: &[u32], places: &[usize]) -> Result<Vec<Piece>> {
        let (mut pieces, mut first) = (Vec::new(), 0);
        for last in 0..tokens.len() {
            let text = self.tokenizer.decode(&tokens[first..=last], true);
            let text = text.map_err(anyhow::Error::from_boxed)?;
            if !text.ends_with(char::REPLACEMENT_CHARACTER) {
                let text = text.replace(char::REPLACEMENT_CHARACTER, "");
                pieces.push(Piece { text, place: places[first] });
                first = last + 1;
            }
        }
        Ok(pieces)
    }
}

/// How many tokens at the end only repeat the round before them, if that has become a loop.
pub fn repeated_tail(tokens: &[u32]) -> usize {
    let repeats = |period: usize| {
        let pairs = tokens.iter().rev().zip(tokens.iter().rev().skip(period));
        Some(pairs.take_while(|(a, b)| a == b).count())
            .filter(|&count| count >= LOOP_TOKENS.max(3 * period))
    };
    (1..=tokens.len() / 4).find_map(repeats).unwrap_or(0)
}
