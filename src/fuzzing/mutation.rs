//! Small changes to an input, of the kinds that break parsers.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: [&str; 12] = [
    "0",
    "1",
    "-1",
    "0.5",
    "1e308",
    "-1e308",
    "1e-320",
    "65536",
    "4294967295",
    "9223372036854775807",
    "18446744073709551615",
    "null",
];
/// Among them are characters whose length changes with their case, and a digit that is not ASCII.
const TEXTS: [&str; 16] = [
    "\n", "\r", "\0", "\"", "\\", ",", "[", "{", "\u{feff}", "\u{a0}", "\u{301}", "İ", "ẞ", "٣",
    "漢", "🎬",
];
const FLOATS: [f64; 4] = [f64::NAN, f64::INFINITY, f64::MAX, -1.0];

/// The same `seed` makes the same changes.
pub fn mutate(input: &mut Vec<u8>, seed: u64) {
    let random = &mut Rng::with_seed(seed);
    for _ in 0..random.u8(1..=3) {
        let place = stretch(input, random);
        let (at, fitting) =
            (place.start, |length| place.start..input.len().min(place.start + length));
        let (replaced, new): (Range<usize>, Vec<u8>) = match random.u8(..8) {
            0 => (place, Vec::new()),
            1 => (fitting(1), vec![random.u8(..)]),
            2 => (fitting(4), [0, 1, u32::MAX][random.usize(..3)].to_le_bytes().into()),
            3 => (fitting(8), FLOATS[random.usize(..FLOATS.len())].to_le_bytes().into()),
            4 => (at..at, TEXTS[random.usize(..TEXTS.len())].into()),
            5 => (at..at, input[stretch(input, random)].repeat(random.usize(1..4))),
            6 => (number_from(input, at), NUMBERS[random.usize(..NUMBERS.len())].into()),
            _ => (number_from(input, at), "9".repeat(random.usize(1..400)).into()),
        };
        input.splice(replaced, new);
    }
}

fn stretch(input: &[u8], random: &mut Rng) -> Range<usize> {
    let start = random.usize(..=input.len());
    start..input.len().min(start + random.usize(1..40))
}

/// The next run of digits, or else the end.
fn number_from(input: &[u8], at: usize) -> Range<usize> {
    let start = at + input[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
    start..start + input[start..].iter().take_while(|byte| byte.is_ascii_digit()).count()
}
