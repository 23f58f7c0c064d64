//! `probe export`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use crate::export::{ExportFile, Format, Listing, Sort};

#[derive(clap::Args)]
pub struct Args {
    /// A video or its index
    video: PathBuf,
    /// subtitles, shots, chapters, or any other track that `probe info` lists or `probe index --with` builds
    track: String,
    /// Write this file, in the format of its extension
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format to print, or to write whatever the file is called
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let events = console.events(Prints::Nowhere);
    let footage = args.index.open(&args.video, &events)?;
    let output = args.output.as_deref().filter(|path| *path != Path::new("-"));
    let (sort, what) =
        (Sort::of_track(&footage, &args.track), format!("the track `{}`", args.track));
    let format = Format::choose(args.format, output, sort, &what)?;
    let subtitles = args.index.subtitle_file();
    let inputs = [Some(footage.index().path()), footage.video_path(), subtitles];
    let inputs = Vec::from_iter(inputs.into_iter().flatten());
    let file = output.map(|path| ExportFile::reserve(path, &inputs, Some(&footage))).transpose()?;

    let content = format.write(&Listing::of_track(&footage, &args.track, &events)?, &events)?;
    match file.zip(output) {
        Some((file, path)) => {
            file.write(&content)?;
            console.say(&format!("wrote {}", path.display()));
        }
        None => content.split_terminator('\n').for_each(|line| console.print(line)),
    }
    Ok(ExitCode::SUCCESS)
}
