//! Finding the subtitle file that lies beside a video.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

const EXTENSIONS: [&str; 4] = ["srt", "vtt", "ass", "ssa"];

/// What may stand between the name and the extension: a language, and marks such as `sdh`.
/// Anything else, like `talk.part2.srt`, belongs to another video.
static TAGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(\.([a-z]{2,3}([-_][a-z0-9]{2,8})*|english|forced|default))*$")
        .expect("a valid pattern")
});

/// The subtitle files named after `video`, best first: `talk.srt`, then `talk.en.vtt`, then others.
pub fn find_sidecars(video: &Path) -> Vec<PathBuf> {
    let folder = video.parent().filter(|folder| !folder.as_os_str().is_empty());
    let Ok(entries) = std::fs::read_dir(folder.unwrap_or(Path::new("."))) else {
        return Vec::new();
    };
    let mut found: Vec<_> = entries
        .filter_map(|entry| {
            let path = video.with_file_name(entry.ok()?.file_name());
            Some((rank(video, &path)?, path)).filter(|(_, path)| path.is_file())
        })
        .collect();
    found.sort();
    found.into_iter().map(|(_, path)| path).collect()
}

fn rank(video: &Path, candidate: &Path) -> Option<(bool, bool, bool, usize)> {
    let extension = candidate.extension()?.to_str()?;
    let format = EXTENSIONS.iter().position(|known| known.eq_ignore_ascii_case(extension))?;
    let stem = candidate.file_stem()?.to_str()?;
    let mut names = [video.file_name()?.to_str()?, video.file_stem()?.to_str()?].into_iter();
    let tags = names.find_map(|name| stem.strip_prefix(name))?.to_lowercase();
    let is_english = tags.split(['.', '-', '_']).any(|tag| matches!(tag, "en" | "eng" | "english"));
    // `talk.old.srt` belongs to `talk.old.mp4` if there is one.
    let has_own_video = !tags.is_empty() && candidate.with_extension(video.extension()?).exists();
    (TAGS.is_match(&tags) && !has_own_video)
        .then(|| (tags.contains("forced"), !tags.is_empty(), !is_english, format))
}
