//! What the indexer asks of whatever makes a track.

use anyhow::Result;
use image::RgbImage;

use super::pictures::PictureWork;
use crate::base::Events;
use crate::base::checkpoints::Checkpoints;
use crate::base::stopwatch::Stopwatch;
use crate::index::{Contents, Table, TrackHeader};
use crate::media::Timeline;
use crate::text::LanguageTag;

/// What a producer reads besides its input tracks, which decides when it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Pictures,
    Sound,
    /// A few frames, which it chooses once the passes are over.
    Stills,
    OnlyTracks,
}

impl Needs {
    pub fn is_pass(self) -> bool {
        matches!(self, Self::Pictures | Self::Sound)
    }
}

pub trait Producer: Send + Sync {
    /// The track's.
    fn name(&self) -> &str;

    fn needs(&self) -> Needs;

    /// The tracks that it reads. A change to one of them outdates this one.
    fn inputs(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Tracks that help if they are there, and so are built first. They do not outdate this one.
    fn aids(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Why a stored track is not what this would make, or `None` if it is. Every command asks, so
    /// it must be quick.
    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>>;

    /// Called only if the track is to be built. What can fail early should fail here.
    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>>;
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// For messages.
    pub video_name: &'a str,
    pub timeline: &'a Timeline<'a>,
    pub events: &'a Events,
    pub stopwatch: &'a Stopwatch,
}

pub struct Started<'a> {
    pub header: TrackHeader,
    pub work: Work<'a>,
}

/// Of the kind that [`Producer::needs`] names.
pub enum Work<'a> {
    Pictures(Box<dyn PictureWork + 'a>),
    Sound(Box<dyn SoundWork + 'a>),
    Stills(Box<StillWork<'a>>),
    OnlyTracks(Box<TrackWork<'a>>),
}

type TrackWork<'a> = dyn FnOnce(&Contents<'_>) -> Result<Table> + 'a;

type StillWork<'a> =
    dyn FnOnce(&Contents<'_>, &StillSource<'_>, &dyn Checkpoints) -> Result<Table> + 'a;

/// Gives the frame of that number, as it is displayed.
pub type StillSource<'a> = dyn Fn(usize) -> Result<RgbImage> + 'a;

/// Gives as many mono samples as it is asked for, from time zero on, or fewer at the end.
pub type SoundSource<'a> = dyn FnMut(usize) -> Vec<f32> + Send + 'a;

pub trait SoundWork: Sync {
    /// For the progress bar, as in "transcribing".
    fn activity(&self) -> &str;

    /// Which of several sound streams it prefers.
    fn language(&self) -> Option<&LanguageTag> {
        None
    }

    /// Comes before [`Self::listen`], with the tracks that there are.
    fn consult(&mut self, _: &Contents<'_>) {}

    /// It cuts the sound into pieces as suits it, and makes only those that `checkpoints` lack.
    /// What it learns on the way goes in `header`.
    fn listen(
        &self,
        sound: &mut SoundSource<'_>,
        checkpoints: &dyn Checkpoints,
        header: &mut TrackHeader,
    ) -> Result<Table>;
}
