//! Running the producers whose tracks are missing or outdated, over one pass of each kind.

use std::cell::RefCell;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};

use super::checkpoints::CheckpointLog;
use super::options::Policy;
use super::pictures::{PictureJob, PicturePass};
use super::plan::Plan;
use super::retention::{self, Retention};
use super::sound::SoundJob;
use super::sound_choice;
use crate::base::Events;
use crate::base::stopwatch::Stopwatch;
use crate::index::{Contents, IndexError, Track, TrackHeader, names, structure};
use crate::media::{Converter, FrameReader, VideoFile};
use crate::tracks::{Context, Producer, Started, Work};

/// Why `stored` is not what `producer` would make, or `None` if it is.
pub fn reason_to_build(
    producer: &dyn Producer,
    stored: Option<&TrackHeader>,
    checksum_of: impl Fn(&str) -> Option<u32>,
) -> Result<Option<String>> {
    let Some(stored) = stored else {
        return Ok(Some(format!("the index has no track `{}` yet", producer.name())));
    };
    let has_changed =
        |(input, seen): &(&String, &u32)| checksum_of(input).is_some_and(|now| now != **seen);
    let changed = stored.inputs.iter().find(has_changed);
    Ok(producer
        .objection(stored)?
        .or(changed.map(|(input, _)| format!("the track `{input}` has changed"))))
}

pub struct Production<'a> {
    /// Where the video is, or was.
    pub video: &'a Path,
    pub index_path: &'a Path,
    /// Why the index is being written.
    pub reason: &'a str,
    pub plan: &'a Plan,
    pub log: &'a CheckpointLog,
    pub policy: Policy,
    pub retention: Retention<'a>,
    pub events: &'a Events,
}

