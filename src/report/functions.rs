//! How much each function was used over many runs.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use super::trace::Trace;
use super::widgets::{bar, grouped, percent, took};
use crate::base::text::abbreviate;

const MAX_FUNCTIONS: usize = 100;
/// More would not fit side by side.
const MAX_TYPES: usize = 24;

#[derive(Default)]
pub struct Tally {
    runs: u64,
    runs_by_type: BTreeMap<String, u64>,
    functions: BTreeMap<String, Use>,
}

#[derive(Default)]
struct Use {
    runs: u64,
    calls: u64,
    errors: u64,
    seconds: f64,
    calls_by_type: BTreeMap<String, u64>,
}

impl Tally {
    /// Returns the functions that the run used.
    pub fn add(&mut self, trace: &Trace<'_>, types: &[String]) -> BTreeSet<String> {
        self.runs += 1;
        types.iter().for_each(|kind| *self.runs_by_type.entry(kind.clone()).or_default() += 1);
        for (name, count) in &trace.counts.0 {
            let tally = self.functions.entry(name.clone()).or_default();
            tally.runs += 1;
            tally.calls += count.calls;
            tally.errors += count.errors;
            tally.seconds += count.seconds;
            for kind in types {
                *tally.calls_by_type.entry(kind.clone()).or_default() += count.calls;
            }
        }
        trace.counts.0.keys().cloned().collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.functions.keys()
    }

    pub fn table(&self) -> Markup {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|(_, tally)| std::cmp::Reverse((tally.runs, tally.calls)));
        functions.truncate(MAX_FUNCTIONS);
        let has_columns = (2..=MAX_TYPES).contains(&self.runs_by_type.len());
        let types: Vec<_> = self.runs_by_type.iter().filter(|_| has_columns).collect();
        html! {
            @if !functions.is_empty() {
                section {
                    div.section-head {
                        h2 { "Functions" }
                        @if has_columns { span.more { "The shaded columns are calls a run, by type." } }
                    }
                    div.card.scrolls { table.grid {
                        thead { tr {
                            th { "Function" } th colspan="2" { "Runs that call it" }
                            th.number { "Calls" } th.number { "Errors" } th.number { "Time" }
                            @for (kind, _) in &types { th.heat { (abbreviate(kind, 30)) } }
                        } }
                        tbody { @for (name, tally) in functions { (self.row(name, tally, &types)) } }
                    } }
                }
            }
        }
    }

    fn row(&self, name: &str, tally: &Use, types: &[(&String, &u64)]) -> Markup {
        let share = tally.runs as f64 / self.runs as f64;
        let mean = |(kind, runs): &(&String, &u64)| {
            *tally.calls_by_type.get(*kind).unwrap_or(&0) as f64 / **runs as f64
        };
        let means: Vec<f64> = types.iter().map(mean).collect();
        html! {
            tr {
                th { button.link type="button" data-filter="function" value=(name) { code { (abbreviate(name, 80)) } } }
                td.share { (bar(share, None)) }
                td.number { (percent(share)) }
                td.number { (grouped(tally.calls)) }
                td.number.zero[tally.errors == 0] { (grouped(tally.errors)) }
                td.number { (took(tally.seconds)) }
                @for mean in means {
                    td.heat.zero[mean == 0.0] style=(format!("--heat:{:.0}%", 60.0 * mean / (mean + 2.0))) { (format!("{mean:.1}")) }
                }
            }
        }
    }
}
