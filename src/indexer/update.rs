//! Writing an index: what can be kept of the old one, with the tracks that it lacks.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::checkpoints::CheckpointLog;
use super::losses::Losses;
use super::options::{IndexOptions, Policy, SubtitleChoice};
use super::plan::Planner;
use super::production::Production;
use super::retention::Retention;
use super::survey::{Survey, Video};
use super::{clock, ownership, sources};
use crate::base::Events;
use crate::index::provenance::SpeechId;
use crate::index::{Contents, CueChoice, Index, Metadata, names};
use crate::media::audio::SoundFile;
use crate::media::{SoundOnly, Timeline, VideoFacts, VideoFile};

/// The caller holds the lock.
pub struct Update<'a> {
    pub survey: &'a Survey,
    pub destination: &'a Path,
    /// Why it is needed.
    pub reason: &'a str,
    pub options: &'a IndexOptions,
    pub policy: Policy,
    pub events: &'a Events,
}

impl Update<'_> {
    /// True if it corrected the clock of an old index.
    pub fn run(&self, log: CheckpointLog) -> Result<bool> {
        let Self { survey, destination, options, policy, events, .. } = *self;
        // Forcing starts afresh; any other rebuild keeps the choices that were made before.
        let earlier = survey.index.as_ref().filter(|_| policy != Policy::Force);
        let kept = if policy == Policy::Force { None } else { survey.valid_index()? };
        let video = survey.video.as_ref();
        let (mut contents, removed) = match kept {
            Some(index) => self.carry_over(index)?,
            None => (self.start_afresh(self.video()?)?, Vec::new()),
        };
        let mut lead = 0.0;
        if let Some(video) = video {
            contents.metadata.video =
                sources::remember(&video.path, video.fingerprint, destination)?;
            if contents.timeline.timing.lead.is_none() {
                lead = crate::media::lead_of(&video.path, contents.timeline.origin())?;
                clock::correct(&mut contents, lead, &survey.path)?;
            }
        }
        if lead > 0.0 {
            events.note(format!(
                "the sound of {} starts {lead} s before its picture; moving the times in {} to where a player has them",
                self.video()?.path.display(),
                destination.display()
            ));
        } else if policy == Policy::Use && kept.is_some() {
            events.note(format!("{}; updating {}", self.reason, destination.display()));
        }

        let video_path = survey.video_path().unwrap_or_default();
        let facts = &contents.metadata.facts.clone();
        let is_unchanged = kept.is_some();
        let planner = Planner {
            video: &video_path,
            facts,
            index_path: destination,
            earlier,
            is_unchanged,
            is_writing: true,
            options,
            events,
        };
        let plan = planner.plan()?;
        plan.check_order(kept)?;
        plan.warnings.iter().for_each(|warning| events.warn(warning));
        let is_replaced =
            |name: &str| plan.producers.iter().any(|producer| producer.name() == name);
        let losses = Losses { survey, options, policy, is_unchanged, removed: &removed };
        let backup = losses.warn(is_replaced, events);
        contents.metadata.cues_from = plan.cues_from;
        if matches!(options.subtitles, SubtitleChoice::None) {
            contents.remove(names::SUBTITLES);
        }

        let production = Production {
            video: &video_path,
            index_path: destination,
            reason: self.reason,
            plan: &plan,
            log: &log,
            retention: Retention { video: &video_path, index_path: destination, policy, events },
            policy,
            events,
        };
        let built = production.complete(&mut contents)?;
        let rank =
            |name: &str| names::BUILT_IN.iter().position(|own| *own == name).unwrap_or(usize::MAX);
        contents
            .tracks
            .sort_by_key(|track| (rank(track.header.base_name()), track.header.name.clone()));
        if let Some(backup) = backup.filter(|_| survey.path == destination) {
            std::fs::copy(&survey.path, &backup)
                .with_context(|| format!("cannot write {}", backup.display()))?;
        }
        ownership::set_aside_if_foreign(destination, events)?;
        contents.publish(destination)?;
        log.close(&contents.metadata, |track| {
            policy == Policy::Force || built.iter().any(|name| name == track)
        });
        Ok(lead > 0.0)
    }

    fn video(&self) -> Result<&Video> {
        let gone =
            || format!("{}, but the video of {} is gone", self.reason, self.survey.path.display());
        self.survey.video.as_ref().with_context(gone)
    }

    fn start_afresh(&self, video: &Video) -> Result<Contents<'static>> {
        let announce = || {
            if self.policy == Policy::Use {
                self.events.note(format!(
                    "{}; building {}",
                    self.reason,
                    self.destination.display()
                ));
            }
        };
        let (facts, timeline) = scan(&video.path, announce, self.events)?;
        let metadata = Metadata {
            built_by: env!("CARGO_PKG_VERSION").to_owned(),
            video: sources::remember(&video.path, video.fingerprint, self.destination)?,
            video_checksum: video.checksum()?,
            facts,
            timing: timeline.timing,
            cues_from: CueChoice::default(),
            unknown: Default::default(),
        };
        Ok(Contents { metadata, timeline, tracks: Vec::new() })
    }

    /// With the names of the tracks that were left behind.
    fn carry_over<'a>(&self, index: &'a Index) -> Result<(Contents<'a>, Vec<String>)> {
        let removed = tracks_to_remove(index, self.options, self.policy)?;
        let timeline = match removed.iter().any(|name| name == names::FRAMES) {
            true => {
                // On the clock of the tracks, which is corrected afterwards if need be.
                let mut timeline = scan(&self.video()?.path, || {}, self.events)?.1;
                timeline.timing.lead = index.metadata().timing.lead;
                timeline
            }
            false => index.timeline()?,
        };
        Ok((index.contents(timeline, &removed)?, removed))
    }
}

