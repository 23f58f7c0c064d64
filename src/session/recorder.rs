//! The file that a run is recorded to. No reply that was paid for is lost to a later run.
//!
//! Where `run.jsonl` exists, the new run goes to `run.jsonl.spare1`, and takes the old one's place
//! only when it has succeeded. Reusing a recording also reuses its spares.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::entry::{Entry, VideoRecord};
use super::recording::{Recording, Seal};
use crate::api::ModelCall;
use crate::base::overwrite::{self, Occupant, Output, Place, VideoId, is_same_file};
use crate::base::text::abbreviate;
use crate::base::{Events, Fingerprint};

const OPENING: &str = r#"{"type":"start","version":"#;
const SPARE: &str = "spare";

pub struct Recorder {
    /// Locked, so that no other run takes it for one that was left behind.
    file: File,
    path: PathBuf,
    /// The recording that this one takes the place of.
    earlier: Option<PathBuf>,
    /// The one that replies are taken from.
    reused: Option<PathBuf>,
    fingerprint: String,
    seal: Seal,
    has_last_cell_completed: bool,
    events: Events,
}

impl Recorder {
    pub fn create(
        path: &Path,
        video: &VideoRecord,
        inputs: &[&Path],
        reused: Option<&Path>,
        events: &Events,
    ) -> Result<Self> {
        let id = video_id(video.fingerprint.clone(), &video.absolute_path);
        let place = Output { path, kind: "recording", inputs, video: Some(id) }.check(identify)?;
        let create = || match place {
            Place::Vacant => {
                fs::create_dir_all(std::path::absolute(path)?.parent().unwrap_or(path))?;
                io::Result::Ok((File::create(path)?, path.to_owned(), None))
            }
            Place::Taken => {
                let real = overwrite::replaceable(path)?;
                let earlier = if path.is_symlink() { real } else { path.to_owned() };
                let (file, spare) = create_spare(&earlier)?;
                Ok((file, spare, Some(earlier)))
            }
        };
        let (file, path, earlier) = create().with_context(|| cannot_record(path))?;
        Ok(Self {
            file,
            path,
            earlier,
            reused: reused.map(Path::to_owned),
            fingerprint: video.fingerprint.clone(),
            seal: Seal::default(),
            has_last_cell_completed: false,
            events: events.clone(),
        })
    }

    /// Where the run is now.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `line` is `entry` as JSON. One unbuffered write a line, so that a kill loses nothing.
    pub fn append(&mut self, entry: &Entry, line: &str) -> Result<()> {
        let written = self.file.write_all(self.seal.close(line).as_bytes());
        written.with_context(|| cannot_record(&self.path))?;
        match entry {
            Entry::CellEnd { end, .. } => self.has_last_cell_completed = end.error().is_none(),
            Entry::End { answer, error, .. } => {
                self.settle(error.is_none() && (answer.is_some() || self.has_last_cell_completed))?
            }
            _ => {}
        }
        Ok(())
    }

    fn settle(&mut self, has_succeeded: bool) -> Result<()> {
        let Some(earlier) = self.earlier.clone() else { return Ok(()) };
        let mut held = replies_in(&self.path).unwrap_or_default();
        if has_succeeded {
            self.replace(&earlier, &held).with_context(|| cannot_record(&earlier))?;
        } else {
            held.extend(replies_in(&earlier).unwrap_or_default());
            let (old, new) = (earlier.display(), self.path.display());
            self.events.note(format!("{old} stays as it was, and this run is in {new}"));
        }
        for spare in spares_of(&earlier, &self.fingerprint) {
            let is_idle = File::open(&spare).is_ok_and(|file| file.try_lock_shared().is_ok());
            if is_idle
                && !is_same_file(&spare, &self.path)
                && !self.reuses(&spare)
                && replies_in(&spare).is_some_and(|replies| replies.is_subset(&held))
            {
                // One that stays does no harm.
                let _ = fs::remove_file(spare);
            }
        }
        Ok(())
    }

