//! A run's turns, each in a code view and a calls view.

use maud::{Markup, html};

use super::calls::{calls, frames};
use super::code::highlighted;
use super::size_budget::SizeBudget;
use super::timeline::{Lane, drawing};
use super::trace::{CellRun, Step, Trace};
use super::widgets::{grouped, took};
use crate::agent::prose;
use crate::base::text::{abbreviate, clip, counted};

const MAX_OUTPUT: usize = 12_000;

pub fn steps(trace: &Trace<'_>, budget: &mut SizeBudget) -> Markup {
    let language = trace.start.language;
    html! {
        section.steps data-view="both" {
            div.section-head {
                h2 { "How it went" }
                div.switch role="group" aria-label="View" {
                    button type="button" data-show="both" aria-pressed="true" { "Both" }
                    button type="button" data-show="code" aria-pressed="false" { "Code" }
                    button type="button" data-show="calls" aria-pressed="false" { "Calls" }
                }
            }
            @if let Some((system, user)) = trace.prompt {
                details.aside {
                    summary { "What the LLM was told first" }
                    pre { (clip(system, MAX_OUTPUT)) }
                    pre { (clip(user, MAX_OUTPUT)) }
                }
            }
            @if !trace.inherited.is_empty() {
                @let sources: Vec<&str> = trace.inherited.iter().map(|cell| cell.source.trim_end()).collect();
                details.aside {
                    summary { "The variables come from " (counted(sources.len(), "earlier cell")) }
                    (highlighted(&sources.join("\n\n"), language))
                }
            }
            (budget.list(&trace.steps, "more step", |one, budget| step(one, trace, budget)))
        }
    }
}

fn step(step: &Step<'_>, trace: &Trace<'_>, budget: &mut SizeBudget) -> Markup {
    let lanes: Vec<Lane> = step.coverage.searched_and_viewed().collect();
    let said = step.reply.map(|reply| prose(&reply.text)).filter(|said| !said.is_empty());
    html! {
        section.step.card {
            header {
                h3 { (abbreviate(&step.title, 80)) }
                @if step.cells.iter().any(|run| run.error().is_some()) { span.chip.bad { "failed" } }
                @if step.reply.is_some_and(|reply| reply.is_truncated) { span.chip.bad { "cut off" } }
                span.took {
                    @if let Some(reply) = step.reply {
                        (grouped(reply.tokens.input)) " tokens in, " (grouped(reply.tokens.output)) " out · "
                    }
                    @if step.looked.is_empty() { (took(step.seconds)) } @else { (counted(step.looked.len(), "frame")) }
                }
                @if !lanes.is_empty() { div.track data-duration=(trace.duration()) { (drawing(&lanes)) } }
            }
            @if let Some(said) = said { p.said dir="auto" { (clip(&said, MAX_OUTPUT)) } }
            (budget.list(&step.cells, "more cell", |run, budget| cell(run, trace, budget)))
            @if !step.looked.is_empty() { div.looked { (frames(step.looked, None, trace, budget)) } }
            @if let Some(feedback) = step.feedback.filter(|_| step.cells.is_empty()) {
                p.said.warning { (clip(feedback, MAX_OUTPUT)) }
            }
        }
    }
}

fn cell(run: &CellRun<'_>, trace: &Trace<'_>, budget: &mut SizeBudget) -> Markup {
    html! {
        div.cell {
            div.code-view {
                (highlighted(&run.cell.source, trace.start.language))
                @if !run.output.is_empty() {
                    h4 { "Output" }
                    pre.output { (clip(run.output.trim_end(), MAX_OUTPUT)) }
                }
            }
            div.calls-view { (calls(&run.rows, trace, budget)) }
            @if !run.warnings.is_empty() { pre.warning { (clip(&run.warnings.join("\n"), MAX_OUTPUT)) } }
            @if let Some(error) = run.error() { pre.error { (clip(error, MAX_OUTPUT)) } }
            @if run.end.is_none() { pre.warning { "The recording stops inside this cell." } }
        }
    }
}
