//! Running a cell again against its recorded calls.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::compare::diff;
use super::entry::{Call, Entry, Spooled};
use crate::api::{Answer, Body, Function};
use crate::sandbox::{Cell, CellEnd, Host, Response, Returned, Worker};
use crate::text::Cue;

type LoadCues<'a> = &'a dyn Fn() -> Result<Vec<Cue>>;

pub(super) struct PastCell<'a> {
    /// The LLM's turn that wrote it, if one did.
    pub turn: Option<u32>,
    /// It was run for an earlier answer.
    pub is_inherited: bool,
    pub cell: &'a Cell,
    spooled: Option<&'a Spooled>,
    pub end: &'a CellEnd,
    pub output: &'a str,
    pub seconds: f64,
}

/// The cells that ran to an end, in order.
pub(super) fn past_cells(entries: &[Entry]) -> Result<Vec<PastCell<'_>>> {
    let (mut cells, mut turn, mut open) = (Vec::new(), None, None);
    let inherited = Entry::split_at_restart(entries).0.len();
    for (at, entry) in entries.iter().enumerate() {
        match (entry, &mut open) {
            (Entry::Turn { number, .. }, None) => turn = Some(*number),
            (Entry::Restart, None) => turn = None,
            (Entry::Cell(cell), None) => open = Some((cell, None)),
            (Entry::Spooled(own), Some((_, spooled))) => *spooled = Some(own),
            (Entry::CellEnd { end, output, seconds, .. }, Some((cell, spooled))) => {
                let (spooled, seconds) = (*spooled, *seconds);
                let is_inherited = at < inherited;
                cells.push(PastCell { turn, is_inherited, cell, spooled, end, output, seconds });
                open = None;
            }
            (Entry::Spooled(Spooled { last_call: None, .. }), None)
            | (Entry::Question { .. } | Entry::Look { .. }, None)
            | (Entry::Prompt { .. } | Entry::Feedback { .. } | Entry::End { .. }, None) => {}
            _ => bail!(
                "its lines are out of order, or one is missing, after {}",
                cells.last().map_or("the start".into(), PastCell::label)
            ),
        }
    }
    Ok(cells)
}

impl PastCell<'_> {
    pub fn label(&self) -> String {
        self.turn.map_or_else(
            || self.cell.name.clone(),
            |turn| format!("turn {turn} ({})", self.cell.name),
        )
    }

    /// A killed cell left nothing behind, and where it was stopped cannot be reproduced.
    pub fn was_killed(&self) -> bool {
        matches!(self.end, CellEnd::Killed(_))
    }

    pub fn calls(&self) -> impl Iterator<Item = Result<Call>> {
        self.spooled.into_iter().flat_map(|spooled| Call::read(&spooled.lines))
    }

    pub fn answer(&self, is_in_folder: bool) -> Result<Option<Answer>> {
        let last = self.spooled.and_then(|spooled| Call::read(spooled.last_call.as_ref()?).next());
        let Some(call) = last.transpose()?.filter(|call| call.returned == Returned::Stop) else {
            return Ok(None);
        };
        match Function::named(&call.name) {
            Some(function @ Function { body: Body::Final(body), .. }) => {
                let answer = function.apply(call.arguments, body)?;
                answer.located(is_in_folder, call.video.as_deref()).map(Some)
            }
            _ => bail!("`{}` does not end a run", call.name),
        }
    }

    /// The video that it left as the current one, if it chose any.
    pub fn chosen_video(&self) -> Result<Option<String>> {
        self.calls().filter(|_| !self.was_killed()).try_fold(None, |chosen, call| match call? {
            Call { name, returned: Returned::Value(Value::String(video)), .. }
                if name == "use_video" =>
            {
                Ok(Some(video))
            }
            _ => Ok(chosen),
        })
    }

    /// Fails with a diff unless the cell makes the same calls, prints the same bytes and ends the
    /// same way. An error's wording may differ, so that better messages break no recording.
    pub fn play(&self, worker: &mut Worker, subtitles: LoadCues<'_>) -> Result<()> {
        let mut host = Playback { calls: &mut self.calls(), subtitles, output: String::new() };
        let end = worker.run(self.cell, &mut host);
        if let CellEnd::Killed(cause) = end {
            bail!(cause);
        }
        match (self.end.error(), end.error()) {
            (None, Some(error)) => {
                bail!("it completed when it was recorded, and now fails:\n{error}")
            }
            (Some(error), None) => {
                bail!("it now completes, and failed when it was recorded:\n{error}")
            }
            _ => {}
        }
        ensure!(
            host.output == self.output,
            "its output differs:\n{}",
            diff(self.output, &host.output)
        );
        match host.calls.next().transpose()? {
            Some(call) => bail!(
                "it no longer makes a call:\n{}",
                diff(&spell(&call.name, &call.arguments), "")
            ),
            None => Ok(()),
        }
    }
}

struct Playback<'a> {
    calls: &'a mut dyn Iterator<Item = Result<Call>>,
    subtitles: LoadCues<'a>,
    output: String,
}

impl Host for Playback<'_> {
    fn call(&mut self, name: &str, arguments: Vec<Value>, _: Instant) -> Result<Response> {
        match self.calls.next().transpose()? {
            Some(call) if call.name == name && call.arguments == arguments => {
                Ok(Response { returned: call.returned, waited: Duration::ZERO })
            }
            other => {
                let recorded =
                    other.map(|call| spell(&call.name, &call.arguments)).unwrap_or_default();
                bail!("it makes another call:\n{}", diff(&recorded, &spell(name, &arguments)))
            }
        }
    }

    fn subtitles(&self) -> Result<Vec<Cue>> {
        (self.subtitles)()
    }

    fn print(&mut self, line: &str) {
        self.output.extend([line, "\n"]);
    }

    fn warn(&mut self, _: &str) {}
}

fn spell(name: &str, arguments: &[Value]) -> String {
    format!("{name} {}\n", json!(arguments))
}
