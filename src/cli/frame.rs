//! `probe frame`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use image::ImageFormat;

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use crate::base::clock;
use crate::media::{Region, encode_jpeg};
use crate::query::Frame;

#[derive(clap::Args)]
pub struct Args {
    /// A video or its index
    video: PathBuf,
    /// Seconds, M:SS or H:MM:SS
    #[arg(value_parser = clock::parse)]
    time: f64,
    /// Keep this part, in fractions of the picture from its top left
    #[arg(long, value_name = "X,Y,W,H", value_parser = region)]
    crop: Option<Region>,
    /// A .png or .jpg file
    #[arg(short, long, value_name = "FILE", value_parser = picture_file)]
    output: (PathBuf, ImageFormat),
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let footage = args.index.open(&args.video, &console.events(Prints::Nowhere))?;
    let duration = footage.index().timeline()?.duration();
    ensure!(
        args.time <= duration,
        "{} s is past the end of the video, which is {duration} s long",
        args.time
    );
    let picture = footage.picture(&Frame { crop: args.crop, ..Frame::at(args.time) })?;
    let (path, format) = &args.output;
    let saved = match format {
        ImageFormat::Jpeg => {
            std::fs::write(path, encode_jpeg(&picture, u32::MAX, 92)?).map_err(anyhow::Error::from)
        }
        _ => picture.save_with_format(path, *format).map_err(|error| anyhow::anyhow!("{error}")),
    };
    saved.with_context(|| format!("cannot write {}", path.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn region(text: &str) -> Result<Region> {
    let numbers: Option<Vec<f64>> =
        text.split(',').map(|number| number.trim().parse().ok()).collect();
    <[f64; 4]>::try_from(numbers.unwrap_or_default())
        .ok()
        .context("expected four numbers, such as 0.5,0,0.5,0.5")?
        .try_into()
}

fn picture_file(name: &str) -> Result<(PathBuf, ImageFormat)> {
    let format = ImageFormat::from_path(name)
        .ok()
        .filter(|format| matches!(format, ImageFormat::Png | ImageFormat::Jpeg));
    Ok((name.into(), format.context("the name must end in .png or .jpg")?))
}
