//! A BPE or Unigram tokenizer that builds its model anew for each batch of texts, from only the pieces
//! that occur in them. No other piece can take part, so the tokens are those of the whole model.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokenizers::models::bpe::{BPE, Vocab};
use tokenizers::models::unigram::Unigram;
use tokenizers::{
    Model, ModelWrapper, NormalizedString, OffsetReferential, OffsetType, PreTokenizedString,
    PreTokenizer, Result, Token, Tokenizer,
};

use super::pieces::{Merges, Vocabulary};

#[derive(Deserialize)]
struct File {
    model: Whole,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Deserialize)]
struct Whole {
    #[serde(rename = "type")]
    kind: Kind,
    vocab: Vocabulary,
    #[serde(default)]
    merges: Merges,
    unk_token: Option<String>,
    unk_id: Option<usize>,
    #[serde(default)]
    fuse_unk: bool,
    #[serde(default)]
    byte_fallback: bool,
    #[serde(default)]
    ignore_merges: bool,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
}

#[derive(Deserialize, PartialEq)]
enum Kind {
    #[serde(rename = "BPE")]
    Bpe,
    Unigram,
}

pub struct Pruned {
    /// All that comes before and after the model. It knows only the added tokens.
    pub frame: Tokenizer,
    whole: Whole,
    /// The pieces that stand for what a text has and the vocabulary lacks, as `Vocabulary` lists them.
    fallbacks: Vec<(usize, String, f64)>,
}

impl Pruned {
    /// `None` for any other kind of tokenizer, and for one whose pieces are marked as parts of words.
    pub fn parse(json: &str) -> Option<Self> {
        let File { model: whole, mut rest } = serde_json::from_str(json).ok()?;
        let marks = [&whole.continuing_subword_prefix, &whole.end_of_word_suffix];
        if marks.into_iter().flatten().any(|mark| !mark.is_empty()) {
            return None;
        }
        let added = rest.get("added_tokens")?.as_array()?.iter();
        let ids = added.map(|token| Some((token["content"].as_str()?.into(), token["id"].clone())));
        let ids: Map<String, Value> = ids.collect::<Option<_>>()?;
        rest.insert("model".into(), json!({"type": "WordLevel", "vocab": ids, "unk_token": ""}));
        let frame = Value::from(rest).to_string().parse().ok()?;
        let is_fallback = |&(place, piece, _): &(usize, &str, f64)| {
            whole.unk_id == Some(place)
                || whole.unk_token.as_deref() == Some(piece)
                || piece.starts_with("<0x")
        };
        let fallbacks = whole.vocab.iter().filter(is_fallback);
        let fallbacks = fallbacks.map(|(place, piece, value)| (place, piece.into(), value));
        Some(Self { frame, fallbacks: fallbacks.collect(), whole })
    }

    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<u32>>> {
        let split: Vec<_> = texts.iter().map(|text| self.split(text)).collect::<Result<_>>()?;
        let words = split.iter().flat_map(|text| {
            text.get_splits(OffsetReferential::Normalized, OffsetType::Byte).into_iter()
        });
        let mut words: Vec<&str> = words.map(|(word, ..)| word).collect();
        words.sort_unstable();
        words.dedup();
        let (model, ids) = self.model_for(&words.concat())?;
        let tokenize = |word: &NormalizedString| {
            let tokens = model.tokenize(word.get())?.into_iter();
            Ok(tokens.map(|token| Token { id: ids[token.id as usize], ..token }).collect())
        };
        let encode = |mut text: PreTokenizedString| {
            text.tokenize(tokenize)?;
            let encoding = text.into_encoding(None, 0, OffsetType::Byte)?;
            Ok(self.frame.post_process(encoding, None, true)?.get_ids().to_vec())
        };
        split.into_iter().map(encode).collect()
    }

    fn split(&self, text: &str) -> Result<PreTokenizedString> {
        let added = self.frame.get_added_vocabulary();
        let mut split = added.extract_and_normalize(self.frame.get_normalizer(), text);
        if let Some(pre_tokenizer) = self.frame.get_pre_tokenizer() {
            pre_tokenizer.pre_tokenize(&mut split)?;
        }
        Ok(split)
    }

    /// It numbers its pieces from 0, and comes with their real ids.
    fn model_for(&self, text: &str) -> Result<(ModelWrapper, Vec<u32>)> {
        let whole = &self.whole;
        let found = whole.vocab.within(text).map(|(at, piece, value)| (at, piece.into(), value));
        let mut kept: Vec<_> = found.chain(self.fallbacks.iter().cloned()).collect();
        kept.sort_by_key(|&(place, ..)| place);
        kept.dedup_by_key(|&mut (place, ..)| place);
        if whole.kind == Kind::Unigram {
            let unknown = kept.iter().position(|&(place, ..)| whole.unk_id == Some(place));
            let (ids, scored) =
                kept.into_iter().map(|(at, piece, score)| (at as u32, (piece, score))).unzip();
            return Ok((Unigram::from(scored, unknown, whole.byte_fallback)?.into(), ids));
        }
        let ids = kept.iter().map(|&(.., id)| id as u32).collect();
        let vocabulary: Vocab = kept.into_iter().map(|(_, piece, _)| piece).zip(0..).collect();
        let merges = whole.merges.within(text).map(|(_, merged, left)| {
            let (left, right) = merged.split_at(left as usize);
            (left.to_owned(), right.to_owned())
        });
        let mut builder = BPE::builder()
            .vocab_and_merges(vocabulary, merges.collect())
            .cache_capacity(0)
            .fuse_unk(whole.fuse_unk)
            .byte_fallback(whole.byte_fallback)
            .ignore_merges(whole.ignore_merges);
        if let Some(unknown) = &whole.unk_token {
            builder = builder.unk_token(unknown.clone());
        }
        Ok((builder.build()?.into(), ids))
    }
}
