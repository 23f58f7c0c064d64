//! A search's hits as cards that play.

use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use rayon::prelude::*;
use serde::Serialize;

use super::page::page;
use super::size_budget::{PAGE_BYTES, SizeBudget};
use super::video::{VideoLink, VideoLinks};
use super::widgets::{playing, time, times};
use crate::api::rounded;
use crate::base::Events;
use crate::base::text::{abbreviate, counted};
use crate::media::encode_jpeg;
use crate::query::{Entry, Kind, LibraryHit, Span};

pub const PICTURE_SIDE: u32 = 400;
/// The later hits of a page go without, as they would not fit.
const MOST_PICTURES: usize = 600;

/// A hit as JSON has it.
#[derive(Serialize)]
pub struct Found {
    pub video: String,
    pub start: f64,
    pub end: f64,
    pub time: f64,
    pub by: Kind,
    pub score: f64,
    pub probability: f64,
    pub good: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exact: Option<bool>,
}

impl Found {
    pub fn new(hit: &LibraryHit, video: String) -> Self {
        Self {
            video,
            start: hit.span.start,
            end: hit.span.end,
            time: hit.time,
            by: hit.kind,
            score: rounded(hit.score),
            probability: rounded(hit.probability),
            good: hit.is_good(),
            text: hit.text.clone(),
            exact: hit.is_exact,
        }
    }

    pub fn span(&self) -> Span {
        Span { start: self.start, end: self.end }
    }

    /// `heading` names the video, and `actions` go at the foot.
    pub fn card(
        &self,
        link: &VideoLink,
        picture: &Markup,
        heading: &Markup,
        actions: &Markup,
    ) -> Markup {
        let (class, why) = match self.by {
            Kind::Picture => ("searched", format!("Seen at {}", time(self.time))),
            Kind::Subtitles => ("cited", "Said".to_owned()),
            Kind::Text if self.exact == Some(false) => {
                ("written", "On screen, not quite as typed".to_owned())
            }
            Kind::Text => ("written", "On screen".to_owned()),
        };
        let card = html! {
            figure {
                (playing(self.span(), "still plays", &html! { (picture) span.stamp { (times(self.span())) } }))
                figcaption {
                    p.name dir="auto" { (heading) }
                    p.why.(class) {
                        span { (why) }
                        span.more title="The chance that this is what was sought" {
                            @if !self.good { "weak, " }
                            (format!("{:.0}%", (100.0 * self.probability).floor()))
                        }
                    }
                    @if let Some(text) = &self.text { q dir="auto" { (abbreviate(text, 200)) } }
                }
            }
            (actions)
        };
        link.article(if self.good { "card moment" } else { "card moment weak" }, &card)
    }
}

/// `home` is the folder that the page is for.
pub fn page_of_hits<'a>(
    title: &str,
    hits: impl Iterator<Item = (&'a Found, &'a Entry)>,
    home: &Path,
    events: &Events,
) -> Result<String> {
    let (hits, links) = (hits.collect::<Vec<_>>(), VideoLinks::new(home));
    let jpeg = |(nth, (found, entry)): (usize, &(&Found, &Entry))| {
        let draw = || {
            let picture = entry.open()?.small_picture(found.time, PICTURE_SIDE)?;
            anyhow::Ok(BASE64_STANDARD.encode(encode_jpeg(&picture, PICTURE_SIDE, 70)?))
        };
        let drawn = (entry.facts.width > 0 && nth < MOST_PICTURES).then(draw)?;
        drawn.inspect_err(|error| events.warn(format!("{error:#}"))).ok()
    };
    let jpegs: Vec<Option<String>> = hits.par_iter().enumerate().map(jpeg).collect();
    let mut budget = SizeBudget::new(PAGE_BYTES);
    let body = html! {
        header.title { p.eyebrow { span { "Search" } span { (counted(hits.len(), "hit")) } } h1 dir="auto" { (title) } }
        @if !hits.iter().any(|(found, _)| found.good) {
            p.more { @if hits.is_empty() { "Nothing matches." } @else { "Nothing matches well. These come nearest." } }
        }
        div.moments {
            @for ((found, entry), jpeg) in hits.iter().zip(jpegs) {
                @let url = entry.video.as_deref().and_then(|video| links.to(video));
                @let picture = jpeg.and_then(|jpeg| budget.picture(&jpeg, "The frame that matches"));
                @let link = VideoLink { url, ..VideoLink::of_entry(entry) };
                (found.card(&link, &picture.unwrap_or_default(), &html! { (found.video) }, &html! {}))
            }
        }
    };
    Ok(page(title, &body))
}