impl Production<'_> {
    /// Gives the names of the tracks whose checkpoints are now of no use.
    pub fn complete(&self, contents: &mut Contents<'_>) -> Result<Vec<String>> {
        let mut settled = Vec::new();
        // What an interrupted run finished is kept, whether or not this one wants it.
        for track in self.log.finished_tracks(&contents.metadata) {
            let name = track.header.name.clone();
            let is_wanted = self.plan.producers.iter().any(|producer| producer.name() == name);
            if is_wanted || self.policy != Policy::Force {
                retention::keep_aside(contents, track);
                settled.push(name);
            }
        }
        let (stopwatch, video_name) = (Stopwatch::default(), self.video.display().to_string());
        let timeline = contents.timeline.clone();
        let context = Context {
            video_name: &video_name,
            timeline: &timeline,
            events: self.events,
            stopwatch: &stopwatch,
        };
        let mut waiting: Vec<&dyn Producer> =
            self.plan.producers.iter().map(|own| &**own).collect();

        // Subtitles come first, since they fail soonest.
        if let Some(at) = waiting.iter().position(|producer| producer.name() == names::SUBTITLES) {
            match self.derive(waiting.remove(at), contents, context) {
                Err(error) if self.plan.can_do_without_subtitles => {
                    self.events.warn(format!("{error:#}"))
                }
                derived => derived?,
            }
        }
        // A second round is for a track that waited for an aid, or whose input came out otherwise.
        loop {
            let mut due = Vec::new();
            for &producer in waiting.iter().filter(|producer| producer.needs().is_pass()) {
                due.extend(self.is_due(producer, contents)?.then_some(producer));
            }
            let due_names: Vec<&str> = due.iter().map(|producer| producer.name()).collect();
            due.retain(|producer| !producer.aids().iter().any(|aid| due_names.contains(aid)));
            if due.is_empty() {
                break;
            }
            waiting.retain(|producer| !due.iter().any(|built| built.name() == producer.name()));
            settled.extend(due.iter().map(|producer| producer.name().to_owned()));
            self.run_passes(&due, contents, context)?;
        }
        for producer in waiting.into_iter().filter(|producer| !producer.needs().is_pass()) {
            settled.push(producer.name().to_owned());
            self.derive(producer, contents, context)?;
        }
        stopwatch.report(self.events);
        Ok(settled)
    }

    /// False also if a track that was set aside will do, which then takes its old name back.
    fn is_due(&self, producer: &dyn Producer, contents: &mut Contents<'_>) -> Result<bool> {
        let name = producer.name();
        let suits = |contents: &Contents<'_>, track: &Track| {
            let checksum_of = |name: &str| contents.track(name).map(|track| track.table.checksum());
            anyhow::Ok(reason_to_build(producer, Some(&track.header), checksum_of)?.is_none())
        };
        if contents.track(name).map(|track| suits(contents, track)).transpose()? == Some(true) {
            return Ok(false);
        }
        Ok(!self
            .retention
            .restore(contents, name, |contents, track| suits(contents, track).unwrap_or(false)))
    }

    fn derive(
        &self,
        producer: &dyn Producer,
        contents: &mut Contents<'_>,
        context: Context<'_>,
    ) -> Result<()> {
        if !self.is_due(producer, contents)? {
            return Ok(());
        }
        self.check_inputs(producer, contents)?;
        let Started { header, work } = producer.start(context)?;
        let table = match work {
            Work::OnlyTracks(work) => work(contents)?,
            Work::Stills(work) => {
                self.check_video()?;
                let video = VideoFile::open(self.video)?;
                let reader = RefCell::new(FrameReader::open(&video, 1)?);
                let still = |frame: usize| {
                    let decoded = reader.borrow_mut().read(context.timeline, frame)?;
                    Converter::new(&video).picture(&decoded, video.facts.width, video.facts.height)
                };
                work(contents, &still, &self.log.of(&contents.metadata, &header))?
            }
            _ => bail!("the track `{}` needs more than it said", producer.name()),
        };
        self.add(producer, contents, Track { header, table });
        Ok(())
    }

    /// Every producer is started before either pass, so that a missing model wastes no work.
    fn run_passes(
        &self,
        due: &[&dyn Producer],
        contents: &mut Contents<'_>,
        context: Context<'_>,
    ) -> Result<()> {
        self.check_video()?;
        let (mut listeners, mut watchers) = (Vec::new(), Vec::new());
        for &producer in due {
            if !producer.inputs().iter().any(|input| due.iter().any(|own| own.name() == *input)) {
                self.check_inputs(producer, contents)?;
            }
            let Started { header, work } = producer.start(context)?;
            let (facts, checkpoints) =
                (&contents.metadata.facts, self.log.of(&contents.metadata, &header));
            match work {
                Work::Sound(mut work) if facts.has_audio => {
                    work.consult(contents);
                    listeners.push((producer, header, work, checkpoints))
                }
                Work::Pictures(work) if facts.width > 0 => {
                    watchers.push((producer, header, work, checkpoints))
                }
                Work::Sound(_) => bail!(
                    "the track `{}` needs sound, and {} has none",
                    header.name,
                    context.video_name
                ),
                _ => bail!(
                    "the track `{}` needs pictures, and {} has only sound",
                    header.name,
                    context.video_name
                ),
            }
        }

        let jobs = listeners.iter().map(|(_, header, work, checkpoints)| SoundJob {
            header,
            work: &**work,
            checkpoints,
        });
        let heard = sound_choice::listen(self.video, &jobs.collect::<Vec<_>>(), context)?;
        for ((producer, ..), track) in listeners.iter().zip(heard) {
            self.log.save_track(&contents.metadata, &track)?;
            self.add(*producer, contents, track);
        }
        drop(listeners);

        if !watchers.is_empty() {
            let jobs = watchers.iter().map(|(_, header, work, checkpoints)| PictureJob {
                track: &header.name,
                work: &**work,
                checkpoints,
            });
            let (video, jobs) = (&VideoFile::open(self.video)?, &jobs.collect::<Vec<_>>());
            let tables = PicturePass { video, jobs, contents, context }.run()?;
            for ((producer, header, ..), table) in watchers.iter().zip(tables) {
                self.add(*producer, contents, Track { header: header.clone(), table });
            }
        }
        Ok(())
    }

    fn check_video(&self) -> Result<()> {
        let (reason, index) = (self.reason, self.index_path.display());
        ensure!(self.video.exists(), "{reason}, but the video of {index} is gone");
        Ok(())
    }

    fn check_inputs(&self, producer: &dyn Producer, contents: &Contents<'_>) -> Result<()> {
        for input in producer.inputs() {
            let missing = || {
                format!(
                    "the track `{}` needs `{input}`, which {} lacks",
                    producer.name(),
                    self.video.display()
                )
            };
            let Track { header, table } = contents.track(input).with_context(missing)?;
            let fits = input != names::SHOTS || structure::are_shots(table, &contents.timeline);
            ensure!(
                fits && table.is_sound(header.shape),
                IndexError::damaged_track(self.index_path, input)
            );
        }
        Ok(())
    }

    fn add(&self, producer: &dyn Producer, contents: &mut Contents<'_>, mut track: Track) {
        let seen = |input: &str| Some((input.to_owned(), contents.track(input)?.table.checksum()));
        track.header.inputs = producer.inputs().into_iter().filter_map(seen).collect();
        self.retention.install(contents, track);
    }
}
