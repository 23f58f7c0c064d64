//! Finding a recording's video, and linking to it from the page.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use maud::{Markup, html};

use super::trace::Trace;
use super::widgets::file_name;
use crate::base::text::{abbreviate, escaped_for_url};
use crate::base::{Fingerprint, clock};
use crate::media::Start;
use crate::query::Entry;
use crate::session::{Clock, Member, Recording};

/// What the player needs to find a page's times in its video.
#[derive(Default)]
pub struct VideoLink {
    pub name: String,
    /// The same wherever the page shows one video, so that the player asks for it once.
    pub identity: String,
    /// `None` if the video is not at hand.
    pub url: Option<String>,
    pub duration: Option<f64>,
    /// The container's timestamp at the page's zero, and the page's time for the first picture.
    pub clock: Option<Clock>,
    /// Its name on the server that the page is from, escaped for a URL.
    pub key: Option<String>,
    /// For a run over a folder, the videos that it names, by their names.
    pub members: HashMap<String, VideoLink>,
}

impl VideoLink {
    /// It has no URL yet.
    pub fn of_entry(entry: &Entry) -> Self {
        Self {
            name: entry.name().file_name().unwrap_or_default().display().to_string(),
            identity: entry.fingerprint.to_string(),
            duration: Some(entry.duration),
            clock: Some(entry.start.into()),
            ..Self::default()
        }
    }

    /// The times in `content` play this video.
    pub fn article(&self, class: &str, content: &Markup) -> Markup {
        html! {
            article class=(class) data-name=(abbreviate(&self.name, 255)) data-identity=(abbreviate(&self.identity, 64))
                data-video=[&self.url] data-length=[self.duration] data-origin=[self.clock.map(|clock| clock.origin)]
                data-key=[&self.key] data-lead=(self.clock.map_or(0.0, |clock| clock.lead)) { (content) }
        }
    }
}

pub struct VideoLinks {
    /// The page's folder.
    home: PathBuf,
    /// By fingerprint.
    found: HashMap<String, PathBuf>,
    starts: HashMap<PathBuf, Option<Start>>,
}

impl VideoLinks {
    pub fn new(home: &Path) -> Self {
        Self {
            home: home.canonicalize().unwrap_or_else(|_| home.to_owned()),
            found: HashMap::new(),
            starts: HashMap::new(),
        }
    }

    pub(super) fn of_recording(&mut self, recording: &Recording, trace: &Trace<'_>) -> VideoLink {
        if recording.start.is_in_folder() {
            let link = |(member, _): &(&Member, _)| {
                (member.name.clone(), self.of_member(recording, member))
            };
            return VideoLink {
                members: trace.members.values().map(link).collect(),
                ..VideoLink::default()
            };
        }
        let video = &recording.start.video;
        let file = self.find(recording, None, &video.fingerprint);
        let from_first_picture =
            |start: Start| Clock { origin: clock::tidy(start.origin + start.lead), lead: 0.0 };
        VideoLink {
            name: file_name(&video.path).to_owned(),
            identity: video.fingerprint.clone(),
            url: file.as_deref().and_then(|file| self.to(file)),
            duration: video.info["duration"].as_f64(),
            clock: video.clock.or_else(|| self.start_of(&file?).map(from_first_picture)),
            ..VideoLink::default()
        }
    }

    fn of_member(&mut self, recording: &Recording, member: &Member) -> VideoLink {
        let file = self.find(recording, Some(&member.name), &member.fingerprint);
        VideoLink {
            name: file_name(&member.name).to_owned(),
            identity: member.fingerprint.clone(),
            url: file.and_then(|file| self.to(&file)),
            duration: Some(member.duration),
            clock: Some(member.clock),
            ..VideoLink::default()
        }
    }

    /// Of a video that is known only by its place.
    pub fn of_file(&mut self, file: &Path) -> VideoLink {
        let (path, is_there) = (file.to_string_lossy(), file.is_file());
        let start = is_there.then(|| self.start_of(file)).flatten();
        VideoLink {
            name: file_name(&path).to_owned(),
            identity: Fingerprint::of_bytes(path.as_bytes()).to_string(),
            url: self.to(file).filter(|_| is_there),
            clock: start.map(Clock::from),
            ..VideoLink::default()
        }
    }

    fn start_of(&mut self, file: &Path) -> Option<Start> {
        *self.starts.entry(file.to_owned()).or_insert_with(|| Start::of(file).ok())
    }

    /// A file of the right name but other content is not the video. `member` names one in the run's folder.
    fn find(
        &mut self,
        recording: &Recording,
        member: Option<&str>,
        fingerprint: &str,
    ) -> Option<PathBuf> {
        let video = &recording.start.video;
        if let Some(found) = self.found.get(fingerprint) {
            return Some(found.clone());
        }
        let (named, file) = (Path::new(&video.path), std::path::absolute(&recording.path).ok()?);
        let name = named.file_name().unwrap_or_default();
        // The two may have moved together, and the run was most likely made from a folder above.
        let folders = file.ancestors().skip(1).chain([self.home.as_path()]);
        let nearby = folders.flat_map(|folder| [folder.join(named), folder.join(name)]);
        let places = nearby.chain([named.to_owned(), PathBuf::from(&video.absolute_path)]);
        let mut candidates =
            places.map(|place| member.iter().fold(place, |own, name| own.join(name)));
        let is_video = |path: &PathBuf| {
            path.is_file()
                && Fingerprint::of_video(path).is_ok_and(|found| found.to_string() == fingerprint)
        };
        let found = candidates.find(is_video)?;
        self.found.insert(fingerprint.to_owned(), found.clone());
        Some(found)
    }

    /// A relative URL, so that the page and the video can move together.
    pub fn to(&self, video: &Path) -> Option<String> {
        let absolute = std::path::absolute(video).ok()?;
        let folder = absolute.parent()?.canonicalize().ok()?;
        let relative = pathdiff::diff_paths(folder.join(absolute.file_name()?), &self.home)?;
        Some(escaped_for_url(relative.as_os_str().as_encoded_bytes()))
    }
}
