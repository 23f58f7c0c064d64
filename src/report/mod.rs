//! Self-contained HTML pages of runs, evaluations, searches and indexes, and the parts that `web` shares.
//!
//! Every page is written out here through `maud`, which escapes all text. `script/` only switches
//! views, filters lists and plays the video, and the page's policy lets no other script run.

mod answer;
mod calls;
mod code;
mod digest;
mod evaluation;
mod functions;
mod hits;
mod item;
mod line;
mod list;
mod outcome;
pub mod page;
mod run;
mod size_budget;
mod steps;
mod storyboard;
mod timeline;
mod trace;
mod video;
pub mod widgets;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use maud::Markup;

use self::item::Item;
use self::list::List;
use self::size_budget::SizeBudget;
use self::trace::Trace;
use self::video::VideoLinks;
use crate::base::Events;
use crate::base::text::counted;
use crate::session::Recording;

pub use hits::{Found, PICTURE_SIDE, page_of_hits};
pub use storyboard::{lanes_of, storyboard};
pub use timeline::timeline;
pub use video::VideoLink;

/// `sources` are recordings, folders of them, or one evaluation's folder. Videos are linked to
/// from `home`, the folder that the page is for.
pub fn of_runs(sources: &[PathBuf], home: &Path, events: &Events) -> Result<String> {
    let mut links = VideoLinks::new(home);
    match sources {
        [folder] if evaluation::is_in(folder) => evaluation::page(folder, &mut links, events),
        [file] if !file.is_dir() => {
            let recording = Recording::read(file)?;
            recording.warn_if_changed(events);
            let trace = Trace::of(&recording)?;
            let video = links.of_recording(&recording, &trace);
            let article =
                run::article(&trace, None, &video, &mut SizeBudget::new(size_budget::PAGE_BYTES));
            Ok(page::page(&trace.title(), &article))
        }
        _ => {
            let mut items = Vec::new();
            for source in sources {
                items.extend(items_in(source, events)?);
            }
            let list = List::new(&items, &mut links, events)?;
            ensure!(list.unreadable < items.len(), "none of the files is a probe recording");
            let title = counted(items.len(), "run");
            Ok(page::page(&title, &list.page_of_runs(&title)))
        }
    }
}

/// One run, for a page that links to its videos itself. `link` is given the name of a folder's video.
pub fn run_article(
    recording: &Recording,
    link: impl Fn(Option<&str>) -> VideoLink,
) -> Result<Markup> {
    let trace = Trace::of(recording)?;
    let members = trace.members.keys().map(|&name| (name.to_owned(), link(Some(name)))).collect();
    let own = if recording.start.is_in_folder() { VideoLink::default() } else { link(None) };
    let budget = &mut SizeBudget::new(size_budget::PAGE_BYTES);
    Ok(run::article(&trace, None, &VideoLink { members, ..own }, budget))
}

fn items_in(source: &Path, events: &Events) -> Result<Vec<Item>> {
    let item = |path: PathBuf, is_required| Item {
        recording: Some(path),
        is_required,
        scored: None,
        video: None,
    };
    let name = source.display();
    if !source.is_dir() {
        return Ok(vec![item(source.to_owned(), true)]);
    }
    if evaluation::is_in(source) {
        bail!("{name} holds an evaluation, which takes a page of its own; name it alone");
    }
    let mut folder = source.to_owned();
    if source.join("settings.json").exists() && source.join("recordings").is_dir() {
        events.warn(format!("{name} has no scores yet; repeat `probe eval` to finish it"));
        folder.push("recordings");
    }
    let mut paths = Vec::new();
    for entry in folder.read_dir().with_context(|| format!("cannot read {name}"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "jsonl") && path.is_file() {
            paths.push(path);
        }
    }
    ensure!(!paths.is_empty(), "{name} holds no recordings and no evaluation");
    paths.sort();
    Ok(paths.into_iter().map(|path| item(path, false)).collect())
}
