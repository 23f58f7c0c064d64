//! What the pages hold. `tests/clients/test_pages.py` uses them in a browser.

use std::fs;

use serde_json::{Value, json};

use crate::mock::{Mock, cell};
use crate::scratch::{INDEX, Scratch, VIDEO};

fn page(scratch: &Scratch, arguments: &[&str]) -> String {
    scratch.probe(&[arguments, &["-o", "pages/page.html"]].concat()).succeeded();
    scratch.read("pages/page.html")
}

#[track_caller]
fn holds(page: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(page.contains(phrase), "{phrase:?} is not in the page");
    }
}

#[test]
fn a_run_shows_its_answer_lanes_and_frames_and_links_only_to_its_own_video() {
    let scratch = Scratch::new().without_models();
    scratch.copy("recordings/count.jsonl", "runs/count.jsonl");
    let report = || page(&scratch, &["report", "runs/count.jsonl"]);
    holds(
        &report(),
        &[
            r#"data-video="../shapes.mp4""#,
            r#"data-start="15" data-end="18.4""#,
            // 0 to 3 s and 15 to 18.4 s, in thousandths of 44 s.
            r#"<path class="cited" d="M0 12v-12h68v12zM341 12v-12h77v12z">"#,
            r#"0:31.7</span></button><figcaption dir="auto">Crescent.</figcaption>"#,
            "<dd>5,894</dd>",
        ],
    );
    fs::rename(scratch.path(VIDEO), scratch.path("moved.mp4")).unwrap();
    scratch.copy("one-shot.mp4", VIDEO);
    assert!(!report().contains("data-video="));

    let lines = scratch.read("runs/count.jsonl");
    scratch.write("runs/count.jsonl", &lines[..lines.find(r#"{"type":"cell_end""#).unwrap() + 20]);
    holds(&report(), &["ends early", "stops inside this cell", "Crescent.", "<dd>1,710</dd>"]);
}

#[test]
fn text_from_files_scripts_and_models_stays_text_in_pages_and_in_the_terminal() {
    let text = "</pre><img src=x onerror=alert(1)>\u{1b}]0;title\u{7}\u{9b}2J\u{202e}";
    let name = "<i onclick=x>\"#?\u{1b}[31m.mp4";
    let scratch = Scratch::new().without_models();
    scratch.copy(VIDEO, name);
    scratch.copy("formats/index-1.probe", &format!("{name}.probe"));
    let cue = text.replace('<', "&lt;").replace('>', "&gt;");
    scratch.write(&format!("{name}.vtt"), format!("WEBVTT\n\n00:01.000 --> 00:02.000\n{cue}\n"));
    let cells = [
        "print(subtitles[0].text); vlm_query(question, get_frame_at(1)); get_shots(question); // <img src=x>",
        "throw question;",
        "final_answer(question, subtitles);",
    ];
    let (llm, vlm) = (
        Mock::scripted(&cells.map(|code| format!("{text}\n{}", cell(code)))),
        Mock::scripted(&[text]),
    );
    let question =
        json!({"id": text, "type": text, "video": name, "question": text, "answer": text});
    scratch.write("questions.jsonl", question.to_string());
    scratch.write("shout.rhai", "print(subtitles[0].text);");
    let ask =
        [&["ask", name, text, "--record", "run.jsonl"][..], &llm.as_llm(), &vlm.as_vlm()].concat();
    let eval = [&["eval", "questions.jsonl", "--out", "out"][..], &llm.as_llm()].concat();

    for arguments in [
        &["index", name][..],
        &["info", name],
        &["info", name, "--json"],
        &["run", name, "-e", "print(subtitles[0].text); throw subtitles[0].text;"],
        &["frame", name, "1", "-o", &format!("{name}/a.png")],
        &["info", name, text],
        &["repl", name, "--lib", "shout.rhai"],
        &ask,
        &["replay", "run.jsonl"],
        &["replay", "run.jsonl", "--emit-script"],
        &eval,
        &["report", text],
    ] {
        let ran = scratch.probe(arguments);
        let steers = |c: char| c == '\u{202e}' || (c.is_control() && !"\n\t".contains(c));
        assert!(
            !ran.stdout.contains(steers) && !ran.stderr.contains(steers),
            "{arguments:?}: {ran:?}"
        );
    }
    for arguments in [
        &["report", "run.jsonl"][..],
        &["report", "run.jsonl", "run.jsonl"],
        &["report", "out"],
        &["info", name, "--html"],
    ] {
        let page = page(&scratch, arguments);
        holds(
            &page,
            &[
                "&lt;img src=x onerror=alert(1)&gt;",
                r#"data-video="../%3Ci%20onclick%3Dx%3E%22%23%3F%1B%5B31m.mp4""#,
            ],
        );
        for raw in ["<img src=x", "<i onclick", "\u{1b}", "\u{9b}", "\u{202e}"] {
            assert!(!page.contains(raw), "{raw:?} is in the page of {arguments:?}");
        }
    }
}

#[test]
fn a_large_evaluation_makes_a_bounded_page_that_keeps_the_wrong_answers() {
    let scratch = Scratch::new().without_models();
    let ids = 0..6100;
    let lines = |line: &dyn Fn(u32) -> Value| {
        ids.clone().map(|id| format!("{}\n", line(id))).collect::<String>()
    };
    scratch.write("questions.jsonl", lines(&|id| json!({"id": format!("q{id}"), "video": VIDEO, "question": "?", "options": ["x", "y"], "answer": "A"})));
    scratch.write(
        "answers.jsonl",
        lines(&|id| json!({"id": format!("q{id}"), "answer": if id < 6039 { "A" } else { "B" }})),
    );
    scratch
        .probe(&["eval", "questions.jsonl", "--predictions", "answers.jsonl", "--out", "out"])
        .succeeded();
    let page = page(&scratch, &["report", "out"]);
    holds(&page, &["<dd>99.0%</dd>", "Wrong <small>61</small>", "q6099", "100 more rows"]);
    assert_eq!(page.matches("<details class=\"row ").count(), 6000);
}

#[test]
fn a_long_run_is_cut_short_and_says_so() {
    let scratch = Scratch::new().without_models();
    let script = "for i in 0..400 { get_frame_at(1); get_video_info(); print(\"x\".repeat(1000)); } final_answer(1, [[3, 5]]);";
    scratch.run(script, &["--record", "run.jsonl"]).succeeded();
    let page = page(&scratch, &["report", "run.jsonl"]);
    holds(&page, &["301 more calls", "characters dropped", "alt=\"A frame of the evidence\""]);
    assert!(page.len() < 250_000, "{}", page.len());
}

#[test]
fn a_storyboard_has_each_shot_with_its_words_and_does_without_the_video() {
    let scratch = Scratch::new().without_models();
    let storyboard = || page(&scratch, &["info", INDEX, "--html"]);
    let pictures = |page: &str| page.matches("alt=\"A frame of the shot\"").count();
    let words = "scene 0 · cluster 0</span></p><figcaption data-words dir=\"auto\">This one was the hardest to paint, said Mara.<";
    holds(&storyboard(), &[words, "Shot 6"]);
    assert_eq!(pictures(&storyboard()), 7);
    fs::remove_file(scratch.path(VIDEO)).unwrap();
    holds(&storyboard(), &[words]);
    assert_eq!(pictures(&storyboard()), 0);
}

#[test]
fn bad_input_is_named_and_no_file_is_lost() {
    let scratch = Scratch::new().without_models();
    scratch.copy("recordings/count.jsonl", "runs/a.jsonl");
    scratch.write("runs/notes.jsonl", "{}\n");
    let recording = scratch.read("runs/a.jsonl");
    scratch
        .probe(&["report", "runs/a.jsonl", "-o", "runs/a.jsonl"])
        .failed_with(&["would overwrite its input runs/a.jsonl"]);
    assert_eq!(scratch.read("runs/a.jsonl"), recording);
    scratch
        .probe(&["report", "runs/a.jsonl", "shapes.srt", "-o", "a.html"])
        .failed_with(&["shapes.srt is not a probe recording"]);
    scratch.probe(&["report", ".", "-o", "a.html"]).failed_with(&["holds no recordings"]);
    assert!(!scratch.path("a.html").exists());
    let folder = scratch.probe(&["report", "runs"]);
    folder.said(&["warning: runs/notes.jsonl is not a probe recording"]);
    holds(folder.succeeded(), &["Crescent.", "cannot be read"]);
}
