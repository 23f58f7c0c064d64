//! Many runs as a list that can be filtered, each opening into its own page.

use std::collections::{BTreeSet, HashMap};

use anyhow::Result;
use maud::{Markup, html};

use super::functions::Tally;
use super::item::Item;
use super::line::{Line, Verdict};
use super::run::{article, article_of_score};
use super::size_budget::{PAGE_BYTES, SizeBudget};
use super::trace::Trace;
use super::video::VideoLinks;
use super::widgets::{figure, grouped, left_out, took};
use crate::api::Usage;
use crate::base::Events;
use crate::base::text::{abbreviate, counted, escaped_for_url};
use crate::session::Recording;

const MAX_ROWS: usize = 6000;
const MAX_CHOICES: usize = 200;
/// Some runs shown whole are of more use than all of them cut to nothing.
const MIN_RUN_BYTES: usize = 768 << 10;

#[derive(Default)]
pub struct List {
    pub functions: Tally,
    pub unreadable: usize,
    /// The script of the first run, unless an LLM wrote it.
    pub script: Option<String>,
    /// With each one's position among the items.
    rows: Vec<(usize, Verdict, Markup)>,
    total: usize,
    types: BTreeSet<String>,
    usages: Vec<Usage>,
    without_turns: usize,
    /// How many rows have each name.
    names: HashMap<String, usize>,
}

impl List {
    /// Holds one recording in memory at a time. Where not all fit, the wrong answers come first.
    pub fn new(items: &[Item], links: &mut VideoLinks, events: &Events) -> Result<Self> {
        let mut order: Vec<(usize, &Item)> = items.iter().enumerate().collect();
        order.sort_by_key(|(_, item)| {
            item.scored.as_ref().map(|scored| Verdict::of(scored) == Verdict::Right)
        });
        let mut list = Self { total: items.len(), ..Self::default() };
        let (mut budget, mut bytes_left) = (SizeBudget::default(), PAGE_BYTES);
        for (done, (position, item)) in order.into_iter().enumerate() {
            events.progress("reading the recordings", done as u64, items.len() as u64);
            let recording = match item.recording.as_deref().map(Recording::read).transpose() {
                Err(error) if item.is_required => return Err(error),
                read => read.inspect_err(|error| list.note_unreadable(error, events)),
            };
            let opened = recording.as_ref().ok().and_then(Option::as_ref);
            let trace = opened
                .inspect(|opened| opened.warn_if_changed(events))
                .map(Trace::of)
                .transpose()?;
            let types = item.scored.as_ref().map_or(&[][..], |scored| &scored.types);
            let used =
                trace.as_ref().map(|trace| list.functions.add(trace, types)).unwrap_or_default();
            list.usages.extend(trace.as_ref().map(|trace| trace.usage.clone()));
            let last_step = trace
                .as_ref()
                .and_then(|trace| trace.steps.last())
                .filter(|step| step.reply.is_none());
            list.script = list.script.or(last_step.map(|step| step.title.clone()));
            if done >= MAX_ROWS {
                continue;
            }
            let body = match (opened.zip(trace.as_ref()), &recording) {
                _ if bytes_left == 0 => {
                    list.without_turns += 1;
                    not_in_page(opened)
                }
                (Some((recording, trace)), _) => {
                    budget.renew(MIN_RUN_BYTES.max(bytes_left / (items.len() - done)));
                    let video = links.of_recording(recording, trace);
                    article(trace, item.scored.as_ref(), &video, &mut budget)
                }
                (None, recording) => without_run(item, recording.as_ref().err(), links),
            };
            bytes_left = bytes_left.saturating_sub(body.0.len());
            let line = Line::of(item, trace.as_ref());
            list.types.extend(types.iter().cloned());
            let key = list.key_for(&line.name);
            list.rows.push((position, line.verdict, line.render(&key, types, &used, &body)));
        }
        events.progress("reading the recordings", items.len() as u64, items.len() as u64);
        if list.without_turns > 0 || items.len() > MAX_ROWS {
            let whole = list.rows.len() - list.without_turns;
            events.note(format!(
                "to keep the page small, only {whole} of the {} runs are shown whole",
                items.len()
            ));
        }
        list.rows.sort_by_key(|&(position, ..)| position);
        Ok(list)
    }

