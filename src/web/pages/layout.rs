//! What is around every page: the bar with the search box, the player and the assets.

use std::sync::LazyLock;

use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::parts::{empty, sentence};
use crate::base::text::abbreviate;
use crate::report::page;
use crate::web::reply::status_of;
use crate::web::site::Site;

pub static STYLE: LazyLock<String> =
    LazyLock::new(|| [page::STYLE, include_str!("../style.css")].concat());
pub static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let own = [
        include_str!("../script/requests.js"),
        include_str!("../script/stream.js"),
        include_str!("../script/picks.js"),
        include_str!("../script/watch.js"),
        include_str!("../script/live.js"),
        include_str!("../script/controls.js"),
    ];
    [page::SCRIPT, &own.concat()].concat()
});

#[derive(Default)]
pub struct Layout<'a> {
    pub title: &'a str,
    /// What stands in the search box, and the filters that a new search keeps.
    pub query: &'a str,
    pub folder: &'a str,
    pub by: &'a str,
    /// The page fetches itself again after so many milliseconds, and renews its `data-live` parts.
    pub poll: Option<u32>,
    pub has_own_player: bool,
}

impl Layout<'_> {
    pub fn around(&self, site: &Site, content: &Markup) -> Response {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (abbreviate(self.title, 80)) " · probe" }
                    link rel="icon" href="data:,";
                    link rel="stylesheet" href="/probe.css";
                    script src="/probe.js" defer {}
                }
                body data-root=(site.catalog.folder.root.display()) {
                    a.skip href="#content" { "Skip to the content" }
                    (self.bar())
                    main #content tabindex="-1" data-poll=[self.poll] { (content) }
                    @if !self.has_own_player { (page::player()) }
                    p #toast role="status" {}
                }
            }
        };
        Html(page::text_of(page)).into_response()
    }

    fn bar(&self) -> Markup {
        let prompt = match self.folder {
            "" => "Search what is seen, said or written".to_owned(),
            folder => format!("Search in {folder}"),
        };
        html! {
            header.top {
                a.brand href="/" { "probe" }
                form #search action="/search" role="search" {
                    input type="search" name="q" value=(self.query) placeholder=(prompt) aria-label=(prompt)
                        aria-keyshortcuts="/" required pattern=r".*\S.*" maxlength="1000" autocomplete="off" dir="auto";
                    @for (name, value) in [("folder", self.folder), ("by", self.by)] {
                        @if !value.is_empty() { input type="hidden" name=(name) value=(value); }
                    }
                    button.button.primary { "Search" }
                    label.button title="Search by a picture. You can also paste or drop one" {
                        "Picture" input #example type="file" accept="image/png,image/jpeg" aria-label="Search by a picture";
                    }
                }
                nav aria-label="Pages" {
                    a href="/" { "Library" }
                    a #to-picks href="/picks" { "Picks " span.chip { "0" } }
                }
            }
        }
    }
}

pub fn error(site: &Site, error: &anyhow::Error) -> Response {
    let status = status_of(error);
    let title = if status.is_client_error() { "That cannot be shown" } else { "That failed" };
    let content = empty(
        title,
        &html! {
            p role="alert" { (sentence(&format!("{error:#}"))) }
            a.button href="/" { "Back to the library" }
        },
    );
    (status, Layout { title, ..Layout::default() }.around(site, &content)).into_response()
}
