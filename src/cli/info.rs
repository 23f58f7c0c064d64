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
use crate::index::{EncoderId, Listed, provenance};
use crate::query::Footage;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A video or its index
    video: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Make a storyboard: one HTML page with the picture, subtitles and screen text of each shot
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
        return deliver(args.output.as_deref(), &[&args.video], console, |home| {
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

/// Reads every track, so that a damaged index does not pass.
fn describe(footage: &Footage) -> Result<Value> {
    footage.index().verify()?;
    let (index, mut info) = (footage.index(), footage.info()?);
    let (metadata, encoder) = (index.metadata(), index.encoder());
    let frames = if metadata.has_pictures() { index.timeline()?.frame_count() } else { 0 };
    let track = |Listed { header, rows, bytes, .. }: &Listed| {
        let (name, shape, model) = (&header.name, header.shape, &header.recipe.model);
        json!({"name": name, "shape": shape, "rows": rows, "bytes": bytes, "model": model})
    };
    for (key, value) in [
        ("index", json!(index.path().display().to_string())),
        ("index_bytes", json!(index.file_size())),
        ("format_version", json!(index.format_version())),
        ("video", json!(footage.video_path().map(|path| path.display().to_string()))),
        ("codec", json!(metadata.facts.codec)),
        ("n_frames", json!(frames)),
        ("n_embedded_frames", json!(index.samples()?.len())),
        ("n_cues", json!(index.cue_track().map_or(0, |track| track.rows))),
        ("encoder", json!(encoder.map(|encoder| &encoder.name))),
        ("quality", json!(encoder.map(|encoder| encoder.quality))),
        ("tracks", index.tracks().iter().map(track).collect()),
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
    if let Some(EncoderId { name: encoder, quality, .. }) = index.encoder() {
        let sound = if metadata.facts.has_audio { "with" } else { "no" };
        let [width, height, fps, shots, scenes, clusters, embedded] =
            ["width", "height", "fps", "n_shots", "n_scenes", "n_clusters", "n_embedded_frames"]
                .map(|key| &info[key]);
        lines.extend([
            ("picture", format!("{width}x{height} {codec} at {fps} fps, {sound} audio")),
            (
                "structure",
                [(shots, "shot"), (scenes, "scene"), (clusters, "cluster")]
                    .map(|(count, noun)| counted(count.as_u64().unwrap_or(0) as usize, noun))
                    .join(", "),
            ),
            ("embedded", format!("{embedded} frames by {encoder}, {quality} quality")),
        ]);
    } else {
        lines.push(("sound", format!("{codec}, no pictures")));
    }
    let cues = counted(info["n_cues"].as_u64().unwrap_or_default() as usize, "cue");
    let subtitles = index.cue_source().map(|source| format!("{cues} from {source}"));
    let kilobytes = index.file_size().div_ceil(1000);
    lines.extend([
        ("subtitles", subtitles.unwrap_or_else(|| "none".to_owned())),
        (
            "index",
            format!(
                "{}, {kilobytes} kB, format {}",
                index.path().display(),
                index.format_version()
            ),
        ),
    ]);
    let labels = ["tracks"].into_iter().chain(std::iter::repeat(""));
    lines.extend(labels.zip(track_lines(index.tracks())));
    lines
}

fn track_lines(tracks: &[Listed]) -> impl Iterator<Item = String> {
    let width = tracks.iter().map(|track| track.header.name.len()).max().unwrap_or(0);
    tracks.iter().map(move |Listed { header, rows, bytes, .. }| {
        let source = header.recipe.model.clone().or_else(|| provenance::cue_source(header));
        let (name, shape, kilobytes) =
            (&header.name, header.shape.to_string(), bytes.div_ceil(1000));
        let (rows, source) = (counted(*rows, "row"), source.unwrap_or_default());
        format!("{name:width$}  {shape:7}  {rows:>11}  {kilobytes:>5} kB  {source}")
            .trim_end()
            .to_owned()
    })
}
