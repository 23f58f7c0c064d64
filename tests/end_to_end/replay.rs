use std::fs;

use serde_json::{Value, json};

use crate::mock::{Mock, answer, cell, says};
use crate::scratch::{INDEX, Scratch, VIDEO, fixture};

/// An LLM's run with a failed cell, a killed one and a redefined function.
fn turns() -> [String; 4] {
    [
        cell(
            r#"fn pick() { 0 } let first = pick(); let seen = vlm_query("Colour?", get_frame_at(args.time)); print(seen);"#,
        ),
        cell("let kept = get_shots(4, 5)[0]; print(`before`); oops();"),
        cell("kept = (); loop {}"),
        cell("fn pick() { 1 } final_answer(options[first + pick()], [kept]);"),
    ]
}

fn ask<'a>(llm: &'a Mock, vlm: &'a Mock, flags: &[&'a str]) -> Vec<&'a str> {
    let task = [
        "ask",
        VIDEO,
        "Which?",
        "--option",
        "red",
        "--option",
        "blue",
        "--argjson",
        "time=1",
        "--timeout",
        "1",
        "--json",
    ];
    [&task[..], &llm.as_llm(), &vlm.as_vlm(), flags].concat()
}

fn recorded() -> (Scratch, Value, Mock) {
    let (scratch, vlm) = (Scratch::new().without_models(), Mock::scripted(&["white"]));
    let result =
        scratch.probe(&ask(&Mock::scripted(&turns()), &vlm, &["--record", "run.jsonl"])).json();
    assert_eq!(result["answer"], "B");
    (scratch, result, vlm)
}

