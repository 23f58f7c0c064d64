use anyhow::Result;

use super::boundaries::{Change, edges, usual_count};
use super::headings::headings;
use super::material::{Material, needs_captions};
use super::outline::{Source, outline};
use super::titles::{opening, phrases};
use crate::base::vector::unit;
use crate::index::Row;
use crate::text::Cue;

const SUBJECTS: [&str; 3] = ["bread", "planets", "taxes"];

/// An axis for each subject, and one that all texts share.
fn embed(texts: &[&str]) -> Result<Vec<Vec<f32>>> {
    let meaning = |text: &&str| {
        let axes = SUBJECTS.map(|subject| f32::from(text.to_lowercase().contains(subject)));
        unit([&axes[..], &[1.0]].concat())
    };
    Ok(texts.iter().map(meaning).collect())
}

fn cue(start: f64, end: f64, text: &str) -> Cue {
    Cue { start, end, text: text.to_owned() }
}

/// A sentence every five seconds, so many on each subject in turn.
fn talk(counts: &[usize]) -> Material {
    let subjects = counts.iter().zip(SUBJECTS).flat_map(|(&count, subject)| vec![subject; count]);
    let sentence = |(nth, subject): (usize, &str)| {
        cue(5.0 * nth as f64, 5.0 * nth as f64 + 4.0, &format!("So we have some {subject} here."))
    };
    let sentences = Vec::from_iter(subjects.enumerate().map(sentence));
    Material { duration: 5.0 * sentences.len() as f64, sentences, ..Material::default() }
}

fn scenes(times: &[f64]) -> Vec<Change> {
    times.iter().map(|&time| Change { time, strength: 0.6 }).collect()
}

#[track_caller]
fn assert_chapters(material: &Material, expected: &[(f64, &str, Source)]) {
    let chapters = outline(material, &embed).unwrap();
    let ends = chapters.iter().skip(1).map(|chapter| chapter.start).chain([material.duration]);
    assert!(chapters.iter().map(|chapter| chapter.end).eq(ends), "{chapters:?}");
    let found = chapters.iter().map(|chapter| {
        let title = chapter.title.as_ref().unwrap();
        (chapter.start, title.text.as_str(), title.source)
    });
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn a_chapter_starts_where_the_subject_changes_and_not_at_every_scene() {
    let mut material = talk(&[8, 14, 6]);
    let titled = |starts: [f64; 3]| {
        [0, 1, 2].map(|nth| (starts[nth], ["Bread", "Planets", "Taxes"][nth], Source::Speech))
    };
    assert_chapters(&material, &titled([0.0, 40.0, 110.0]));
    material.scene_changes = scenes(&[20.0, 38.5, 90.0]);
    assert_chapters(&material, &titled([0.0, 38.5, 110.0]));
    assert_chapters(&talk(&[8]), &[(0.0, "Bread", Source::Speech)]);
}

#[test]
fn headings_outrank_the_speech() {
    let headings = vec![cue(0.0, 50.5, "Rising"), cue(50.5, 100.0, "Baking")];
    let material = Material { headings, scene_changes: scenes(&[15.0, 50.2]), ..talk(&[6, 14]) };
    assert_chapters(
        &material,
        &[(0.0, "Rising", Source::Heading), (50.2, "Baking", Source::Heading)],
    );
}

#[test]
fn what_follows_a_slide_is_named_by_the_speech() {
    let material = Material { headings: vec![cue(0.0, 30.0, "Rising")], ..talk(&[10]) };
    assert_chapters(
        &material,
        &[(0.0, "Rising", Source::Heading), (30.0, "Bread", Source::Speech)],
    );
}

#[test]
fn without_speech_scenes_divide_and_captions_name() {
    let captions =
        vec![cue(30.0, 60.0, "A dog."), cue(60.0, 90.0, "A dog."), cue(90.0, 120.0, "A boat.")];
    let scene_changes = scenes(&[30.0, 60.0, 90.0]);
    let material = Material { duration: 120.0, captions, scene_changes, ..Material::default() };
    assert_chapters(
        &material,
        &[(0.0, "A dog", Source::Caption), (90.0, "A boat", Source::Caption)],
    );

    let nothing = outline(&Material { captions: Vec::new(), ..material }, &embed).unwrap();
    assert!(matches!(&nothing[..], [only] if only.end == 120.0 && only.title.is_none()));
}

#[test]
fn the_caption_beside_a_heading_is_of_that_slide() {
    let captions = vec![cue(0.0, 3.0, "A slide."), cue(3.0, 7.0, "A flag.")];
    let headings = vec![cue(0.0, 3.0, "Budget")];
    let material = Material { duration: 7.0, captions, headings, ..Material::default() };
    let chapter = outline(&material, &embed).unwrap().remove(0);
    assert_eq!(
        [chapter.title, chapter.sentence].map(|own| own.unwrap().text),
        ["Budget", "A slide."]
    );
}

#[test]
fn the_number_of_chapters_suits_the_length() {
    assert_eq!([0.0, 30.0, 600.0, 36_000.0].map(usual_count), [1, 2, 9, 20]);
    let count = |strength: f32| {
        let changes = (0..=600).map(|second| Change { time: second.into(), strength });
        let edges = edges(&Vec::from_iter(changes), 600.0);
        assert!(edges.windows(2).all(|two| two[1] - two[0] > 13.0), "{edges:?}");
        edges.len() - 1
    };
    assert_eq!([count(1.0), count(0.5)], [18, 9]);
    assert!((4..9).contains(&count(0.1)));
    assert_eq!(edges(&[], 600.0), [0.0, 600.0]);
}

#[test]
fn a_heading_wraps_and_is_no_logo_bullet_or_caption() {
    let line = |(start, end, text, top, height): (f64, f64, &str, f64, f64)| Row {
        text: Some(text.to_owned()),
        region: Some([0.1, top, 0.6, height]),
        ..Row::span(start, end)
    };
    let lines = [
        (0.0, 30.0, "ACME", 0.01, 0.07),
        (0.0, 10.0, "Sorting in", 0.12, 0.08),
        (0.0, 10.0, "linear time", 0.21, 0.08),
        (3.0, 10.0, "Count the keys", 0.35, 0.05),
        (10.0, 20.0, "Heaps", 0.12, 0.08),
        (20.0, 30.0, "Heaps:", 0.12, 0.08),
        (31.0, 40.0, "Harbour at dawn", 0.85, 0.08),
    ];
    assert_eq!(
        headings(&lines.map(line), 40.0),
        [cue(0.0, 10.0, "Sorting in linear time"), cue(10.0, 30.0, "Heaps")]
    );
}

#[test]
fn titles_are_runs_of_the_words_as_they_were_said() {
    assert_eq!(
        phrases("Well, we're at the speed of light, and it isn't 3.5 metres."),
        ["Speed", "Speed of light", "Light", "3.5 metres"]
    );
    assert_eq!(phrases("Bread (rye) rises"), ["Bread", "Rye", "Rises"]);
    assert_eq!(phrases("今日は、東京に行きます。"), ["今日は", "東京に行きます"]);
    assert_eq!(
        opening("A man in a red coat walks his two small dogs along a beach in the early morning."),
        "A man in a red coat walks his two small dogs along a beach"
    );
}

#[test]
fn music_and_long_silences_call_for_captions() {
    let speech = talk(&[20]).sentences;
    assert!(!needs_captions(&speech, 100.0));
    assert!(needs_captions(&speech, 200.0));
    assert!(needs_captions(&[cue(0.0, 9.0, "[soft piano music is playing on] ♪")], 10.0));
}
