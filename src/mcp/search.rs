//! The `search` tool's result: the hits across the folder, in words and in pictures.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use super::pictures;
use super::tools::{MAX_FRAMES_A_LOOK, Search};
use crate::base::text::abbreviate;
use crate::base::{Events, clock};
use crate::indexer::ServedFolder;
use crate::query::{Embedder, Kind, Library, LibraryHit, Sought};

const PICTURE_SIDE: u32 = 448;

pub fn search(
    asked: &Search,
    library: &Library,
    folder: &ServedFolder,
    embedder: &Embedder,
    events: &Events,
) -> Result<CallToolResult> {
    let sought = Sought::Text(Sought::typed(&asked.query)?, asked.by);
    let hits = library.search(sought, asked.limit()?, embedder, &mut Vec::new(), events)?;
    let name_of = |hit: &LibraryHit| folder.name_of(library.entries[hit.entry].name());
    let good: BTreeSet<String> = hits.iter().filter(|hit| hit.is_good()).map(name_of).collect();
    let (searched, count) = (library.entries.len(), good.len());
    let verdict = match count {
        0 if hits.is_empty() => format!("Nothing matches in {searched} videos."),
        0 => format!("Nothing matches well in {searched} videos. These come nearest."),
        _ if hits.len() == asked.limit()?.in_all && hits.iter().all(LibraryHit::is_good) => {
            format!(
                "Good hits in at least {count} of {searched} videos: {}. A larger `n` may show more.",
                json!(good)
            )
        }
        _ => format!("Good hits in {count} of {searched} videos: {}.", json!(good)),
    };

    let pictured = &hits[..hits.len().min(MAX_FRAMES_A_LOOK)];
    let picture = |hit: &LibraryHit| {
        let picture = library.entries[hit.entry].open()?.small_picture(hit.time, PICTURE_SIDE)?;
        anyhow::Ok(pictures::one_of(pictured.len(), &picture)?.1)
    };
    // A sound file has no picture, and the words of its hit are enough.
    let mut pictures = pictured.par_iter().map(picture).collect::<Vec<_>>().into_iter();
    let mut content = vec![ContentBlock::text(verdict)];
    for hit in &hits {
        content.push(ContentBlock::text(describe(hit, &name_of(hit))));
        let jpeg = pictures.next().and_then(Result::ok);
        content.extend(jpeg.map(|jpeg| ContentBlock::image(jpeg, "image/jpeg")));
    }
    Ok(CallToolResult::success(content))
}

/// Names and words are quoted, so that neither can pose as another line.
fn describe(hit: &LibraryHit, video: &str) -> String {
    let words = json!(abbreviate(hit.text.as_deref().unwrap_or_default(), 300));
    let why = match hit.kind {
        Kind::Picture => format!("seen at {} s", hit.time),
        Kind::Subtitles => format!("said: {words}"),
        Kind::Text => format!("on screen: {words}"),
    };
    let (span, weak) = (hit.span, if hit.is_good() { "" } else { " (weak)" });
    format!(
        "{} from {} to {} s ({}), probability {:.2}{weak}, {why}",
        json!(video),
        span.start,
        span.end,
        clock::format(span.start),
        hit.probability
    )
}
