//! `probe info`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use crate::base::clock;
use crate::index::FORMAT_VERSION;

#[derive(clap::Args)]
pub struct Args {
    /// A video or its index
    video: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let footage = args.index.open(&args.video, &console.events(Prints::Nowhere))?;
    let (index, mut info) = (footage.index(), footage.info()?);
    let contents = index.contents()?;
    let metadata = &contents.metadata;
    let video = footage.video_path().map(|path| path.display().to_string());
    if args.json {
        for (key, value) in [
            ("index", json!(index.path().display().to_string())),
            ("index_bytes", json!(index.file_size())),
            ("format_version", json!(FORMAT_VERSION)),
            ("video", json!(video)),
            ("codec", json!(metadata.facts.codec)),
            ("n_frames", json!(contents.timeline.frame_count())),
            ("n_embedded_frames", json!(contents.samples.len())),
            ("n_cues", json!(contents.cues.len())),
            ("encoder", json!(metadata.encoder.name)),
            ("quality", json!(metadata.quality)),
        ] {
            info[key] = value;
        }
        console.print_json(&info)?;
        return Ok(ExitCode::SUCCESS);
    }
    let sound = if metadata.facts.has_audio { "with" } else { "no" };
    let subtitles = metadata
        .subtitles
        .label()
        .map(|source| format!("{} cues from {source}", contents.cues.len()));
    for (label, value) in [
        ("video", video.unwrap_or_else(|| format!("{} (not found)", metadata.video.relative_path))),
        (
            "duration",
            format!("{} ({} s)", clock::format(contents.timeline.duration()), info["duration"]),
        ),
        (
            "picture",
            format!(
                "{}x{} {} at {} fps, {sound} audio",
                info["width"], info["height"], metadata.facts.codec, info["fps"]
            ),
        ),
        (
            "structure",
            format!(
                "{} shots, {} scenes, {} clusters",
                info["n_shots"], info["n_scenes"], info["n_clusters"]
            ),
        ),
        (
            "embedded",
            format!(
                "{} frames by {}, {} quality",
                contents.samples.len(),
                metadata.encoder.name,
                metadata.quality
            ),
        ),
        ("subtitles", subtitles.unwrap_or_else(|| "none".to_owned())),
        (
            "index",
            format!(
                "{}, {} kB, format {FORMAT_VERSION}",
                index.path().display(),
                index.file_size().div_ceil(1000)
            ),
        ),
    ] {
        console.print(&format!("{label:<10} {value}"));
    }
    Ok(ExitCode::SUCCESS)
}
