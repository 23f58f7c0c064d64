//! Captions, chapters and summaries.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::scratch::{Scratch, VIDEO, fixture};
use crate::screen_text::ocr;

const SOUND: &str = "talk.mp3";
const BREAD: [&str; 4] = [
    "Good bread starts with flour, water and yeast.",
    "Knead the dough until it is smooth.",
    "The yeast makes the dough rise overnight.",
    "Bake the loaf of bread in a hot oven.",
];
const PLANETS: [&str; 4] = [
    "Jupiter is the largest planet in the solar system.",
    "The planet Saturn has rings of ice.",
    "Mars orbits the sun beyond the Earth.",
    "A telescope shows the moons of these planets.",
];
const CHAPTERS: &str = "get_chapters().map(|own| [own.start, own.end, own.title])";

/// A sentence every `step` seconds.
fn subtitles(sentences: &[&str], step: f64) -> String {
    let mut text = String::new();
    let stamp = |nth: usize| format!("00:00:{:06.3}", nth as f64 * step).replace('.', ",");
    for (nth, sentence) in sentences.iter().enumerate() {
        writeln!(text, "{}\n{} --> {}\n{sentence}\n", nth + 1, stamp(nth), stamp(nth + 1)).unwrap();
    }
    text
}

/// Indexed with a tiny encoder, whose weights are random.
fn index(scratch: &Scratch, video: &str, flags: &[&str]) -> crate::scratch::Ran {
    scratch.copy(video, VIDEO);
    let encoder = fixture("encoders/siglip-other-size").display().to_string();
    scratch.probe(&[&["index", VIDEO, "--encoder", &encoder], flags].concat())
}

#[track_caller]
fn assert_quoted(title: &Value, sentences: &[&str]) {
    let title = title.as_str().unwrap().to_lowercase();
    assert!(title.len() > 2 && sentences.join("\n").to_lowercase().contains(&title), "{title}");
}

#[test]
fn chapters_follow_the_subject_quote_the_speech_and_change_with_it() {
    let scratch = Scratch::new();
    scratch.write("shapes.srt", subtitles(&[BREAD, PLANETS].concat(), 5.5));
    // The video is mostly still, so its slides are read if that can be done.
    let ran = scratch.probe(&["index", VIDEO, "--with", "chapters", "--ocr", "missing"]);
    ran.said(&["the chapters go without slides' headings"]);
    ran.succeeded();
    let chapters = scratch.value(CHAPTERS);
    let [first, second] = chapters.as_array().unwrap().as_slice() else { panic!("{chapters}") };
    assert_eq!((&first[0], &first[1], &second[1]), (&json!(0.0), &second[0], &json!(44.0)));
    assert!((18.0..=22.0).contains(&second[0].as_f64().unwrap()), "{chapters}");
    assert_quoted(&first[2], &BREAD);
    assert_quoted(&second[2], &PLANETS);

    let summary = scratch.value("answer_summary()");
    let text = summary["answer"].as_str().unwrap();
    assert!(text.len() < 300 && text.starts_with("0:00 ") && text.lines().count() == 2, "{text}");
    for (line, said) in text.lines().zip([BREAD, PLANETS]) {
        assert!(said.iter().any(|own| line.ends_with(&format!(": \"{own}\""))), "{line}");
    }
    assert_eq!(summary["evidence"][1], json!([second[0], 44.0]));
    let again = scratch.probe(&["index", VIDEO, "--with", "chapters"]);
    assert!(again.succeeded().ends_with("(already up to date)"));

    scratch.write("shapes.srt", subtitles(&[PLANETS, BREAD].concat(), 5.5));
    let code = "print(to_json(get_chapters()[0].title))";
    assert_quoted(&scratch.run(code, &["--ocr", "missing"]).json(), &PLANETS);
}

#[test]
fn slides_name_their_chapters() {
    let scratch = Scratch::unindexed().with_variable("PROBE_OCR", ocr().to_str().unwrap());
    scratch.write("shapes.srt", subtitles(&BREAD, 1.0));
    index(&scratch, "slides.mp4", &["--with", "chapters"]).succeeded();
    let expected = json!([[0.0, 2.0, "Heaps"], [2.0, 4.0, "Photosynthesis"]]);
    assert_eq!(scratch.value(CHAPTERS), expected);
}

#[test]
fn a_silent_video_is_summarised_by_its_stored_captions() {
    let scratch = Scratch::unindexed();
    std::fs::remove_file(scratch.path("shapes.srt")).unwrap();
    index(&scratch, "indexer/signs.mp4", &[]).succeeded();
    let ran = scratch.run("print(to_json(answer_summary()))", &[]);
    ran.said(&["no track `captions` yet"]);

    let scratch = scratch.without_models();
    let captions = scratch.value(r#"get_track("captions")"#);
    assert_eq!(json!(captions.as_array().unwrap().len()), scratch.value("get_scenes().len()"));
    let caption = captions[0]["text"].as_str().unwrap();
    assert!(caption.to_lowercase().contains("sign"), "{caption}");
    assert_eq!(ran.json()["answer"], format!("0:00 {caption}"));
    let model = scratch.value(r#"get_tracks().find(|track| track.name == "captions").model"#);
    assert_eq!(model, "HuggingFaceTB/SmolVLM2-500M-Video-Instruct");
}

#[test]
fn sound_alone_has_chapters_and_no_summary_without_words() {
    let scratch = Scratch::unindexed();
    scratch.copy("clips/beeps.mp3", SOUND);
    scratch.write("talk.srt", subtitles(&BREAD[..2], 0.5));
    let value = |code: &str| {
        scratch.probe(&["run", SOUND, "-e", &format!("print(to_json({code}))")]).json()
    };
    let chapters = value(CHAPTERS);
    assert_eq!(chapters, json!([[0.0, value("get_video_info().duration"), chapters[0][2]]]));
    assert_quoted(&chapters[0][2], &BREAD);

    scratch.write("talk.srt", subtitles(&["[beeping]"], 0.5));
    let summary = value("answer_summary()");
    assert!(summary["answer"].is_null() && summary["note"].is_string(), "{summary}");
    let ran = scratch.probe(&["index", SOUND, "--with", "captions"]);
    ran.said(&["has no pictures to caption"]);
}
