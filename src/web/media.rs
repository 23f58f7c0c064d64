//! Frames, and a video in whichever way a browser can play it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::address::address;
use super::listing::VideoRequest;
use super::reply::require;
use super::site::Site;
use crate::base::{Events, clock};
use crate::export::{ClipFolder, choose_sound};
use crate::media::clip::{Clip, Purpose};
use crate::media::{SoundTracks, VideoFile, encode_jpeg};
use crate::query::{Entry, Footage, Span};
use crate::report::PICTURE_SIDE;

const PIECE_SECONDS: f64 = 4.0;

/// What some browser plays as it is. One that does not asks for pieces instead.
const PLAYED_EXTENSIONS: [&str; 10] =
    ["mp4", "m4v", "mov", "webm", "mp3", "m4a", "wav", "flac", "ogg", "opus"];
const PLAYED_PICTURES: [&str; 5] = ["h264", "hevc", "vp8", "vp9", "av1"];
/// With any other, a browser shows the pictures in silence and reports nothing.
const PLAYED_SOUND: [&str; 6] = ["aac", "mp3", "opus", "vorbis", "flac", "pcm_s16le"];

#[derive(Deserialize)]
pub struct FrameRequest {
    video: String,
    time: Option<f64>,
}

#[derive(Deserialize)]
pub struct PieceRequest {
    video: String,
    n: u32,
}

#[derive(Serialize)]
pub struct Source {
    /// The address of the file itself, if a browser may play that.
    file: Option<String>,
    /// With `&n=0` and up, that of each piece.
    pieces: String,
    piece_seconds: f64,
    piece_type: &'static str,
    duration: f64,
    has_pictures: bool,
}

pub fn check_time(entry: &Entry, time: f64) -> Result<()> {
    require(entry.facts.width > 0, "that file has only sound")?;
    let length = clock::format(entry.duration);
    require(
        (0.0..=entry.duration).contains(&time),
        format!("{time} s is outside a video of {length}"),
    )
}

pub fn frame(site: &Site, FrameRequest { video, time }: FrameRequest) -> Result<Response> {
    let entry = site.entry(&video)?;
    check_time(&entry, time.unwrap_or(0.0))?;
    let still = site.stills.get_or_make(format!("{} {time:?}", entry.fingerprint), || {
        let footage = entry.open()?;
        let whole = Span { start: 0.0, end: entry.duration };
        let time = time.map_or_else(|| footage.quick_time_in(whole), Ok)?;
        Ok(encode_jpeg(&footage.small_picture(time, PICTURE_SIDE)?, PICTURE_SIDE, 80)?.into())
    })?;
    Ok(jpeg(still))
}

pub fn jpeg(bytes: Bytes) -> Response {
    let headers =
        [(header::CONTENT_TYPE, "image/jpeg"), (header::CACHE_CONTROL, "private, max-age=86400")];
    (headers, bytes).into_response()
}

pub fn source(site: &Site, VideoRequest { video }: VideoRequest) -> Result<Source> {
    let entry = site.entry(&video)?;
    let (footage, has_pictures) = (entry.open()?, entry.facts.width > 0);
    let path = ClipFolder::source_of(&footage)?;
    let is_played =
        |extension| PLAYED_EXTENSIONS.iter().any(|own| own.eq_ignore_ascii_case(extension));
    // Of several sound tracks, a browser might play a silent one.
    let has_played_sound = match SoundTracks::of(path)?.all() {
        [] => true,
        [only] => PLAYED_SOUND.contains(&only.codec.as_str()),
        _ => false,
    };
    let may_play = path.extension().and_then(|own| own.to_str()).is_some_and(is_played)
        && (!has_pictures || PLAYED_PICTURES.contains(&entry.facts.codec.as_str()))
        && has_played_sound;
    Ok(Source {
        file: may_play.then(|| address("/media/file", &[("video", &video)])),
        pieces: address("/media/piece", &[("video", &video)]),
        piece_seconds: PIECE_SECONDS,
        piece_type: match (has_pictures, sound_streams(site, &entry, &footage)?.is_empty()) {
            (true, false) => r#"video/mp4; codecs="avc1.42C028, mp4a.40.2""#,
            (true, true) => r#"video/mp4; codecs="avc1.42C028""#,
            (false, _) => r#"audio/mp4; codecs="mp4a.40.2""#,
        },
        duration: entry.duration,
        has_pictures,
    })
}

/// An indexed video's. What failed to index may be any file under a video's name.
pub fn file(site: &Site, VideoRequest { video }: VideoRequest) -> Result<PathBuf> {
    Ok(site.entry(&video)?.name().to_owned())
}

/// The `n`th few seconds, encoded again as H.264 and AAC.
pub fn piece(site: &Site, PieceRequest { video, n }: PieceRequest) -> Result<Response> {
    let (entry, start) = (site.entry(&video)?, f64::from(n) * PIECE_SECONDS);
    require(start < entry.duration, format!("{video} has no piece {n}"))?;
    let (footage, folder) = (entry.open()?, tempfile::tempdir()?);
    let (source, to) = (ClipFolder::source_of(&footage)?, &folder.path().join("piece.mp4"));
    let clip = Clip {
        timeline: &footage.index().timeline()?,
        span: start..start + PIECE_SECONDS,
        sound_streams: &sound_streams(site, &entry, &footage)?,
        source_id: "",
        to,
        purpose: Purpose::Streaming,
    };
    encode(&clip, source, footage.has_pictures())?;
    Ok(([(header::CONTENT_TYPE, "video/mp4")], std::fs::read(to)?).into_response())
}

fn encode(clip: &Clip<'_>, source: &Path, has_pictures: bool) -> Result<()> {
    match has_pictures {
        true => clip.save_video(&VideoFile::open(source)?, &Events::default()),
        false => clip.save_sound(source),
    }
}

fn sound_streams(site: &Site, entry: &Entry, footage: &Footage) -> Result<Vec<usize>> {
    let asked = site.catalog.options.sound_tracks.as_deref();
    let choose = || choose_sound(footage, asked, &site.events);
    site.sound_streams.get_or_make(entry.fingerprint.to_string(), choose)
}
