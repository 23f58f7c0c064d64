use serde_json::{Value, json};

use crate::mock::{Mock, cell, says};
use crate::scratch::{INDEX, Ran, Scratch, VIDEO};

const SCRIPT: &str = r#"
    if args.keys() != ["subject"] { throw "the script saw more than the subject"; }
    final_answer(parse_json(args.subject), [[0, 4]]);"#;

/// Each question's `subject` is the answer that `SCRIPT` gives to it.
fn scratch() -> Scratch {
    let question = |id: &str, kind: &str, given: &str, mut rest: Value| {
        for (key, value) in [
            ("id", id),
            ("type", kind),
            ("subject", given),
            ("question", "Q?"),
            ("video", "../shapes.mp4"),
        ] {
            rest.as_object_mut().unwrap().entry(key).or_insert(value.into());
        }
        format!("{rest}\n")
    };
    let lines = [
        question(
            "right",
            "detail",
            "\"y\"",
            json!({"options": ["x", "y"], "answer": "B", "spans": [[0, 8]]}),
        ),
        question("wrong", "detail", "\"A\"", json!({"options": ["x", "y"], "answer": "B"})),
        question(
            "../lost",
            "order",
            "\"B\"",
            json!({"options": ["x", "y"], "answer": "B", "video": "gone.mp4"}),
        ),
        "not a record\n".to_owned(),
        question("count", "count", "4", json!({"answer": "3"})),
        question("span", "ground", "[[0, 6]]", json!({"spans": [[0, 10]]})),
        question("open", "open", "\"It is crimson\"", json!({"answer": "red"})),
    ];
    let scratch = Scratch::new().without_models();
    scratch.write("set/questions.jsonl", lines.concat());
    scratch.write("echo.rhai", SCRIPT);
    scratch
}

fn eval(scratch: &Scratch, flags: &[&str]) -> Ran {
    scratch.probe(&[&["eval", "set/questions.jsonl", "--out", "out", "--json"], flags].concat())
}

