//! The built-in strategies: with the real models where they need no LLM, and with scripted replies where they do.

use serde_json::{Value, json};

use crate::mock::{Mock, Request, says};
use crate::scratch::{Scratch, VIDEO};

fn run(script: &str, question: &str, options: &[&str], flags: &[&str]) -> Value {
    let options: Vec<&str> = options.iter().flat_map(|option| ["--option", option]).collect();
    let ran = Scratch::new()
        .probe(&[&["run", VIDEO, script, "-q", question, "--json"], &options[..], flags].concat());
    assert_eq!(ran.stderr, "");
    ran.json()
}

fn prompts(mock: &Mock) -> Vec<String> {
    mock.requests().iter().map(Request::last_text).collect()
}

#[test]
fn the_list_names_every_script_and_each_says_what_it_does() {
    let listing = Scratch::new().probe(&["run", "--list"]).stdout;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts")).unwrap() {
        let Some(path) = Some(entry.unwrap().path()).filter(|path| path.is_file()) else {
            continue;
        };
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        assert!(listing.lines().any(|line| line.starts_with(&name) && line.len() > 40), "{name}");
    }
}

#[test]
fn ground_finds_every_span_and_none_of_what_is_absent() {
    assert_eq!(
        run("ground", "a red circle", &[], &[])["answer"],
        json!([[0.0, 3.0], [15.0, 18.4]])
    );
    assert_eq!(run("ground", "When does an elephant appear?", &[], &[])["answer"], json!([]));
}

#[test]
fn count_lists_its_instances_and_merges_those_that_are_close() {
    let result = run("count", "How many times does a red circle appear?", &[], &[]);
    assert_eq!(
        (&result["answer"], &result["evidence"]),
        (&json!(2), &json!([[0.0, 3.0], [15.0, 18.4]]))
    );
    assert!(
        result["output"].as_str().unwrap().lines().nth(1).unwrap().starts_with("2. 0:15-0:18 ")
    );

    let vlm = Mock::new(|_, request| {
        says(if request.last_text().contains("yes or no") { "No." } else { "A Circle." })
    });
    let flags = [&vlm.as_vlm()[..], &["--arg", "subject=a red circle"]].concat();
    assert_eq!(
        run(
            "count",
            "How often?",
            &["3", "Once: 1", "two"],
            &[&flags[..], &["--arg", "gap=13"]].concat()
        )["answer"],
        "B"
    );
    assert_eq!(run("count", "List the red shapes.", &[], &flags)["answer"], json!(["circle"]));
}

/// Runs a strategy with stand-ins for the helpers that look, to see how it reads its question.
fn read_by(script: &str, stand_ins: &str, question: &str, options: &[&str]) -> Value {
    let scratch = Scratch::new().without_models();
    scratch.write("lib.rhai", stand_ins);
    let options: Vec<&str> = options.iter().flat_map(|option| ["--option", option]).collect();
    let command = ["run", VIDEO, script, "--lib", "lib.rhai", "-q", question, "--json"];
    scratch.probe(&[&command[..], &options].concat()).json()["answer"].take()
}

#[test]
fn count_reads_options_in_words_and_with_separators() {
    let once = r#"fn find_spans(subject, is_present) { [#{start: 0, end: 1, time: 0}] }
        fn vlm_query(prompt, frame) { "" }"#;
    for options in [["Never", "Once", "Twice"], ["1,000", "fewer than three", "twenty-one"]] {
        assert_eq!(read_by("count", once, "How often?", &options), "B", "{options:?}");
    }
}

