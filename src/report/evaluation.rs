//! An evaluation's folder: its scores overall and by group, and then its questions.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result};
use maud::{Markup, html};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::item::Item;
use super::line::DECIDING;
use super::list::List;
use super::page;
use super::video::VideoLinks;
use super::widgets::{bar, figure, grouped, left_out, percent, text_of, took};
use crate::base::Events;
use crate::base::text::{abbreviate, counted};
use crate::eval::{AMOUNTS, Scored};

const MAX_GROUPS: usize = 200;

/// `summary.json`, so that the page shows the figures that `probe eval` printed.
#[derive(Deserialize)]
struct Summary {
    #[serde(flatten)]
    overall: Group,
    mean_of_types: Option<Estimate>,
    by_type: BTreeMap<String, Group>,
    by_duration: BTreeMap<String, Group>,
}

#[derive(Deserialize)]
struct Group {
    questions: u64,
    failed: u64,
    missing: u64,
    metrics: BTreeMap<String, Estimate>,
}

#[derive(Clone, Copy, Deserialize)]
struct Estimate {
    mean: f64,
    low: Option<f64>,
    high: Option<f64>,
    n: u64,
}

pub fn is_in(folder: &Path) -> bool {
    folder.join("scores.jsonl").is_file()
}

pub fn page(folder: &Path, links: &mut VideoLinks, events: &Events) -> Result<String> {
    let summary: Summary = read(folder, "summary.json")?.pop().context("summary.json is empty")?;
    let settings = read::<Map<String, Value>>(folder, "settings.json").unwrap_or_default();
    let item = |scored: Scored| Item {
        recording: scored.row.recording.as_ref().map(|path| folder.join(path)),
        is_required: false,
        video: scored.video.as_ref().map(|path| folder.join(path)),
        scored: Some(scored),
    };
    let items: Vec<Item> = read(folder, "scores.jsonl")?.into_iter().map(item).collect();
    let list = List::new(&items, links, events)?;
    let whole = folder.canonicalize()?;
    let title = whole.file_name().unwrap_or_default().to_string_lossy();
    let body = html! {
        header.title {
            p.eyebrow {
                span { "Evaluation" }
                @if let Some(script) = &list.script { span { (abbreviate(script, 80)) } }
                @for name in ["llm", "vlm"].iter().filter_map(|key| settings.first()?.get(*key)?.as_str()) {
                    span { (abbreviate(name, 80)) }
                }
            }
            h1 { (title) }
        }
        (figures(&summary))
        @if !summary.by_type.is_empty() { (groups("By type", &summary.by_type, Some("type"))) }
        @if summary.by_duration.len() > 1 { (groups("By the video's length", &summary.by_duration, None)) }
        (every_metric(&summary))
        @for settings in &settings {
            details.aside {
                summary { "Settings" }
                table.grid { @for (key, value) in settings.iter().filter(|(_, value)| !value.is_null()).take(100) {
                    tr { th { (abbreviate(key, 40)) } td.text { code { (abbreviate(&text_of(value), 400)) } } }
                } }
            }
        }
        (list.functions.table())
        (list.section("Questions"))
    };
    Ok(page::page(&title, &body))
}

/// Every JSON value in one of the folder's files.
fn read<T: DeserializeOwned>(folder: &Path, name: &str) -> Result<Vec<T>> {
    let path = folder.join(name);
    let read = || {
        let values = serde_json::Deserializer::from_reader(BufReader::new(File::open(&path)?));
        anyhow::Ok(values.into_iter().collect::<Result<_, _>>()?)
    };
    read().with_context(|| {
        format!("cannot read {}; repeat `probe eval` to write it again", path.display())
    })
}

