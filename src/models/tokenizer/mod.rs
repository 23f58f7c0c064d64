//! Token ids for the encoders' short texts.
//!
//! Building a multilingual tokenizer of a quarter of a million pieces takes several times as long as
//! the rest of a search, so one is pruned to the texts at hand where its kind allows.

mod pieces;
mod pruned;

use anyhow::{Error, Result};
use tokenizers::Tokenizer;

use self::pruned::Pruned;
use super::hub::ModelFiles;

pub enum QuickTokenizer {
    Pruned(Box<Pruned>),
    Whole(Box<Tokenizer>),
}

impl QuickTokenizer {
    /// Special tokens in a text stay text, as with [`ModelFiles::tokenizer`].
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let json = std::fs::read_to_string(files.get("tokenizer.json")?);
        let Some(mut pruned) = json.ok().and_then(|json| Pruned::parse(&json)) else {
            return Ok(Self::Whole(files.tokenizer()?.into()));
        };
        pruned.frame.set_encode_special_tokens(true);
        pruned.frame.with_padding(None).with_truncation(None).map_err(Error::from_boxed)?;
        Ok(Self::Pruned(pruned.into()))
    }

    pub fn special_token(&self, token: &str) -> Option<u32> {
        match self {
            Self::Pruned(pruned) => pruned.frame.token_to_id(token),
            Self::Whole(whole) => whole.token_to_id(token),
        }
    }

    /// Each text's ids, with the model's markers around them.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<u32>>> {
        let ids = match self {
            Self::Pruned(pruned) => pruned.encode(texts),
            Self::Whole(whole) => {
                texts.iter().map(|&text| Ok(whole.encode(text, true)?.get_ids().into())).collect()
            }
        };
        ids.map_err(Error::from_boxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Events;
    use crate::models::{DEFAULT_ENCODER, FORMER_ENCODER, MULTILINGUAL_ENCODER};

    #[test]
    fn pruning_changes_no_token() {
        let texts = [
            "two dogs,  running on the BEACH at dusk; café \"in\" the back!",
            "ein rotes Fahrrad\n\nvor der Tür\t<b>x</b>",
            "東京の夜景 и кошка на диване, قطة",
            "<eos> </s> \u{10ffff}\u{e000} 🦀 E4821",
            "",
        ];
        for name in [DEFAULT_ENCODER, FORMER_ENCODER, MULTILINGUAL_ENCODER] {
            let files = ModelFiles::locate(name, &Events::default()).unwrap();
            let pruned = QuickTokenizer::load(&files).unwrap();
            assert!(matches!(pruned, QuickTokenizer::Pruned(_)), "{name}");
            let whole = QuickTokenizer::Whole(files.tokenizer().unwrap().into());
            let expected = whole.encode(&texts).unwrap();
            assert_eq!(pruned.encode(&texts).unwrap(), expected, "{name}");
            let singly = texts.map(|text| pruned.encode(&[text]).unwrap().remove(0));
            assert_eq!(singly[..], expected, "{name}");
        }
    }
}
