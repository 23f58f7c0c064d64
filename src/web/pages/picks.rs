//! The picked moments in their order, and the ways to save them. The address holds the list.

use anyhow::Result;
use axum::response::Response;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::layout::Layout;
use super::parts::{empty, notes, sentence};
use crate::base::clock;
use crate::base::text::{abbreviate, counted};
use crate::export::Format;
use crate::report::widgets::{playing, times};
use crate::web::address::{Pick, address, link, still};
use crate::web::downloads::{listing_of, locate, parse_picks};
use crate::web::reply::with_notes;
use crate::web::site::Site;

const FORMATS: [(&str, &str); 5] =
    [("otio", "OpenTimelineIO"), ("edl", "EDL"), ("csv", "CSV"), ("json", "JSON"), ("txt", "Text")];

#[derive(Deserialize)]
pub struct PageRequest {
    moments: Option<String>,
}

pub fn picks(site: &Site, PageRequest { moments }: PageRequest) -> Result<Response> {
    let picks = parse_picks(moments.as_deref().unwrap_or("[]"))?;
    let usable = Vec::from_iter(picks.iter().filter(|pick| locate(site, pick).is_ok()).cloned());
    let (_, caveats) = with_notes(|events| Format::Edl.write(&listing_of(site, &usable)?, events))?;
    let (seconds, list) =
        (usable.iter().map(|pick| pick.end - pick.start).sum(), json!(usable).to_string());
    let content = html! {
        header.title {
            h1 { "Picks" }
            @if !picks.is_empty() { p.eyebrow { span { (counted(picks.len(), "moment")) } span { (clock::format(seconds)) } } }
        }
        p #earlier.warning hidden { "You have picked more since this list. " a { "Show the current picks" } }
        @if picks.is_empty() {
            (empty("Nothing is picked yet", &html! {
                p { "Pick moments from a search, from an answer or on a video's page. Here you can then save them for an editor." }
            }))
        } @else {
            div.chips {
                @if !usable.is_empty() {
                    span.more { "Save as" }
                    @for (format, label) in FORMATS {
                        a.button href=(address("/api/export", &[("format", format), ("moments", &list)])) data-saves { (label) }
                    }
                    button #save-clips.button type="button" { "Clips" }
                }
                button.button.last type="button" data-edit="clear" { "Clear the list" }
            }
            @if usable.len() < picks.len() { p.error { (counted(picks.len() - usable.len(), "moment")) " will be left out." } }
            @if !caveats.is_empty() {
                details.aside { summary { "Frame rates: " (counted(caveats.len(), "note")) " for an editor" } (notes(&caveats)) }
            }
        }
        div #picks.moments data-picks=[moments.map(|_| json!(picks))] {
            @for (nth, pick) in picks.iter().enumerate() { (card(site, nth, pick)) }
        }
    };
    Ok(Layout { title: "Picks", ..Layout::default() }.around(site, &content))
}

fn card(site: &Site, nth: usize, pick: &Pick) -> Markup {
    let edit = |edit: &str, label: &str, sign: &str| {
        html! { button type="button" id={ (edit) "-" (nth) } data-edit=(edit) data-nth=(nth) aria-label=(label) title=(label) { (sign) } }
    };
    let (entry, span) = match locate(site, pick) {
        Ok(located) => located,
        Err(error) => {
            return html! {
                div.card.moment { p.reason { (sentence(&format!("{error:#}"))) } div.actions { (edit("remove", "Remove", "Remove")) } }
            };
        }
    };
    let picture = html! {
        @if let Some(picture) = still(&pick.video, &entry, Some(span.at(0.5))) { img src=(picture) alt="Play" loading="lazy"; }
        span.stamp { (times(span)) }
    };
    link(&pick.video, &entry).article("card moment", &html! {
        figure {
            (playing(span, "still plays", &picture))
            figcaption { p.name dir="auto" { (nth + 1) ". " a href=(pick.address("/video")) { (abbreviate(&pick.video, 160)) } } }
        }
        div.actions {
            (edit("earlier", "Move earlier", "←"))
            (edit("later", "Move later", "→"))
            a.clip href={ (pick.address("/media/clip")) "&nth=" (nth + 1) } data-saves { "Clip" }
            (edit("remove", "Remove", "Remove"))
        }
    })
}
