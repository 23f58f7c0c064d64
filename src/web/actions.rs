//! The requests that set work going: a question, and a track.

use anyhow::Result;
use axum::http::StatusCode;
use serde::Deserialize;

use super::address::Pick;
use super::indexing::Job;
use super::reply::{OrStatus, require};
use super::site::Site;
use crate::base::clock;
use crate::index::names;
use crate::query::Videos;

const MAX_QUESTION_BYTES: usize = 4_000;
const OFFERED_TRACKS: [&str; 5] =
    [names::SPEECH, names::TEXT, names::OBJECTS, names::CAPTIONS, names::CHAPTERS];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AskRequest {
    question: String,
    video: Option<String>,
    #[serde(default)]
    folder: String,
    /// The stretch of `video` that it is about.
    span: Option<[f64; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IndexRequest {
    video: Option<String>,
    #[serde(default)]
    folder: String,
    track: Option<String>,
}

/// Gives the question's id.
pub fn ask(
    site: &Site,
    AskRequest { question, video, folder, span }: AskRequest,
) -> Result<String> {
    let mut question = question.trim().to_owned();
    require(question.contains(char::is_alphanumeric), "the question is empty")?;
    let is_short = question.len() <= MAX_QUESTION_BYTES;
    require(is_short, format!("the question is past the limit of {MAX_QUESTION_BYTES} bytes"))?;
    let Some(video) = video else {
        require(span.is_none(), "a `span` needs a `video`")?;
        let path = site.catalog.folder.subfolder(&folder).or_status(StatusCode::NOT_FOUND)?;
        let videos = Videos::in_folder(&path, site.library(&folder, None)?);
        return site.questions.ask(question, videos.or_status(StatusCode::CONFLICT)?, &path);
    };
    let entry = site.entry(&video)?;
    // A question may build a track.
    site.catalog.folder.check_unfinished_index(entry.name()).or_status(StatusCode::FORBIDDEN)?;
    if let Some([start, end]) = span {
        let span = Pick { video, start, end }.span_in(&entry)?;
        // Whole seconds that lie inside, if there are any, since the next shot begins at the edge.
        question = match [span.start.ceil(), span.end.floor()] {
            [start, end] if start < end => {
                format!("Between {} and {}: {question}", clock::format(start), clock::format(end))
            }
            _ => format!("At {:.1} seconds: {question}", span.at(0.5)),
        };
    }
    site.questions.ask(question, entry.open()?.into(), entry.name())
}

pub fn index(site: &Site, IndexRequest { video, folder, track }: IndexRequest) -> Result<()> {
    let is_offered = track.as_deref().is_none_or(|own| OFFERED_TRACKS.contains(&own));
    require(is_offered, format!("`track` is one of {}", OFFERED_TRACKS.join(", ")))?;
    match (video, track) {
        (Some(video), track) => {
            site.catalog.file(&video).or_status(StatusCode::NOT_FOUND)?;
            site.indexing.hurry(Job { video, track });
        }
        (None, Some(track)) => site.indexing.add_to_all(&site.subfolder(&folder)?, &track),
        (None, None) => require(false, "give a `video`, a `track` or both")?,
    }
    Ok(())
}
