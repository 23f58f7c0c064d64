//! Whether an index may be written over the file that has its name.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::{location, sources};
use crate::base::Events;
use crate::base::overwrite::{self, Occupant, Output, VideoId, is_same_file};
use crate::index::Index;

/// For a place that the user chose. A video's usual place is its own, whatever lies there.
pub fn check_output(path: &Path, video: &Path, subtitles: Option<&Path>) -> Result<()> {
    let is_usual = is_usual_place(path, video);
    let id = sources::fingerprint_if_file(video).filter(|_| !is_usual).map(|fingerprint| VideoId {
        fingerprint: fingerprint.to_string(),
        places: vec![video.to_owned()],
    });
    let inputs = Vec::from_iter([video].into_iter().chain(subtitles));
    let identify = |path: &Path| if is_usual { Occupant::SameKind } else { identify(path) };
    Output { path, kind: "index", inputs: &inputs, video: id }.check(identify).map(drop)
}

/// A file in an index's place that is no index may be a ruined one, or something else.
pub fn set_aside_if_foreign(path: &Path, events: &Events) -> Result<()> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && !Index::is_index(path)
    {
        let aside = overwrite::free_name(path, "old");
        fs::rename(path, &aside).with_context(|| format!("cannot write {}", aside.display()))?;
        events.note(format!("{} was no index, and is kept as {}", path.display(), aside.display()));
    }
    Ok(())
}

fn is_usual_place(path: &Path, video: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == location::EXTENSION)
        && is_same_file(&path.with_extension(""), video)
}

fn identify(path: &Path) -> Occupant {
    let named = Some(path.with_extension("")).filter(|video| video != path && video.is_file());
    let id = match Index::open(path) {
        Ok(index) => {
            let source = &index.metadata().video;
            let places = sources::locations(source, path).into();
            Some(VideoId { fingerprint: source.fingerprint.to_string(), places })
        }
        Err(_) if !Index::is_index(path) => return Occupant::OtherKind,
        // Of a damaged or newer one, only the name tells.
        Err(_) => named.map(|video| VideoId { fingerprint: String::new(), places: vec![video] }),
    };
    id.map_or(Occupant::SameKind, Occupant::OfVideo)
}
