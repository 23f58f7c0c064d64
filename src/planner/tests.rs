use super::learned::Learned;
use super::plans::Plans;
use super::reading::{Place, Reading};
use super::tags::Tag;
use super::training::{self, Example};

#[test]
fn what_was_learned_is_current() {
    if std::env::var_os("PROBE_UPDATE_PLANNER").is_some() {
        let learned = training::learn(&Vec::from_iter(&training::examples()));
        let bytes = bincode::serde::encode_to_vec(learned, bincode::config::standard()).unwrap();
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/planner/learned.bin");
        return std::fs::write(path, bytes).unwrap();
    }
    let (learned, plans) = (Learned::built_in().unwrap(), Plans::built_in().unwrap());
    assert!(
        learned.source == training::fingerprint(),
        "the examples have changed; run `make planner`"
    );
    for kind in learned.kinds.classes {
        for has_pictures in [true, false] {
            plans.attempts(&[(kind.clone(), 1.0)], has_pictures, has_pictures).unwrap();
        }
    }
}

#[test]
fn questions_that_were_held_out_are_understood() {
    let (examples, plans) = (training::examples(), Plans::built_in().unwrap());
    let (held_out, known): (Vec<_>, Vec<_>) =
        examples.iter().enumerate().partition(|(at, _)| at % 7 == 0);
    let learned = training::learn(&Vec::from_iter(known.into_iter().map(|(_, example)| example)));
    let read = |(_, example): (usize, &'_ Example)| {
        Reading::new(&example.words(), &example.states, &learned)
    };
    let readings = Vec::from_iter(held_out.iter().copied().map(read));
    let share = |name: &str, is_right: &dyn Fn(&Example, &Reading) -> bool| {
        let right = held_out
            .iter()
            .zip(&readings)
            .filter(|((_, example), reading)| is_right(example, reading));
        let share = right.count() as f64 / readings.len() as f64;
        println!("{name}: {share:.3} of {}", readings.len());
        share
    };
    let kind = share("kind", &|example, reading| reading.kinds[0].0 == example.kind);
    let tried = share("kind tried", &|example, reading| {
        let attempts = plans.attempts(&reading.kinds, true, false).unwrap();
        attempts.iter().any(|attempt| attempt.plan.call == plans.get(example.kind).unwrap().call)
    });
    let place = share("place", &|example, reading| match &reading.place {
        Place::Anywhere => example.place == "any",
        Place::Stated(_) => example.place == "time",
        Place::Part(place) | Place::Instance(place) | Place::Anchored(place, _) => {
            place == example.place
        }
    });
    let subject = share("subject", &|example, reading| {
        let found = reading.subjects.join(" ");
        let found = Vec::from_iter(found.split_whitespace());
        let marked =
            example.words().into_iter().zip(&example.tags).filter(|(_, tag)| **tag == Tag::Subject);
        let marked = Vec::from_iter(marked.map(|(word, _)| word));
        let shared =
            found.iter().filter(|word| marked.iter().any(|own| own.contains(**word))).count();
        // At least two thirds of the words that are in either.
        3 * shared >= 2 * (found.len() + marked.len()).saturating_sub(shared)
    });
    assert!(kind > 0.8 && tried > 0.9 && place > 0.9 && subject > 0.75);
}