fn figures(summary: &Summary) -> Markup {
    let all = &summary.overall;
    let tile = |name: &str, estimate: &Estimate| {
        figure(name, show(name, estimate.mean), estimate.interval(name))
    };
    html! {
        dl.figures.headline {
            (figure("questions", grouped(all.questions), format!("{} failed, {} unanswered", all.failed, all.missing)))
            @for (name, estimate) in all.deciding() { (tile(name, estimate)) }
            @if let Some(estimate) = &summary.mean_of_types { (tile("mean_of_types", estimate)) }
        }
        dl.figures {
            @for name in ["tokens", "frames", "seconds", "cost"] {
                @if let Some(estimate) = all.metrics.get(name) {
                    (figure(&format!("{} a question", name.replace("seconds", "time")), show(name, estimate.mean), estimate.interval(name)))
                }
            }
        }
    }
}

/// With a `filter`, a click on a group lists its questions.
fn groups(heading: &str, groups: &BTreeMap<String, Group>, filter: Option<&str>) -> Markup {
    html! {
        section {
            div.section-head { h2 { (heading) } span.more { "Whiskers are 95% intervals." } }
            div.card.scrolls { table.grid {
                thead { tr {
                    th {} th colspan="3" { "Score" } th.number { "Questions" } th.number { "Failed" }
                    th.number { "Tokens" } th.number { "Frames" } th.number { "Time" }
                } }
                tbody { @for (label, group) in groups.iter().take(MAX_GROUPS) { tr {
                    th {
                        @match filter {
                            Some(filter) => button.link type="button" data-filter=(filter) value=(label) { (abbreviate(label, 60)) },
                            None => (abbreviate(label, 60)),
                        }
                    }
                    td.share { @for (_, score) in group.deciding() { div { (bar(score.mean, score.low.zip(score.high))) } } }
                    td.number { @for (name, score) in group.deciding() { div title=(score.interval(name)) { b { (percent(score.mean)) } } } }
                    td.id { @for (name, _) in group.deciding() { div { (name) } } }
                    td.number { (grouped(group.questions)) }
                    td.number.zero[group.failed == 0] { (grouped(group.failed)) }
                    @for name in ["tokens", "frames", "seconds"] { (group.cell(name)) }
                } } }
            } }
            @if groups.len() > MAX_GROUPS { (left_out(&counted(groups.len() - MAX_GROUPS, "more group"))) }
        }
    }
}

fn every_metric(summary: &Summary) -> Markup {
    let names: Vec<&String> = summary.overall.metrics.keys().take(40).collect();
    let types =
        summary.by_type.iter().take(MAX_GROUPS).map(|(label, group)| (label.as_str(), group));
    html! {
        details.aside {
            summary { "Every metric" }
            div.scrolls { table.grid {
                thead { tr { th {} @for name in &names { th.number { (abbreviate(name, 40)) } } } }
                tbody { @for (label, group) in [("all", &summary.overall)].into_iter().chain(types) {
                    tr { th { (abbreviate(label, 60)) } @for name in &names { (group.cell(name)) } }
                } }
            } }
        }
    }
}

impl Group {
    fn deciding(&self) -> impl Iterator<Item = (&'static str, &Estimate)> {
        DECIDING.iter().filter_map(|&(name, _)| Some((name, self.metrics.get(name)?)))
    }

    fn cell(&self, name: &str) -> Markup {
        let estimate = self.metrics.get(name);
        html! {
            td.number title=[estimate.map(|estimate| estimate.interval(name))] {
                @if let Some(estimate) = estimate { (show(name, estimate.mean)) }
            }
        }
    }
}

impl Estimate {
    fn interval(&self, name: &str) -> String {
        let range = self
            .low
            .zip(self.high)
            .map(|(low, high)| format!("{} to {}, ", show(name, low), show(name, high)));
        format!("{}n\u{a0}=\u{a0}{}", range.unwrap_or_default(), grouped(self.n))
    }
}

fn show(metric: &str, value: f64) -> String {
    match metric {
        "tokens" => grouped(value.round() as u64),
        "seconds" => took(value),
        "frames" => format!("{value:.1}"),
        "cost" => format!("{value:.5}"),
        _ if AMOUNTS.contains(&metric) => format!("{value:.2}"),
        _ => percent(value),
    }
}
