//! What must hold of each parser, whatever it is given. The tests try some thousands of changed
//! seeds, and `make fuzz` tries millions. No other build has this module.

mod index;
mod mutation;
mod questions;
mod recordings;
mod replies;
mod rhai;
mod seeds;
mod subtitles;

pub use mutation::mutate;

/// A parser, with examples of what it reads.
pub struct Target {
    name: &'static str,
    /// Inputs that the parser accepts.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Panics on a fault, and otherwise says whether the input was accepted.
    pub check: fn(&[u8]) -> bool,
}

/// The Makefile lists them too.
static TARGETS: [Target; 7] = [
    Target { name: "index-1", seeds: index::seeds_1, check: |input| index::check(1, input) },
    Target { name: "index-2", seeds: index::seeds_2, check: |input| index::check(2, input) },
    Target { name: "subtitles", seeds: subtitles::seeds, check: subtitles::check },
    Target { name: "questions", seeds: questions::seeds, check: questions::check },
    Target { name: "rhai", seeds: rhai::seeds, check: rhai::check },
    Target { name: "replies", seeds: replies::seeds, check: replies::check },
    Target { name: "recordings", seeds: recordings::seeds, check: recordings::check },
];

#[cfg(fuzzing)]
impl Target {
    /// Panics if there is none of that name.
    pub fn named(name: &str) -> &'static Self {
        let found = TARGETS.iter().find(|target| target.name == name);
        found.unwrap_or_else(|| panic!("the targets are {:?}", TARGETS.each_ref().map(|t| t.name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INPUTS_PER_TARGET: u64 = 2000;

    #[test]
    fn each_parser_accepts_its_seeds_and_stands_up_to_changed_ones() {
        for Target { name, seeds, check } in &TARGETS {
            let seeds = seeds();
            for (nth, seed) in seeds.iter().enumerate() {
                assert!(check(seed), "{name} refuses seed {nth}");
            }
            let is_accepted = |&number: &u64| {
                let mut input = seeds[number as usize % seeds.len()].clone();
                mutate(&mut input, number);
                std::panic::catch_unwind(|| check(&input))
                    .unwrap_or_else(|_| panic!("{name} fails on b\"{}\"", input.escape_ascii()))
            };
            // Inputs that are all turned away at the door would test nothing.
            let accepted = (0..INPUTS_PER_TARGET).filter(is_accepted).count() as u64;
            assert!(accepted > INPUTS_PER_TARGET / 20, "{name} accepts only {accepted}");
        }
    }

    #[test]
    fn make_fuzz_runs_every_target() {
        let names = TARGETS.each_ref().map(|target| target.name).join(" ");
        assert!(include_str!("../../Makefile").contains(&format!("FUZZ_TARGETS := {names}\n")));
    }
}
