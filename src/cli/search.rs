//! `probe search`

use std::fs::File;
use std::io::BufReader;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use image::RgbImage;
use serde::Serialize;
use serde_json::json;

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use super::misuse::misuse;
use super::run::{LACKS_A_CLIP, tell_of_clip};
use crate::base::clock;
use crate::base::text::abbreviate;
use crate::export::{ClipFolder, ExportFile, Format, Listing, Moment, Sort};
use crate::indexer::SubtitleChoice;
use crate::media::decode_picture;
use crate::query::{Embedder, Entry, Kind, Library, LibraryHit, Skipped, Sought};
use crate::report::{self, Found};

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
    /// Also write the hits to this .csv, .json, .edl, .otio or .txt file, or as pictures to an .html page
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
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
    #[serde(flatten)]
    found: Found,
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

    let reserve = |path| {
        let inputs =
            Vec::from_iter([Some(&*args.target), args.image.as_deref()].into_iter().flatten());
        let format = Format::choose(None, Some(path), Sort::Moments, "hits")?;
        anyhow::Ok((format, ExportFile::reserve(path, &inputs, None)?))
    };
    let output = args.output.as_deref().map(reserve).transpose()?;

    let mut library = Library::open(&args.target, &options, &events)?;
    report.skipped = std::mem::take(&mut library.skipped);
    let embedder = Embedder::new(&events);
    let hits = library.search(sought, args.limit.get(), &embedder, &mut report.skipped, &events)?;
    let name_of = |hit: &LibraryHit| library.entries[hit.entry].name().display().to_string();
    report.hits =
        hits.iter().map(|hit| Shown { found: Found::new(hit, name_of(hit)), clip: None }).collect();
    if let Some(((format, file), path)) = output.zip(args.output.as_deref()) {
        let title =
            args.query.clone().or(args.image.as_ref().map(|file| file.display().to_string()));
        let (title, found) = (title.unwrap_or_default(), report.hits.iter().map(|own| &own.found));
        let found = found.zip(hits.iter().map(|hit| &*library.entries[hit.entry]));
        file.write(&match format {
            Format::Html => report::page_of_hits(&title, found, &file.home()?, &events)?,
            _ => format.write(&Listing::of_moments(&title, found.map(moment))?, &events)?,
        })?;
        console.say(&format!("wrote {}", path.display()));
    }
    // Files come first, since the program ends if the reader of its output goes away.
    if let Some(folder) = &mut clips {
        for ((nth, hit), shown) in (1..).zip(&hits).zip(&mut report.hits) {
            let footage = library.entries[hit.entry].open();
            let saved = footage.and_then(|footage| {
                folder.save(nth, &footage, [hit.span.start, hit.span.end], &events)
            });
            shown.clip = tell_of_clip(saved, console);
        }
    }
    let entries = hits.iter().map(|hit| &library.entries[hit.entry]);
    if let Some(lone) = entries.filter(|_| args.target.is_dir()).find(|entry| entry.video.is_none())
    {
        console.say(&format!(
            "the video of {} is gone; deleting that index takes it out of searches",
            lone.index.display()
        ));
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

fn moment<'a>((found, entry): (&Found, &'a Entry)) -> Moment<'a> {
    let record = json!(found);
    let columns = ["video", "start", "end", "time", "by", "score", "probability", "good", "text"];
    let fields = columns.map(|key| (key, record[key].clone())).into();
    let text =
        found.text.clone().unwrap_or_else(|| format!("picture at {}", clock::format(found.time)));
    Moment { entry, span: found.span(), text, fields }
}

fn table(hits: &[Shown]) -> impl Iterator<Item = String> {
    let hits = hits.iter().map(|shown| &shown.found);
    let span = |hit: &Found| format!("{}-{}", clock::format(hit.start), clock::format(hit.end));
    let names = hits.clone().map(|hit| hit.video.chars().count()).max().unwrap_or(0);
    let spans = hits.clone().map(|hit| span(hit).len()).max().unwrap_or(0);
    hits.map(move |hit| {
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
            span(hit),
            hit.probability
        )
    })
}

fn query(text: &str) -> Result<String> {
    Sought::typed(text).map(str::to_owned)
}

fn read_picture(path: &Path) -> Result<RgbImage> {
    let read = || decode_picture(BufReader::new(File::open(path)?));
    read().with_context(|| format!("cannot read {} as a PNG or JPEG", path.display()))
}
