//! Finding a recording's video, and linking to it from the page.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::Fingerprint;
use crate::session::Recording;

pub struct VideoLinks {
    /// The page's folder.
    home: PathBuf,
    /// By fingerprint.
    found: HashMap<String, String>,
}

impl VideoLinks {
    pub fn new(home: &Path) -> Self {
        Self {
            home: home.canonicalize().unwrap_or_else(|_| home.to_owned()),
            found: HashMap::new(),
        }
    }

    /// A file of the right name but other content is not the video.
    pub fn of_recording(&mut self, recording: &Recording) -> Option<String> {
        let video = &recording.start.video;
        if let Some(link) = self.found.get(&video.fingerprint) {
            return Some(link.clone());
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
        let link = self.to(&candidates.find(is_video)?)?;
        self.found.insert(video.fingerprint.clone(), link.clone());
        Some(link)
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
