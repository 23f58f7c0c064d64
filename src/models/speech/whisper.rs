//! One pass of Whisper over one window: its language, and its words by greedy decoding.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tokenizers::Tokenizer;

use super::config::{Config, POSITIONS};
use super::decoder::{Decoder, State};
use super::decoding::{Draft, Rules, decode};
use super::encoder::Encoder;
use super::mel::Mel;
use super::respelling::{respell, text_of};
use super::timing::{self, Piece};
use super::vad::AudioFrame;
use super::vocabulary::Hints;
use crate::models::ModelFiles;
use crate::text::LanguageTag;

/// A window is taken to be in a language, whatever the others are in, from this probability on.
const SURE_OF_LANGUAGE: f32 = 0.9;
/// Fainter windows are amplified to this peak.
const LEAST_PEAK: f32 = 0.25;
/// A draft at least this probable, of a window no likelier than that to lack speech, is trusted.
pub const TRUSTED_LOG_PROBABILITY: f32 = -0.7;
const TRUSTED_NO_SPEECH: f32 = 0.3;

/// `generation_config.json`.
#[derive(Deserialize)]
struct Generation {
    decoder_start_token_id: u32,
    eos_token_id: u32,
    no_timestamps_token_id: u32,
    /// Mostly brackets and musical notes.
    suppress_tokens: Option<Vec<u32>>,
    begin_suppress_tokens: Option<Vec<u32>>,
    /// These two are empty in a model for English alone.
    #[serde(default)]
    lang_to_id: BTreeMap<String, u32>,
    #[serde(default)]
    task_to_id: BTreeMap<String, u32>,
    alignment_heads: Option<Vec<[usize; 2]>>,
}

pub struct Whisper {
    encoder: Encoder,
    decoder: Decoder,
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
    /// The next likeliest language, if this one was a guess.
    pub runner_up: Option<LanguageTag>,
    pub no_speech_probability: f32,
    /// The mean over the tokens.
    pub log_probability: f32,
    /// It went round in a loop or ran out of tokens; `pieces` has a loop's first round only.
    pub is_stuck: bool,
}

