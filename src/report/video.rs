//! Finding a recording's video, and linking to it from the page.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::{Fingerprint, clock};
use crate::media::Start;
use crate::session::{Clock, Recording};

/// What the player needs to find a page's times in its video.
pub struct VideoLink {
    /// `None` if the video is not at hand.
    pub url: Option<String>,
    /// The container's timestamp at the page's zero, if it is known.
    pub origin: Option<f64>,
    /// The page's time for the first picture.
    pub lead: f64,
}

impl VideoLink {
    pub fn new(url: Option<String>, clock: Clock) -> Self {
        Self { url, origin: Some(clock.origin), lead: clock.lead }
    }
}

pub struct VideoLinks {
    /// The page's folder.
    home: PathBuf,
    /// By fingerprint.
    found: HashMap<String, PathBuf>,
    /// The container's timestamp at each file's first picture.
    first_pictures: HashMap<PathBuf, Option<f64>>,
}

impl VideoLinks {
    pub fn new(home: &Path) -> Self {
        Self {
            home: home.canonicalize().unwrap_or_else(|_| home.to_owned()),
            found: HashMap::new(),
            first_pictures: HashMap::new(),
        }
    }

    pub fn of_recording(&mut self, recording: &Recording) -> VideoLink {
        let file = self.find(recording);
        let url = file.as_deref().and_then(|file| self.to(file));
        match recording.start.video.clock {
            Some(clock) => VideoLink::new(url, clock),
            None => {
                VideoLink { url, origin: file.and_then(|file| self.first_picture(file)), lead: 0.0 }
            }
        }
    }

    fn first_picture(&mut self, file: PathBuf) -> Option<f64> {
        *self.first_pictures.entry(file).or_insert_with_key(|file| {
            Start::of(file).ok().map(|start| clock::tidy(start.origin + start.lead))
        })
    }

    /// A file of the right name but other content is not the video.
    fn find(&mut self, recording: &Recording) -> Option<PathBuf> {
        let video = &recording.start.video;
        if let Some(found) = self.found.get(&video.fingerprint) {
            return Some(found.clone());
        }
        let (named, file) = (Path::new(&video.path), std::path::absolute(&recording.path).ok()?);
        let name = named.file_name()?;
        // The two may have moved together, and the run was most likely made from a folder above.
        let folders = file.ancestors().skip(1).chain([self.home.as_path()]);
        let nearby = folders.flat_map(|folder| [folder.join(named), folder.join(name)]);
        let mut candidates = nearby.chain([named.to_owned(), PathBuf::from(&video.absolute_path)]);
        let is_video = |path: &PathBuf| {
            path.is_file()
                && Fingerprint::of_video(path)
                    .is_ok_and(|found| found.to_string() == video.fingerprint)
        };
        let found = candidates.find(is_video)?;
        self.found.insert(video.fingerprint.clone(), found.clone());
        Some(found)
    }

    /// A relative URL, so that the page and the video can move together.
    pub fn to(&self, video: &Path) -> Option<String> {
        let absolute = std::path::absolute(video).ok()?;
        let folder = absolute.parent()?.canonicalize().ok()?;
        let relative = pathdiff::diff_paths(folder.join(absolute.file_name()?), &self.home)?;
        let escaped = relative.as_os_str().as_encoded_bytes().iter().map(|&byte| {
            match byte.is_ascii_alphanumeric() || b"/.-_".contains(&byte) {
                true => char::from(byte).to_string(),
                false => format!("%{byte:02X}"),
            }
        });
        Some(escaped.collect())
    }
}
