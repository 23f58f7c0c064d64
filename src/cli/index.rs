//! `probe index`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use super::misuse::misuse;
use crate::base::text::counted;
use crate::base::{Events, clock};
use crate::eval::Shard;
use crate::indexer::Listing;
use crate::indexer::{self, IndexOptions, IndexedVideo, Outcome, Policy, SubtitleChoice};
use crate::text::subtitles::Sidecars;

#[derive(clap::Args)]
pub struct Args {
    /// Videos, or folders to look through at any depth
    #[arg(required = true, value_name = "VIDEO|DIR")]
    videos: Vec<PathBuf>,
    /// Write the index here, not to VIDEO.probe
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also build these tracks if they are missing or damaged: speech, text, objects, captions, chapters, any other, or all
    #[arg(long, value_name = "TRACK,...", value_delimiter = ',', value_parser = track)]
    with: Vec<String>,
    /// Remove these tracks; one that is always built is then built again
    #[arg(long, value_name = "TRACK,...", value_delimiter = ',', value_parser = track, conflicts_with = "force")]
    drop: Vec<String>,
    /// Build afresh, and drop every track that is there
    #[arg(long)]
    force: bool,
    /// Leave subtitles out of the index
    #[arg(long, conflicts_with_all = ["subtitles", "transcribe", "language"])]
    no_subtitles: bool,
    /// Index only the Ith of N shares of the videos
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let (mut options, events) = (args.index.options(), console.events(Prints::Nowhere));
    let has_folder = args.videos.iter().any(|path| path.is_dir());
    if (has_folder || args.videos.len() > 1)
        && (args.output.is_some() || matches!(options.subtitles, SubtitleChoice::File(_)))
    {
        misuse("-o and --subtitles go with one video");
    }
    (options.output, options.sidecars) = (args.output, Sidecars::cached());
    (options.with, options.drop) = (args.with, args.drop);
    if args.no_subtitles {
        options.subtitles = SubtitleChoice::None;
    }
    let policy = if args.force { Policy::Force } else { Policy::Verify };

    let (mut videos, mut status) = (Vec::new(), ExitCode::SUCCESS);
    let mut fail = |error: anyhow::Error| {
        console.error(&format!("{error:#}"));
        status = ExitCode::FAILURE;
    };
    for target in &args.videos {
        videos_of(target, &options, &events).map_or_else(&mut fail, |found| videos.extend(found));
    }
    if let Some(shard) = args.shard {
        videos = shard.deal(videos);
    }
    let (mut current, mut failed) = (0, Vec::new());
    for video in &videos {
        let indexed = indexer::open_or_build(video, &options, policy, &events);
        match indexed.and_then(|indexed| Ok((describe(&indexed)?, indexed.outcome))) {
            Ok((line, outcome)) => {
                console.print(&line);
                current += usize::from(outcome == Outcome::WasCurrent);
            }
            Err(error) => {
                fail(error);
                failed.push(video);
            }
        }
    }
    if (has_folder && !videos.is_empty()) || args.shard.is_some() {
        failed.iter().for_each(|video| console.print(&format!("failed: {}", video.display())));
        console.print(&format!(
            "{}: {} indexed, {current} already up to date, {} failed",
            counted(videos.len(), "video"),
            videos.len() - current - failed.len(),
            failed.len()
        ));
    }
    Ok(status)
}

pub(super) fn track(name: &str) -> Result<String, &'static str> {
    Some(name.trim().to_lowercase())
        .filter(|name| !name.is_empty())
        .ok_or("a track's name is missing")
}

fn videos_of(target: &Path, options: &IndexOptions, events: &Events) -> Result<Vec<PathBuf>> {
    if !target.is_dir() {
        return Ok(vec![target.to_owned()]);
    }
    let Listing { videos, sounds, .. } = Listing::of(target, options, events)?;
    if !sounds.is_empty() {
        let sounds = counted(sounds.len(), "sound file");
        events.note(format!("passing over {sounds}; --transcribe takes those too"));
    }
    ensure!(!videos.is_empty(), "there is no video in {}", target.display());
    Ok(videos)
}

fn describe(IndexedVideo { index, outcome, .. }: &IndexedVideo) -> Result<String> {
    let pictures = match index.metadata().has_pictures() {
        true => format!(
            "{}, {}, {}",
            counted(index.shots()?.len(), "shot"),
            counted(index.scenes()?.len(), "scene"),
            counted(index.samples()?.len(), "embedded frame"),
        ),
        false => "sound only".to_owned(),
    };
    Ok(format!(
        "{}: {}, {pictures}, {}{}",
        index.path().display(),
        clock::format(index.timeline()?.duration()),
        counted(index.cue_track().map_or(0, |track| track.rows), "subtitle cue"),
        if *outcome == Outcome::WasCurrent { " (already up to date)" } else { "" }
    ))
}
