//! `probe index`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::ErrorKind;

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use crate::base::clock;
use crate::base::text::counted;
use crate::indexer::{self, IndexedVideo, Outcome, Policy, SubtitleChoice};

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, value_name = "VIDEO")]
    videos: Vec<PathBuf>,
    /// Write the index here, not to VIDEO.probe
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Build afresh, whatever index is there
    #[arg(long)]
    force: bool,
    /// Leave subtitles out of the index
    #[arg(long, conflicts_with = "subtitles")]
    no_subtitles: bool,
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let mut options = args.index.options();
    if args.videos.len() > 1
        && (args.output.is_some() || matches!(options.subtitles, SubtitleChoice::File(_)))
    {
        clap::Error::raw(ErrorKind::ArgumentConflict, "-o and --subtitles go with one video\n")
            .exit();
    }
    options.output = args.output;
    if args.no_subtitles {
        options.subtitles = SubtitleChoice::None;
    }
    let policy = if args.force { Policy::Force } else { Policy::Verify };
    let events = console.events(Prints::Nowhere);
    let mut status = ExitCode::SUCCESS;
    for video in &args.videos {
        match indexer::open_or_build(video, &options, policy, &events)
            .and_then(|indexed| describe(&indexed))
        {
            Ok(line) => console.print(&line),
            Err(error) => {
                console.error(&format!("{error:#}"));
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

fn describe(IndexedVideo { index, outcome, .. }: &IndexedVideo) -> Result<String> {
    Ok(format!(
        "{}: {}, {}, {}, {}, {}{}",
        index.path().display(),
        clock::format(index.timeline()?.duration()),
        counted(index.shots()?.len(), "shot"),
        counted(index.scenes()?.len(), "scene"),
        counted(index.samples()?.len(), "embedded frame"),
        counted(index.cues()?.len(), "subtitle cue"),
        if *outcome == Outcome::WasCurrent { " (already up to date)" } else { "" }
    ))
}
