//! A question: its progress while it runs, and then its report.

use std::path::Path;

use anyhow::Result;
use axum::response::Response;
use maud::{Markup, html};
use serde_json::json;

use super::layout::Layout;
use super::parts::{action, ask_form, progress, sentence};
use crate::report::{VideoLink, run_article};
use crate::session::Recording;
use crate::web::address::{address, link};
use crate::web::questions::{Question, Stage};
use crate::web::site::Site;

pub fn answer(site: &Site, id: &str) -> Result<Response> {
    let root = &site.catalog.folder.root;
    let question = site.questions.find(id, root)?;
    let layout = Layout { title: &question.question, ..Layout::default() };
    if !question.state.is_over() {
        return Ok(Layout { poll: Some(500), ..layout }.around(site, &running(site, &question)));
    }
    let content = match site.questions.recording(id, root) {
        Ok(recording) => report(site, &recording)?,
        Err(_) => html! {
            header.title { h1 dir="auto" { (question.question) } }
            @if let Some(error) = &question.summary.error { p.error role="alert" { (sentence(error)) } }
        },
    };
    let is_stopped = question.state == Stage::Stopped;
    Ok(layout.around(site, &html! { @if is_stopped { p.warning role="status" { "This question was stopped." } } (content) }))
}

fn running(site: &Site, question: &Question) -> Markup {
    let is_waiting = question.state == Stage::Waiting;
    html! {
        header.title { h1 dir="auto" { (question.question) } }
        section #running.card.padded data-live {
            div.section-head {
                h2.busy role="status" { @if is_waiting { "Waiting for an earlier question" } @else { "Looking" } }
                (action("Stop", "/api/stop", &json!({"id": question.id})))
            }
            div { @if let Some(own) = &question.progress { (progress(site, own)) } }
            pre.more { @for step in &question.steps { (step) "\n" } }
        }
    }
}

fn report(site: &Site, recording: &Recording) -> Result<Markup> {
    let start = &recording.start;
    let subject = site.catalog.folder.name_of(Path::new(&start.video.absolute_path));
    let link_to = |member: Option<&str>| {
        let own = member.and_then(|name| start.videos.iter().find(|own| own.name == name));
        let fingerprint = own.map_or(&start.video.fingerprint, |own| &own.fingerprint);
        let name = member
            .map_or(subject.clone(), |own| Path::new(&subject).join(own).display().to_string());
        // Another video may have taken its name.
        let entry =
            site.entry(&name).ok().filter(|own| own.fingerprint.to_string() == *fingerprint);
        entry.map_or_else(
            || VideoLink { name: name.clone(), ..VideoLink::default() },
            |own| link(&name, &own),
        )
    };
    let (key, page, label) = match start.is_in_folder() {
        true => ("folder", "/", "Back to the videos"),
        false => ("video", "/video", "Open the video"),
    };
    let back = html! { a.button href=(address(page, &[(key, &subject)])) { (label) } };
    Ok(html! {
        (ask_form("Ask another question", &json!({key: subject}), &back))
        (run_article(recording, link_to)?)
        p.more { "Recorded in " code { (recording.path.display()) } ", for " code { "probe replay" } "." }
    })
}
