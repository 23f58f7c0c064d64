//! Pieces that several pages have.

use maud::{Markup, html};
use serde_json::Value;

use crate::base::text::{abbreviate, capitalised};
use crate::report::widgets::bar;
use crate::web::address::{Pick, address};
use crate::web::reply::Progress;
use crate::web::site::Site;

/// What stands where there is nothing to show.
pub fn empty(title: &str, more: &Markup) -> Markup {
    html! { section.empty { h2 { (title) } (more) } }
}

/// A message as the terminal has it, for a page. It may begin with a file's name, which keeps its case.
pub fn sentence(message: &str) -> String {
    let message = abbreviate(message, 1_000);
    let first = message.split(' ').next().unwrap_or_default();
    let is_word = ["there", "the", "that", "this", "an", "no", "cannot", "give"].contains(&first);
    (if is_word { capitalised(&message) } else { message }) + "."
}

pub fn notes(notes: &[String]) -> Markup {
    html! { @for note in notes.iter().take(8) { p.warning { (sentence(note)) } } }
}

pub fn progress(site: &Site, progress: &Progress) -> Markup {
    let task = site.without_root(&progress.task);
    let percent = format!("{:.0}", 100.0 * progress.share);
    html! {
        div.progress role="progressbar" aria-label=(task) aria-valuenow=(percent) {
            p.more { span { (capitalised(&task)) } span { (percent) "%" } }
            (bar(progress.share, None))
        }
    }
}

/// A click sends `body` to the JSON route at `path`.
pub fn action(label: &str, path: &str, body: &Value) -> Markup {
    html! { button.button type="button" data-post=(path) data-body=(body) { (label) } }
}

pub fn pick_button(pick: &Pick) -> Markup {
    html! { button.pick type="button" aria-pressed="false" data-pick=(serde_json::json!(pick)) { "Pick" } }
}

/// `about` holds the `video` or the `folder`, and `more` goes under the box.
pub fn ask_form(prompt: &str, about: &Value, more: &Markup) -> Markup {
    html! {
        form.ask data-about=(about) {
            input type="text" name="question" placeholder=(prompt) aria-label=(prompt) required
                maxlength="1000" autocomplete="off" dir="auto";
            button.button { "Ask" }
            (more)
        }
    }
}

pub fn root_name(site: &Site) -> String {
    let root = &site.catalog.folder.root;
    root.file_name().unwrap_or(root.as_os_str()).display().to_string()
}

/// Links to the served folder and to each folder down to that of `name`.
pub fn breadcrumbs(site: &Site, name: &str) -> Markup {
    html! {
        nav.eyebrow aria-label="Folders" {
            span { a href="/" { (root_name(site)) } }
            @for (end, _) in name.match_indices('/') {
                @let folder = &name[..end];
                span { a href=(address("/", &[("folder", folder)])) { (crate::report::widgets::file_name(folder)) } }
            }
        }
    }
}
