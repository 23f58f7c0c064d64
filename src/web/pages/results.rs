//! A search's hits, with its filters.

use std::collections::BTreeSet;

use anyhow::Result;
use axum::response::Response;
use maud::{Markup, html};
use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use super::layout::Layout;
use super::parts::{action, empty, notes, pick_button};
use crate::base::text::{abbreviate, counted};
use crate::index::names;
use crate::report::widgets::{file_name, time};
use crate::web::address::{Pick, address, link, still};
use crate::web::search::{MOST_HITS, Results, SearchRequest, Shown, search};
use crate::web::site::Site;

const KINDS: [(&str, &str); 4] =
    [("", "All"), ("picture", "Seen"), ("subtitles", "Said"), ("text", "On screen")];
const MOST_FOLDERS: usize = 300;
const MOST_NAMESAKES: usize = 8;

pub fn results(site: &Site, request: SearchRequest) -> Result<Response> {
    let results = search(site, &request)?;
    let (good, weak): (Vec<&Shown>, _) = results.hits.iter().partition(|hit| hit.found.good);
    let (title, example) = match (request.like.as_str(), request.example.as_str()) {
        ("", "") => (request.q.trim().to_owned(), None),
        ("", id) => {
            ("Like your picture".to_owned(), Some(address("/media/example", &[("id", id)])))
        }
        (video, _) => (
            format!("Like {video} at {}", time(request.time)),
            still(video, &*site.entry(video)?, Some(request.time)),
        ),
    };
    let has_more = results.hits.len() == request.count() && request.count() < MOST_HITS;
    let content = html! {
        header.title.sought {
            @if let Some(example) = &example { img src=(example) alt="The example"; }
            div {
                h1 dir="auto" { (title) }
                p.eyebrow {
                    span { (good.len()) @if has_more && weak.is_empty() { " or more" } @if good.len() == 1 { " match" } @else { " matches" } }
                    span { @if request.video.is_empty() { (counted(results.searched, "video")) } @else { (request.video) } " searched" }
                    @if results.unindexed > 0 { span { (results.unindexed) " not indexed yet; search again to include them" } }
                }
            }
        }
        (filters(site, &request, example.is_none()))
        (namesakes(site, &request))
        @if results.searched == 0 {
            (empty("Nothing is indexed here yet", &html! { a.button href="/" { "See the library" } }))
        } @else if results.hits.is_empty() {
            (empty("Nothing matches", &html! { p { "Try other words, or take a filter off." } }))
        }
        @if !good.is_empty() { div #good.moments { @for hit in &good { (card(hit)) } } }
        @if !weak.is_empty() {
            h2 { @if good.is_empty() { "Nothing matches well. These come nearest" } @else { "Weaker matches" } }
            div #weak.moments { @for hit in &weak { (card(hit)) } }
        }
        @if has_more {
            @let more = (2 * request.count()).min(MOST_HITS).to_string();
            nav.chips { a.button href=(with(&request, "n", &more)) { "Show more" } }
        }
        @if example.is_none() { (gaps(site, &request, &results)) }
        // Those that name a flag are of the gaps, for which the page has buttons.
        (notes(&Vec::from_iter(results.notes.iter().filter(|note| !note.contains(" --")).cloned())))
    };
    let SearchRequest { q: query, folder, by, .. } = &request;
    Ok(Layout { title: &title, query, folder, by, ..Layout::default() }.around(site, &content))
}

fn parameters(request: &SearchRequest) -> [(&'static str, String); 7] {
    let time = if request.like.is_empty() { String::new() } else { request.time.to_string() };
    let SearchRequest { q, like, example, folder, video, by, .. } = request;
    let texts = [q, like, &time, example, folder, video, by];
    let keys = ["q", "like", "time", "example", "folder", "video", "by"];
    std::array::from_fn(|at| (keys[at], texts[at].clone()))
}

/// The address of this search with one parameter changed.
fn with(request: &SearchRequest, key: &str, value: &str) -> String {
    let all = parameters(request);
    let kept = all.iter().filter(|(own, _)| *own != key).map(|(own, text)| (*own, text.as_str()));
    address("/search", &Vec::from_iter(kept.chain([(key, value)])))
}

fn filters(site: &Site, request: &SearchRequest, has_kinds: bool) -> Markup {
    let mut folders = BTreeSet::new();
    site.catalog.for_each("", |name, _| {
        for (end, _) in name.match_indices('/') {
            if folders.len() < MOST_FOLDERS && !folders.contains(&name[..end]) {
                folders.insert(name[..end].to_owned());
            }
        }
    });
    folders.extend(Some(request.folder.clone()).filter(|own| !own.is_empty()));
    html! {
        form.chips action="/search" {
            @if has_kinds {
                nav.switch aria-label="Kind of match" {
                    @for (kind, label) in KINDS {
                        a href=(with(request, "by", kind)) aria-current=[(request.by == kind).then_some("true")] { (label) }
                    }
                }
            }
            @if !request.video.is_empty() {
                a.button href=(with(request, "video", "")) { "Search all videos" }
            } @else if !folders.is_empty() {
                @for (key, value) in parameters(request) {
                    @if key != "folder" && !value.is_empty() { input type="hidden" name=(key) value=(value); }
                }
                select name="folder" aria-label="Folder" data-submits {
                    option value="" { "Every folder" }
                    @for folder in &folders { option value=(folder) selected[*folder == request.folder] { (abbreviate(folder, 80)) } }
                }
            }
        }
    }
}

/// The videos that have the query in their names.
fn namesakes(site: &Site, request: &SearchRequest) -> Markup {
    let folded = |text: &str| text.nfc().collect::<String>().to_lowercase();
    let (query, mut names) = (folded(request.q.trim()), Vec::new());
    if !query.is_empty() && request.by.is_empty() && request.video.is_empty() {
        site.catalog.for_each(&request.folder, |name, _| {
            if names.len() < MOST_NAMESAKES && folded(file_name(name)).contains(&query) {
                names.push(name.to_owned());
            }
        });
    }
    html! {
        @if !names.is_empty() {
            nav.chips aria-label="Videos of that name" {
                span.more { "By name" }
                @for name in &names { a.button href=(address("/video", &[("video", name)])) dir="auto" { (abbreviate(name, 80)) } }
            }
        }
    }
}

fn card(Shown { found, picture, entry }: &Shown) -> Markup {
    let pick = Pick { video: found.video.clone(), start: found.start, end: found.end };
    let time = found.time.min(entry.duration).to_string();
    let like = address("/search", &[("like", &found.video), ("time", &time)]);
    let page = pick.address("/video");
    found.card(
        &link(&found.video, entry),
        &html! { @if let Some(picture) = picture { img src=(picture) alt="Play" loading="lazy"; } },
        &html! { a href=(page) { (abbreviate(&found.video, 160)) } },
        &html! {
            div.actions {
                (pick_button(&pick))
                a href={ (page) "#ask" } { "Ask" }
                @if picture.is_some() { a href=(like) { "More like this" } }
            }
        },
    )
}

/// What the search could not look at, and the way to change that.
fn gaps(site: &Site, request: &SearchRequest, results: &Results) -> Markup {
    let gap = |(track, count): (&str, usize)| {
        let (kind, lack, remedy) = match track {
            names::SPEECH => ("subtitles", "has no transcript", "Transcribe"),
            _ => ("text", "has not been read for text on screen", "Read the text"),
        };
        let is_queued = site
            .indexing
            .state(|state| state.jobs().any(|job| job.track.as_deref() == Some(track)));
        let video = Some(&request.video).filter(|name| !name.is_empty());
        let body = json!({"track": track, "video": video, "folder": request.folder});
        html! {
            @if count > 0 && ["", kind].contains(&request.by.as_str()) {
                p.gap {
                    span { (counted(count, "video")) " " (lack.replacen("has", if count == 1 { "has" } else { "have" }, 1)) "." }
                    @if is_queued { a href="/" { "That is under way." } } @else { (action(remedy, "/api/index", &body)) }
                }
            }
        }
    };
    html! { div #gaps data-live { @for own in results.lacking { (gap(own)) } } }
}
