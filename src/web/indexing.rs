//! Keeping the folder indexed: one thread watches it, and another works through what is missing.

use std::collections::{HashMap, HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{sleep, spawn};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use rayon::ThreadPoolBuilder;

use super::reply::{Progress, with_notes};
use crate::api::Models;
use crate::base::cache::lock;
use crate::base::{Cancelled, Event, Events};
use crate::index::names;
use crate::indexer::IndexOptions;
use crate::query::{Catalog, Entry, Sought, Standing};

const SCAN_INTERVAL: Duration = Duration::from_secs(2);
/// A large folder is scanned less often, so that scanning takes this share of the time.
const SCANNING_SHARE: f64 = 0.03;
const IDLE_INTERVAL: Duration = Duration::from_millis(500);

pub struct Indexing {
    catalog: Arc<Catalog>,
    /// Built for every video, once all can be searched.
    later_tracks: Vec<String>,
    state: Mutex<State>,
    /// Makes a job that can wait give way. It goes on from its checkpoint afterwards.
    gives_way: Arc<AtomicBool>,
    events: Events,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Job {
    pub video: String,
    /// `None` for the index itself.
    pub track: Option<String>,
}

#[derive(Default)]
pub struct State {
    /// `None` until the folder has been listed; then whether that worked.
    pub scan: Option<Result<(), String>>,
    pub current: Option<Job>,
    pub progress: Option<Progress>,
    /// Why a video's last job failed, if the catalog does not say.
    pub troubles: HashMap<String, String>,
    /// Asked for one by one. They come before all else.
    urgent: VecDeque<Job>,
    /// They wait for the videos that have no index.
    later: VecDeque<Job>,
    is_current_later: bool,
    /// With the state of the video then, so that a job that fails is not tried again and again.
    planned: HashSet<(Job, u128, usize)>,
}

impl State {
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.current.iter().chain(&self.urgent).chain(&self.later)
    }
}

impl Indexing {
    pub fn new(catalog: Arc<Catalog>, later_tracks: Vec<String>, events: Events) -> Self {
        Self { catalog, later_tracks, state: Mutex::default(), gives_way: Arc::default(), events }
    }

    pub fn start(self: &Arc<Self>, models: Arc<Models>) -> Result<()> {
        // With threads of their own, neither holds up a search.
        let watching = ThreadPoolBuilder::new().num_threads(1).build()?;
        let working = ThreadPoolBuilder::new().start_handler(|_| lower_priority()).build()?;
        let (watcher, worker) = (Arc::clone(self), Arc::clone(self));
        spawn(move || {
            watcher.scan();
            watching.install(|| watcher.watch(&models))
        });
        spawn(move || working.install(|| worker.work()));
        Ok(())
    }

    pub fn state<T>(&self, read: impl FnOnce(&State) -> T) -> T {
        read(&lock(&self.state))
    }

    /// Puts one video's job first.
    pub fn hurry(&self, job: Job) {
        let mut state = lock(&self.state);
        state.later.retain(|own| *own != job);
        if !state.jobs().any(|own| *own == job) {
            state.troubles.remove(&job.video);
            state.urgent.push_back(job);
            self.gives_way.store(state.is_current_later, Ordering::Relaxed);
        }
    }

    /// Adds a track to the videos under `folder` that would gain by it.
    pub fn add_to_all(&self, folder: &str, track: &str) {
        let mut state = lock(&self.state);
        let known: HashSet<Job> = state.jobs().cloned().collect();
        self.catalog.for_each(folder, |name, file| {
            let job = Job { video: name.to_owned(), track: Some(track.to_owned()) };
            if file.entry().is_none_or(|entry| gains_by(entry, track)) && !known.contains(&job) {
                state.later.push_back(job);
            }
        });
    }

    fn scan(&self) {
        let is_first = self.state(|state| state.scan.is_none());
        let scanned = with_notes(|events| self.catalog.refresh(events));
        for note in scanned.iter().flat_map(|(_, notes)| notes).filter(|_| is_first) {
            self.events.note(note);
        }
        let mut state = lock(&self.state);
        state.scan = Some(scanned.map(drop).map_err(|error| format!("{error:#}")));
        if state.is_current_later && self.first_due(&state).is_some() {
            self.gives_way.store(true, Ordering::Relaxed);
        }
    }

    fn watch(&self, models: &Models) {
        let (mut pause, mut is_warm) = (SCAN_INTERVAL, false);
        loop {
            let library = self.catalog.library("");
            library.warm_up();
            if !is_warm && !library.entries.is_empty() {
                // It loads the models. If that fails, a person's search will say why.
                let (sought, quiet) = (Sought::Text("a person", None), Events::default());
                let _ = library.search(sought, 1, &models.embedder, &mut Vec::new(), &quiet);
                is_warm = true;
            }
            drop(library);
            sleep(pause);
            let started = Instant::now();
            self.scan();
            pause = SCAN_INTERVAL.max(started.elapsed().div_f64(SCANNING_SHARE));
        }
    }

    fn work(self: &Arc<Self>) {
        let own = Arc::clone(self);
        let events = Events::new(move |event| match event {
            Event::Progress { task, done, total } => {
                lock(&own.state).progress = Progress::of(task, done, total)
            }
            other => own.events.emit(other),
        });
        let events = events.cancelled_by(Arc::clone(&self.gives_way));
        loop {
            let Some(job) = self.begin_next() else {
                sleep(IDLE_INTERVAL);
                continue;
            };
            let with = job.track.iter().cloned().collect();
            let options = IndexOptions { with, ..self.catalog.options.clone() };
            let index = AssertUnwindSafe(|| self.catalog.index(&job.video, &options, &events));
            let result = catch_unwind(index).unwrap_or(Err(anyhow!("probe failed on this file")));
            self.end(job, result);
        }
    }

    fn begin_next(&self) -> Option<Job> {
        let mut state = lock(&self.state);
        let first = state.urgent.pop_front().or_else(|| self.first_due(&state));
        if first.is_none() && state.later.is_empty() {
            self.plan_later(&mut state);
        }
        let is_later = first.is_none();
        state.current = first.or_else(|| state.later.pop_front());
        state.is_current_later = is_later && state.current.is_some();
        self.gives_way.store(false, Ordering::Relaxed);
        state.current.clone()
    }

    fn end(&self, job: Job, result: Result<()>) {
        let standing = self.catalog.file(&job.video).map(|file| file.standing);
        let mut state = lock(&self.state);
        (state.current, state.progress, state.is_current_later) = (None, None, false);
        match result {
            Ok(()) => drop(state.troubles.remove(&job.video)),
            Err(error) if error.is::<Cancelled>() => state.later.push_front(job),
            Err(error) => {
                self.events.warn(format!("{}: {error:#}", job.video));
                if matches!(standing, Ok(Standing::Due | Standing::Ready(_))) {
                    state.troubles.insert(job.video, format!("{error:#}"));
                }
            }
        }
    }

    fn first_due(&self, state: &State) -> Option<Job> {
        let mut first = None;
        self.catalog.for_each("", |name, file| {
            let is_due = matches!(file.standing, Standing::Due);
            if first.is_none() && is_due && !state.troubles.contains_key(name) && file.is_settled()
            {
                first = Some(Job { video: name.to_owned(), track: None });
            }
        });
        first
    }

    fn plan_later(&self, state: &mut State) {
        self.catalog.for_each("", |name, file| {
            let Some(entry) = file.entry() else { return };
            let tracks = self.later_tracks.iter().map(String::as_str).chain([names::PASSAGES]);
            for track in tracks.filter(|track| gains_by(entry, track)) {
                let job = Job { video: name.to_owned(), track: Some(track.to_owned()) };
                let missing = if track == names::PASSAGES { entry.missing_passages } else { 0 };
                if state.planned.insert((job.clone(), entry.fingerprint.digest(), missing)) {
                    state.later.push_back(job);
                }
            }
        });
    }
}

/// False if it is known that the track would add nothing to a search.
pub fn gains_by(entry: &Entry, track: &str) -> bool {
    match track {
        names::SPEECH => entry.facts.has_audio && !entry.has_subtitles,
        names::TEXT => entry.is_unread,
        names::PASSAGES => entry.missing_passages > 0,
        _ => true,
    }
}

/// Only Linux has a priority for each thread. Threads that this one starts inherit it.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    // SAFETY: `nice` takes a number and touches no memory.
    unsafe {
        libc::nice(10);
    }
}
