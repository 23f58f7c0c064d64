//! Telling the user what an update drops and could not make again.

use std::path::PathBuf;

use super::options::{IndexOptions, Policy};
use super::survey::Survey;
use crate::base::{Events, overwrite};
use crate::index::{Index, TrackHeader, names};

pub struct Losses<'a> {
    pub survey: &'a Survey,
    pub options: &'a IndexOptions,
    pub policy: Policy,
    /// The video is the one that the index was made from.
    pub is_unchanged: bool,
    /// The tracks that the user drops, or that are damaged.
    pub removed: &'a [String],
}

impl Losses<'_> {
    /// If the user did not ask for a loss, gives the name under which the old index must be kept.
    pub fn warn(&self, is_replaced: impl Fn(&str) -> bool, events: &Events) -> Option<PathBuf> {
        let (path, video) = (&self.survey.path, self.survey.video_path().unwrap_or_default());
        let Some(index) = &self.survey.index else {
            if Index::is_index(path) {
                events.warn(format!(
                    "--force drops whatever {} holds, which cannot be read",
                    path.display()
                ));
            }
            return None;
        };
        let mut backup = None;
        for header in index.tracks().iter().map(|track| &track.header) {
            let is_precious = header.costly || !names::is_built_in(header.base_name());
            let (track, is_lost) = (describe(header), !is_replaced(&header.name));
            if self.policy == Policy::Force || self.options.drop.contains(&header.name) {
                let flag = if self.policy == Policy::Force { "--force" } else { "--drop" };
                if is_precious {
                    events.warn(format!("{flag} drops {track} from {}", path.display()));
                }
            } else if !self.is_unchanged && is_precious && is_lost {
                let track = if header.name == names::SPEECH { "the transcript" } else { &track };
                events
                    .warn(format!("{track} was of an earlier {}, and is dropped", video.display()));
                backup = Some(overwrite::free_name(path, "old"));
            } else if is_lost && self.removed.contains(&header.name) {
                events
                    .warn(format!("{track} is damaged and cannot be made again, so it is dropped"));
            }
        }
        backup.inspect(|backup| {
            events.note(format!(
                "the old index is kept as {}; with the earlier video, rename it back",
                backup.display()
            ))
        })
    }
}

fn describe(header: &TrackHeader) -> String {
    let kind = if header.base_name() == names::SPEECH { "transcript" } else { "track" };
    let model = header.recipe.model.as_ref().map(|model| format!(" ({model})")).unwrap_or_default();
    format!("the {kind} `{}`{model}", header.name)
}
