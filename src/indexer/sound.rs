//! The sound pass: one decoding of the sound, for all who need it. No picture is decoded.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::Result;

use super::checkpoints::JobCheckpoints;
use crate::base::clock;
use crate::base::text::counted;
use crate::index::{Track, TrackHeader};
use crate::media::audio::{SAMPLE_RATE, SoundReader};
use crate::text::LanguageTag;
use crate::tracks::{Context, SoundSource, SoundWork};

/// The first job sets the pace, and may be this many reads ahead of another.
const READS_AHEAD: usize = 8;

pub struct SoundJob<'a> {
    pub header: &'a TrackHeader,
    pub work: &'a dyn SoundWork,
    pub checkpoints: &'a JobCheckpoints<'a>,
}

impl SoundJob<'_> {
    fn run(&self, sound: &mut SoundSource<'_>) -> Result<Track> {
        let mut header = self.header.clone();
        let table = self.work.listen(sound, self.checkpoints, &mut header)?;
        Ok(Track { header, table })
    }
}

/// Each job's track. Decoding is cheap, so a run that resumes reads the sound from its start.
pub fn listen(video: &Path, jobs: &[SoundJob<'_>], context: Context<'_>) -> Result<Vec<Track>> {
    let Context { video_name, timeline, events, .. } = context;
    let Some((first, others)) = jobs.split_first() else { return Ok(Vec::new()) };
    for job in jobs.iter().filter(|job| job.checkpoints.count() > 0) {
        let (track, parts) = (&job.header.name, counted(job.checkpoints.count(), "part"));
        events.note(format!("resuming {video_name}: `{track}` has {parts} from before"));
    }
    let language = jobs.iter().find_map(|job| job.work.language());
    let is_wanted = |tag: &str| {
        LanguageTag::parse(tag).zip(language).is_some_and(|(own, wanted)| own.code == wanted.code)
    };
    let mut reader = SoundReader::open(video, timeline, is_wanted)?;
    let task = format!("{} {video_name}", first.work.activity());
    let (total, mut position) = ((timeline.duration().ceil() as u64).max(1), 0);

    let tracks = thread::scope(|scope| {
        let (mut senders, mut threads) = (Vec::new(), Vec::new());
        for job in others {
            let (sender, receiver) = mpsc::sync_channel(READS_AHEAD);
            senders.push(sender);
            threads.push(scope.spawn(move || job.run(&mut source_of(receiver))));
        }
        let has_others = !others.is_empty();
        let mut read = |count: usize| {
            let samples =
                if events.check_cancelled().is_ok() { reader.read(count) } else { Vec::new() };
            // A job that has ended hears no more.
            senders.retain(|sender| sender.send(samples.clone()).is_ok());
            position += samples.len();
            events.progress(&task, ((position / SAMPLE_RATE) as u64).min(total - 1), total);
            samples
        };
        let led = first.run(&mut read);
        // The others go to the end in any case, or they would save a piece that was cut short.
        while has_others && !read(SAMPLE_RATE).is_empty() {}
        drop(senders);
        let followed = threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [led].into_iter().chain(followed).collect::<Result<Vec<_>>>()
    });
    // Sound that was cancelled ends early, and its tracks are not whole.
    events.check_cancelled()?;
    let tracks = tracks?;
    events.progress(&task, total, total);
    if let Some(damage) = reader.damage {
        let (start, end) = (clock::format(damage.start), clock::format(damage.end));
        events
            .warn(format!("{video_name} is damaged: some sound between {start} and {end} is lost"));
    }
    Ok(tracks)
}

fn source_of(receiver: Receiver<Vec<f32>>) -> impl FnMut(usize) -> Vec<f32> + Send {
    let mut ready = VecDeque::new();
    move |count| {
        while ready.len() < count
            && let Ok(samples) = receiver.recv()
        {
            ready.extend(samples);
        }
        ready.drain(..count.min(ready.len())).collect()
    }
}
