//! Searching by words, by a picture that was sent, or by a frame of one of the videos.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::StatusCode;
use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::address::still;
use super::media::check_time;
use super::reply::{OrStatus, require, with_notes};
use super::site::Site;
use crate::base::Fingerprint;
use crate::index::names;
use crate::media::{decode_picture, fitted, resize};
use crate::query::{Entry, Kind, LibraryHit, Sought};
use crate::report::Found;

pub const USUAL_HITS: usize = 24;
pub const MOST_HITS: usize = 384;
/// Of an example. It is more than any encoder takes.
const EXAMPLE_SIDE: u32 = 640;

/// A form sends its empty fields too.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SearchRequest {
    pub q: String,
    /// A video whose frame at `time` is the example.
    pub like: String,
    pub time: f64,
    /// What [`keep_example`] gave.
    pub example: String,
    pub folder: String,
    pub video: String,
    pub by: String,
    pub n: Option<usize>,
}

#[derive(Serialize)]
pub struct Results {
    pub hits: Vec<Shown>,
    /// How many videos were searched.
    pub searched: usize,
    /// How many could not be, as they have no index yet.
    pub unindexed: usize,
    pub notes: Vec<String>,
    /// How many would gain by each of these tracks.
    #[serde(skip)]
    pub lacking: [(&'static str, usize); 2],
}

#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub found: Found,
    pub picture: Option<String>,
    #[serde(skip)]
    pub entry: Arc<Entry>,
}

impl SearchRequest {
    pub fn count(&self) -> usize {
        self.n.unwrap_or(USUAL_HITS)
    }

    fn kind(&self) -> Result<Option<Kind>> {
        let kind = (!self.by.is_empty()).then(|| serde_json::from_value(self.by.as_str().into()));
        kind.transpose().context("`by` is wrong").or_status(StatusCode::BAD_REQUEST)
    }

    fn picture(&self, site: &Site) -> Result<Option<Arc<RgbImage>>> {
        if !self.like.is_empty() {
            let entry = site.entry(&self.like)?;
            check_time(&entry, self.time)?;
            return Ok(Some(entry.open()?.small_picture(self.time, EXAMPLE_SIDE)?.into()));
        }
        (!self.example.is_empty()).then(|| example(site, &self.example)).transpose()
    }
}

pub fn search(site: &Site, request: &SearchRequest) -> Result<Results> {
    let count = request.count();
    require((1..=MOST_HITS).contains(&count), format!("`n` is from 1 to {MOST_HITS}"))?;
    let given = [&request.q, &request.like, &request.example].map(|own| !own.is_empty());
    require(
        given.into_iter().filter(|&own| own).count() <= 1,
        "give one of `q`, `like` and `example`",
    )?;
    let picture = request.picture(site)?;
    let sought = match &picture {
        Some(picture) => Sought::Picture(picture),
        None => {
            let text = Sought::typed(&request.q).or_status(StatusCode::BAD_REQUEST)?;
            Sought::Text(text, request.kind()?)
        }
    };
    let video = Some(request.video.as_str()).filter(|name| !name.is_empty());
    let library = site.library(&request.folder, video)?;
    let (mut hits, notes) = with_notes(|events| match library.entries.is_empty() {
        true => Ok(Vec::new()),
        false => library.search(sought, count + 1, &site.models.embedder, &mut Vec::new(), events),
    })?;
    let name_of = |hit: &LibraryHit| site.name_of(&library.entries[hit.entry]);
    // A frame is most like itself.
    hits.retain(|hit| {
        name_of(hit) != request.like || !hit.span.overlaps((request.time, request.time).into())
    });
    let show = |hit: &LibraryHit| {
        let (name, entry) = (name_of(hit), Arc::clone(&library.entries[hit.entry]));
        let picture = still(&name, &entry, Some(hit.time.min(entry.duration)));
        Shown { found: Found::new(hit, name), picture, entry }
    };
    let lacking = [names::SPEECH, names::TEXT].map(|track| {
        let gains = |entry: &&Arc<Entry>| super::indexing::gains_by(entry, track);
        (track, library.entries.iter().filter(gains).count())
    });
    Ok(Results {
        hits: hits.iter().take(count).map(show).collect(),
        searched: library.entries.len(),
        unindexed: library.unindexed,
        notes,
        lacking,
    })
}

/// Gives the name to search by.
pub fn keep_example(site: &Site, file: &[u8]) -> Result<String> {
    let picture = decode_picture(Cursor::new(file))
        .context("cannot read that as a PNG or JPEG")
        .or_status(StatusCode::BAD_REQUEST)?;
    let (width, height) = fitted(picture.width(), picture.height(), EXAMPLE_SIDE);
    let name = Fingerprint::of_bytes(file).to_string();
    site.examples.insert(name.clone(), resize(&picture, width, height)?.into());
    Ok(name)
}

pub fn example(site: &Site, name: &str) -> Result<Arc<RgbImage>> {
    (site.examples.get(name))
        .ok_or("that example picture is no longer kept; choose it again")
        .or_status(StatusCode::NOT_FOUND)
}
