//! The subtitles that a video comes with, in files and streams, and which of them to take.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::media::SubtitleStream;
use crate::text::LanguageTag;
use crate::text::subtitles::Sidecars;

pub enum Origin {
    File(PathBuf),
    Stream(usize),
}

pub struct Candidate {
    pub origin: Origin,
    language: Option<LanguageTag>,
    is_forced: bool,
    picture_codec: Option<&'static str>,
}

/// Best first.
pub fn files(video: &Path, sidecars: &Sidecars) -> Vec<Candidate> {
    let candidates = sidecars.of(video).into_iter().map(|sidecar| Candidate {
        origin: Origin::File(sidecar.path),
        language: sidecar.language,
        is_forced: sidecar.is_forced,
        picture_codec: None,
    });
    candidates.collect()
}

/// Best first. A video that is gone has none.
pub fn streams(video: &Path) -> Result<Vec<Candidate>> {
    let streams = if video.exists() { SubtitleStream::list(video)? } else { Vec::new() };
    let candidates = streams.into_iter().map(|stream| Candidate {
        origin: Origin::Stream(stream.index),
        language: stream.language.as_deref().and_then(LanguageTag::parse),
        is_forced: stream.is_forced,
        picture_codec: stream.picture_codec,
    });
    Ok(candidates.collect())
}

/// The first that holds text, with what the user should know about the rest.
pub fn best(video: &Path, mut candidates: Vec<Candidate>) -> (Option<Candidate>, Option<String>) {
    let pictures = candidates.iter().find_map(|candidate| candidate.picture_codec);
    candidates.retain(|candidate| candidate.picture_codec.is_none());
    let remark = match (&candidates[..], pictures) {
        ([], Some(codec)) => Some(format!(
            "the subtitles of {} are pictures ({codec}), not text; give a file with --subtitles",
            video.display()
        )),
        ([] | [_], _) => None,
        ([first, others @ ..], _) => Some(format!(
            "using {first}, not {}; choose with --language or --subtitles",
            listed(others)
        )),
    };
    (candidates.into_iter().next(), remark)
}

/// The best in `wanted`, or else one that names no language. `None` if there is no text at all.
pub fn in_language(
    video: &Path,
    mut candidates: Vec<Candidate>,
    wanted: &LanguageTag,
    warnings: &mut Vec<String>,
) -> Result<Option<Candidate>> {
    let rank = |candidate: &Candidate| match &candidate.language {
        _ if candidate.picture_codec.is_some() => None,
        Some(own) if own.code == wanted.code => Some((false, candidate.is_forced, own != wanted)),
        Some(_) => None,
        None => Some((true, candidate.is_forced, false)),
    };
    let best = candidates
        .iter()
        .enumerate()
        .filter_map(|(at, candidate)| Some((rank(candidate)?, at)))
        .min();
    let Some((_, at)) = best else {
        if candidates.iter().all(|candidate| candidate.picture_codec.is_some()) {
            return Ok(None);
        }
        bail!(
            "{} has no subtitle text in {wanted}, only {}; choose another --language, \
             or add --transcribe",
            video.display(),
            listed(&candidates)
        );
    };
    let candidate = candidates.swap_remove(at);
    if candidate.language.is_none() {
        warnings.push(format!(
            "no subtitles are marked {wanted}; using {candidate}, which is unmarked"
        ));
    }
    Ok(Some(candidate))
}

fn listed(candidates: &[Candidate]) -> String {
    const SHOWN: usize = 6;
    let mut names: Vec<String> = candidates.iter().take(SHOWN).map(Candidate::to_string).collect();
    names.extend((candidates.len() > SHOWN).then(|| format!("{} more", candidates.len() - SHOWN)));
    names.join(", ")
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = match &self.origin {
            Origin::File(path) => return write!(f, "{}", path.display()),
            Origin::Stream(index) => index,
        };
        let language = self.language.as_ref().map_or("unmarked", |language| language.code);
        let kind = if self.picture_codec.is_some() { ", as pictures" } else { "" };
        write!(f, "stream {index} ({language}{kind})")
    }
}
