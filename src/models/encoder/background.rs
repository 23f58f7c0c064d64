//! How well a frame matches any text at all. Some frames, such as slides, match everything a little,
//! and would otherwise be found by every query.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;

use crate::base::atomic::AtomicFile;
use crate::base::{Fingerprint, folders, vector};

/// So much of a frame's mean cosine with the phrases is its background. All of it would be too much,
/// since a frame that a phrase truly describes matches that one better.
const SHARE: f32 = 0.5;

const NEUTRAL_PHRASES: &str = "\
    a photo, a video frame, a person, a group of people, a face, a man talking, a woman talking, a \
    child, hands, an animal, a plant, food, an object on a table, a toy, a tool, a vehicle, a \
    building, a room, a kitchen, an office, a street, a landscape, water, the sky, a crowd, people \
    playing a sport, a performance on a stage, a television programme, a scene from a film, a \
    cartoon, a video game, a presentation slide, a page of text, a computer screen, a diagram, a \
    logo, a simple shape, a pattern, a blank screen, a dark picture, a blurry picture, a black and \
    white picture, a close-up, an aerial view, security camera footage, a home video, something \
    indoors, something outdoors";

/// The vector whose product with a frame's is that frame's background. It takes seconds to make, so
/// it is kept in the user's cache under the name of the `network` that `embed` runs.
pub fn vector(
    network: &str,
    embed: impl Fn(&str) -> Result<Vec<f32>> + Send + Sync,
) -> Result<Vec<f32>> {
    let recipe = Fingerprint::of_bytes(format!("{network} {SHARE} {NEUTRAL_PHRASES}").as_bytes());
    let path = folders::cache().map(|cache| cache.join("backgrounds").join(recipe.to_string()));
    if let Some(known) = path.as_deref().and_then(read) {
        return Ok(known);
    }
    let phrases: Vec<&str> = NEUTRAL_PHRASES.split(", ").collect();
    let embedded: Vec<Vec<f32>> = phrases.into_par_iter().map(embed).collect::<Result<_>>()?;
    let mut sum = vec![0.0; embedded[0].len()];
    embedded.iter().for_each(|phrase| vector::add(&mut sum, phrase));
    sum.iter_mut().for_each(|x| *x *= SHARE / embedded.len() as f32);
    // Without a cache, every search is only slower.
    let _ = path.map(|path| write(&path, &sum));
    Ok(sum)
}

/// The file ends in the checksum of its values.
fn read(path: &Path) -> Option<Vec<f32>> {
    let bytes = fs::read(path).ok()?;
    let (values, checksum) = bytes.split_last_chunk()?;
    let is_whole = !values.is_empty() && crc32fast::hash(values).to_le_bytes() == *checksum;
    is_whole.then(|| bytemuck::pod_collect_to_vec(values))
}

fn write(path: &Path, values: &[f32]) -> std::io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let (file, bytes) = (AtomicFile::create(path)?, bytemuck::cast_slice(values));
    file.file().write_all(&[bytes, &crc32fast::hash(bytes).to_le_bytes()].concat())?;
    file.commit()
}
