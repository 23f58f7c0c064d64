//! The context of one call from a script.

use std::cell::OnceCell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::args::Args;
use super::ledger::{Ledger, ModelCall};
use super::models::Models;
use super::naming::{name_video, videos_in};
use crate::query::{Footage, Frame, Scoring, Supervisor, Videos};

/// What a run gives each of its calls.
pub struct Means<'a> {
    pub videos: &'a Videos,
    pub models: &'a Models,
    pub ledger: &'a mut Ledger,
    pub scoring: Scoring,
    /// When the cell's time for computing runs out, if nothing is waited for.
    pub deadline: Instant,
}

/// What one call of a function has to work with, and what it leaves behind besides its result.
pub struct Call<'a> {
    pub(super) videos: &'a Videos,
    pub(super) models: &'a Models,
    pub(super) ledger: &'a mut Ledger,
    pub(super) scoring: Scoring,
    pub(super) trace: &'a mut Trace,
    deadline: Instant,
    /// In a folder, the videos that the arguments name.
    named: &'a [String],
    footage: &'a OnceCell<Arc<Footage>>,
}

#[derive(Default)]
pub struct Trace {
    pub warnings: Vec<String>,
    pub model_calls: Vec<ModelCall>,
    /// Time spent on a model or a decoder, which is not held against the script.
    pub waited: Duration,
    /// The video of a folder that the call was about, if it was about one.
    pub video: Option<String>,
}

impl Means<'_> {
    /// In a folder, the call is about the video of its hits or frames, or else the current one. What
    /// it returns then names that video.
    pub fn serve(
        self,
        body: fn(&mut Call<'_>, &Args<'_>) -> Result<Value>,
        args: &Args<'_>,
        trace: &mut Trace,
    ) -> Result<Value> {
        let Self { videos, models, ledger, scoring, deadline } = self;
        let named = &videos.folder().map(|_| videos_in(args)).unwrap_or_default();
        trace.video = match &named[..] {
            [] => videos.current(),
            [name] => Some(name.clone()),
            _ => None,
        };
        let footage = &OnceCell::new();
        let mut call = Call { videos, models, ledger, scoring, trace, deadline, named, footage };
        let mut value = body(&mut call, args)?;
        trace.video.iter().for_each(|name| name_video(&mut value, name));
        Ok(value)
    }
}

impl<'a> Call<'a> {
    /// The video that the call is about.
    pub(super) fn footage(&self) -> Result<&'a Footage> {
        if let Some(footage) = self.footage.get() {
            return Ok(footage);
        }
        ensure!(
            self.named.len() <= 1,
            "it works on one video at a time, and was given parts of {:?} and {:?}",
            self.named[0],
            self.named[1]
        );
        let opened = self.videos.footage(self.trace.video.as_deref())?;
        Ok(self.footage.get_or_init(|| opened))
    }

    /// The rows that `work` gives for frames of any videos, in the frames' order.
    pub(super) fn rows_by_video(
        &mut self,
        frames: &[Frame],
        mut work: impl FnMut(&mut Self, &Footage, &[Frame]) -> Result<Vec<Value>>,
    ) -> Result<Value> {
        if self.named.len() <= 1 {
            return work(self, self.footage()?, frames).map(Value::from);
        }
        let mut rows = Vec::new();
        for own in frames.chunk_by(|a, b| a.video == b.video) {
            let (name, first) = (own[0].video.clone().or(self.videos.current()), rows.len());
            let footage = self.videos.footage(name.as_deref())?;
            rows.extend(work(self, &footage, own)?);
            let name = name.unwrap_or_default();
            rows[first..].iter_mut().for_each(|row| name_video(row, &name));
        }
        Ok(rows.into())
    }
}

impl Supervisor for Call<'_> {
    fn warn(&mut self, text: String) {
        self.trace.warnings.push(text);
    }

    /// The host is not killed with the worker, so it has to stop by itself.
    fn go_on(&self) -> Result<()> {
        ensure!(
            Instant::now() < self.deadline + self.trace.waited,
            "the cell's time limit ran out"
        );
        self.ledger.check_time()
    }

    fn waited(&mut self, time: Duration) {
        self.trace.waited += time;
    }
}
