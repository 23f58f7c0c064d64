//! One language under its many names: `de`, `deu`, `ger`, `de-AT` and `German`.

use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// What the ISO 639-3 table lacks: the library codes that Matroska uses, withdrawn and everyday
/// names, and the languages of Whisper that have no two-letter code.
const OTHER_NAMES: &str = "alb=sq arm=hy baq=eu bur=my chi=zh cze=cs dut=nl fre=fr geo=ka ger=de \
    gre=el ice=is mac=mk mao=mi may=ms per=fa rum=ro slo=sk tib=bo wel=cy iw=he jw=jv nb=no nob=no \
    fil=tl filipino=tl cmn=zh mandarin=zh greek=el punjabi=pa farsi=fa yue=yue cantonese=yue \
    haw=haw hawaiian=haw";

static CODES: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
    let pairs = ('a'..='z').flat_map(|a| ('a'..='z').map(move |b| String::from_iter([a, b])));
    let mut codes = HashMap::new();
    for language in pairs.filter_map(|pair| isolang::Language::from_639_1(&pair)) {
        let Some(code) = language.to_639_1() else { continue };
        let names = [code, language.to_639_3(), language.to_name()];
        codes.extend(names.map(|name| (name.to_lowercase(), code)));
    }
    let others = OTHER_NAMES.split(' ').filter_map(|pair| pair.split_once('='));
    codes.extend(others.map(|(name, code)| (name.to_owned(), code)));
    codes
});

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LanguageTag {
    /// Two letters, where the language has such a code.
    pub code: &'static str,
    /// A region or a script, in lower case, or nothing.
    pub variant: String,
}

impl LanguageTag {
    /// `None` for what names no language, such as `und` or `sdh`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase().replace('_', "-");
        let (name, variant) = text.split_once('-').unwrap_or((&text, ""));
        Some(Self { code: CODES.get(name)?, variant: variant.to_owned() })
    }
}

impl Serialize for LanguageTag {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for LanguageTag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("no language"))
    }
}

impl fmt::Display for LanguageTag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.variant.as_str() {
            "" => f.write_str(self.code),
            variant => write!(f, "{}-{variant}", self.code),
        }
    }
}
