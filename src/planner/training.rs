//! Learning from the example questions. Only `make planner` and the tests do it.

use half::f16;

use super::examples::{ENGLISH, OTHER_LANGUAGES};
use super::features::Words;
use super::learned::Learned;
use super::linear::{Features, Linear, softmax};
use super::tags::Tag;
use crate::base::{Events, Fingerprint, vector};
use crate::models::{MULTILINGUAL_ENCODER, ModelFiles, WordEncoder};

/// The share of features that each step hides, so that no class leans on a few.
const DROPOUT: f32 = 0.3;
const RATE: f32 = 0.3;

pub struct Example {
    pub kind: &'static str,
    pub place: &'static str,
    pub is_english: bool,
    pub words: Vec<String>,
    pub tags: Vec<Tag>,
    pub states: Vec<Vec<f32>>,
}

impl Example {
    fn parse(line: &'static str, is_english: bool) -> Self {
        let [kind, place, marked] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("an example is `KIND PLACE question`, not {line:?}");
        };
        let (mut words, mut tags, mut open) = (Vec::new(), Vec::new(), Tag::Frame);
        for word in marked.split_whitespace() {
            let mut tag = open;
            for letter in word.chars() {
                match letter {
                    '{' => (tag, open) = (Tag::Subject, Tag::Subject),
                    '[' => (tag, open) = (Tag::Anchor, Tag::Anchor),
                    '<' => (tag, open) = (Tag::Aside, Tag::Aside),
                    '}' | ']' | '>' => open = Tag::Frame,
                    _ => {}
                }
            }
            words.push(word.replace(['{', '}', '[', ']', '<', '>'], ""));
            tags.push(tag);
        }
        assert_eq!(open, Tag::Frame, "a mark stays open in {line:?}");
        Self { kind, place, is_english, words, tags, states: Vec::new() }
    }

    pub fn words(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }
}

pub fn fingerprint() -> String {
    Fingerprint::of_bytes([ENGLISH.concat(), OTHER_LANGUAGES.concat()].concat().as_bytes())
        .to_string()
}

pub fn examples() -> Vec<Example> {
    let files = ENGLISH
        .map(|file| (file, true))
        .into_iter()
        .chain(OTHER_LANGUAGES.map(|file| (file, false)));
    let parse = |(file, is_english): (&'static str, bool)| {
        let lines = file.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        lines.map(move |line| Example::parse(line, is_english))
    };
    let mut examples: Vec<Example> = files.flat_map(parse).collect();
    let files = ModelFiles::locate(MULTILINGUAL_ENCODER, &Events::default()).unwrap();
    let words = Vec::from_iter(examples.iter().map(Example::words));
    let states = WordEncoder::load(&files)
        .unwrap()
        .encode(&Vec::from_iter(words.iter().map(Vec::as_slice)))
        .unwrap();
    examples.iter_mut().zip(states).for_each(|(example, states)| example.states = states);
    examples
}

pub fn learn(examples: &[&Example]) -> Learned {
    let states = Vec::from_iter(examples.iter().flat_map(|example| &example.states));
    let mut mean_state = vec![0.0; states[0].len()];
    states.iter().for_each(|state| vector::add(&mut mean_state, state));
    mean_state.iter_mut().for_each(|sum| *sum /= states.len() as f32);

    let (mut words, mut wholes) = (Vec::new(), Vec::new());
    for example in examples {
        let typed = example.words();
        let seen = Words::new(&typed, &example.states, &mean_state);
        words.extend(seen.of_each().into_iter().zip(example.tags.iter().map(|&tag| tag as usize)));
        wholes.push(seen.of_whole(&example.tags));
    }
    let by = |class: fn(&Example) -> &str| {
        let mut classes = Vec::from_iter(examples.iter().map(|example| class(example).to_owned()));
        classes.sort();
        classes.dedup();
        let number = |example| classes.iter().position(|own| own == class(example)).unwrap();
        let cases =
            Vec::from_iter(wholes.iter().zip(examples.iter().map(|&example| number(example))));
        fit(classes.clone(), cases, 12)
    };
    let tags = Tag::ALL.map(|tag| format!("{tag:?}")).into();
    Learned {
        source: fingerprint(),
        tags: fit(tags, words.iter().map(|(features, tag)| (features, *tag)).collect(), 6),
        kinds: by(|example| example.kind),
        places: by(|example| example.place),
        languages: by(|example| if example.is_english { "english" } else { "other" }),
        mean_state,
    }
}

/// Softmax regression by AdaGrad, with one step size a feature.
fn fit(classes: Vec<String>, mut cases: Vec<(&Features, usize)>, epochs: usize) -> Linear {
    let (count, width) = (classes.len(), cases[0].0.width);
    let (mut weights, mut squares) = (vec![0.0_f32; width * count], vec![0.01_f32; width]);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..epochs {
        random.shuffle(&mut cases);
        for &(features, class) in &cases {
            let kept = features.values.iter().filter(|_| random.f32() >= DROPOUT);
            let kept = Vec::from_iter(kept.map(|&(place, value)| (place, value / (1.0 - DROPOUT))));
            let mut logits = vec![0.0; count];
            for &(place, value) in &kept {
                let row = logits.iter_mut().zip(&weights[place * count..]);
                row.for_each(|(logit, weight)| *logit += value * weight);
            }
            let mut errors = softmax(logits);
            errors[class] -= 1.0;
            let size = vector::dot(&errors, &errors);
            for &(place, value) in &kept {
                squares[place] += size * value * value;
                let step = RATE * value / squares[place].sqrt();
                let row = weights[place * count..].iter_mut().zip(&errors);
                row.for_each(|(weight, error)| *weight -= step * error);
            }
        }
    }
    Linear {
        classes,
        weights: weights.into_iter().map(|x| f16::from_f32(x).to_le_bytes()).collect(),
    }
}
