//! How well search finds things, on generated videos. The floors are under what was measured, but a
//! broken kernel or a misplaced calibration falls through them.

use serde_json::{Value, json};

use crate::scratch::{Scratch, VIDEO};

const FORMER_ENCODER: &str = "google/siglip-base-patch16-224";
const ABSENT: [&str; 8] = [
    "a dog",
    "a bowl of soup",
    "quicksort",
    "a city street at night",
    "a woman playing the piano",
    "a purple star",
    "a snowy mountain",
    "a football match",
];

fn of_video(fixture: &str) -> Scratch {
    let scratch = Scratch::unindexed();
    scratch.copy(fixture, VIDEO);
    std::fs::remove_file(scratch.path("shapes.srt")).unwrap();
    scratch
}

/// The time and the probability of each query's likeliest hit.
fn best_hits(scratch: &Scratch, queries: Value) -> Vec<(f64, f64)> {
    let best = "search_in_shots(query, 99).max_by(|hit| hit.probability)";
    let code = format!("{queries}.map(|query| {best}).map(|hit| [hit.time, hit.probability])");
    serde_json::from_value(scratch.value(&code)).unwrap()
}

#[test]
fn both_encoders_find_what_is_there_and_doubt_what_is_not() {
    let colours = ["red", "green", "blue", "yellow"];
    let present = ["circle", "square", "triangle"]
        .map(|shape| colours.map(|colour| format!("a {colour} {shape}")))
        .concat();
    for flags in [&[][..], &["--encoder", FORMER_ENCODER]] {
        let scratch = of_video("retrieval.mp4");
        scratch.probe(&[&["index", VIDEO], flags].concat()).succeeded();
        let found = best_hits(&scratch, json!(present));
        let is_right = |&(nth, &(time, probability)): &(usize, &(f64, f64))| {
            (time / 2.0) as usize == nth && probability >= 0.5
        };
        assert!(found.iter().enumerate().filter(is_right).count() >= 11, "{flags:?}: {found:?}");
        let nearest = best_hits(&scratch, json!(ABSENT));
        assert!(
            nearest.iter().all(|&(_, probability)| probability < 0.5),
            "{flags:?}: {nearest:?}"
        );
    }
}

#[test]
fn the_default_encoder_knows_other_languages() {
    let queries = json!(["ein roter Kreis", "un carré bleu", "зелёный треугольник"]);
    let found = best_hits(&of_video("retrieval.mp4"), queries);
    assert_eq!(Vec::from_iter(found.iter().map(|(time, _)| (time / 2.0) as usize)), [0, 6, 9]);
}

/// The ball rolls by from 3 to 8 s, and from 15 to 20 s.
#[test]
fn moments_have_their_edges_inside_a_shot_and_do_without_the_video() {
    let scratch = of_video("one-shot.mp4");
    let code = r#"print(to_json(find_moments("a red ball", 2).map(|m| [m.start, m.end])));"#;
    let overlaps = |target: &str| {
        let found = scratch.probe(&["run", target, "-e", code]).json();
        let found: Vec<[f64; 2]> = serde_json::from_value(found).unwrap();
        [[3.0, 8.0], [15.0, 20.0]].map(|[from, to]: [f64; 2]| {
            let iou = |&[start, end]: &[f64; 2]| {
                (end.min(to) - start.max(from)) / (end.max(to) - start.min(from))
            };
            found.iter().map(iou).fold(0.0, f64::max)
        })
    };
    let dense = overlaps(VIDEO);
    assert!(dense.iter().all(|&iou| iou >= 0.7), "{dense:?}");
    std::fs::remove_file(scratch.path(VIDEO)).unwrap();
    let sparse = overlaps("shapes.mp4.probe");
    assert!(sparse.iter().all(|&iou| iou >= 0.4), "{sparse:?}");
}

#[test]
fn a_folder_of_two_encoders_is_searched_whole() {
    let scratch = Scratch::new();
    scratch.copy("retrieval.mp4", "new.mp4");
    let found = scratch.probe(&["search", ".", "a green triangle", "-n", "2", "--json"]);
    found.said(&["`probe index --with text`"]);
    let found = found.json();
    let hits = found["hits"].as_array().unwrap().iter();
    let mut hits: Vec<_> =
        hits.map(|hit| json!([hit["video"], hit["start"], hit["good"]])).collect();
    hits.sort_by_key(Value::to_string);
    assert_eq!(hits, [json!(["./new.mp4", 18.0, true]), json!(["./shapes.mp4", 6.2, true])]);
    assert_eq!(found["skipped"], json!([]));
    for (video, encoder) in [(VIDEO, FORMER_ENCODER), ("new.mp4", "google/siglip2-base")] {
        assert!(scratch.probe(&["info", video]).succeeded().contains(encoder), "{video}");
    }
}

#[test]
fn speech_is_found_by_meaning_in_another_language_and_never_from_stale_passages() {
    let scratch = Scratch::new();
    let first = || {
        let found = scratch.probe(&["search", VIDEO, "gute Nacht", "--by", "subtitles", "--json"]);
        let hit = found.json()["hits"][0].clone();
        json!([hit["start"], hit["good"]])
    };
    assert_eq!(first(), json!([30.0, true]));
    scratch.probe(&["index", VIDEO, "--with", "passages"]).succeeded();
    assert_eq!(scratch.value(r#"get_track("passages").len()"#), 5);
    assert_eq!(first(), json!([30.0, true]));
    let (welcome, farewell) = ("Welcome to the tour.", "Good night, everyone.");
    let swapped =
        scratch.read("shapes.srt").replace(farewell, "The end.").replace(welcome, farewell);
    scratch.write("shapes.srt", swapped);
    assert_eq!(first(), json!([0.5, true]));
}

#[test]
fn a_slide_is_found_by_its_own_subject_and_by_no_other() {
    let scratch = of_video("slides.mp4");
    let found = best_hits(&scratch, json!(["heaps", "photosynthesis"]));
    assert!(found[0].0 < 2.0 && found[1].0 > 2.0, "{found:?}");
    assert!(found.iter().all(|&(_, probability)| probability >= 0.5), "{found:?}");
    let nearest = best_hits(&scratch, json!(["quicksort", "neural networks", "recursion"]));
    assert!(nearest.iter().all(|&(_, probability)| probability < 0.5), "{nearest:?}");
}