    /// A row's name, fit for a URL, and numbered if an earlier row has it too.
    fn key_for(&mut self, name: &str) -> String {
        let key = escaped_for_url(abbreviate(name, 200).as_bytes());
        match *self.names.entry(key.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => key,
            count => format!("{key}~{count}"),
        }
    }

    fn note_unreadable(&mut self, error: &anyhow::Error, events: &Events) {
        self.unreadable += 1;
        match self.unreadable {
            ..=5 => events.warn(format!("{error:#}")),
            6 => events.warn("more recordings cannot be read; the page names them"),
            _ => {}
        }
    }

    /// The whole page, where there are no scores.
    pub fn page_of_runs(&self, title: &str) -> Markup {
        let sum = |part: fn(&Usage) -> f64| self.usages.iter().map(part).sum::<f64>();
        let count = |label: &str, total: f64| {
            figure(
                label,
                grouped(total as u64),
                format!("{:.1} a run", total / self.usages.len() as f64),
            )
        };
        let seconds = sum(|usage| usage.seconds);
        html! {
            header.title { p.eyebrow { span { "Recordings" } } h1 { (title) } }
            dl.figures {
                (count("Cells", sum(|usage| usage.cells.into())))
                (count("Frames viewed", sum(|usage| usage.frames as f64)))
                (count("LLM tokens", sum(|usage| usage.llm.tokens.input as f64 + usage.llm.tokens.output as f64)))
                (count("VLM tokens", sum(|usage| usage.vlm.tokens.input as f64 + usage.vlm.tokens.output as f64)))
                (figure("Time", took(seconds), format!("{} a run", took(seconds / self.usages.len() as f64))))
            }
            (self.section("Runs"))
            (self.functions.table())
        }
    }

    pub fn section(&self, heading: &str) -> Markup {
        let count = |tag: &str| {
            self.rows.iter().filter(|(_, verdict, _)| verdict.tags().contains(&tag)).count()
        };
        let verdicts = [("wrong", "Wrong"), ("right", "Right"), ("failed", "Failed")];
        html! {
            section #list {
                div.section-head { h2 { (heading) } span.more #shown role="status" {} }
                form.filters autocomplete="off" {
                    div.switch role="radiogroup" aria-label="Outcome" {
                        label { input type="radio" name="verdict" value="" checked; "All " small { (self.rows.len()) } }
                        @for (tag, label) in verdicts.into_iter().filter(|(tag, _)| count(tag) > 0) {
                            label { input type="radio" name="verdict" value=(tag); (label) " " small { (count(tag)) } }
                        }
                    }
                    @if self.types.len() > 1 { (choice("type", "Every type", self.types.iter())) }
                    (choice("function", "Any function", self.functions.names()))
                    input type="search" name="words" placeholder="Search" aria-label="Search the questions and answers";
                }
                div.card.rows { @for (_, _, row) in &self.rows { (row) } }
                @if self.total > self.rows.len() { (left_out(&counted(self.total - self.rows.len(), "more row"))) }
            }
        }
    }
}

fn not_in_page(recording: Option<&Recording>) -> Markup {
    html! {
        p.left-out {
            "Not in this page."
            @if let Some(recording) = recording {
                " For this run alone, give " code { (recording.path.display()) } " to " code { "probe report" } "."
            }
        }
    }
}

/// `error` is why the item's recording cannot be read, if it has one.
fn without_run(item: &Item, error: Option<&anyhow::Error>, links: &mut VideoLinks) -> Markup {
    html! {
        @if let Some(scored) = &item.scored {
            (article_of_score(scored, &item.video.as_deref().map(|file| links.of_file(file)).unwrap_or_default()))
        }
        @match error {
            Some(error) => pre.error { (abbreviate(&format!("{error:#}"), 400)) },
            None => p.more { "This question has no recording." },
        }
    }
}

fn choice<'a>(name: &str, all: &str, values: impl Iterator<Item = &'a String>) -> Markup {
    html! {
        select name=(name) aria-label=(name) {
            option value="" { (all) }
            @for value in values.take(MAX_CHOICES) { option value=(value) { (abbreviate(value, 40)) } }
        }
    }
}
