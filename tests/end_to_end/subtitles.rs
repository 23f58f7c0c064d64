//! Choosing among subtitle files and streams.

use serde_json::{Value, json};

use crate::scratch::{Ran, Scratch, VIDEO};

fn cue(text: &str) -> String {
    format!("1\n00:00:01,000 --> 00:00:02,000\n{text}\n")
}

fn texts(scratch: &Scratch, file: &str, flags: &[&str]) -> Ran {
    let script = "print(to_json(subtitles.map(|cue| cue.text)))";
    scratch.probe(&[&["run", file, "-e", script], flags].concat())
}

#[test]
fn a_language_chooses_a_file_and_the_index_follows_it() {
    let scratch = Scratch::new().without_models();
    let read = |flags: &[&str]| -> Value { texts(&scratch, VIDEO, flags).json() };
    for (tag, text) in [("German", "Hallo"), ("pt-BR", "Oi"), ("pt", "Olá"), ("en", "Hello")] {
        scratch.write(&format!("shapes.{tag}.srt"), cue(text));
    }
    for (language, text) in [("pt_br", "Oi"), ("por", "Olá"), ("en-GB", "Hello"), ("de", "Hallo")]
    {
        assert_eq!(read(&["--language", language]), json!([text]));
    }
    scratch.write("shapes.German.srt", cue("Guten Tag"));
    assert_eq!(read(&[]), json!(["Guten Tag"]));

    texts(&scratch, VIDEO, &["--language", "fr"]).said(&["shapes.srt, which is unmarked"]);
    std::fs::remove_file(scratch.path("shapes.srt")).unwrap();
    texts(&scratch, VIDEO, &["--language", "fr"]).failed_with(&["in fr", "shapes.German.srt"]);
    assert_eq!(texts(&scratch, VIDEO, &["--language", "zz"]).status, Some(2));
}

#[test]
fn a_language_chooses_a_stream_and_pictures_of_text_get_a_message() {
    let scratch = Scratch::unindexed().without_models();
    scratch.copy("speech/languages.mka", "talk.mka");
    let ran = texts(&scratch, "talk.mka", &[]);
    assert_eq!(ran.json(), json!(["Hello"]), "a forced stream is no transcript");
    ran.said(&["using stream 2 (en), not stream 3 (de)"]);

    scratch.write("talk.en.vtt", cue("From the file"));
    assert_eq!(texts(&scratch, "talk.mka", &[]).json(), json!(["From the file"]));
    for flags in [&["--language", "deu"][..], &[]] {
        assert_eq!(texts(&scratch, "talk.mka", flags).json(), json!(["Hallo"]));
    }
    texts(&scratch, "talk.mka", &["--language", "fr"]).failed_with(&["stream 4 (fr, as pictures)"]);

    scratch.copy("speech/picture-subtitles.mka", "film.mka");
    let ran = texts(&scratch, "film.mka", &[]);
    assert_eq!(ran.json(), json!([]));
    ran.said(&["are pictures (hdmv_pgs_subtitle)", "--subtitles", "--transcribe"]);
}

#[test]
fn a_named_code_page_does_not_garble_a_unicode_file() {
    let scratch = Scratch::new().without_models();
    let flags = ["--subtitle-encoding", "windows-1251"];
    scratch.write("shapes.srt", encoding_rs::WINDOWS_1251.encode(&cue("Привет")).0);
    assert_eq!(texts(&scratch, VIDEO, &flags).json(), json!(["Привет"]));
    scratch.write("shapes.srt", cue("Пока"));
    assert_eq!(texts(&scratch, VIDEO, &flags).json(), json!(["Пока"]));
}
