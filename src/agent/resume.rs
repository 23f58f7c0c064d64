//! Picking up an LLM's run where its recording ends.

use anyhow::{Context, Result};

use super::conversation::Conversation;
use crate::api::{Ability, Function, Signature};
use crate::models::chat::Reply;
use crate::sandbox::Cell;
use crate::session::{Clock, Entry, Session, fingerprint_of, opening_cues};

/// If the reused recording is of this same task and model, adopts its complete turns. Returns the
/// reply of the turn that was interrupted, which has been paid for and is still to be carried out.
pub fn resume(
    session: &mut Session,
    conversation: &mut Conversation,
    model: &str,
) -> Result<Option<Reply>> {
    let Some(recording) = session.reused.clone() else { return Ok(None) };
    let (inherited, own) = Entry::split_at_restart(&recording.entries);
    let Some(first) = own.iter().position(|entry| matches!(entry, Entry::Turn { .. })) else {
        return Ok(None);
    };
    let (preamble, turns) = recording.entries.split_at(inherited.len() + first);
    let recorded_libraries = preamble.iter().filter_map(|entry| {
        if let Entry::Cell(cell) = entry { Some(cell.source.clone()) } else { None }
    });
    let libraries = session
        .libraries
        .iter()
        .flat_map(|library| Cell::split("", &library.source))
        .map(|cell| cell.source);
    let start = &recording.start;
    // The turns are full of times.
    let videos = &session.state.videos;
    let clock = videos.only().map(|footage| Clock::of(footage)).transpose()?;
    if clock.is_some_and(|now| now.shift_from(start.video.clock) != 0.0) {
        let path = recording.path.display();
        session
            .state
            .events
            .note(format!("{path} counts time from elsewhere, so its turns are not taken over"));
        return Ok(None);
    }
    let is_same_run = (start.language, start.task())
        == (session.state.setup.language, &session.state.task)
        && extends(&session.state.setup.functions, &start.functions)
        && start.video.fingerprint == fingerprint_of(videos)
        && start.globals.subtitles == opening_cues(videos)?
        && (start.llm.as_deref(), start.vlm.as_str())
            == (Some(model), session.state.models.vlm_name())
        && recorded_libraries.eq(libraries);
    if !is_same_run {
        session.state.events.note(format!(
            "{} is of another question or model, so its turns are not taken over",
            recording.path.display()
        ));
        return Ok(None);
    }

    let complete = turns
        .iter()
        .rposition(|entry| matches!(entry, Entry::Feedback { .. }))
        .map_or(0, |last| last + 1);
    // Another release has other helpers, which matters only if a cell now goes another way.
    if start.setup() != session.state.setup && !session.can_adopt(&turns[..complete]) {
        let path = recording.path.display();
        session.state.events.note(format!(
            "the cells of {path} now run otherwise, so its turns are not taken over"
        ));
        return Ok(None);
    }
    session
        .adopt(&turns[..complete])
        .with_context(|| format!("{} is damaged", recording.path.display()))?;
    let mut pending = None;
    for entry in turns {
        match (entry, &pending) {
            (Entry::Turn { reply, .. }, _) => pending = Some(reply.clone()),
            (Entry::Feedback { text }, Some(reply)) => {
                conversation.push(reply, text.clone());
                pending = None;
            }
            _ => {}
        }
    }
    let adopted = crate::base::text::counted(session.state.ledger.usage.turns as usize, "turn");
    session.state.events.note(format!("resuming after {adopted} of {}", recording.path.display()));
    Ok(pending)
}

/// Whether `now` is `recorded` with at most a later release's additions, and not with an ability
/// that `--without` had removed.
fn extends(now: &[Signature], recorded: &[Signature]) -> bool {
    let abilities = |signatures: &[Signature]| {
        [Ability::Search, Ability::Structure, Ability::Vlm].map(|ability| {
            signatures
                .iter()
                .filter_map(|signature| Function::named(&signature.name))
                .any(|function| ability.covers(function))
        })
    };
    abilities(now) == abilities(recorded)
        && recorded.iter().all(|old| now.iter().any(|new| new.name == old.name))
}