#[test]
fn order_and_detail_keep_times_numbers_and_quotations_whole() {
    let as_given =
        "fn order_events(events) { events.map(|event| #{event: event, start: 0, end: 1}) }";
    let question = r#"Order these: a clock at 10:30, 1,000 bees, "stop, look: go", and a dog."#;
    assert_eq!(
        read_by("order", as_given, question, &[]),
        json!(["a clock at 10:30", "1,000 bees", "stop, look: go", "a dog"])
    );
    let echo = "fn narrow_down(subject, n) { [get_frame_at(1)] } fn choose_option(asked, options, frames) { asked }";
    let whole = r#"What colour is the sign that says "stop", on the left?"#;
    assert_eq!(read_by("detail", echo, whole, &[]), whole);
    assert_eq!(read_by("detail", echo, r#"In the scene "a park": Who runs?"#, &[]), "Who runs?");
}

/// A fixed camera, in which a red ball comes by twice and the field stays.
#[test]
fn spans_begin_and_end_inside_one_long_shot() {
    let scratch = Scratch::unindexed();
    scratch.copy("one-shot.mp4", "camera.mp4");
    let script = r#"final_answer([get_shots().len(), find_spans("a red ball").map(|s| [s.start, s.end]), find_spans("a green field", true).map(|s| [s.start, s.end])]);"#;
    let answer =
        scratch.probe(&["run", "camera.mp4", "-e", script, "--json"]).json()["answer"].clone();
    assert_eq!((&answer[0], &answer[2]), (&json!(1), &json!([[0.0, 24.0]])));
    let spans: Vec<[f64; 2]> = serde_json::from_value(answer[1].clone()).unwrap();
    assert!(
        spans.len() == 2
            && spans
                .concat()
                .iter()
                .zip([3.0, 8.0, 15.0, 20.0])
                .all(|(found, time)| (found - time).abs() < 1.0),
        "{spans:?}"
    );
}

#[test]
fn detail_subtitle_and_order_answer_with_the_embedded_models() {
    let detail = run(
        "detail",
        "In the scene \"a triangle\": What colour is the triangle?",
        &["red", "blue", "green"],
        &[],
    );
    assert_eq!((&detail["answer"], &detail["evidence"]), (&json!("C"), &json!([[6.2, 9.0]])));
    let shapes = ["a red circle", "a blue square", "the moon"];
    assert_eq!(
        run("subtitle", "What is on screen when \"the hardest to paint\" is said?", &shapes, &[])["answer"],
        "B"
    );
    let orders = [
        "the moon -> a red circle -> a blue square",
        "a blue square -> a red circle -> the moon",
        "a red circle -> a blue square -> the moon",
    ];
    assert_eq!(run("order", "In which order do these first appear?", &orders, &[])["answer"], "C");
    assert_eq!(
        run("order", "Arrange: (1) the moon; (2) a blue square.", &["1->2", "2->1"], &[])["answer"],
        "B"
    );
}

#[test]
fn helpers_check_each_target_and_choose_an_option() {
    let vlm = Mock::new(|_, request| {
        let is_yellow = request.pictures()[0][(0, 0)][2] < 100;
        let line = request
            .last_text()
            .lines()
            .find(|line| line.ends_with("right"))
            .map(|line| format!("Answer: {}", &line[..1]));
        says(&line.unwrap_or_else(|| if is_yellow { "Yes, it is." } else { "No." }.into()))
    });
    let script = r#"print(check_each("Yellow?", get_shots(0, 6)).map(|s| [s.shot_id, s.yes]), choose_option("?", ["a", "right", "c"], get_frames(0, 3, 4)));"#;
    assert_eq!(Scratch::new().run(script, &vlm.as_vlm()).succeeded(), "[[0, false], [1, true]] B");
}

#[test]
fn uniform_shows_even_frames_and_the_subtitles() {
    let vlm = Mock::scripted(&["The answer is B."]);
    assert_eq!(run("uniform", "Which?", &["x", "y"], &vlm.as_vlm())["answer"], "B");
    assert_eq!(vlm.requests()[0].pictures().len(), 8);
    assert!(
        ["[2.8s]", "[41.2s]", "Good night", "B. y"]
            .iter()
            .all(|part| prompts(&vlm)[0].contains(part)),
        "{:?}",
        prompts(&vlm)
    );
}

#[test]
fn masr_refocuses_until_it_is_confident() {
    let llm = Mock::scripted(&[
        r#"{"answer": "A", "confidence": 1}"#,
        r#"```json {"clips": [0, 1], "look_for": "a green triangle"} ```"#,
        r#"{"answer": "y", "confidence": 3}"#,
    ]);
    let vlm = Mock::scripted(&["A picture."]);
    let arguments = ["clusters=1", "kf=1", "kv=1", "wn=3", "w=5", "s=3", "r=0.5"]
        .map(|argument| ["--arg", argument])
        .concat();
    let result = run(
        "masr",
        "Which?",
        &["x", "y"],
        &[&llm.as_llm()[..], &vlm.as_vlm(), &arguments].concat(),
    );
    assert_eq!(
        (&result["answer"], &result["evidence"], llm.requests().len()),
        (&json!("B"), &json!([[7.56, 7.56]]), 3)
    );
    // Three windows 5 s apart around the triangle's frame, each of three frames 0.5 s apart.
    for window in ["[2.1s] [2.6s] [3.1s]", "[7.1s] [7.6s] [8.1s]", "[12.1s] [12.6s] [13.1s]"] {
        assert!(
            prompts(&vlm).iter().any(|prompt| prompt.starts_with(window)),
            "{window} is not in {:?}",
            prompts(&vlm)
        );
    }
    assert!(
        prompts(&llm)[1].contains("clip 1: ") && prompts(&llm)[2].contains("7.1-8.1 s: A picture.")
    );

    let unsure = Mock::scripted(&[r#"{"answer": "A", "confidence": 2}"#]);
    assert_eq!(
        run(
            "masr",
            "Which?",
            &["x", "y"],
            &[&unsure.as_llm()[..], &vlm.as_vlm(), &arguments].concat()
        )["answer"],
        "A"
    );
    assert_eq!(unsure.requests().len(), 5, "three answers, with two selections between them");
}

#[test]
fn svagent_goes_on_after_a_poor_overlap_and_after_a_disagreement() {
    let (story, suggestion) = ("A story.", r#"{"times": [8, 999, "soon"]}"#);
    let guess = |evidence: &str| json!({"answer": "A", "evidence": evidence}).to_string();
    let (far, near, a, b) =
        (guess("the moon"), guess("a blue square"), r#"{"answer": "A"}"#, r#"{"answer": "B"}"#);
    let llm =
        Mock::scripted(&[story, &far, suggestion, story, &near, a, suggestion, story, &near, b, b]);
    let vlm = Mock::new(|_, request| {
        says(if request.last_text().contains("Storyline") {
            r#"{"answer": "B"}"#
        } else {
            "A picture."
        })
    });
    let flags = [
        &llm.as_llm()[..],
        &vlm.as_vlm(),
        &["--arg", "k=1", "--arg", "frames=2", "--arg", "rounds=5"],
    ]
    .concat();
    let result = run("svagent", "a blue square", &["x", "y"], &flags);
    assert_eq!(
        (&result["answer"], &result["evidence"], llm.requests().len()),
        (&json!("B"), &json!([[4.32, 4.32]]), 11)
    );
    let asked = prompts(&llm);
    assert!(
        asked[2].contains("led to other frames")
            && asked[3].contains("8.0 s: A picture.")
            && asked[6].contains("but the frames gave"),
        "{asked:?}"
    );
    assert!(asked[10].contains("From captions") && asked[10].contains("From frames"));
}

#[test]
fn vtimecot_highlights_cuts_and_answers() {
    let vlm = Mock::scripted(&[
        r#"{"thought": "find it", "action": "highlight", "query": "the moon at night"}"#,
        r#"{"thought": "closer", "action": "cut", "start": 20, "end": 99}"#,
        r#"{"action": "answer", "answer": "B", "spans": [[21, 30], "?"]}"#,
    ]);
    let result = run(
        "vtimecot",
        "Which?",
        &["x", "y"],
        &[&vlm.as_vlm()[..], &["--arg", "frames=2"]].concat(),
    );
    assert_eq!((&result["answer"], &result["evidence"]), (&json!("B"), &json!([[21.0, 30.0]])));
    assert!(
        prompts(&vlm)[2].starts_with("[26.0s] [38.0s]")
            && prompts(&vlm)[2].contains("[[18.4, 44.0]]"),
        "{:?}",
        prompts(&vlm)
    );

    // The track runs from x = 16 to 464 under the 480 x 270 picture, and the first frame is at 11 s of 44.
    let track = |request: usize, x: u32| {
        vlm.requests()[request].pictures()[0][(x, 302)].0.map(|level| level / 86)
    };
    let (grey, yellow, red) = ([1, 1, 1], [2, 2, 0], [2, 0, 0]);
    assert_eq!(
        [track(0, 400), track(1, 400), track(1, 60), track(1, 128)],
        [grey, yellow, grey, red]
    );
}

#[test]
fn a_contact_sheet_holds_its_frames_in_reading_order() {
    let vlm = Mock::scripted(&["A sheet."]);
    Scratch::new()
        .run(r#"vlm_query("?", tile([1, 4, 8].map(|t| get_frame_at(t))));"#, &vlm.as_vlm())
        .succeeded();
    let sheet = vlm.requests()[0].pictures().remove(0);
    let corner = |x, y| sheet[(x, y)].0.map(|level| level > 128);
    assert_eq!(
        (sheet.dimensions(), corner(470, 260), corner(950, 260), corner(470, 530)),
        ((960, 540), [true; 3], [true, true, false], [false; 3])
    );
}
