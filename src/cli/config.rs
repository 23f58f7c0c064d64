//! The config file. Its values become the flags' defaults, so flags and variables come before them.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::error::ContextKind;
use clap::{Arg, Command};
use toml::Value;

use crate::base::text;

const MAX_BYTES: u64 = 1 << 20;

/// The flags that hold a lasting preference. The rest belong to one run.
const KEYS: &[&str] = &[
    "llm",
    "llm-url",
    "vlm",
    "vlm-url",
    "model-timeout",
    "context-tokens",
    "max-reply-tokens",
    "encoder",
    "ocr",
    "detector",
    "captioner",
    "quality",
    "transcriber",
    "transcriber-url",
    "vocabulary",
    "timeout",
    "memory",
    "max-tokens",
    "max-vlm-calls",
    "max-seconds",
    "max-turns",
    "jobs",
];

/// These may name a folder.
const MODEL_KEYS: &[&str] = &["encoder", "vlm", "transcriber", "ocr", "detector", "captioner"];

/// A variable that is set to nothing counts as not set.
pub fn without_empty_variables(command: Command) -> Command {
    map_flags(command, &|flag| match flag.get_env().and_then(std::env::var_os) {
        Some(value) if value.is_empty() => flag.env(None),
        _ => flag,
    })
}

/// A `chosen` file must exist; the usual one need not.
pub fn with_defaults(command: Command, chosen: Option<PathBuf>) -> Result<Command> {
    let Some(path) = chosen.or_else(|| usual_file().filter(|path| path.exists())) else {
        return Ok(command);
    };
    let source = text::read(&path, MAX_BYTES)?;
    let defaults = read(&source, &path, &command).with_context(|| path.display().to_string())?;
    Ok(map_flags(command, &|flag| match flag.get_long().and_then(|name| defaults.get(name)) {
        Some(&value) => flag.default_value(value),
        None => flag,
    }))
}

fn usual_file() -> Option<PathBuf> {
    Some(crate::base::folders::config()?.join("config.toml"))
}

fn read(
    source: &str,
    path: &Path,
    command: &Command,
) -> Result<BTreeMap<&'static str, &'static str>> {
    let mut defaults = BTreeMap::new();
    for (written, value) in source.parse::<toml::Table>()? {
        let key = known_key(&written)?;
        let text = match value {
            Value::String(text) if MODEL_KEYS.contains(&key) => anchored(text, path),
            Value::String(text) => text,
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            other => bail!("`{written}` takes a string or a number, not this {}", other.type_str()),
        };
        check(key, &text, command).with_context(|| format!("`{written}` cannot be {text:?}"))?;
        // clap keeps a default for as long as the program runs.
        ensure!(defaults.insert(key, &*text.leak()).is_none(), "`{key}` is set twice");
    }
    Ok(defaults)
}

fn known_key(written: &str) -> Result<&'static str> {
    let name = written.replace('_', "-");
    let distance = |key: &str| strsim::damerau_levenshtein(key, &name.to_lowercase());
    match KEYS.iter().copied().min_by_key(|key| distance(key)) {
        Some(key) if key == name => Ok(key),
        Some(key) if distance(key) <= 2 => bail!("unknown key `{written}`; did you mean `{key}`?"),
        _ => bail!("unknown key `{written}`; the keys, in no [section], are {}", KEYS.join(", ")),
    }
}

/// Left to clap, a bad default would be blamed on a flag that nobody typed.
fn check(key: &str, text: &str, command: &Command) -> Result<()> {
    let mut flags = command.get_subcommands().flat_map(Command::get_arguments);
    let flag = flags.find(|flag| flag.get_long() == Some(key)).context("no flag has that name")?;
    let alone = Arg::new("value").value_parser(flag.get_value_parser().clone());
    let parsed = Command::new("probe").arg(alone).try_get_matches_from(["probe", "--", text]);
    parsed.map(drop).map_err(|error| match (error.source(), error.get(ContextKind::ValidValue)) {
        (Some(cause), _) => anyhow!("{cause}"),
        (None, Some(choices)) => anyhow!("expected one of {choices}"),
        (None, None) => anyhow!("{}", error.kind()),
    })
}

/// No shell expands a `~` here, and the file is read from any working folder.
fn anchored(name: String, config: &Path) -> String {
    let path = match name.split_once('/') {
        Some(("~", rest)) => std::env::home_dir().map(|home| home.join(rest)),
        Some(("." | "..", _)) => Some(config.with_file_name(&name)),
        _ => None,
    };
    path.map_or(name, |path| path.display().to_string())
}

fn map_flags(command: Command, change: &dyn Fn(Arg) -> Arg) -> Command {
    command.mut_args(change).mut_subcommands(|subcommand| subcommand.mut_args(change))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_key_is_a_flag_and_is_in_the_manual() {
        let (command, manual) = (Cli::command(), include_str!("../../docs/configuration.md"));
        let flags = || command.get_subcommands().flat_map(Command::get_arguments);
        for key in KEYS {
            assert!(flags().any(|flag| flag.get_long() == Some(key)), "{key}");
            assert!(manual.contains(&format!("`{key}`")), "{key}");
        }
    }

    #[test]
    fn a_models_folder_is_found_from_the_file() {
        let source = "encoder = './siglip'\nvlm = 'owner/name'";
        let defaults = read(source, Path::new("/etc/probe.toml"), &Cli::command()).unwrap();
        assert_eq!((defaults["encoder"], defaults["vlm"]), ("/etc/./siglip", "owner/name"));
    }
}