fn rows(scratch: &Scratch) -> Vec<Value> {
    scratch
        .read("out/results.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_kind_is_scored_and_failures_count_as_wrong() {
    let scratch = scratch();
    let summary = eval(&scratch, &["--script", "echo.rhai"]).json();
    let mean = |name: &str| summary["metrics"][name]["mean"].as_f64().unwrap();
    assert_eq!((&summary["questions"], &summary["failed"]), (&json!(7), &json!(2)));
    assert_eq!(
        [
            "accuracy",
            "count_exact",
            "count_error",
            "iou",
            "r1@0.5",
            "r1@0.7",
            "open_accuracy",
            "evidence_iou"
        ]
        .map(mean),
        [0.25, 0.0, 1.0, 0.6, 1.0, 0.0, 0.0, 0.5]
    );
    assert_eq!(
        (
            &summary["by_type"]["detail"]["metrics"]["accuracy"]["mean"],
            &summary["mean_of_types"]["mean"]
        ),
        (&json!(0.5), &json!(0.25))
    );
    assert_eq!(serde_json::from_str::<Value>(&scratch.read("out/summary.json")).unwrap(), summary);

    let rows = rows(&scratch);
    assert_eq!(
        [&rows[0]["id"], &rows[0]["answer"], &rows[0]["evidence"]],
        [&json!("right"), &json!("B"), &json!([[0.0, 4.0]])]
    );
    assert!(
        rows[2]["error"].as_str().unwrap().contains("gone.mp4")
            && rows[3]["error"].as_str().unwrap().contains("record 4")
    );
    scratch
        .probe(&["replay", &format!("out/{}", rows[0]["recording"].as_str().unwrap())])
        .succeeded();

    let again = scratch.probe(&[
        "eval",
        "set/questions.jsonl",
        "--out",
        "scored",
        "--json",
        "--predictions",
        "out/results.jsonl",
    ]);
    assert_eq!(again.json()["metrics"], summary["metrics"]);
}

#[test]
fn a_prediction_for_a_question_that_cannot_be_read_fails_until_that_is_mended() {
    let scratch = Scratch::new().without_models();
    scratch.write("given.jsonl", "{\"id\": 1, \"answer\": 3}\n{\"id\": 2, \"answer\": 3}");
    let score = |spans: Value| {
        let question = |id, spans| json!({"id": id, "video": VIDEO, "question": "?", "answer": 3, "spans": spans});
        scratch.write("set.jsonl", format!("{}\n{}", question(1, Value::Null), question(2, spans)));
        scratch.probe(&["eval", "set.jsonl", "--predictions", "given.jsonl", "--out", "out"])
    };
    let faulty = score(json!([["n/a", 2]]));
    faulty.said(&["record 2 of set.jsonl", "it counts as failed"]);
    assert!(faulty.succeeded().contains("2 asked, 1 failed"));
    assert!(score(json!([[1, 2]])).succeeded().contains("2 asked, 0 failed"));
}

#[test]
fn a_run_resumes_and_refuses_other_settings() {
    let (scratch, llm) = (scratch(), Mock::scripted(&[cell("final_answer(\"B\");")]));
    let flags = [&llm.as_llm()[..], &["--type", "detail,count", "--llm-prices", "2,1,10"]].concat();
    eval(&scratch, &[&flags[..], &["--limit", "2"]].concat()).succeeded();
    // As if it was killed while it wrote the second line. That question's turn is in its recording.
    let lines = scratch.read("out/results.jsonl");
    scratch.write("out/results.jsonl", &lines[..lines.len() - 9]);
    let summary = eval(&scratch, &flags).json();
    assert_eq!((rows(&scratch).len(), llm.requests().len()), (3, 3));
    let cost = summary["by_type"]["count"]["metrics"]["cost"]["mean"].as_f64().unwrap();
    assert!((cost - (60.0 * 2.0 + 40.0 + 10.0 * 10.0) / 1e6).abs() < 1e-12);
    eval(&scratch, &[&flags[..], &["--no-subtitles"]].concat())
        .failed_with(&["another setting of `no_subtitles`"]);
    eval(&scratch, &["--type", "colour"]).failed_with(&["there are: count, detail"]);
}

#[test]
fn an_ablation_is_gone_from_the_prompt_and_from_the_api() {
    let (scratch, llm) = (
        scratch(),
        Mock::scripted(&[
            cell(r#"print(subtitles.len(), find_times("money").len()); search_in_shots("x");"#),
            cell("final_answer(\"B\");"),
        ]),
    );
    scratch.write("prompt.txt", "Be terse.\n{functions}");
    eval(
        &scratch,
        &[
            &llm.as_llm()[..],
            &[
                "--limit",
                "1",
                "--without",
                "search,vlm",
                "--no-subtitles",
                "--prompt",
                "prompt.txt",
            ],
        ]
        .concat(),
    )
    .succeeded();
    let requests = llm.requests();
    let system = requests[0].body["messages"][0]["content"].as_str().unwrap();
    assert!(system.starts_with("Be terse.") && system.contains("`get_shots("), "{system}");
    assert!(
        ["`search_in_shots(", "`vlm_query(", "`find_spans("]
            .iter()
            .all(|name| !system.contains(name)),
        "{system}"
    );
    assert!(
        requests[1].last_text().contains("\n0 0\n")
            && requests[1].last_text().contains("Function not found: search_in_shots")
    );
}

#[test]
fn no_subject_withholds_it_and_is_not_mixed_with_runs_that_had_it() {
    let scratch = scratch();
    scratch.write("keys.rhai", "final_answer(args.keys());");
    let flags = ["--script", "keys.rhai", "--type", "open"];
    eval(&scratch, &[&flags[..], &["--no-subject"]].concat()).succeeded();
    assert_eq!(rows(&scratch)[0]["answer"], json!([]));
    eval(&scratch, &flags).failed_with(&["another setting of `no_subject`"]);
}

#[test]
fn with_no_llm_and_no_script_the_planner_is_scored() {
    let scratch = Scratch::new();
    let question = json!({"video": "../shapes.mp4", "question": "a red circle", "subject": "the moon", "spans": [[0, 3], [15, 18.4]]});
    scratch.write("set/questions.jsonl", format!("{question}\n"));
    let summary = eval(&scratch, &["--no-subject", "--lang", "lua"]).json();
    let row = rows(&scratch).remove(0);
    assert!(summary["metrics"]["iou"]["mean"].as_f64().unwrap() > 0.8, "{row}");
    assert!(row["confidence"].is_number(), "{row}");
}

#[test]
fn a_judge_grades_open_answers() {
    let scratch = scratch();
    let judge = Mock::new(|_, request| {
        says(if request.last_text().contains("crimson") { r#"So: {"matched": 1}"# } else { "?" })
    });
    let summary =
        eval(&scratch, &["--script", "echo.rhai", "--judge", "mock", "--judge-url", &judge.url])
            .json();
    assert_eq!(
        (&summary["metrics"]["open_accuracy"]["mean"], judge.requests().len()),
        (&json!(1.0), 1)
    );
}

#[test]
fn a_video_is_indexed_once_into_the_index_folder() {
    let scratch = Scratch::unindexed();
    scratch.copy("numbered/b-frames.mp4", "clip.mp4");
    scratch.write(
        "set/questions.jsonl",
        ["1", "2"]
            .map(|id| format!("{}\n", json!({"id": id, "video": "../clip.mp4", "question": "Q?"})))
            .concat(),
    );
    scratch.write("echo.rhai", "final_answer(get_video_info().duration);");
    let ran = eval(&scratch, &["--script", "echo.rhai", "--index-dir", "indexes", "--jobs", "2"]);
    assert_eq!(
        (ran.json()["failed"].as_u64(), ran.stderr.matches("building").count()),
        (Some(0), 1)
    );
    assert_eq!(std::fs::read_dir(scratch.path("indexes")).unwrap().count(), 1);
    assert!(!scratch.files().iter().any(|name| name.ends_with(".probe") || name == INDEX));
}

/// Everything but the timings.
fn outcome(scratch: &Scratch) -> Vec<Value> {
    let mut summary: Value = serde_json::from_str(&scratch.read("out/summary.json")).unwrap();
    summary["metrics"]["seconds"].take();
    let rows = rows(scratch).into_iter();
    let rows = rows.map(|row| {
        json!([row["id"], row["answer"], row["evidence"], row["error"], row["recording"]])
    });
    rows.chain([summary["metrics"].take()]).collect()
}

#[test]
fn shards_that_run_at_once_and_twice_merge_into_a_single_runs_result() {
    let (single, shared) = (scratch(), scratch());
    eval(&single, &["--script", "echo.rhai"]).succeeded();
    let shard = |shard| eval(&shared, &["--script", "echo.rhai", "--shard", shard]);
    std::thread::scope(|scope| {
        for name in ["1/3", "1/3", "2/3", "2/3"] {
            scope.spawn(move || shard(name).succeeded().to_owned());
        }
    });
    // As if it was killed while it wrote its last line.
    let lines = shared.read("out/shards/1-of-3.jsonl");
    assert_eq!(lines.lines().count(), 3);
    shared.write("out/shards/1-of-3.jsonl", &lines[..lines.len() - 9]);
    shard("1/3").said(&["resuming: 2 of 3"]);
    shard("1/2").failed_with(&["another number of shards"]);
    eval(&shared, &["--script", "echo.rhai", "--shard", "3/3", "--no-subtitles"])
        .failed_with(&["another setting"]);
    eval(&shared, &["--merge"]).failed_with(&["no result for 2 of 7 questions"]);
    assert!(!shared.path("out/summary.json").exists());

    // Its two questions are the faulty ones.
    shard("3/3").said(&["[2/2]"]);
    for _ in 0..2 {
        eval(&shared, &["--merge"]).succeeded();
        assert_eq!(outcome(&shared), outcome(&single));
        shard("2/3").said(&["resuming: 2 of 2"]);
    }
    eval(&scratch(), &["--merge"]).failed_with(&["out holds no results"]);
}

#[test]
fn a_shards_retry_takes_the_place_of_a_merged_failure() {
    let scratch = scratch();
    eval(&scratch, &["--script", "echo.rhai"]).succeeded();
    scratch.copy("shapes.mp4", "set/gone.mp4");
    std::fs::copy(scratch.path(INDEX), scratch.path("set/gone.mp4.probe")).unwrap();
    eval(&scratch, &["--script", "echo.rhai", "--shard", "1/1", "--retry-failed"]).succeeded();
    assert_eq!(eval(&scratch, &["--merge"]).json()["failed"], 1);
    assert_eq!((rows(&scratch).len(), &rows(&scratch)[2]["answer"]), (7, &json!("B")));
    let scored: Value =
        serde_json::from_str(scratch.read("out/scores.jsonl").lines().nth(2).unwrap()).unwrap();
    assert_eq!(
        json!([scored["id"], scored["expected"], scored["scores"]]),
        json!(["../lost", "B", {"accuracy": 1.0}])
    );
}

/// Linux lists a process's children in `/proc`.
#[cfg(target_os = "linux")]
#[test]
fn a_question_whose_worker_a_scheduler_ended_is_asked_again() {
    let scratch = Scratch::new();
    scratch.write(
        "q.jsonl",
        r#"{"id": "1", "video": "shapes.mp4", "question": "?", "answer": "red"}"#,
    );
    scratch.write("s.rhai", r#"final_answer(llm_query("?"));"#);
    let (asked, is_asked) = std::sync::mpsc::channel();
    let (go_on, may_go_on) = std::sync::mpsc::channel::<()>();
    let may_go_on = std::sync::Mutex::new(may_go_on);
    let llm = Mock::new(move |_, _| {
        let _ = (asked.send(()), may_go_on.lock().unwrap().recv());
        says("red")
    });
    let command =
        [&["eval", "q.jsonl", "--script", "s.rhai", "--out", "out"][..], &llm.as_llm()].concat();
    let job = scratch.command(&command).spawn().unwrap();
    is_asked.recv().unwrap();
    for thread in std::fs::read_dir(format!("/proc/{}/task", job.id())).unwrap() {
        let children = std::fs::read_to_string(thread.unwrap().path().join("children"));
        for worker in children.unwrap_or_default().split_whitespace() {
            // SAFETY: the call takes plain values, and the job waits for the mock, not for its child.
            unsafe { libc::kill(worker.parse().unwrap(), libc::SIGKILL) };
        }
    }
    drop(go_on);
    job.wait_with_output().unwrap();
    assert!(rows(&scratch)[0]["error"].as_str().unwrap().contains("signal 9"));

    scratch.probe(&command).succeeded();
    assert_eq!(
        [&rows(&scratch)[0]["answer"], &rows(&scratch)[0]["error"]],
        [&json!("red"), &Value::Null]
    );
}
