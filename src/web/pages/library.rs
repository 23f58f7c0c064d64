//! The folder's videos as pictures, each with its state.

use anyhow::Result;
use axum::response::Response;
use maud::{Markup, html};
use serde_json::json;

use super::layout::Layout;
use super::parts::{action, ask_form, breadcrumbs, empty, progress, root_name, sentence};
use crate::base::clock;
use crate::base::text::{abbreviate, counted};
use crate::report::widgets::{bar, file_name};
use crate::web::address::address;
use crate::web::listing::{ListRequest, Listed, Listing, PAGE_SIZE, Readiness};
use crate::web::site::Site;

pub fn library(site: &Site, request: ListRequest) -> Result<Response> {
    let listing = Listing::of(site, &request)?;
    let folder = listing.folder.as_str();
    let title = if folder.is_empty() { root_name(site) } else { file_name(folder).to_owned() };
    let state = json!(request.state);
    let page_at = |offset: usize| {
        let (state, offset) = (state.as_str().unwrap_or_default(), offset.to_string());
        address("/", &[("folder", folder), ("state", state), ("offset", &offset)])
    };
    let content = html! {
        header.title {
            @if !folder.is_empty() { (breadcrumbs(site, folder)) }
            h1 dir="auto" { (title) }
            p #totals.eyebrow data-live { (totals(&listing)) }
        }
        (ask_form("Ask about these videos, as in: which videos show a dog?", &json!({"folder": folder}), &html! {}))
        section #library data-live {
            div.status { (work(site, &listing)) }
            nav.chips aria-label="Folders inside" {
                @for inner in listing.folders.iter().take(200) {
                    a.button href=(address("/", &[("folder", inner)])) dir="auto" { (file_name(inner)) "/" }
                }
            }
            div.moments { @for video in &listing.videos { (card(site, video, folder)) } }
            @if !listing.scanned {
                (empty("Looking through the folder…", &html! {}))
            } @else if listing.total == 0 {
                (empty("There are no videos here yet", &html! {
                    p { "Copy some into " code { (site.catalog.folder.root.join(folder).display()) } ", and they will appear." }
                }))
            } @else if listing.videos.is_empty() {
                (empty("No video is listed here", &html! { a.button href=(address("/", &[("folder", folder)])) { "Show all" } }))
            }
            nav.chips aria-label="More videos" {
                @if request.offset > 0 { a.button rel="prev" href=(page_at(request.offset.saturating_sub(PAGE_SIZE))) { "Previous" } }
                @if let Some(offset) = listing.next_offset { a.button rel="next" href=(page_at(offset)) { "Next" } }
            }
            (recent_questions(site))
        }
    };
    let is_busy = !listing.scanned || listing.current.is_some() || listing.unindexed() > 0;
    let poll = Some(if is_busy { 1_000 } else { 3_000 });
    Ok(Layout { title: &title, folder, poll, ..Layout::default() }.around(site, &content))
}

fn totals(listing: &Listing) -> Markup {
    let failed = address("/", &[("folder", &listing.folder), ("state", "failed")]);
    html! {
        span { (counted(listing.total, "video")) }
        @if listing.ready > 0 { span { (clock::format(listing.seconds)) " indexed" } }
        @if listing.unindexed() > 0 { span { (listing.unindexed()) " to index" } }
        @if listing.queued_tracks > 0 { span { (counted(listing.queued_tracks, "track")) " to add" } }
        @if listing.failed > 0 { span { a.failed href=(failed) { (listing.failed) " failed" } } }
    }
}

fn work(site: &Site, listing: &Listing) -> Markup {
    html! {
        @if let Some(own) = &listing.progress {
            (progress(site, own))
        } @else if let Some(video) = &listing.current {
            div.progress { p.more { span { "Opening " (video) } } (bar(0.0, None)) }
        }
    }
}

fn card(site: &Site, video: &Listed, folder: &str) -> Markup {
    let below = video.name[folder.len()..].trim_start_matches('/');
    let stand_in = match video.state {
        Readiness::Ready => "Sound only",
        Readiness::Indexing => "Indexing…",
        Readiness::Waiting => "Waiting to be indexed",
        Readiness::Failed => "Could not be indexed",
    };
    html! {
        div.card.moment data-state=[json!(video.state).as_str()] {
            a href=(address("/video", &[("video", &video.name)])) {
                span.still {
                    @if let Some(picture) = &video.picture { img src=(picture) alt="" loading="lazy"; }
                    @else { span.stand-in { (stand_in) } }
                    @if let Some(duration) = video.duration { span.stamp { (clock::format(duration)) } }
                    @if let Some(own) = &video.progress { (bar(own.share, None)) }
                }
                span.name dir="auto" { (abbreviate(below, 160)) }
            }
            @if let Some(error) = &video.error { p.reason { (sentence(&site.without_root(error))) } }
            @if video.state == Readiness::Failed {
                div.actions { (action("Try again", "/api/index", &json!({"video": video.name}))) }
            }
        }
    }
}

fn recent_questions(site: &Site) -> Markup {
    let recent = site.questions.recent(8);
    html! {
        @if !recent.is_empty() {
            h2 { "Recent questions" }
            ul.card.asked {
                @for own in recent {
                    li {
                        a href=(address("/answer", &[("id", &own.id)])) dir="auto" { (abbreviate(&own.question, 200)) }
                        span.chip { (json!(own.state).as_str().unwrap_or_default()) }
                    }
                }
            }
        }
    }
}
