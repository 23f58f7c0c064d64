//! Checking a recording by running its cells again.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::clock::Clock;
use super::compare::{agrees, diff};
use super::entry::{Call, Entry};
use super::outcome::{Summary, as_choice};
use super::playback::past_cells;
use super::recording::Recording;
use crate::api::{Body, Budget, Cost, Function, Ledger, Means, Models, Trace};
use crate::base::Events;
use crate::query::{Scoring, Videos};
use crate::sandbox::{Returned, Worker};

/// Needs no network, models or video. Given `video`, it also recomputes each call that reads the index.
pub fn replay(
    recording: &Recording,
    video: Option<(&Videos, &Models)>,
    worker: Option<&Path>,
    events: &Events,
) -> Result<Summary> {
    let (name, start) = (recording.path.display(), &recording.start);
    recording.warn_if_changed(events);
    video.map_or(Ok(()), |(videos, _)| recording.check_scope(videos))?;
    let cells = past_cells(&recording.entries).with_context(|| format!("{name} is damaged"))?;
    let mut worker = Worker::start(worker, &start.setup(), recording.limits)?;
    let mut summary = Summary::default();
    for past in &cells {
        let diverges = || format!("{name} diverges in {}", past.label());
        if let Some((videos, models)) = video {
            let clock = videos.only().map(|footage| Clock::of(footage)).transpose()?;
            let shift = clock.map_or(0.0, |now| now.shift_from(start.video.clock));
            let check = |call: Result<Call>| recompute(&call?, videos, models, start.scoring);
            past.calls().try_for_each(check).with_context(|| match shift == 0.0 {
                true => diverges(),
                false => format!(
                    "{}; replay it without --video, or record the run again. It diverges in {}",
                    recording.describe_shift(shift),
                    past.label()
                ),
            })?;
        }
        if past.was_killed() {
            events.note(format!("{} was stopped at a limit, and is not run again", past.label()));
        } else {
            // A cell that takes far longer than it did has been changed.
            worker.set_time_limit(recording.limits.seconds.min(10.0 + 20.0 * past.seconds));
            past.play(&mut worker, &|| Ok(start.globals.subtitles.clone()))
                .with_context(diverges)?;
        }
        if past.is_inherited {
            continue;
        }
        summary.output.push_str(past.output);
        if let Some(answer) = past.answer(start.is_in_folder()).with_context(diverges)? {
            summary.set_answer(Some(as_choice(answer, &start.task().options).0));
        }
    }

    let Some(Entry::End { answer, error, usage }) = recording.entries.last() else {
        events.warn(format!("{name} ends early: the run was interrupted"));
        return Ok(summary);
    };
    let mut recorded = Summary::default();
    recorded.set_answer(answer.clone());
    let spell = |summary: &Summary| format!("{} {}\n", summary.answer, json!(summary.evidence));
    ensure!(
        spell(&recorded) == spell(&summary),
        "{name} diverges in its answer:\n{}",
        diff(&spell(&recorded), &spell(&summary))
    );
    if let Some(error) = error {
        events.note(format!("the recorded run failed: {error}"));
    }
    Ok(Summary { usage: usage.clone(), ..summary })
}

fn recompute(call: &Call, videos: &Videos, models: &Models, scoring: Scoring) -> Result<()> {
    let function = Function::named(&call.name).filter(|function| function.cost < Cost::Model);
    let Some(function @ Function { body: Body::Probe(body) | Body::Subtitles(body), .. }) =
        function
    else {
        return Ok(());
    };
    let Returned::Value(recorded) = &call.returned else { return Ok(()) };
    // Release 0.1 chose moments in another way, and gave them no probability.
    if call.name == "find_moments" && recorded[0]["probability"].is_null() {
        return Ok(());
    }
    let ledger = &mut Ledger::new(Budget::default(), Default::default());
    let deadline = Instant::now() + Duration::from_secs(60);
    videos.set_current(call.video.clone());
    let means = Means { videos, models, ledger, scoring, deadline };
    let trace = &mut Trace::default();
    let now = function.apply(call.arguments.clone(), |args| means.serve(*body, args, trace))?;
    ensure!(
        agrees(recorded, &now),
        "`{}` gives another result:\n{}",
        call.name,
        diff(&format!("{recorded:#}\n"), &format!("{now:#}\n"))
    );
    Ok(())
}
