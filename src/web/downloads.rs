//! What the page saves: picks and tracks in the export formats, and clips.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::http::{HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use super::address::Pick;
use super::reply::{OrStatus, require};
use super::site::Site;
use crate::base::text::escaped_for_url;
use crate::base::{Events, clock};
use crate::export::{ClipFolder, Format, Listing, Moment, Sort};
use crate::index::names;
use crate::query::{Entry, Span};

/// They travel in the address.
const MOST_PICKS: usize = 300;
const LONGEST_CLIP_MINUTES: f64 = 60.0;

#[derive(Deserialize)]
pub struct ExportRequest {
    format: String,
    /// Picks, as a JSON array.
    moments: Option<String>,
    video: Option<String>,
    track: Option<String>,
}

#[derive(Deserialize)]
pub struct ClipRequest {
    video: String,
    start: f64,
    end: f64,
    /// Its place among the picks, which begins its name.
    nth: Option<usize>,
}

pub fn parse_picks(moments: &str) -> Result<Vec<Pick>> {
    let picks: Vec<Pick> = serde_json::from_str(moments)
        .context("`moments` is no JSON array of video, start and end")
        .or_status(StatusCode::BAD_REQUEST)?;
    require(picks.len() <= MOST_PICKS, format!("there are more than {MOST_PICKS} moments"))?;
    Ok(picks)
}

pub fn locate(site: &Site, pick: &Pick) -> Result<(Arc<Entry>, Span)> {
    let entry = site.entry(&pick.video)?;
    pick.span_in(&entry).map(|span| (entry, span))
}

pub fn listing_of(site: &Site, picks: &[Pick]) -> Result<Listing> {
    let located = picks.iter().map(|pick| locate(site, pick)).collect::<Result<Vec<_>>>()?;
    let moments = picks.iter().zip(&located).map(|(pick, (entry, span))| Moment {
        entry,
        span: *span,
        text: format!("{} at {}", pick.video, clock::format(span.start)),
        fields: vec![
            ("video", json!(pick.video)),
            ("start", json!(span.start)),
            ("end", json!(span.end)),
        ],
    });
    Listing::of_moments("Picks", moments)
}

pub fn export(site: &Site, request: ExportRequest) -> Result<Response> {
    let format = |sort, what: &str| {
        let named = Format::named(&request.format).filter(|own| *own != Format::Html);
        let named = named.with_context(|| format!("there is no format {:?}", request.format));
        named
            .and_then(|own| Format::choose(Some(own), None, sort, what))
            .or_status(StatusCode::BAD_REQUEST)
    };
    let (stem, format, listing) = match (&request.moments, &request.video, &request.track) {
        (Some(moments), None, None) => (
            "picks".to_owned(),
            format(Sort::Moments, "picks")?,
            listing_of(site, &parse_picks(moments)?)?,
        ),
        (None, Some(video), Some(track)) => {
            let footage = site.entry(video)?.open()?;
            let is_stored = match track.as_str() {
                names::SUBTITLES => footage.subtitle_source().is_some(),
                _ => footage.index().listed(track).is_some(),
            };
            require(is_stored, format!("{video} has no track {track:?}"))?;
            let format = format(Sort::of_track(&footage, track), &format!("the track `{track}`"))?;
            let stem = Path::new(video).file_stem().unwrap_or_default().display();
            (format!("{stem}-{track}"), format, Listing::of_track(&footage, track, &site.events)?)
        }
        _ => Err("give `moments`, or `video` and `track`").or_status(StatusCode::BAD_REQUEST)?,
    };
    let name =
        format!("{stem}.{}", if format == Format::Youtube { "txt".into() } else { format.name() });
    let kind = (header::CONTENT_TYPE, "text/plain; charset=utf-8".to_owned());
    Ok(([kind, attachment(&name)], format.write(&listing, &site.events)?).into_response())
}

/// The clip lasts as long as the folder that comes with it.
pub fn clip(site: &Site, request: ClipRequest) -> Result<(PathBuf, TempDir)> {
    let ClipRequest { video, start, end, nth } = request;
    let (entry, span) = locate(site, &Pick { video, start, end })?;
    require(
        span.duration() <= 60.0 * LONGEST_CLIP_MINUTES,
        format!("a clip from the page is at most {LONGEST_CLIP_MINUTES} minutes long"),
    )?;
    let folder = tempfile::tempdir()?;
    let mut clips = ClipFolder::create(folder.path(), site.catalog.options.sound_tracks.clone())?;
    let times = [span.start, span.end];
    Ok((clips.save(nth.unwrap_or(1), &entry.open()?, times, &Events::default())?, folder))
}

pub fn attachment(name: &str) -> (HeaderName, String) {
    let name = escaped_for_url(name.replace('/', "-").as_bytes());
    (header::CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{name}"))
}