#[test]
fn a_replay_needs_only_the_recording() {
    let (scratch, result, vlm) = recorded();
    assert!(
        scratch
            .read("run.jsonl")
            .contains(r#"{"type":"thumbnail","frame":{"kind":"frame","time":1.0},"jpeg":"/9j/"#)
    );
    fs::remove_file(scratch.path(VIDEO)).unwrap();
    fs::remove_file(scratch.path(INDEX)).unwrap();
    let replayed = scratch.probe(&["replay", "run.jsonl", "--json"]).json();
    for key in ["answer", "evidence", "output", "usage"] {
        assert_eq!(replayed[key], result[key], "{key}");
    }
    assert_eq!(vlm.requests().len(), 1);
}

#[test]
fn a_divergence_names_the_turn_and_shows_a_diff() {
    let (scratch, ..) = recorded();
    let recording = scratch.read("run.jsonl");
    for (from, to, phrases) in [
        (
            r#""output":"white\n""#,
            r#""output":"black\n""#,
            &["turn 1 (cell 1)", "-black\n+white"][..],
        ),
        (
            r#""arguments":[4,5]"#,
            r#""arguments":[4,6]"#,
            &["turn 2 (cell 2)", "-get_shots [4,6]\n+get_shots [4,5]"],
        ),
        (r#"oops();\n","first"#, r#"\n","first"#, &["turn 2", "now completes"]),
        (r#""answer":{"value":"B""#, r#""answer":{"value":"A""#, &["diverges in its answer"]),
        (r#""version":1"#, r#""version":3"#, &["newer", "upgrade probe"]),
        (r#"{"type":"turn","number":2"#, r#"{"type":"turn","numb"#, &["damaged on line"]),
    ] {
        assert!(recording.contains(from), "{from}");
        scratch.write("changed.jsonl", recording.replace(from, to));
        scratch.probe(&["replay", "changed.jsonl"]).failed_with(phrases);
    }
    scratch.probe(&["replay", VIDEO]).failed_with(&["not a probe recording"]);
    scratch.run("1", &["--record", VIDEO]).failed_with(&["would overwrite its input"]);
}

#[test]
fn a_recording_replays_however_it_was_saved_or_sent() {
    let scratch = Scratch::new().without_models();
    scratch.run(r#"print(get_shots().len()); print("é");"#, &["--record", "run.jsonl"]).succeeded();
    let text = scratch.read("run.jsonl");
    let cut_in_a_letter = [text.as_bytes(), br#"{"type":"feedback","text":""#, &[0xc3]].concat();
    for bytes in [
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        format!("{}\0\0\0", text.trim_end()).into_bytes(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        cut_in_a_letter,
    ] {
        scratch.write("saved.jsonl", bytes);
        let ran = scratch.probe(&["replay", "saved.jsonl"]);
        assert_eq!((ran.succeeded(), ran.stderr.contains("warning")), ("7\né", false));
    }
    assert_eq!(scratch.pipe(&["replay", "/dev/stdin"], &text).succeeded(), "7\né");
}

/// The kernel's count of the most memory that the command has held, in bytes, once it is about to
/// write its result. It is kept there by a pipe that nobody reads yet.
#[cfg(target_os = "linux")]
fn peak_memory(scratch: &Scratch, arguments: &[&str]) -> usize {
    use std::io::Read;

    let mut child = scratch.command(arguments).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    assert!(child.wait_with_output().unwrap().status.success(), "{arguments:?}");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() * 1024
}

#[test]
#[cfg(target_os = "linux")]
fn memory_does_not_grow_with_a_recordings_calls() {
    let scratch = Scratch::new().without_models();
    let loud = r#"print("x".repeat(200000));"#;
    // Its page, too, is more than a pipe holds.
    let script = format!("{loud} for i in 0..300 {{ get_shots(); get_scenes(); }}");
    scratch.run(&script, &["--record", "short.jsonl"]).succeeded();
    scratch.run(&script.replace("300", "15000"), &["--record", "long.jsonl"]).succeeded();
    let size = scratch.read("long.jsonl").len();
    assert!(size > 24 << 20, "{size}");
    for command in [&["replay"][..], &["report"], &["run", VIDEO, "-e", loud, "--reuse"]] {
        let [short, long] = ["short.jsonl", "long.jsonl"]
            .map(|recording| peak_memory(&scratch, &[command, &[recording]].concat()));
        assert!(long < short + size / 2, "{command:?}: {short}, and {long} for {size}");
    }
    let scratch = scratch.with_variable("TMPDIR", "missing");
    scratch.probe(&["replay", "long.jsonl"]).failed_with(&["set TMPDIR"]);
}

#[test]
fn with_the_video_a_replay_also_checks_the_index() {
    let scratch = Scratch::new().without_models();
    scratch.write("lib.rhai", r#"fn welcome() { find_times("welcome")[0].time }"#);
    scratch.run("print(welcome());", &["--lib", "lib.rhai", "--record", "run.jsonl"]).succeeded();
    fs::remove_file(scratch.path("lib.rhai")).unwrap();
    let subtitles = scratch.read("shapes.srt");
    scratch.write("shapes.srt", subtitles.replace("00,500", "00,540"));
    assert_eq!(scratch.probe(&["replay", "run.jsonl", "--video", VIDEO]).succeeded(), "0.5");
    scratch.write("shapes.srt", subtitles.replace("00,500", "01,500"));
    scratch
        .probe(&["replay", "run.jsonl", "--video", VIDEO])
        .failed_with(&["`find_times` gives another result", "+    \"time\": 1.5"]);
}

#[test]
fn an_interrupted_run_resumes_without_paying_again() {
    let (scratch, _, vlm) = recorded();
    let recording = scratch.read("run.jsonl");
    // Killed in the middle of a line: in turn 1 after the VLM's reply, and in turn 4 before the LLM's.
    for (cut_in, paid_turns) in [(r#"{"type":"thumbnail""#, 1), (r#"{"type":"turn","number":4"#, 3)]
    {
        scratch.write("cut.jsonl", &recording[..recording.find(cut_in).unwrap() + 10]);
        let llm = Mock::scripted(&turns()[paid_turns..]);
        let result = scratch
            .probe(&ask(&llm, &vlm, &["--reuse", "cut.jsonl", "--record", "cut.jsonl"]))
            .json();
        assert_eq!(
            (&result["answer"], &result["usage"]["llm"]["reused"]),
            (&json!("B"), &json!(paid_turns))
        );
        assert_eq!((llm.requests().len(), vlm.requests().len()), (4 - paid_turns, 1));
        assert!(
            llm.requests()[0].body["messages"][3]["content"].as_str().unwrap().contains("white")
        );
        scratch.probe(&["replay", "cut.jsonl"]).succeeded();
    }
}

#[test]
fn an_edited_script_pays_only_for_what_is_new() {
    let scratch = Scratch::new();
    let vlm = Mock::new(|number, request| match request.last_text().as_str() {
        "bad" => answer(400, json!({"error": "no"})),
        text => says(&format!("{text}{number}")),
    });
    let run = |code: &str, flags: &[&str]| scratch.run(code, &[&vlm.as_vlm(), flags].concat());
    run(
        r#"vlm_query("a", get_frame_at(1)); vlm_query("bad", get_frame_at(1));"#,
        &["--record", "run.jsonl"],
    )
    .failed_with(&["400"]);
    let edited = r#"print(vlm_query_batch([["a", get_frame_at(2)], ["a", [get_frame_at(1)]]]));"#;
    assert_eq!(run(edited, &["--reuse", "run.jsonl"]).succeeded(), r#"["a2", "a0"]"#);
}

#[test]
fn an_emitted_script_reaches_the_same_answer() {
    let (scratch, result, vlm) = recorded();
    scratch.write(
        "emitted.rhai",
        scratch.probe(&["replay", "run.jsonl", "--emit-script"]).succeeded(),
    );
    let again =
        scratch.probe(&["run", VIDEO, "emitted.rhai", "--reuse", "run.jsonl", "--json"]).json();
    assert_eq!(
        (&again["answer"], &again["evidence"], vlm.requests().len()),
        (&result["answer"], &result["evidence"], 1)
    );
}

/// These are also the samples of recording format 1.
#[test]
fn the_recordings_of_a_real_llm_replay_with_and_without_the_video() {
    let scratch = Scratch::new();
    for (name, answer) in
        [("count.jsonl", "2"), ("subtitle.jsonl", "C"), ("slide-lua.jsonl", "740")]
    {
        let path = fixture("recordings").join(name).display().to_string();
        for flags in [&[][..], &["--video", VIDEO]] {
            let ran = scratch.probe(&[&["replay", &path], flags].concat());
            assert!(ran.succeeded().lines().last().unwrap().contains(answer), "{name}: {ran:?}");
        }
    }
}

#[test]
fn a_run_resumes_across_releases_if_its_cells_still_do_the_same() {
    let (scratch, llm) =
        (Scratch::new().without_models(), Mock::scripted(&[cell("final_answer(`anew`);")]));
    let sample = fs::read_to_string(fixture("recordings/count.jsonl")).unwrap();
    let start: Value = serde_json::from_str(sample.lines().next().unwrap()).unwrap();
    let question = start["globals"]["question"].as_str().unwrap();
    let resume = |recording: &str, flags: &[&str]| {
        scratch.write("old.jsonl", recording);
        let ask = [
            "ask",
            VIDEO,
            question,
            "--llm",
            "stand-in",
            "--llm-url",
            &llm.url,
            "--reuse",
            "old.jsonl",
        ];
        scratch.probe(&[&ask[..], &["--record", "new.jsonl", "--json"], flags].concat()).json()["answer"].clone()
    };
    assert_eq!((resume(&sample, &[]), llm.requests().len()), (json!(2), 0));
    scratch.probe(&["replay", "new.jsonl"]).succeeded();
    assert_eq!(resume(&sample.replacen(r#""output":""#, r#""output":"other"#, 1), &[]), "anew");
    assert_eq!(resume(&sample, &["--without", "vlm"]), "anew");
    assert_eq!(resume(&scratch.read("new.jsonl"), &[]), "anew");
    assert_eq!(llm.requests().len(), 3);
}
