//! `probe replay`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::console::{Console, Prints};
use super::flags::seconds;
use super::index_flags::IndexFlags;
use super::run::show_answer;
use crate::api::{ModelChoice, Models};
use crate::base::Events;
use crate::index::Index;
use crate::indexer;
use crate::models::FORMER_ENCODER;
use crate::query::Videos;
use crate::session::{self, Recording, Summary};

#[derive(clap::Args)]
pub struct Args {
    /// A file written by --record
    recording: PathBuf,
    /// Also recompute each call that reads the index, and compare it with the recorded result
    #[arg(long, value_name = "VIDEO|DIR")]
    video: Option<PathBuf>,
    /// Print the recording as a script for `probe run --reuse`, and run nothing
    #[arg(long, conflicts_with_all = ["video", "json"])]
    emit_script: bool,
    /// Print one object with the answer, evidence, output and recorded usage
    #[arg(long)]
    json: bool,
    /// Allow a cell this long; a recording can ask for no more than 120 by itself
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<f64>,
    /// Allow a script this much memory; a recording can ask for no more than 4096 by itself
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(64..))]
    memory: Option<u64>,
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    if args.emit_script {
        let recording = Recording::read(&args.recording)?;
        recording.warn_if_changed(&console.events(Prints::Nowhere));
        console.print(session::emit_script(&recording)?.trim_end());
        return Ok(ExitCode::SUCCESS);
    }
    let result = replay(args, console);
    match &result {
        Ok(summary) if args.json => console.print_json(summary)?,
        Err(error) if args.json => console
            .print_json(&Summary { error: Some(format!("{error:#}")), ..Summary::default() })?,
        Ok(summary) => {
            summary.output.split_terminator('\n').for_each(|line| console.print(line));
            show_answer(summary, console);
            console.say("the replay matches the recording");
        }
        Err(_) => {}
    }
    result.map(|_| ExitCode::SUCCESS)
}

fn replay(args: &Args, console: &Console) -> Result<Summary> {
    let events = console.events(Prints::Nowhere);
    let mut recording = Recording::read(&args.recording)?;
    recording.limits.seconds = recording.limits.seconds.max(args.timeout.unwrap_or(0.0));
    recording.limits.memory_mib = recording.limits.memory_mib.max(args.memory.unwrap_or(0));
    let videos = args.video.as_deref().map(|video| open(video, args, &recording, &events));
    let videos = videos.transpose()?;
    let models = Models::new(ModelChoice::default(), &events);
    session::replay(&recording, videos.as_ref().map(|videos| (videos, &models)), None, &events)
}

/// Scores agree only under one encoder, so a missing index is built with the default of its time.
fn open(video: &Path, args: &Args, recording: &Recording, events: &Events) -> Result<Videos> {
    let mut options = args.index.options();
    let has_index = Index::is_index(video) || indexer::existing_index(video).is_some();
    if !has_index && recording.start.video.encoder == FORMER_ENCODER {
        options.encoder.get_or_insert_with(|| FORMER_ENCODER.to_owned());
    }
    Videos::open(video, &options, events)
}
