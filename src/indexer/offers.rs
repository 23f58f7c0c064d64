//! The subtitles that a video comes with, in files and streams, and which of them to take.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::base::Events;
use crate::media::SubtitleStream;
use crate::text::LanguageTag;
use crate::text::subtitles::Sidecars;

pub enum Place {
    File(PathBuf),
    Stream(usize),
}

pub struct Offer {
    pub place: Place,
    language: Option<LanguageTag>,
    is_forced: bool,
    picture_codec: Option<&'static str>,
}

/// Best first.
pub fn files(video: &Path, sidecars: &Sidecars) -> Vec<Offer> {
    let offers = sidecars.of(video).into_iter().map(|sidecar| Offer {
        place: Place::File(sidecar.path),
        language: sidecar.language,
        is_forced: sidecar.is_forced,
        picture_codec: None,
    });
    offers.collect()
}

/// Best first. A video that is gone has none.
pub fn streams(video: &Path) -> Result<Vec<Offer>> {
    let streams = if video.exists() { SubtitleStream::list(video)? } else { Vec::new() };
    let offers = streams.into_iter().map(|stream| Offer {
        place: Place::Stream(stream.index),
        language: stream.language.as_deref().and_then(LanguageTag::parse),
        is_forced: stream.is_forced,
        picture_codec: stream.picture_codec,
    });
    Ok(offers.collect())
}

/// The first that holds text, with what the user should know about the rest.
pub fn best(video: &Path, mut offers: Vec<Offer>) -> (Option<Offer>, Option<String>) {
    let pictures = offers.iter().find_map(|offer| offer.picture_codec);
    offers.retain(|offer| offer.picture_codec.is_none());
    let remark = match (&offers[..], pictures) {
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
    (offers.into_iter().next(), remark)
}

/// The best in `wanted`, or else one that names no language. `None` if there is no text at all.
pub fn in_language(
    video: &Path,
    mut offers: Vec<Offer>,
    wanted: &LanguageTag,
    events: &Events,
) -> Result<Option<Offer>> {
    let rank = |offer: &Offer| match &offer.language {
        _ if offer.picture_codec.is_some() => None,
        Some(own) if own.code == wanted.code => Some((false, offer.is_forced, own != wanted)),
        Some(_) => None,
        None => Some((true, offer.is_forced, false)),
    };
    let best = offers.iter().enumerate().filter_map(|(at, offer)| Some((rank(offer)?, at))).min();
    let Some((_, at)) = best else {
        if offers.iter().all(|offer| offer.picture_codec.is_some()) {
            return Ok(None);
        }
        bail!(
            "{} has no subtitle text in {wanted}, only {}; choose another --language, \
             or add --transcribe",
            video.display(),
            listed(&offers)
        );
    };
    let offer = offers.swap_remove(at);
    if offer.language.is_none() {
        events.warn(format!("no subtitles are marked {wanted}; using {offer}, which is unmarked"));
    }
    Ok(Some(offer))
}

fn listed(offers: &[Offer]) -> String {
    const SHOWN: usize = 6;
    let mut names: Vec<String> = offers.iter().take(SHOWN).map(Offer::to_string).collect();
    names.extend((offers.len() > SHOWN).then(|| format!("{} more", offers.len() - SHOWN)));
    names.join(", ")
}

impl fmt::Display for Offer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = match &self.place {
            Place::File(path) => return write!(f, "{}", path.display()),
            Place::Stream(index) => index,
        };
        let language = self.language.as_ref().map_or("unmarked", |language| language.code);
        let kind = if self.picture_codec.is_some() { ", as pictures" } else { "" };
        write!(f, "stream {index} ({language}{kind})")
    }
}
