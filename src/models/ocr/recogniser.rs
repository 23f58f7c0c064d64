//! Reading one line, by greedy CTC decoding.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::RgbImage;
use rten_simd::SimdOp;
use rten_vecmath::MinMax;

use super::alphabet;
use super::network::{Colours, Network};
use crate::media::resize;
use crate::nn::values;

// The publisher's `RecResizeImg`.
const HEIGHT: u32 = 48;
const COLOURS: Colours = Colours { mean: [0.5; 3], deviation: [0.5; 3] };
/// A line is padded to the next of these, so that few plans serve all.
const WIDTHS: [u32; 6] = [320, 512, 768, 1152, 2048, 4096];

pub struct Recogniser {
    network: Network,
    /// What each class stands for, after the blank.
    characters: Vec<String>,
}

impl Recogniser {
    pub fn load(path: &Path) -> Result<Self> {
        let (network, listed) = Network::load(path, alphabet::METADATA_KEY)?;
        Ok(Self { network, characters: alphabet::of(path, listed)? })
    }

    /// The text, and the probability of each of its characters but the spaces.
    pub fn read(&self, line: &RgbImage) -> Result<(String, Vec<f32>)> {
        let width = (line.width() * HEIGHT).div_ceil(line.height()).min(WIDTHS[WIDTHS.len() - 1]);
        let padded = WIDTHS.into_iter().find(|&padded| padded >= width).unwrap_or(width);
        let steps = self.network.run(&resize(line, width, HEIGHT)?, padded, &COLOURS)?;
        let (path, listed) = (self.network.path().display(), self.characters.len());
        let &[1, _, classes] = steps.shape() else {
            bail!("{path} is no text recogniser: it does not give a sequence of characters");
        };
        // The blank comes before the listed characters, and most models have a space after them.
        ensure!(
            classes == listed + 1 || classes == listed + 2,
            "{path} tells {classes} classes apart, but its list has {listed} characters; \
             give it its own {}",
            alphabet::FILE
        );
        Ok(decode(values(&steps)?, classes, &self.characters))
    }
}

fn decode(steps: &[f32], classes: usize, characters: &[String]) -> (String, Vec<f32>) {
    let likeliest = |step: &[f32]| {
        let (_, best) = MinMax::new(step).dispatch();
        // Most steps are the blank, which comes first.
        (step.iter().position(|&own| own == best).unwrap_or(0), best)
    };
    let path: Vec<(usize, f32)> = steps.chunks(classes).map(likeliest).collect();
    let (mut text, mut probabilities) = (String::new(), Vec::new());
    for run in path.chunk_by(|a, b| a.0 == b.0).filter(|run| run[0].0 > 0) {
        let character = characters.get(run[0].0 - 1).map_or(" ", String::as_str);
        text.push_str(character);
        if !character.trim().is_empty() {
            probabilities.push(run.iter().map(|step| step.1).fold(0.0, f32::max));
        }
    }
    (text.split_whitespace().collect::<Vec<_>>().join(" "), probabilities)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_collapse_unless_a_blank_parts_them() {
        let path = [(3, 0.9), (1, 0.6), (1, 0.8), (0, 0.9), (1, 0.7), (3, 0.5), (2, 0.9), (0, 1.0)];
        let step = |(class, best)| [0, 1, 2, 3].map(|own| if own == class { best } else { 0.01 });
        let decoded = decode(path.map(step).as_flattened(), 4, &["a".into(), "b".into()]);
        assert_eq!(decoded, ("aa b".to_owned(), vec![0.8, 0.7, 0.9]));
    }
}
