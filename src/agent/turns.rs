//! The loop.

use std::fmt::Write;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::author::Author;
use super::conversation::Conversation;
use super::{feedback, prompt, reply, resume};
use crate::base::Event;
use crate::models::chat::{Reply, without_thinking};
use crate::sandbox::{Cell, Language};
use crate::session::{Entry, Session, seconds_since};
use crate::text::picks::pick_in;

const MAX_CELLS_A_TURN: usize = 8;
/// Replies in a row that have no text. Each may have cost a long thought.
const MAX_SILENT_TURNS: u32 = 3;

const ANSWER_NOW: &str = "Investigate no further. Reply with one cell that only calls `final_answer` with your best answer and its evidence.";

#[derive(Debug, Clone)]
pub struct AgentSettings {
    pub max_turns: u32,
    /// Replaces the system prompt's template.
    pub prompt: Option<String>,
}

impl AgentSettings {
    /// An LLM can write a loop over every shot; this is the budget unless the user sets another.
    pub const DEFAULT_VLM_CALLS: u64 = 200;
}

impl Default for AgentSettings {
    fn default() -> Self {
        Self { max_turns: 20, prompt: None }
    }
}

/// [`ask`] with the default budget, in a session that runs other scripts before and after. What they
/// spend does not count against the LLM, and its limits do not outlast it.
pub fn ask_between_scripts(session: &mut Session) -> Result<()> {
    let ledger = &mut session.state.ledger;
    let (budget, spent) = (ledger.budget, ledger.usage.vlm.calls + ledger.usage.vlm.reused);
    ledger.budget.vlm_calls.get_or_insert(spent + AgentSettings::DEFAULT_VLM_CALLS);
    let result = ask(session, &AgentSettings::default());
    session.state.ledger.reopen(budget);
    session.state.insists_on_option = false;
    result
}

/// Has the LLM answer the session's question. When a budget is spent it gets one more turn, only to answer.
pub fn ask(session: &mut Session, settings: &AgentSettings) -> Result<()> {
    ensure!(!session.state.task.question.trim().is_empty(), "the question is empty");
    let models = Arc::clone(&session.state.models);
    let client = models.llm.as_ref().context("no LLM is set")?;
    let model = &client.endpoint.name;
    let (system, user) = (
        prompt::system(session, settings.prompt.as_deref()),
        prompt::opening(session, settings.max_turns)?,
    );
    let mut author = Author::new(client, Conversation::new(system.clone(), user.clone()));
    session.record(&Entry::Prompt { system, user })?;
    session.state.insists_on_option = true;
    let mut paid_reply = resume::resume(session, &mut author.conversation, model)?;

    let mut silent_turns = 0;
    while session.answer().is_none() {
        let ledger = &mut session.state.ledger;
        ensure!(!ledger.is_cancelled(), "the run was interrupted");
        let number = ledger.usage.turns + 1;
        let spent = match ledger.check() {
            Err(error) => Some(error.to_string()),
            Ok(()) => (number > settings.max_turns).then(|| {
                format!("the budget of {} turns is spent (--max-turns)", settings.max_turns)
            }),
        };
        let closing = match &spent {
            Some(reason) => Some(format!("Stop: {reason}. {ANSWER_NOW}")),
            None => (number == settings.max_turns)
                .then(|| "This is your last turn: end it with `final_answer`.".to_owned()),
        };
        // Taken first: the last turn may run past the time, but not wait past it.
        let patience = ledger.patience();
        if spent.is_some() {
            ledger.close();
        }

        let (started, is_reused) = (Instant::now(), paid_reply.is_some());
        let write = || patience.during(|| author.write(closing.as_deref()));
        let reply = paid_reply.take().map_or_else(write, Ok)?;
        session.charge_turn(model, &reply, is_reused);
        session.record(&Entry::Turn {
            number,
            model: model.clone(),
            reply: reply.clone(),
            seconds: seconds_since(started),
        })?;
        let text = without_thinking(&reply.text);
        session.state.events.emit(Event::Turn { number, text });

        let mut said = carry_out(session, &reply, spent.is_some())?;
        write!(said, "(Turn {number} of {}", settings.max_turns)?;
        if let Some(left) = session.state.ledger.vlm_calls_left() {
            write!(said, "; {left} VLM calls left")?;
        }
        said.push_str(".)");
        session.record(&Entry::Feedback { text: said.clone() })?;
        author.conversation.push(&reply, said);
        silent_turns = if text.is_empty() { silent_turns + 1 } else { 0 };
        if silent_turns == MAX_SILENT_TURNS {
            reply.check_answered("the LLM")?;
        }
        if let Some(reason) = spent.filter(|_| session.answer().is_none()) {
            bail!("the LLM gave no answer, and {reason}");
        }
    }
    Ok(())
}

/// Runs a reply's cells up to the first that fails or answers, and says what happened.
fn carry_out(session: &mut Session, reply: &Reply, must_answer: bool) -> Result<String> {
    let language = session.state.setup.language;
    if reply.is_truncated {
        return Ok(
            "Your reply was cut off at the length limit, so nothing in it was run. Think and write less.\n"
                .into(),
        );
    }
    let mut cells: Vec<Cell> =
        reply::cells(&reply.text).iter().flat_map(|source| Cell::split("", source)).collect();
    if cells.is_empty() && must_answer {
        cells.extend(answer_in_words(
            without_thinking(&reply.text),
            &session.state.task.options,
            language,
        ));
    }
    if cells.is_empty() {
        return Ok(format!(
            "Nothing was run: your reply has no complete ```{language} cell. Even the answer goes in one, as `final_answer(...)`.\n"
        ));
    }

    let (mut said, count) = (String::new(), cells.len());
    for (nth, cell) in cells.into_iter().enumerate() {
        let name = format!("cell {}", session.state.ledger.usage.cells + 1);
        let report = session.run_cell(&Cell { echo: true, ..Cell::new(&name, cell.source) })?;
        said += &feedback::on_cell(&name, &report, count);
        if let Some(error) = report.end.error() {
            session.state.events.emit(Event::CellFailed(error));
        }
        if nth + 1 < count
            && (report.answer.is_some()
                || report.end.error().is_some()
                || nth + 1 == MAX_CELLS_A_TURN)
        {
            said += "The cells after it were not run.\n";
            break;
        }
    }
    Ok(said)
}

/// A model that must answer often just says it. As a cell, the answer replays like any other.
fn answer_in_words(text: &str, options: &[String], language: Language) -> Option<Cell> {
    let text = text.trim();
    let answer = match options.is_empty() {
        true => Some(text.to_owned()).filter(|text| !text.is_empty())?,
        false => pick_in(text, options).filter(|pick| pick.is_outright)?.letter().to_string(),
    };
    // The two languages share these escapes and no others.
    let literal = answer
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('\n', r"\n")
        .replace(char::is_control, " ");
    Some(Cell::new(
        "",
        format!(
            "final_answer(\"{literal}\"){}\n",
            if language == Language::Rhai { ";" } else { "" }
        ),
    ))
}
