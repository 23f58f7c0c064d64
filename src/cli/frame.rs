//! `probe frame`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::{ImageEncoder, ImageFormat, RgbImage};

use super::console::{Console, Prints};
use super::index_flags::IndexFlags;
use crate::base::clock;
use crate::base::overwrite::{self, Occupant, Output};
use crate::media::Region;
use crate::query::Frame;

/// It tells a saved frame from a picture of the user's.
const MARK: &str = "Saved by probe frame";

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
    let (path, format) = &args.output;
    Output { path, kind: "frame", inputs: &[&args.video], video: None }
        .check(|path| Occupant::by_mark(path, MARK))?;
    let footage = args.index.open(&args.video, &console.events(Prints::Nowhere))?;
    let duration = footage.index().timeline()?.duration();
    ensure!(
        args.time <= duration,
        "{} s is past the end of the video, which is {duration} s long",
        args.time
    );
    let picture = footage.picture(&Frame { crop: args.crop, ..Frame::at(args.time) })?;
    let mut bytes = Vec::new();
    match format {
        ImageFormat::Jpeg => encode(&picture, JpegEncoder::new_with_quality(&mut bytes, 92))?,
        _ => encode(&picture, PngEncoder::new(&mut bytes))?,
    }
    overwrite::write(path, &bytes)?;
    console.say(&format!("wrote {}", path.display()));
    Ok(ExitCode::SUCCESS)
}

fn encode(picture: &RgbImage, mut encoder: impl ImageEncoder) -> Result<()> {
    // Exif with one entry, the text `Software`, whose value follows at byte 26.
    let entry = b"II*\0\x08\0\0\0\x01\0\x31\x01\x02\0";
    let numbers = [MARK.len() as u32 + 1, 26, 0].map(u32::to_le_bytes);
    encoder.set_exif_metadata([entry, numbers.as_flattened(), MARK.as_bytes(), b"\0"].concat())?;
    Ok(picture.write_with_encoder(encoder)?)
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
