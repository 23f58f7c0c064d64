//! Reading and shortening text.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;

/// Reads a whole file, or refuses one that holds more than `limit` bytes.
pub fn read_bounded(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    // A pipe has no size until it is read.
    let size = File::open(path)
        .and_then(|file| match file.metadata()?.len() {
            size if size > limit => Ok(size),
            _ => Ok(file.take(limit + 1).read_to_end(&mut bytes)? as u64),
        })
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(size <= limit, "{} is larger than the limit of {} MiB", path.display(), limit >> 20);
    Ok(bytes)
}

/// Text with `\n` line ends, or `None` if the bytes are not in `encoding`. A byte-order mark wins.
pub fn decode(bytes: &[u8], encoding: &'static Encoding) -> Option<String> {
    let (text, _, malformed) = encoding.decode(bytes);
    let is_text = !malformed && !text.trim_end_matches('\0').contains('\0');
    is_text.then(|| text.trim_end_matches('\0').replace("\r\n", "\n").replace('\r', "\n"))
}

/// A file of Unicode text.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    decode(&read_bounded(path, limit)?, encoding_rs::UTF_8)
        .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))
}

/// Keeps the start and the end of a text longer than `limit` characters, and says how much went.
pub fn clip(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let head: String = text.chars().take(limit - limit / 4).collect();
    let tail: String = text.chars().skip(length - limit / 4).collect();
    format!("{head} [... {} characters dropped ...] {tail}", length - limit)
}

/// The first `limit` characters, with an ellipsis if there were more.
pub fn abbreviate(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// "1 shot", "2 shots".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A word of a command that the user is told to run, quoted if a shell needs that.
pub fn shell_word(word: &str) -> String {
    // Commas are safe, and the crate would quote them.
    let quoted = word.split(',').map(|part| shlex::try_quote(part).unwrap_or_default());
    quoted.collect::<Vec<_>>().join(",")
}

/// With its slashes kept.
pub fn escaped_for_url(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    bytes.iter().map(escape).collect()
}
