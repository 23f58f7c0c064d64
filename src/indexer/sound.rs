//! The sound pass: one decoding of the sound, for all who need it. No picture is decoded.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use anyhow::Result;

use super::checkpoints::JobCheckpoints;
use crate::base::checkpoints::Checkpoints;
use crate::base::clock;
use crate::index::{Track, TrackHeader};
use crate::media::SoundTrack;
use crate::media::audio::{SAMPLE_RATE, SoundReader};
use crate::tracks::{Context, SoundSource, SoundWork};

/// The first job sets the pace, and may be this many reads ahead of another.
const READS_AHEAD: usize = 8;

pub struct SoundJob<'a> {
    pub header: &'a TrackHeader,
    pub work: &'a dyn SoundWork,
    pub checkpoints: &'a JobCheckpoints<'a>,
}

impl SoundJob<'_> {
    fn run(&self, sound: &mut SoundSource<'_>, track: &SoundTrack) -> Result<Track> {
        let mut header = self.header.clone();
        let checkpoints = OfTrack { all: self.checkpoints, number: track.number };
        let table = self.work.listen(sound, &checkpoints, &mut header)?;
        Ok(Track { header, table })
    }
}

/// Keeps apart the pieces of one job that hears one sound track after another.
struct OfTrack<'a> {
    all: &'a JobCheckpoints<'a>,
    number: usize,
}

impl OfTrack<'_> {
    fn key(&self, [start, end]: [u64; 2]) -> [u64; 2] {
        [start ^ ((self.number as u64 - 1) << 48), end]
    }
}

impl Checkpoints for OfTrack<'_> {
    fn load(&self, piece: [u64; 2]) -> Option<&[u8]> {
        self.all.load(self.key(piece))
    }

    fn save(&self, piece: [u64; 2], bytes: Vec<u8>) -> Result<()> {
        self.all.save(self.key(piece), bytes)
    }
}

/// What each job makes of the sum of `sounds`. Decoding is cheap, so a run that resumes reads them
/// from the start.
pub fn hear(
    video: &Path,
    sounds: &[&SoundTrack],
    jobs: &[SoundJob<'_>],
    context: Context<'_>,
) -> Result<Vec<Track>> {
    let Context { video_name, timeline, events, .. } = context;
    let Some((first, others)) = jobs.split_first() else { return Ok(Vec::new()) };
    let readers = sounds.iter().map(|sound| SoundReader::open(video, timeline, sound.stream));
    let mut readers = readers.collect::<Result<Vec<_>>>()?;
    let task = format!("{} {video_name}", first.work.activity());
    let (total, mut position) = ((timeline.duration().ceil() as u64).max(1), 0);

    let tracks = thread::scope(|scope| {
        let (mut senders, mut threads) = (Vec::new(), Vec::new());
        for job in others {
            let (sender, receiver) = mpsc::sync_channel(READS_AHEAD);
            senders.push(sender);
            threads.push(scope.spawn(move || job.run(&mut source_of(receiver), sounds[0])));
        }
        let has_others = !others.is_empty();
        let mut read = |count: usize| {
            let samples = if events.check_cancelled().is_ok() {
                read_sum(&mut readers, count)
            } else {
                Vec::new()
            };
            // A job that has ended hears no more.
            senders.retain(|sender| sender.send(samples.clone()).is_ok());
            position += samples.len();
            events.progress(&task, ((position / SAMPLE_RATE) as u64).min(total - 1), total);
            samples
        };
        let led = first.run(&mut read, sounds[0]);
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
    for damage in readers.into_iter().filter_map(|reader| reader.damage) {
        let (start, end) = (clock::format(damage.start), clock::format(damage.end));
        events
            .warn(format!("{video_name} is damaged: some sound between {start} and {end} is lost"));
    }
    Ok(tracks)
}

fn read_sum(readers: &mut [SoundReader], count: usize) -> Vec<f32> {
    let add = |mut sum: Vec<f32>, own: Vec<f32>| {
        sum.resize(sum.len().max(own.len()), 0.0);
        sum.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        sum
    };
    readers.iter_mut().map(|reader| reader.read(count)).reduce(add).unwrap_or_default()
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
