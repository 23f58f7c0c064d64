//! Finding the subtitle files that lie beside a video.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::base::cache::lock;
use crate::text::LanguageTag;

const EXTENSIONS: [&str; 4] = ["srt", "vtt", "ass", "ssa"];

/// Besides languages, what may follow a dot between the name and the extension: a short code such
/// as `sdh`, or a mark. Anything else, like `talk.part2.srt`, belongs to another video.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([a-z]{2,3}([-_][a-z0-9]{2,8})*|forced|default|full|auto)$")
        .expect("a valid pattern")
});

/// A folder's subtitle files as (folded name, name), sorted.
type Listing = Arc<[(String, OsString)]>;

/// Looks for sidecars. The default lists the folder each time it is asked.
#[derive(Debug, Clone, Default)]
pub struct Sidecars {
    listings: Option<Arc<Mutex<HashMap<PathBuf, Listing>>>>,
}

#[derive(Debug)]
pub struct Sidecar {
    pub path: PathBuf,
    pub language: Option<LanguageTag>,
    /// It holds only the foreign lines.
    pub is_forced: bool,
}

impl Sidecars {
    /// Lists each folder once, for a command that goes through many videos.
    pub fn cached() -> Self {
        Self { listings: Some(Arc::default()) }
    }

    /// The files named after `video`, best first: `talk.srt`, then `talk.en.vtt`, then others.
    pub fn of(&self, video: &Path) -> Vec<Sidecar> {
        let folder = video.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        let listing = match &self.listings {
            Some(all) => lock(all).entry(folder.into()).or_insert_with(|| list(folder)).clone(),
            None => list(folder),
        };
        let stem = folded(video.file_stem().unwrap_or_default());
        let named = listing[listing.partition_point(|(name, _)| *name < stem)..]
            .iter()
            .take_while(|(name, _)| name.starts_with(&stem));
        let mut found: Vec<_> =
            named.filter_map(|(_, name)| ranked(video, video.with_file_name(name))).collect();
        found.sort_by_key(|(rank, _)| *rank);
        found.into_iter().map(|(_, sidecar)| sidecar).collect()
    }
}

fn list(folder: &Path) -> Listing {
    let names = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.file_name());
    let subtitles = names.filter(|name| format_of(Path::new(name)).is_some());
    let mut listing: Vec<_> = subtitles.map(|name| (folded(&name), name)).collect();
    listing.sort();
    listing.into()
}

/// Names that came from Windows or macOS differ in case and in how their accents are composed.
fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase().nfc().collect()
}

fn format_of(path: &Path) -> Option<usize> {
    let extension = path.extension()?;
    EXTENSIONS.iter().position(|known| extension.eq_ignore_ascii_case(known))
}

fn ranked(video: &Path, path: PathBuf) -> Option<((bool, bool, bool, usize), Sidecar)> {
    let stem = folded(path.file_stem()?);
    let mut names = [video.file_name()?, video.file_stem()?].into_iter();
    let suffix = names.find_map(|name| stem.strip_prefix(&folded(name)))?;
    let mut tags: Vec<&str> = suffix.split('.').collect();
    // `talk_en` and `talk (German)` name a language; `talk2` and `talk-end` name another video.
    match tags[0] {
        "" => drop(tags.remove(0)),
        joined if joined.starts_with(['_', '-', ' ']) => {
            tags[0] = joined.trim_matches(['_', '-', ' ', '(', ')', '[', ']']);
            LanguageTag::parse(tags[0]).filter(|tag| tag.variant.len() <= 4)?;
        }
        _ => return None,
    }
    // `talk.old.srt` belongs to `talk.old.mp4` if there is one.
    let namesake = path.with_extension(video.extension().unwrap_or_default()).canonicalize();
    let has_own_video = namesake.is_ok_and(|own| video.canonicalize().ok() != Some(own));
    let is_tag = |tag: &&str| MARK.is_match(tag) || LanguageTag::parse(tag).is_some();
    if has_own_video || !tags.iter().all(is_tag) || !path.is_file() {
        return None;
    }
    let language = tags.iter().find_map(|tag| LanguageTag::parse(tag));
    let is_english = language.as_ref().is_some_and(|language| language.code == "en");
    let is_forced = tags.contains(&"forced");
    let rank = (is_forced, !tags.is_empty(), !is_english, format_of(&path)?);
    Some((rank, Sidecar { path, language, is_forced }))
}
