//! Taking models' replies from an earlier recording.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::clock::Clock;
use super::entry::{Entry, Start};
use super::recorder::spares_of;
use super::recording::Recording;
use super::subject::fingerprint_of;
use crate::api::{Ledger, ModelCall};
use crate::base::Events;
use crate::base::clock::tidy;
use crate::query::{Frame, Videos};

/// Gives `ledger` the replies of a recording, and of its spares where they ask what it does not.
/// Returns the one to resume from: a spare, if that got further with the run that `is_same_run`.
pub fn load_with_spares(
    recording: Arc<Recording>,
    is_same_run: impl Fn(&Start) -> bool,
    videos: &Videos,
    ledger: &mut Ledger,
    events: &Events,
) -> Result<Arc<Recording>> {
    load_replies(&recording, videos, ledger, events)?;
    let turns = |own: &Recording| {
        let turns = own.entries.iter().filter(|entry| matches!(entry, Entry::Turn { .. }));
        is_same_run(&own.start).then(|| turns.count())
    };
    let is_finished = is_same_run(&recording.start)
        && matches!(recording.entries.last(), Some(Entry::End { error: None, .. }));
    let spares = spares_of(&recording.path, &recording.start.video.fingerprint);
    let mut furthest = recording;
    for path in spares.iter().rev() {
        match Recording::read(path) {
            Ok(spare) => {
                load_replies(&spare, videos, ledger, events)?;
                if !is_finished && turns(&spare) > turns(&furthest) {
                    furthest = spare.into();
                }
            }
            Err(error) => events.warn(format!("{error:#}")),
        }
    }
    Ok(furthest)
}

/// Gives `ledger` the replies that hold for `videos`, to the questions that it has none for.
fn load_replies(
    recording: &Recording,
    videos: &Videos,
    ledger: &mut Ledger,
    events: &Events,
) -> Result<()> {
    let (path, video) = (recording.path.display(), &recording.start.video);
    recording.check_scope(videos)?;
    ensure!(
        videos.folder().is_some() || video.fingerprint == fingerprint_of(videos),
        "{path} was recorded on another video, {}; its replies do not apply",
        video.path
    );
    recording.warn_if_changed(events);
    let clock = videos.only().map(|footage| Clock::of(footage)).transpose()?;
    let shift = clock.map_or(0.0, |now| now.shift_from(video.clock));
    if shift != 0.0 {
        events.note(format!(
            "{}; of its replies about frames, only those about a single one are reused, at its new time",
            recording.describe_shift(shift)
        ));
    }
    let unchanged = unchanged_members(&recording.start, videos);
    let holds = |call: &ModelCall| {
        let frames = call.frames.iter().flat_map(|frame| frame.tiles.iter().chain([frame]));
        frames.filter_map(|frame| frame.video.as_deref()).all(|name| unchanged.contains(name))
    };
    let mut new = Vec::new();
    recording.for_each_model_call(|call| {
        new.extend(shifted(call, shift).filter(|call| holds(call) && !ledger.can_reuse(call)));
    })?;
    new.iter().for_each(|call| ledger.offer_for_reuse(call));
    Ok(())
}

/// The names of a folder's videos that are still what they were.
fn unchanged_members<'a>(start: &'a Start, videos: &Videos) -> HashSet<&'a str> {
    let now = |name| Some(videos.folder()?.entry_named(name)?.fingerprint.to_string());
    let same = start.videos.iter().filter(|own| now(&own.name).as_ref() == Some(&own.fingerprint));
    same.map(|own| own.name.as_str()).collect()
}

/// The call about the same pictures, `shift` seconds later. `None` if the model was shown times,
/// which its reply may quote: on a bar, on a sheet, or as the labels of several frames.
fn shifted(call: &ModelCall, shift: f64) -> Option<ModelCall> {
    let frames = match &call.frames[..] {
        frames if frames.is_empty() || shift == 0.0 => frames.to_vec(),
        [frame] if frame.bar.is_none() && frame.tiles.is_empty() => {
            vec![Frame { time: tidy(frame.time + shift), ..frame.clone() }]
        }
        _ => return None,
    };
    Some(ModelCall { frames, ..call.clone() })
}
