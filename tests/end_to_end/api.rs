use serde_json::{Value, json};

use crate::scratch::{Scratch, VIDEO};

/// One conformance suite: a call as Rhai writes it, as Lua does, and the value that both must give.
/// Frames are shown as their times, and only the fields named here are compared.
#[rustfmt::skip]
fn conformance() -> Vec<(&'static str, &'static str, Value)> {
    let same = |call, expected| (call, call, expected);
    vec![
        same("get_video_info()", json!({"duration": 44, "fps": 25, "width": 480, "height": 270, "n_shots": 7, "has_audio": false, "subtitle_source": "shapes.srt"})),
        same("get_shots(3, 9)", json!([{"shot_id": 1, "start": 3, "end": 6.2, "duration": 3.2}, {"shot_id": 2}])),
        same("get_shots(3, 3)", json!([{"shot_id": 1}])),
        ("get_shots(#{end: 2})", "get_shots({stop = 2})", json!([{"shot_id": 0, "scene_id": 0}])),
        ("get_scenes()[-1]", "get_scenes()[#get_scenes()]", json!({"start": 18.4, "end": 44, "shot_ids": [6]})),
        ("get_clusters()[0].scene_ids[0]", "get_clusters()[1].scene_ids[1]", json!(0)),
        ("get_shots()[0].end", "get_shots()[1].stop", json!(3)),
        same("get_shot_detail(1.0)", json!({"subtitles": [{"start": 3.2}, {"text": "to paint, said Mara."}]})),
        same("get_motion(1, 6, 2)", json!([{"time": 1}, {"time": 3}, {"time": 5}])),
        same("get_shot_detail(2).motion > 2 * get_shot_detail(6).motion", json!(true)),
        same("get_subtitles(6, 10)", json!([{"start": 9.5, "end": 11.5}])),
        same(r#"search_subtitles(subtitles, "HARDEST to p.int")"#, json!([{"start": 3.2}, {"start": 4.6}])),
        same(r#"search_subtitles("much (sad")"#, json!([{"start": 9.5}])),
        same(r#"find_times("money it isn’t")"#, json!([{"time": 9.5, "end": 11.5, "text": "money. It isn't"}])),
        same(r#"find_times(get_subtitles(0, 3), "the")"#, json!([{"time": 0.5}])),
        same("summarize_subtitles(2)", json!("[0:00] Welcome to the tour. This one was the hardest\n[0:04] to paint, said Mara. Now for the money. It isn't much (sadly). Good night, everyone.")),
        same("get_frame_at(1.5)", json!(1.5)),
        same("get_frames(-10, 8, 4)", json!([1, 3, 5, 7])),
        same("sample_shot(1, 2)", json!([3.8, 5.4])),
        ("get_overview(4).map(|f| int(f.time / 11))", "(function(t) for i, f in t do t[i] = f.time // 11 end return t end)(get_overview(4))", json!([0, 1, 2, 3])),
        (r#"sample("shots", [2]) == [get_shots()[2].keyframe]"#, r#"sample("shots", {2})[1].time == get_shots()[3].keyframe.time"#, json!(true)),
        (r#"sample("scenes", #{n: 2}).len()"#, r#"#sample("scenes", {n = 2})"#, json!(2)),
        ("zoom(get_shot_detail(0), #{n: 3})", "zoom(get_shot_detail(0), {n = 3})", json!([0.5, 1.5, 2.5])),
        same("zoom(10, 0, 3)", json!([9.5, 10.5, 11.5])),
        same("zoom(43, 3, 2)", json!([41, 43])),
        ("zoom(#{start: 1, end: 9, time: 2, score: 0.1}, 0, 1)", "zoom({start = 1, stop = 9, time = 2, score = 0.1}, 0, 1)", json!([2])),
        ("crop(crop(get_frame_at(1), [0.5, 0, 0.5, 1]), [0.5, 0.5, 0.5, 0.5]).crop", "crop(crop(get_frame_at(1), {0.5, 0, 0.5, 1}), {0.5, 0.5, 0.5, 0.5}).crop", json!([0.75, 0.5, 0.25, 0.5])),
        same("get_clip(40, 50)", json!({"kind": "clip", "start": 40, "end": 44})),
        same(r#"search_in_shots("a blue square", 1)"#, json!([{"shot_id": 1, "start": 3}])),
        same(r#"search_in_scenes("the night sky", 1)"#, json!([{"shot_ids": [6], "start": 18.4}])),
        same(r#"search_in_shots("a red circle", 1, 10)"#, json!([{"shot_id": 5}])),
        (r#"search_in_shots("the moon", #{n: 1, window: 13, start: 32})"#, r#"search_in_shots("the moon", {n = 1, window = 13, start = 32})"#, json!([{"start": 31.2, "end": 44}])),
        (r#"search_in_shots(["a giraffe", get_frame_at(8)], 1)"#, r#"search_in_shots({"a giraffe", get_frame_at(8)}, 1)"#, json!([{"shot_id": 2}])),
        (r#"score_frames("a slide", 9, 12)[0]"#, r#"score_frames("a slide", 9, 12)[1]"#, json!({"shot_id": 3})),
        same(r#"to_json(parse_json("{\"b\": [1, null, 2.5], \"a\": {}}"))"#, json!(r#"{"a":{},"b":[1,null,2.5]}"#)),
        same(r#"regex_find("n=([0-9]+)", "n=12 n=3")"#, json!(["n=12", "12"])),
        same(r#"regex_find("x", "y")"#, Value::Null),
        same(r#"regex_find_all("[0-9]+", "n=12 n=3")"#, json!([["12"], ["3"]])),
        same(r#"score_frames("a green triangle", get_frames(0, 12, 3))"#, json!([{"time": 2, "shot_id": 0}, {"time": 6}, {"time": 10, "shot_id": 3}])),
        same("similarity(get_frame_at(1), get_frame_at(16)) > similarity(get_frame_at(1), get_frame_at(40)) + 0.2", json!(true)),
        same(r#"find_moments("the moon at night", 1)"#, json!([{"start": 18.4, "end": 44}])),
        same(r#"select_frames("a blue square", 1, get_frames(0, 9, 3))"#, json!([4.5])),
        ("cluster_frames(get_frames(8, 44, 4), 2)[0]", "cluster_frames(get_frames(8, 44, 4), 2)[1]", json!(12.5)),
        same(r#"search_in_subtitles("a farewell at bedtime", 1)"#, json!([{"start": 30, "end": 33}])),
        same("with_progress_bar(get_frame_at(1), get_shots(4, 5)).bar", json!([[3, 6.2]])),
        same("tile(get_frames(0, 8, 2)).tiles", json!([2, 6])),
        (r#"search_many(["a red circle", "a red disc"], 2).map(|h| h.shot_id).sum()"#, r#"(function(h) return #h == 2 and h[1].shot_id + h[2].shot_id end)(search_many({"a red circle", "a red disc"}, 2))"#, json!(5)),
        (r#"int(narrow_down("a blue square", 1)[0].time / 3.1)"#, r#"narrow_down("a blue square", 1)[1].time // 3.1"#, json!(1)),
        same(r#"find_speech("let us talk about cash")"#, json!([{"start": 9.5}])),
        ("merge_spans([[9, 12], #{start: 0, end: 2, score: 1}, [2.5, 4]])", "merge_spans({{9, 12}, {start = 0, stop = 2, score = 1}, {2.5, 4}})", json!([{"start": 0, "end": 4, "score": 1}, {"start": 9}])),
        same(r#"subject_of("How many times does a red car appear in the video?")"#, json!("a red car")),
        (r#"option_in("I pick (B). A is wrong", ["x1", "y1"]) ?? option_in("Answer: B", ["x", "y"])"#, r#"option_in("A man", {"x", "y"}) or option_in("B. y", {"x", "y"})"#, json!("B")),
        (r#"options_in("Not A: B or C", ["x", "y", "z"])"#, r#"options_in("Not A: B or C", {"x", "y", "z"})"#, json!(["B", "C"])),
        same(r#"find_times("Mara")"#, json!([{"time": 4.6, "context": "This one was the hardest to paint, said Mara."}])),
        same(r#"json_in("Sure: {\"a\": [1]} there")"#, json!({"a": [1]})),
        same(r#"to_json(numbers_in("twice, 1,200 or 2.5"))"#, json!("[2,1200,2.5]")),
        same("format_time(3723.5)", json!("1:02:03")),
        same(r#"parse_time("1:02:03")"#, json!(3723)),
        same("subtitles[1].text == args.missing", json!(false)),
    ]
}

fn conforms(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (_, Value::Number(number)) => found.as_f64().or(found["time"].as_f64()) == number.as_f64(),
        (_, Value::Object(fields)) => {
            fields.iter().all(|(key, field)| conforms(&found[key], field))
        }
        (Value::Array(found), Value::Array(items)) => {
            found.len() == items.len() && found.iter().zip(items).all(|(a, b)| conforms(a, b))
        }
        _ => found == expected,
    }
}

#[test]
fn both_languages_get_the_same_answers_from_every_function() {
    let (scratch, suite) = (Scratch::new(), conformance());
    for language in ["rhai", "lua"] {
        let calls: Vec<&str> = suite
            .iter()
            .map(|(rhai, lua, _)| if language == "lua" { *lua } else { *rhai })
            .collect();
        let script: String =
            calls.iter().map(|call| format!("print(to_json({call}));\n")).collect();
        let ran = scratch.run(&script, &["--lang", language]);
        assert_eq!((ran.succeeded().lines().count(), ran.stderr.as_str()), (suite.len(), ""));
        for ((line, call), (.., expected)) in ran.stdout.lines().zip(calls).zip(&suite) {
            assert!(conforms(&serde_json::from_str(line).unwrap(), expected), "{call} gave {line}");
        }
    }
}

#[test]
fn a_subject_is_not_cut_at_a_colon_or_a_quotation_mark_that_is_part_of_it() {
    let cases = [
        ("When does the clock show 10:30?", "the clock show 10:30"),
        ("How many times is the score 2:1 shown?", "the score 2:1"),
        ("When does this clock show 10:30?", "this clock show 10:30"),
        ("When does the dog bark: early or late?", "the dog bark"),
        ("How many cats are there: two or three?", "cats"),
        ("How many separate times does this appear: a clock at 10:30?", "a clock at 10:30"),
        ("Count: red cars", "red cars"),
        ("Find this scene: a kitchen\nWho cooks?", "a kitchen"),
        (r#"When is the 27" screen next to the 32" one?"#, r#"the 27" screen next to the 32" one"#),
        (r#"When does the "Acme" van appear?"#, "the Acme van"),
        (r#"What is shown when "note: it's late" is said?"#, "note: it's late"),
        ("What is shown when she says 'it's too late'?", "it's too late"),
        ("Was ist bei „guten Abend“ zu sehen?", "guten Abend"),
        ("When is the dog's bowl by the cats' toys?", "the dog's bowl by the cats' toys"),
        (r#"In the scene "a park": What is the "P" for?"#, "a park"),
    ];
    let questions = json!(cases.map(|(question, _)| question));
    let subjects = Scratch::new().value(&format!("{questions}.map(|text| subject_of(text))"));
    assert_eq!(subjects, json!(cases.map(|(_, subject)| subject)));
}

#[test]
fn option_in_gives_nothing_for_a_reply_that_picks_none_or_several() {
    let replies = json!(["A is wrong, so B", "not A", "A woman", "A or B", "a child"]);
    let code = format!(r#"{replies}.map(|reply| option_in(reply, ["man", "child"]))"#);
    assert_eq!(Scratch::new().value(&code), json!(["B", null, null, null, "B"]));
}

#[test]
fn with_alpha_0_a_shot_of_one_frame_scores_as_that_frame_does() {
    let scores = Scratch::new().value(
        r#"let hits = search_in_shots("a slide", #{n: 99, alpha: 0}).filter(|h| get_shot_detail(h).frames.len() == 1);
           hits.map(|h| [h.score, score_frames("a slide", h.start, h.end)[0].score])"#,
    );
    let scores: Vec<[f64; 2]> = serde_json::from_value(scores).unwrap();
    assert!(scores.len() >= 2 && scores.is_sorted_by(|a, b| a[0] >= b[0]), "{scores:?}");
    assert!(scores.iter().all(|[hit, frame]| (hit - frame).abs() < 3e-4), "{scores:?}");
}

#[test]
fn the_embedded_vlm_labels_each_frame_and_sees_crops() {
    let script = r#"
        let colours = vlm_query("What colour is the background?", [get_frame_at(4), get_frame_at(8)], 8);
        let title = vlm_query("What does the text say?", crop(get_frame_at(10), [0, 0, 1, 0.45]), 16);
        final_answer([colours.to_lower().split("\n"), title]);"#;
    let result = Scratch::new().run(script, &["--json"]).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let (first, second, title) =
        (text(&result["answer"][0][0]), text(&result["answer"][0][1]), text(&result["answer"][1]));
    assert!(
        first.starts_with("[4.0s] ")
            && first.contains("yellow")
            && second.starts_with("[8.0s] ")
            && second.contains("black"),
        "{result}"
    );
    assert!(title.to_lowercase().contains("budget") && !title.contains("740"), "{title}");
    assert_eq!(
        (&result["usage"]["vlm"]["calls"], &result["usage"]["frames"]),
        (&json!(2), &json!(3))
    );
}

#[test]
fn run_takes_arguments_and_libraries_and_prints_one_object() {
    let scratch = Scratch::new().without_models();
    scratch.write("lib.rhai", "\u{feff}let factor = 2;\r\nfn scaled(x) { x * factor }\r\n");
    scratch.write("main.rhai", "print(args.word + scaled(args.n[0]));\nfinal_answer(options[1], [get_shots()[1], [7, 8]]);\nprint(\"after\");");
    let arguments = [
        "run",
        VIDEO,
        "main.rhai",
        "--lib",
        "lib.rhai",
        "--arg",
        "word=a=b",
        "--argjson",
        "n=[21]",
        "--option",
        "x",
        "--option",
        "-5",
    ];
    assert_eq!(scratch.probe(&arguments).succeeded(), "a=b42\nB");
    let result = scratch.probe(&[&arguments[..], &["--json"]].concat()).json();
    assert_eq!(
        [&result["answer"], &result["evidence"], &result["output"]],
        [&json!("B"), &json!([[3.0, 6.2], [7.0, 8.0]]), &json!("a=b42\n")]
    );
    assert_eq!(
        result["usage"]["llm"],
        json!({"calls": 0, "input": 0, "cached": 0, "output": 0, "reused": 0})
    );
}

#[test]
fn a_wrong_call_gets_the_cause_and_the_declaration() {
    let scratch = Scratch::new().without_models();
    for (code, phrases) in [
        ("zoom()", &["zoom(target, context=0, n=5): `target` is missing"][..]),
        ("zoom(1, #{frames: 3})", &["`frames` is not an option"]),
        ("get_frames(9, 1)", &["`end` (1) is before `start` (9)"]),
        ("get_frames(0, 9, 2.5)", &["`n` must be a whole number"]),
        ("get_shots(0.0 / 0.0)", &["`start` must be a number", "NaN"]),
        ("get_frame_at(get_shots()[0].begin)", &["misspelt property"]),
        ("sample_shot(7)", &["from 0 to 6"]),
        (r#"sample("shots", 3)"#, &["use the option `n`"]),
        ("crop(get_frame_at(1), [10, 10, 200, 100])", &["fractions from 0 to 1"]),
        (r#"vlm_query("?", get_shots()[0])"#, &["get frames with zoom(hit)"]),
        (r#"regex_find("n=3", "n=(\\d)")"#, &["swapped"]),
        ("final_answer(1, [9, 2])", &["`evidence` must be"]),
        (r#"llm_query("?")"#, &["no LLM is set"]),
        (r#"search_shots("x")"#, &["did you mean search_in_shots(query, n=5"]),
        (r#"search_in_shots("x")"#, &["cannot download the model"]),
    ] {
        scratch.run(code, &[]).failed_with(phrases);
    }
    scratch
        .run("let a = 1;\nprint(a + b);", &[])
        .failed_with(&[" --> script:2:11\n2 | print(a + b);\n  |           ^"]);
    scratch
        .run("x = 1\n  y = sample_shot(9)", &["--lang", "lua"])
        .failed_with(&["2 |   y = sample_shot(9)\n  |       ^"]);
    scratch.run("get_frame_at(99)", &[]).said(&["warning: 99 s is outside the video"]);
}