/// `announce` is called once the file is known to hold pictures or sound.
fn scan(
    path: &Path,
    announce: impl FnOnce(),
    events: &Events,
) -> Result<(VideoFacts, Timeline<'static>)> {
    match VideoFile::open(path) {
        Err(error) if error.is::<SoundOnly>() => {
            let sound = SoundFile::open(path)?;
            announce();
            Ok((sound.facts.clone(), sound.timeline(events)?))
        }
        video => {
            let video = video?;
            announce();
            Ok((video.facts.clone(), Timeline::scan(&video, events)?))
        }
    }
}

/// The tracks that the user drops, and the damaged ones that the user asks to have built again.
/// Where the index is the goal, any other damage is an error.
pub fn tracks_to_remove(
    index: &Index,
    options: &IndexOptions,
    policy: Policy,
) -> Result<Vec<String>> {
    let damaged =
        index.damaged_tracks(|name| policy == Policy::Verify || options.asks_for(name))?;
    // Only another program can make one of its own tracks again.
    let can_build = |name: &str| {
        names::is_built_in(name) || options.producers.iter().any(|own| own.name() == name)
    };
    let is_settled =
        |name: &String| options.drop.contains(name) || (options.asks_for(name) && can_build(name));
    ensure!(damaged.iter().all(is_settled), index.damage_in(damaged));

    let is_lost = |name: &str| {
        damaged.iter().any(|own| own == name) && !options.drop.iter().any(|own| own == name)
    };
    let speech = index.listed(names::SPEECH).filter(|_| is_lost(names::SPEECH));
    if let Some(SpeechId { model, is_remote: true, .. }) =
        speech.and_then(|track| SpeechId::of(&track.header))
    {
        ensure!(
            options.transcriber.is_some(),
            "the damaged transcript in {} was made by {model} on a server; name that again with \
             --transcriber and --transcriber-url, or a model on this machine with --transcriber",
            index.path().display()
        );
    }
    let dropped = options.drop.iter().filter(|name| index.listed(name).is_some());
    Ok(damaged.iter().chain(dropped).cloned().collect())
}
