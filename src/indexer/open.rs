//! From a name on the command line to a current index: opened, updated or built.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::checkpoints::CheckpointLog;
use super::options::{IndexOptions, Policy, SubtitleChoice};
use super::plan::{Planner, unknown_track};
use super::survey::Survey;
use super::update::{self, Update};
use super::{clock, groundwork, location, production};
use crate::base::{Cancelled, Events};
use crate::index::provenance::SpeechId;
use crate::index::{Contents, CueChoice, Index, names};
use crate::tracks::Chapters;

pub struct IndexedVideo {
    pub index: Index,
    /// The video that the index was made from, if it is still there.
    pub video: Option<PathBuf>,
    pub outcome: Outcome,
    /// What it was opened by, and with.
    pub target: PathBuf,
    pub options: IndexOptions,
}

impl IndexedVideo {
    /// The index as it is now, with a track that was missing if it can be built. Nothing is uploaded.
    pub fn index_with(&self, track: &str, events: &Events) -> Result<Index> {
        // Only `probe index --with` takes these.
        if [IndexOptions::ALL, names::FRAMES].contains(&track) {
            return Err(unknown_track(track, Some(&self.index)));
        }
        let options = IndexOptions {
            with: vec![track.to_owned()],
            transcriber: self.options.transcriber.clone().filter(|model| !model.is_remote()),
            vocabulary: self.options.vocabulary.clone(),
            sound_tracks: self.options.sound_tracks.clone(),
            detector: self.options.detector.clone(),
            captioner: self.options.captioner.clone(),
            ocr: self.options.ocr.clone(),
            output: self.options.output.clone(),
            within: self.options.within.clone(),
            ..IndexOptions::default()
        };
        let survey = Survey::of(&self.target, &options, Policy::Use)?;
        let is_same =
            |now: &Index| now.metadata().video_checksum == self.index.metadata().video_checksum;
        ensure!(
            survey.valid_index()?.is_some_and(is_same),
            "{} or its index has changed while in use; run the command again",
            self.target.display()
        );
        Ok(open_or_build(&self.target, &options, Policy::Use, events)?.index)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    WasCurrent,
    Updated,
    Built,
}

enum State {
    Current {
        warnings: Vec<String>,
    },
    /// Only its clock is wrong, by so many seconds.
    Early(f64),
    Outdated(String),
}

/// `target` is a video or an index.
pub fn open_or_build(
    target: &Path,
    options: &IndexOptions,
    policy: Policy,
    events: &Events,
) -> Result<IndexedVideo> {
    let indexed = match options.with.iter().any(|name| name == names::CHAPTERS) {
        true => open_with_chapters(target, options, policy, events)?,
        false => open_as_asked(target, options, policy, events)?,
    };
    let stored = indexed.index.metadata();
    if let Some(video) = &indexed.video
        && (indexed.outcome == Outcome::Built || policy != Policy::Use)
        && stored.facts.has_audio
        && stored.cues_from != CueChoice::Neither
        && indexed.index.cue_track().is_none()
    {
        let name = video.display();
        events.note(format!("{name} has sound but no subtitles; --transcribe makes them"));
    }
    Ok(indexed)
}

/// Builds first, one by one, those of the chapters' tracks that this video turns out to need.
fn open_with_chapters(
    target: &Path,
    options: &IndexOptions,
    policy: Policy,
    events: &Events,
) -> Result<IndexedVideo> {
    let is_damaged = |index: Index| {
        index.listed(names::CHAPTERS).is_some() && index.table(names::CHAPTERS).is_err()
    };
    let mut first = options.clone();
    // Only the run that asks for a damaged track may replace it.
    if !Survey::of(target, options, policy)?.index.is_some_and(is_damaged) {
        first.with.retain(|name| name != names::CHAPTERS);
    }
    let mut indexed = open_as_asked(target, &first, policy, events)?;
    let outcome = indexed.outcome;
    if outcome == Outcome::WasCurrent && Chapters::are_current(&indexed.index) {
        return Ok(indexed);
    }
    let policy = if policy == Policy::Force { Policy::Verify } else { policy };
    let add = |track: &str| {
        open_as_asked(target, &groundwork::options_for(track, options), policy, events)
    };
    for track in groundwork::TRACKS {
        if indexed.video.is_some() && groundwork::is_lacking(&indexed.index, track)? {
            match add(track) {
                Err(error) if track == names::TEXT && !error.is::<Cancelled>() => {
                    events.warn(format!("the chapters go without slides' headings: {error:#}"))
                }
                added => indexed = added?,
            }
        }
    }
    let outcome = if outcome == Outcome::Built { outcome } else { Outcome::Updated };
    Ok(IndexedVideo { outcome, options: options.clone(), ..add(names::CHAPTERS)? })
}

fn open_as_asked(
    target: &Path,
    options: &IndexOptions,
    policy: Policy,
    events: &Events,
) -> Result<IndexedVideo> {
    let mut survey = Survey::of(target, options, policy)?;
    let outcome = match state_of(&survey, options, policy, events)? {
        State::Current { warnings } => {
            warnings.iter().for_each(|warning| events.warn(warning));
            Outcome::WasCurrent
        }
        State::Early(lead)
            if survey.is_named && Contents::check_writable(&survey.path).is_err() =>
        {
            let name = survey.path.display();
            events.warn(format!(
                "the times of {name} are {lead} s early, and it cannot be written to correct them"
            ));
            Outcome::WasCurrent
        }
        _ => bring_up_to_date(target, &mut survey, options, policy, events)?,
    };
    opened(target, survey, options, outcome).context("the index was removed as it was written")
}

/// Refuses to index a video from nothing. What is cheap is still brought up to date.
pub fn open_existing(target: &Path, events: &Events) -> Result<IndexedVideo> {
    let (options, name) = (IndexOptions::default(), target.display());
    let survey = Survey::of(target, &options, Policy::Use)?;
    ensure!(
        survey.index.is_some() || survey.video.is_some(),
        "there is no video or index at {name}"
    );
    ensure!(survey.index.is_some(), "{name} has no index yet; index it first");
    ensure!(survey.valid_index()?.is_some(), "the video of {name} has changed; index it again");
    open_or_build(target, &options, Policy::Use, events)
}

/// What [`open_or_build`] would return, or `None` where it would have to write something first.
pub fn open_if_current(target: &Path, options: &IndexOptions) -> Result<Option<IndexedVideo>> {
    let survey = Survey::of(target, options, Policy::Use)?;
    Ok(match state_of(&survey, options, Policy::Use, &Events::default())? {
        State::Current { .. } => opened(target, survey, options, Outcome::WasCurrent),
        _ => None,
    })
}

fn opened(
    target: &Path,
    survey: Survey,
    options: &IndexOptions,
    outcome: Outcome,
) -> Option<IndexedVideo> {
    let (index, video) = (survey.index?, survey.video.map(|video| video.path));
    Some(IndexedVideo {
        index,
        video,
        outcome,
        target: target.to_owned(),
        options: options.clone(),
    })
}

fn bring_up_to_date(
    target: &Path,
    survey: &mut Survey,
    options: &IndexOptions,
    policy: Policy,
    events: &Events,
) -> Result<Outcome> {
    let video = survey.video.as_ref().map(|video| video.path.as_path());
    ensure!(
        video.is_some() || survey.index.is_some(),
        "cannot index {}: no such video file; check the name",
        target.display()
    );
    let destination = match video.filter(|_| !survey.is_named) {
        Some(video) => location::reserve(video, events)?,
        None => Contents::check_writable(&survey.path).map(|()| survey.path.clone())?,
    };
    let log = CheckpointLog::lock(&destination, events)?;
    survey.refresh(policy)?;
    let reason = match state_of(survey, options, policy, events)? {
        State::Current { warnings } => {
            warnings.iter().for_each(|warning| events.warn(warning));
            return Ok(Outcome::WasCurrent);
        }
        State::Early(_) => "its times are early".to_owned(),
        State::Outdated(reason) => reason,
    };
    let is_fresh = policy == Policy::Force || survey.valid_index()?.is_none();
    let was_corrected =
        Update { survey, destination: &destination, reason: &reason, options, policy, events }
            .run(log)?;
    survey.index = Some(Index::open(&destination)?);
    survey.path = destination;
    if was_corrected {
        complete_transcript(survey, options, events);
    }
    Ok(if is_fresh { Outcome::Built } else { Outcome::Updated })
}

/// A corrected transcript lacks the sound before the first picture. A local model hears that now;
/// a server, only if the user names it.
fn complete_transcript(survey: &mut Survey, options: &IndexOptions, events: &Events) {
    let Some(speech) = survey.index.as_ref().and_then(|index| index.listed(names::SPEECH)) else {
        return;
    };
    let Some(lead) = speech.header.detail::<f64>(SpeechId::UNHEARD) else { return };
    let is_asked = options.asks_for(names::SPEECH);
    let only_speech = IndexOptions {
        with: vec![names::SPEECH.to_owned()],
        transcriber: options.transcriber.clone().filter(|_| is_asked),
        within: options.within.clone(),
        ..IndexOptions::default()
    };
    let is_remote = SpeechId::of(&speech.header).is_some_and(|id| id.is_remote);
    let path = survey.path.clone();
    let remedy = match is_remote && only_speech.transcriber.is_none() {
        true => "--transcribe with its server sends only those".to_owned(),
        false => {
            survey.is_named = true;
            match bring_up_to_date(&path, survey, &only_speech, Policy::Use, events) {
                Ok(_) => return,
                Err(error) => format!("--transcribe tries again ({error:#})"),
            }
        }
    };
    events.warn(format!("the transcript in {} lacks the first {lead} s; {remedy}", path.display()));
}

/// Reads no more than it must, since every command asks.
fn state_of(
    survey: &Survey,
    options: &IndexOptions,
    policy: Policy,
    events: &Events,
) -> Result<State> {
    let outdated = |reason: &str| Ok(State::Outdated(reason.to_owned()));
    let (Some(video), Some(_)) = (survey.video_path(), &survey.index) else {
        return outdated("there is no index yet");
    };
    if policy == Policy::Force {
        return outdated("a new index was asked for");
    }
    let Some(index) = survey.valid_index()? else {
        return outdated(&format!("{} has changed since it was indexed", video.display()));
    };
    let planner = Planner {
        video: &video,
        facts: &index.metadata().facts,
        index_path: &survey.path,
        earlier: Some(index),
        is_unchanged: true,
        is_writing: policy == Policy::Verify && index.format_version() > 1,
        options,
        events,
    };
    let plan = planner.plan()?;
    if let Some(track) = update::tracks_to_remove(index, options, policy)?.first() {
        return outdated(&format!("the track `{track}` must be replaced"));
    }
    let checksum_of = |name: &str| index.listed(name)?.checksum;
    for producer in &plan.producers {
        let stored = index.listed(producer.name()).map(|track| &track.header);
        if let Some(reason) = production::reason_to_build(&**producer, stored, checksum_of)? {
            return outdated(&reason);
        }
    }
    let declines = matches!(options.subtitles, SubtitleChoice::None)
        && index.listed(names::SUBTITLES).is_some();
    if plan.cues_from != index.metadata().cues_from || declines {
        return outdated("other subtitles were chosen");
    }
    Ok(match clock::error_of(index, survey.video.as_ref().map(|video| video.path.as_path()))? {
        0.0 => State::Current { warnings: plan.warnings },
        lead => State::Early(lead),
    })
}
