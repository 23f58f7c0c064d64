//! `probe search`

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, RgbImage};
use serde::Serialize;

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use super::misuse::misuse;
use super::run::{LACKS_A_CLIP, tell_of_clip};
use crate::api::rounded;
use crate::base::clock;
use crate::base::text::abbreviate;
use crate::export::ClipFolder;
use crate::indexer::SubtitleChoice;
use crate::query::{Embedder, Kind, Library, LibraryHit, Skipped, Sought};

const MAX_QUERY_BYTES: usize = 1_000;
const SHOWN_CHARACTERS: usize = 100;

#[derive(clap::Args)]
pub struct Args {
    /// A video, its index, or a folder to look through at any depth
    #[arg(value_name = "VIDEO|DIR")]
    target: PathBuf,
    /// What is seen, said or written on screen
    #[arg(required_unless_present = "image", value_parser = query)]
    query: Option<String>,
    /// Find what looks like this PNG or JPEG
    #[arg(long, value_name = "FILE", conflicts_with_all = ["query", "by"])]
    image: Option<PathBuf>,
    /// Search in one way only
    #[arg(long, value_name = "WAY")]
    by: Option<Way>,
    /// How many hits to show
    #[arg(short = 'n', long, value_name = "N", default_value = "10")]
    limit: NonZero<usize>,
    /// Save each hit as a clip in this folder
    #[arg(long, value_name = "DIR")]
    save_clips: Option<PathBuf>,
    /// Print one object with the hits
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    index: IndexFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Way {
    Picture,
    Subtitles,
    Text,
}

impl From<Way> for Kind {
    fn from(way: Way) -> Self {
        match way {
            Way::Picture => Self::Picture,
            Way::Subtitles => Self::Subtitles,
            Way::Text => Self::Text,
        }
    }
}

#[derive(Default, Serialize)]
struct Report {
    hits: Vec<Shown>,
    skipped: Vec<Skipped>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
struct Shown {
    video: String,
    start: f64,
    end: f64,
    time: f64,
    by: Kind,
    score: f64,
    probability: f64,
    good: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clip: Option<String>,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let mut report = Report::default();
    let result = search(args, console, &mut report);
    if args.json {
        report.error = result.as_ref().err().map(|error| format!("{error:#}"));
        console.print_json(&report)?;
    }
    result
}

fn search(args: &Args, console: &Console, report: &mut Report) -> Result<ExitCode> {
    let (options, events) = (args.index.options(), console.events(Prints::Nowhere));
    if args.target.is_dir() && matches!(options.subtitles, SubtitleChoice::File(_)) {
        misuse("--subtitles goes with one video");
    }
    let example = args.image.as_deref().map(read_picture).transpose()?;
    let sought = match &example {
        Some(picture) => Sought::Picture(picture),
        None => Sought::Text(args.query.as_deref().unwrap_or_default(), args.by.map(Kind::from)),
    };
    let create = |folder| ClipFolder::create(folder, args.index.sound_tracks());
    let mut clips = args.save_clips.as_deref().map(create).transpose()?;

    let mut library = Library::open(&args.target, &options, &events)?;
    report.skipped = std::mem::take(&mut library.skipped);
    let embedder = Embedder::new(&events);
    let hits = library.search(sought, args.limit.get(), &embedder, &mut report.skipped, &events)?;
    report.hits = hits.iter().map(|hit| Shown::new(hit, &library)).collect();
    // Clips come first, since the program ends if the reader of its output goes away.
    if let Some(folder) = &mut clips {
        for ((nth, hit), shown) in (1..).zip(&hits).zip(&mut report.hits) {
            let footage = library.entries[hit.entry].open();
            let saved = footage.and_then(|footage| {
                folder.save(nth, &footage, [hit.span.start, hit.span.end], &events)
            });
            shown.clip = tell_of_clip(saved, console);
        }
    }
    match hits.first() {
        None => console.say("nothing matches"),
        Some(best) if !best.is_good() => console.say("nothing matches well; these come nearest"),
        Some(_) => {}
    }
    if !args.json {
        table(&report.hits).for_each(|line| console.print(&line));
    }
    ensure!(clips.is_none() || report.hits.iter().all(|hit| hit.clip.is_some()), LACKS_A_CLIP);
    Ok(ExitCode::SUCCESS)
}

impl Shown {
    fn new(hit: &LibraryHit, library: &Library) -> Self {
        Self {
            video: library.entries[hit.entry].name().display().to_string(),
            start: hit.span.start,
            end: hit.span.end,
            time: hit.time,
            by: hit.kind,
            score: rounded(hit.score),
            probability: rounded(hit.probability),
            good: hit.is_good(),
            text: hit.text.clone(),
            exact: hit.is_exact,
            clip: None,
        }
    }

    fn span(&self) -> String {
        format!("{}-{}", clock::format(self.start), clock::format(self.end))
    }
}

fn table(hits: &[Shown]) -> impl Iterator<Item = String> {
    let names = hits.iter().map(|hit| hit.video.chars().count()).max().unwrap_or(0);
    let spans = hits.iter().map(|hit| hit.span().len()).max().unwrap_or(0);
    hits.iter().map(move |hit| {
        let text = abbreviate(hit.text.as_deref().unwrap_or_default(), SHOWN_CHARACTERS);
        let what = match hit.by {
            Kind::Picture => format!("picture at {}", clock::format(hit.time)),
            Kind::Subtitles => format!("subtitles: {text}"),
            Kind::Text if hit.exact == Some(false) => format!("text, not quite as typed: {text}"),
            Kind::Text => format!("text: {text}"),
        };
        let weak = if hit.good { "" } else { "(weak) " };
        format!(
            "{:names$}  {:>spans$}  {:6.3}  {weak}{what}",
            hit.video,
            hit.span(),
            hit.probability
        )
    })
}

fn query(text: &str) -> Result<String, String> {
    match text.trim() {
        "" => Err("the query is empty".into()),
        text if text.len() > MAX_QUERY_BYTES => {
            Err(format!("it is past the limit of {MAX_QUERY_BYTES} bytes"))
        }
        text => Ok(text.to_owned()),
    }
}

/// As a viewer shows it: turned as its camera says, and on white where it is transparent.
fn read_picture(path: &Path) -> Result<RgbImage> {
    let read = || {
        let reader = ImageReader::open(path)?.with_guessed_format()?;
        let mut decoder = reader.into_decoder()?;
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        picture.apply_orientation(orientation);
        ImageResult::Ok(picture.into_rgba8())
    };
    let picture =
        read().with_context(|| format!("cannot read {} as a PNG or JPEG", path.display()))?;
    let mut page = image::RgbaImage::from_pixel(picture.width(), picture.height(), [255; 4].into());
    image::imageops::overlay(&mut page, &picture, 0, 0);
    Ok(DynamicImage::from(page).into_rgb8())
}