    /// An input whose replies are not all `held` by this run becomes a spare.
    fn replace(&mut self, earlier: &Path, held: &HashSet<u128>) -> io::Result<()> {
        if self.reuses(earlier) && !replies_in(earlier).is_some_and(|old| old.is_subset(held)) {
            let (mut file, spare) = create_spare(earlier)?;
            io::copy(&mut File::open(earlier)?, &mut file)?;
            file.sync_all()?;
            let name = spare.display();
            self.events.note(format!("the replies that this run did not use are kept in {name}"));
        }
        self.file.sync_all()?;
        fs::rename(&self.path, earlier)?;
        (self.path, self.earlier) = (earlier.to_owned(), None);
        Ok(())
    }

    fn reuses(&self, path: &Path) -> bool {
        self.reused.as_ref().is_some_and(|reused| is_same_file(reused, path))
    }
}

/// A name for a new recording of a video or a folder, which sorts by its time.
pub fn recording_name(subject: &Path) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(1);
    format!(
        "{}-{}-{}-{}.jsonl",
        jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S"),
        abbreviate(&subject.file_stem().unwrap_or_default().to_string_lossy(), 40),
        std::process::id(),
        COUNT.fetch_add(1, Ordering::Relaxed)
    )
}

/// The spares beside a recording that are of the video with that `fingerprint`, oldest first.
pub fn spares_of(recording: &Path, fingerprint: &str) -> Vec<PathBuf> {
    let Ok(recording) = recording.canonicalize() else { return Vec::new() };
    let is_spare = |path: &PathBuf| {
        let number = path.extension().and_then(|ending| ending.to_str()?.strip_prefix(SPARE));
        path.file_stem() == recording.file_name()
            && number.is_some_and(|number| number.parse::<u32>().is_ok())
            && path.is_file()
            && matches!(identify(path), Occupant::OfVideo(id) if id.fingerprint == fingerprint)
    };
    let entries = recording.parent().and_then(|folder| fs::read_dir(folder).ok());
    let paths = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    let mut spares: Vec<PathBuf> = paths.filter(is_spare).collect();
    spares.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    spares
}

fn create_spare(recording: &Path) -> io::Result<(File, PathBuf)> {
    loop {
        let path = overwrite::free_name(recording, SPARE);
        match File::create_new(&path) {
            // Another run was quicker.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                let file = created?;
                overwrite::keep_mode(recording, &file);
                // Where there are no locks, no spare is ever found idle.
                let _ = file.try_lock();
                return Ok((file, path));
            }
        }
    }
}

fn identify(path: &Path) -> Occupant {
    #[derive(Deserialize)]
    struct Start {
        #[serde(rename = "probe")]
        _release: String,
        video: Video,
    }
    #[derive(Deserialize)]
    struct Video {
        path: String,
        absolute_path: Option<String>,
        fingerprint: String,
    }
    let Ok(file) = File::open(path) else { return Occupant::OtherKind };
    match Start::deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(file))) {
        Ok(Start { video, .. }) => Occupant::OfVideo(video_id(
            video.fingerprint,
            &video.absolute_path.unwrap_or(video.path),
        )),
        // It was killed in its first line.
        Err(error) if error.is_eof() => Occupant::by_mark(path, OPENING),
        Err(_) => Occupant::OtherKind,
    }
}

fn video_id(fingerprint: String, place: &str) -> VideoId {
    VideoId { fingerprint, places: vec![place.into()] }
}

/// A digest of each reply of a model with what it answers. `None` if the file is damaged.
fn replies_in(path: &Path) -> Option<HashSet<u128>> {
    let recording = Recording::read(path).ok()?;
    let turns = recording.entries.iter().filter_map(|entry| match entry {
        Entry::Turn { model, reply, .. } => Some(json!([model, reply.text])),
        _ => None,
    });
    let digest = |reply: serde_json::Value| Fingerprint::of_bytes(reply.to_string().as_bytes());
    let mut replies: HashSet<u128> = turns.map(|reply| digest(reply).digest()).collect();
    let add = |call: &ModelCall| {
        let reply = json!([call.model, call.prompt, call.frames, call.manner, call.reply.text]);
        replies.insert(digest(reply).digest());
    };
    recording.for_each_model_call(add).ok()?;
    Some(replies)
}

fn cannot_record(path: &Path) -> String {
    format!("cannot record to {}", path.display())
}
