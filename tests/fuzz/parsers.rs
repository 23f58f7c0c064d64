//! Fuzzes the target that `FUZZ_TARGET` names. Its seeds are first written to `FUZZ_CORPUS`, if that is set.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use probe::fuzzing::{Target, mutate};

static TARGET: LazyLock<&Target> =
    LazyLock::new(|| Target::named(&env::var("FUZZ_TARGET").unwrap_or_default()));

fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.check)(input);
});

// libFuzzer's own changes seldom turn a number in a text into an extreme one.
fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    if !seed.is_multiple_of(3) {
        return fuzzer_mutate(buffer, length, most);
    }
    let mut input = buffer[..length].to_vec();
    mutate(&mut input, seed.into());
    input.truncate(most);
    buffer[..input.len()].copy_from_slice(&input);
    input.len()
});

fn write_seeds() {
    let Some(corpus) = env::var_os("FUZZ_CORPUS") else { return };
    for (nth, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{nth}")), seed).expect("a writable corpus");
    }
}
