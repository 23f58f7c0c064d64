//! Each numbered fixture's frames show their own number, so a test can tell which frame came back.

mod damage;
mod pictures;
mod sound;
mod subtitles;
mod timing;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::*;
use crate::base::{Event, Events};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

struct Opened {
    video: VideoFile,
    timeline: Timeline<'static>,
    events: Events,
    warnings: Arc<Mutex<String>>,
}

impl Opened {
    fn numbered(name: &str) -> Self {
        Self::at(&fixture("numbered").join(name)).unwrap()
    }

    fn at(path: &Path) -> anyhow::Result<Self> {
        let warnings = Arc::new(Mutex::new(String::new()));
        let log = Arc::clone(&warnings);
        let events = Events::new(move |event| {
            if let Event::Warning(text) = event {
                log.lock().unwrap().extend([text, "\n"]);
            }
        });
        let video = VideoFile::open(path)?;
        Ok(Self { timeline: Timeline::scan(&video, &events)?, video, events, warnings })
    }

    fn reader(&self, threads: usize) -> FrameReader {
        FrameReader::open(&self.video, threads).unwrap()
    }

    /// What indexing would warn of.
    fn warnings_after_decoding(&self) -> String {
        let mut reader = self.reader(1);
        reader.seek(&self.timeline, 0).unwrap();
        while reader.next(&self.timeline, |_| true).unwrap().is_some() {}
        self.timeline.warn_of_damage(&self.video, reader.take_damage(&self.timeline), &self.events);
        self.warnings.lock().unwrap().clone()
    }

    fn number_shown(&self, frame: &DecodedFrame) -> usize {
        let picture = Converter::new(&self.video).picture(frame, 128, 72).unwrap();
        (0..8).map(|bit| usize::from(picture[(bit * 16 + 8, 36)][0] > 128) << bit).sum()
    }

    fn number_at(&self, reader: &mut FrameReader, time: f64) -> usize {
        self.number_shown(&reader.read(&self.timeline, self.timeline.frame_at(time)).unwrap())
    }
}
