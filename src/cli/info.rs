//! `probe info`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use super::report::deliver;
use crate::base::clock;
use crate::base::text::counted;
use crate::index::FORMAT_VERSION;
use crate::query::Footage;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A video or its index
    video: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Make a storyboard: one HTML page with a picture and the subtitles of each shot
    #[arg(long, conflicts_with = "json")]
    html: bool,
    /// Write the storyboard here, not to stdout
    #[arg(short, long, value_name = "FILE.html", requires = "html", conflicts_with = "json")]
    output: Option<PathBuf>,
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let events = console.events(Prints::Nowhere);
    let open = || args.index.open(&args.video, &events);
    if args.html {
        return deliver(args.output.as_deref(), console, |home| {
            report::storyboard(&*open()?, home, &events)
        });
    }
    let footage = open()?;
    let info = describe(&footage)?;
    match args.json {
        true => console.print_json(&info)?,
        false => {
            for (label, value) in lines(&footage, &info) {
                // A line break in a name must not pass for another line.
                console.print(&format!("{label:<10} {}", value.replace('\n', "\\n")));
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Reads every section, so that a damaged index does not pass.
fn describe(footage: &Footage) -> Result<Value> {
    let (index, mut info) = (footage.index(), footage.info()?);
    let contents = index.contents()?;
    let metadata = &contents.metadata;
    let has_pictures = !contents.shots.is_empty();
    for (key, value) in [
        ("index", json!(index.path().display().to_string())),
        ("index_bytes", json!(index.file_size())),
        ("format_version", json!(FORMAT_VERSION)),
        ("video", json!(footage.video_path().map(|path| path.display().to_string()))),
        ("codec", json!(metadata.facts.codec)),
        ("n_frames", json!(if has_pictures { contents.timeline.frame_count() } else { 0 })),
        ("n_embedded_frames", json!(contents.samples.len())),
        ("n_cues", json!(contents.cues.len())),
        ("encoder", json!(has_pictures.then_some(&metadata.encoder.name))),
        ("quality", json!(has_pictures.then_some(metadata.quality))),
    ] {
        info[key] = value;
    }
    Ok(info)
}

fn lines(footage: &Footage, info: &Value) -> Vec<(&'static str, String)> {
    let (index, metadata) = (footage.index(), footage.index().metadata());
    let (codec, duration) = (&metadata.facts.codec, &info["duration"]);
    let gone = || format!("{} (not found)", metadata.video.relative_path);
    let mut lines = vec![
        ("video", info["video"].as_str().map_or_else(gone, str::to_owned)),
        (
            "duration",
            format!("{} ({duration} s)", clock::format(duration.as_f64().unwrap_or_default())),
        ),
    ];
    if let Some(encoder) = info["encoder"].as_str() {
        let sound = if metadata.facts.has_audio { "with" } else { "no" };
        let [width, height, fps, shots, scenes, clusters, embedded] =
            ["width", "height", "fps", "n_shots", "n_scenes", "n_clusters", "n_embedded_frames"]
                .map(|key| &info[key]);
        lines.extend([
            ("picture", format!("{width}x{height} {codec} at {fps} fps, {sound} audio")),
            ("structure", format!("{shots} shots, {scenes} scenes, {clusters} clusters")),
            ("embedded", format!("{embedded} frames by {encoder}, {} quality", metadata.quality)),
        ]);
    } else {
        lines.push(("sound", format!("{codec}, no pictures")));
    }
    let cues = counted(info["n_cues"].as_u64().unwrap_or_default() as usize, "cue");
    let subtitles = metadata.subtitles.label().map(|source| format!("{cues} from {source}"));
    let kilobytes = index.file_size().div_ceil(1000);
    lines.extend([
        ("subtitles", subtitles.unwrap_or_else(|| "none".to_owned())),
        ("index", format!("{}, {kilobytes} kB, format {FORMAT_VERSION}", index.path().display())),
    ]);
    lines
}
