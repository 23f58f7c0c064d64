//! Scripts from files, and the strategies that are built in.

use std::path::Path;

use anyhow::Result;

use crate::base::text;
use crate::sandbox::Language;

const MAX_SCRIPT_BYTES: u64 = 4 << 20;

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../scripts/", $name, ".rhai")))),*] };
}

const BUILT_IN: [(&str, &str); 10] = built_in!(
    "look", "detail", "subtitle", "order", "ground", "count", "masr", "svagent", "vtimecot",
    "uniform"
);

#[derive(Debug, Clone)]
pub struct Script {
    pub name: String,
    pub source: String,
    /// If its name tells.
    pub language: Option<Language>,
}

impl Script {
    pub fn inline(source: &str) -> Self {
        Self { name: "script".to_owned(), source: source.to_owned(), language: None }
    }

    pub fn built_in(name: &str) -> Option<Self> {
        let (_, source) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Some(Self {
            name: format!("{name}.rhai"),
            source: (*source).to_owned(),
            language: Some(Language::Rhai),
        })
    }

    /// Each built-in strategy's name, and the first line of its opening comment.
    pub fn list() -> impl Iterator<Item = (&'static str, &'static str)> {
        BUILT_IN.into_iter().map(|(name, source)| {
            (name, source.lines().next().unwrap_or_default().trim_start_matches("// "))
        })
    }

    /// A file, or else the built-in strategy of that name.
    pub fn find(path: &Path) -> Result<Self> {
        match path.to_str().and_then(Self::built_in) {
            Some(script) if !path.is_file() => Ok(script),
            _ if path.extension().is_none() && !path.exists() => {
                let names = BUILT_IN.map(|(name, _)| name).join(", ");
                anyhow::bail!(
                    "{} is neither a file nor a built-in strategy ({names}); for code use -e, and for a question -q",
                    path.display()
                )
            }
            _ => Self::read(path),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let source = text::read(path, MAX_SCRIPT_BYTES)?;
        // Blanked and not removed, which keeps the line numbers.
        let source = if source.starts_with("#!") {
            source[source.find('\n').unwrap_or(source.len())..].to_owned()
        } else {
            source
        };
        Ok(Self { name: path.display().to_string(), source, language: Language::of_file(path) })
    }
}
