//! How well a frame matches texts that have nothing to do with it. Some frames match everything a
//! little, and a lecture's slide matches the name of any subject well.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rayon::prelude::*;

use crate::base::atomic::AtomicFile;
use crate::base::vector::{add, dot};
use crate::base::{Fingerprint, folders};

/// So much of a frame's mean cosine with the neutral phrases is its background. All of it would be too much,
/// since a frame that a phrase truly describes matches that one better.
const SHARE: f32 = 0.5;
/// A slide matches a subject near its own better than it matches the mean subject, by about this factor.
const NEAR_SUBJECT: f32 = 1.6;
/// On the line from the neutral phrases (0) to the subjects (1), a text turns from a description into
/// the name of a subject between these.
const TURNING: [f32; 2] = [0.15, 0.4];

const NEUTRAL_PHRASES: &str = "\
    a photo, a video frame, a person, a group of people, a face, a man talking, a woman talking, a \
    child, hands, an animal, a plant, food, an object on a table, a toy, a tool, a vehicle, a \
    building, a room, a kitchen, an office, a street, a landscape, water, the sky, a crowd, people \
    playing a sport, a performance on a stage, a television programme, a scene from a film, a \
    cartoon, a video game, a presentation slide, a page of text, a computer screen, a diagram, a \
    logo, a simple shape, a pattern, a blank screen, a dark picture, a blurry picture, a black and \
    white picture, a close-up, an aerial view, security camera footage, a home video, something \
    indoors, something outdoors";

const SUBJECTS: &str = "\
    data structures, linear algebra, machine learning, operating systems, probability theory, \
    computer networks, databases, source code, thermodynamics, cell biology, supply and demand, \
    project management, quarterly results, contract law, grammar rules, an error message";

pub struct Background {
    /// The means of the two lists' vectors.
    neutral: Vec<f32>,
    subjects: Vec<f32>,
    /// Its product with a frame says how much that looks like a slide, which it does from `onset` up.
    slide: Arc<[f32]>,
    onset: f32,
}

/// A text, to be compared with frames apart from their background.
pub struct Contrast {
    text: Vec<f32>,
    /// From 0 to 1.
    names_a_subject: f32,
    slide: Arc<[f32]>,
    onset: f32,
}

impl Background {
    /// It takes seconds to make, so it is kept in the user's cache under the name of the `network` that
    /// `embed` runs.
    pub(super) fn new(
        network: &str,
        onset: f32,
        embed: impl Fn(&str) -> Result<Vec<f32>> + Send + Sync,
    ) -> Result<Self> {
        let recipe =
            Fingerprint::of_bytes([network, NEUTRAL_PHRASES, SUBJECTS].concat().as_bytes());
        let path = folders::cache().map(|cache| cache.join("backgrounds").join(recipe.to_string()));
        let mut neutral = match path.as_deref().and_then(read) {
            Some(known) => known,
            None => {
                let means = [mean(NEUTRAL_PHRASES, &embed)?, mean(SUBJECTS, &embed)?].concat();
                // Without a cache, every search is only slower.
                let _ = path.map(|path| write(&path, &means));
                means
            }
        };
        let subjects = neutral.split_off(neutral.len() / 2);
        let slide = less(&subjects, SHARE, &neutral).into();
        Ok(Self { neutral, subjects, slide, onset })
    }

    pub fn contrast(&self, text: &[f32]) -> Contrast {
        let line = less(&self.subjects, 1.0, &self.neutral);
        let along =
            dot(&less(text, 1.0, &self.neutral), &line) / dot(&line, &line).max(f32::EPSILON);
        Contrast {
            text: less(text, SHARE, &self.neutral),
            names_a_subject: ((along - TURNING[0]) / (TURNING[1] - TURNING[0])).clamp(0.0, 1.0),
            slide: Arc::clone(&self.slide),
            onset: self.onset,
        }
    }
}

impl Contrast {
    /// The cosine, less the frame's background.
    pub fn score(&self, frame: &[f32]) -> f32 {
        dot(&self.text, frame) - self.penalty(dot(&self.slide, frame))
    }

    /// The same for many frames. `products` multiplies a vector with each of them.
    /// `slides` keeps the products that are the same for every text.
    pub fn scores(
        &self,
        products: impl Fn(&[f32]) -> Vec<f32>,
        slides: &OnceLock<Vec<f32>>,
    ) -> Vec<f32> {
        let mut scores = products(&self.text);
        if self.names_a_subject > 0.0 {
            let pairs = scores.iter_mut().zip(slides.get_or_init(|| products(&self.slide)));
            pairs.for_each(|(score, &slide)| *score -= self.penalty(slide));
        }
        scores
    }

    fn penalty(&self, like_a_slide: f32) -> f32 {
        NEAR_SUBJECT * self.names_a_subject * (like_a_slide - self.onset).max(0.0)
    }
}

fn less(vector: &[f32], share: f32, other: &[f32]) -> Vec<f32> {
    vector.iter().zip(other).map(|(own, other)| own - share * other).collect()
}

fn mean(list: &str, embed: &(impl Fn(&str) -> Result<Vec<f32>> + Sync)) -> Result<Vec<f32>> {
    let phrases: Vec<&str> = list.split(", ").collect();
    let embedded: Vec<Vec<f32>> = phrases.into_par_iter().map(embed).collect::<Result<_>>()?;
    let mut sum = vec![0.0; embedded[0].len()];
    embedded.iter().for_each(|phrase| add(&mut sum, phrase));
    Ok(sum.into_iter().map(|x| x / embedded.len() as f32).collect())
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