impl Whisper {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let config: Config = files.json("config.json")?;
        let generation: Generation = files.json("generation_config.json")?;
        let weights = files.weights()?;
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
        let divides = |heads| config.d_model.checked_rem(heads) == Some(0);
        ensure!(divides(heads) && divides(config.encoder_attention_heads), unusable());
        let (tokenizer, (encoder, decoder)) = rayon::join(
            || files.tokenizer(),
            || {
                rayon::join(
                    || Encoder::new(&config, &weights),
                    || Decoder::new(&config, &weights, &aligned),
                )
            },
        );
        Ok(Self {
            mel: Mel::new(config.num_mel_bins),
            tokenizer: tokenizer?,
            encoder: encoder.with_context(unusable)?,
            decoder: decoder.with_context(unusable)?,
            generation,
            languages,
        })
    }

    pub fn knows(&self, language: &LanguageTag) -> bool {
        self.token_of(language).is_some() || language.code == "en"
    }

    pub fn hear(
        &self,
        frames: &[AudioFrame],
        expected: Expected<'_>,
        hints: Hints<'_>,
    ) -> Result<Hearing> {
        let Generation { eos_token_id: end, no_timestamps_token_id: untimed, .. } = self.generation;
        let mut samples: Vec<f32> = frames.iter().flat_map(|frame| frame.samples).collect();
        let peak = samples.iter().fold(f32::MIN_POSITIVE, |peak, sample| sample.abs().max(peak));
        let gain = peak.clamp(LEAST_PEAK, 1.0) / peak;
        samples.iter_mut().for_each(|sample| *sample *= gain);
        let sound =
            State::new(self.encoder.encode(&self.mel.spectrogram(&samples, 2 * POSITIONS)?)?);

        let mut state = sound.clone();
        let opening = self.decoder.predict(self.generation.decoder_start_token_id, &mut state)?;
        let (language, language_probability, runner_up) =
            self.language(&opening.probabilities, expected);
        let task = self.generation.task_to_id.get("transcribe").copied();
        let orders = Vec::from_iter(self.token_of(&language).into_iter().chain(task));
        for &token in &orders {
            self.decoder.read(token, &mut state)?;
        }
        let no_speech_probability = opening.probabilities[untimed as usize - 1];
        let banned = self.generation.suppress_tokens.as_deref().unwrap_or_default();
        // Where it doubts that anybody speaks, the model may write nothing.
        let banned_first = (self.generation.begin_suppress_tokens.as_deref())
            .filter(|_| no_speech_probability <= TRUSTED_NO_SPEECH)
            .unwrap_or_default();
        let rules = Rules { first: untimed, end, banned, banned_first };
        let mut draft = decode(&self.decoder, state.clone(), rules)?;
        let is_trusted = !draft.is_stuck
            && draft.log_probability >= TRUSTED_LOG_PROBABILITY
            && no_speech_probability <= TRUSTED_NO_SPEECH;
        // Barred from writing "[Music]", the model makes up words instead. So let it.
        if draft.was_steered && !is_trusted {
            draft = decode(&self.decoder, state, Rules { banned: &[], ..rules })?;
        }
        let Draft { log_probability, is_stuck, .. } = draft;
        let mut pieces = self.pieces(&draft, frames)?;
        let span = (frames[0].time(), frames[frames.len() - 1].time());
        let names = hints.names(&text_of(&pieces), span, |word| self.is_common(word));
        if !names.is_empty()
            && pieces.iter().any(Piece::is_spoken)
            && let Some(state) = self.prompted(sound, &names, &orders)?
        {
            let prompted = self.pieces(&decode(&self.decoder, state, rules)?, frames)?;
            pieces = respell(&pieces, &prompted, &names);
        }
        Ok(Hearing {
            pieces,
            language,
            language_probability,
            runner_up,
            no_speech_probability,
            log_probability,
            is_stuck,
        })
    }

    /// The state in which `names` are the text before the window, if the model takes such text.
    fn prompted(
        &self,
        mut state: State,
        names: &[String],
        orders: &[u32],
    ) -> Result<Option<State>> {
        let Some(previous) = self.tokenizer.token_to_id("<|startofprev|>") else { return Ok(None) };
        let prompt = self.tokens_of(&format!(" {}.", names.join(", ")))?;
        let room = (self.decoder.max_length / 2).saturating_sub(1);
        let prompt = &prompt[prompt.len().saturating_sub(room)..];
        for token in
            [&[previous], prompt, &[self.generation.decoder_start_token_id], orders].concat()
        {
            self.decoder.read(token, &mut state)?;
        }
        Ok(Some(state))
    }

    /// A word that is one token needs no help.
    fn is_common(&self, word: &str) -> bool {
        self.tokens_of(&format!(" {}", word.to_lowercase())).is_ok_and(|tokens| tokens.len() == 1)
    }

    /// Only those of text, whatever `text` spells out.
    fn tokens_of(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode(text, false).map_err(anyhow::Error::from_boxed)?;
        let ids = encoding.get_ids().iter().copied();
        Ok(ids.filter(|&id| id < self.generation.eos_token_id).collect())
    }

    fn pieces(&self, draft: &Draft, frames: &[AudioFrame]) -> Result<Vec<Piece>> {
        let positions = timing::follow(&draft.attention, frames);
        Ok(without_annotations(self.spell(&draft.tokens, &positions)?))
    }

    fn token_of(&self, language: &LanguageTag) -> Option<u32> {
        self.languages.iter().find(|(known, _)| known.code == language.code).map(|(_, id)| *id)
    }

    /// The language, its probability and, if it is only a guess, the next likeliest.
    fn language(
        &self,
        probabilities: &[f32],
        expected: Expected<'_>,
    ) -> (LanguageTag, f32, Option<LanguageTag>) {
        let shares = self.languages.iter().map(|(tag, id)| (tag, probabilities[*id as usize]));
        let mut shares = Vec::from_iter(shares);
        let total: f32 = shares.iter().map(|(_, share)| share).sum();
        shares.sort_by(|a, b| a.1.total_cmp(&b.1));
        let Some((best, share)) = shares.pop() else {
            return (LanguageTag { code: "en", variant: String::new() }, 1.0, None);
        };
        let probability = share / total;
        let is_guess = probability < SURE_OF_LANGUAGE;
        match expected {
            Expected::Certain(language) => (language.clone(), 1.0, None),
            Expected::Likely(language) if is_guess => (language.clone(), 0.0, None),
            Expected::Unknown if is_guess => {
                (best.clone(), probability, shares.pop().map(|(tag, _)| tag.clone()))
            }
            _ => (best.clone(), probability, None),
        }
    }

    /// Tokens are bytes, so outside the Latin alphabet several may make one character.
    fn spell(&self, tokens: &[u32], positions: &[usize]) -> Result<Vec<Piece>> {
        let (mut pieces, mut first) = (Vec::new(), 0);
        for last in 0..tokens.len() {
            let text = self.tokenizer.decode(&tokens[first..=last], true);
            let text = text.map_err(anyhow::Error::from_boxed)?;
            if !text.ends_with(char::REPLACEMENT_CHARACTER) {
                let text = text.replace(char::REPLACEMENT_CHARACTER, "");
                pieces.push(Piece { text, position: positions[first] });
                first = last + 1;
            }
        }
        Ok(pieces)
    }
}

/// Leaves out `[Music]`, `(applause)` and `*laughs*`, and the marks for song and a new speaker.
pub fn without_annotations(mut pieces: Vec<Piece>) -> Vec<Piece> {
    let (mut closer, mut before) = (None, ' ');
    for piece in &mut pieces {
        piece.text.retain(|letter| {
            let starts_word = std::mem::replace(&mut before, letter) == ' ';
            let was_inside = closer.is_some();
            closer = match (closer, letter) {
                (Some(awaited), _) => Some(awaited).filter(|&awaited| awaited != letter),
                (None, '[') => Some(']'),
                (None, '(') => Some(')'),
                (None, '（') => Some('）'),
                (None, '【') => Some('】'),
                (None, '*') if starts_word => Some('*'),
                (None, _) => None,
            };
            !was_inside && closer.is_none() && !"♪♫¶>".contains(letter)
        });
    }
    pieces
}
