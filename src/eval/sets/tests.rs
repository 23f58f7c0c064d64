//! Invented records in each benchmark's shape.

use serde_json::{Value, json};

use super::*;
use crate::base::Events;

/// Loads the first of `files`, and describes each question by what a run would use of it.
fn read(files: &[(&str, &str)]) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    describe(&folder.path().join(files[0].0), folder.path())
}

fn describe(file: &Path, root: &Path) -> Vec<Value> {
    let describe = |question: Question| {
        let video = question.video.canonicalize().unwrap_or(question.video);
        let cues = read_cues(&question.subtitles, 10.0, &Events::default()).unwrap();
        let mut fields = json!({
            "id": question.id, "video": video.strip_prefix(root.canonicalize().unwrap()).unwrap_or(&video), "types": question.types.join(" "),
            "text": question.text, "options": question.options.join("|"), "answer": format!("{:?}", question.truth.answer),
            "spans": question.truth.spans, "cues": cues, "fault": question.fault.map(|_| true),
        });
        fields.as_object_mut().unwrap().retain(|_, value| !value.is_null() && value != "");
        fields
    };
    load(file, None).unwrap().into_iter().map(describe).collect()
}

#[test]
fn own_records_are_typed_by_their_answers_and_a_bad_one_spoils_only_itself() {
    let lines = [
        r#"{"id": 1, "video": "a.mp4", "question": "Which?", "options": ["x", "y"], "answer": "y"}"#,
        r#"{"id": "2", "video": "a.mp4", "question": "How many?", "answer": "3", "spans": [[1, 2]]}"#,
        "{broken",
        r#"{"id": "4", "video": "a.mp4", "question": "a cat", "spans": []}"#,
        r#"{"id": "4", "video": "a.mp4", "type": "list", "question": "Who?", "answer": "Ann, Bo"}"#,
    ];
    let questions = read(&[("q.jsonl", &format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")))]);
    let column =
        |key: &str| questions.iter().map(|question| question[key].clone()).collect::<Value>();
    assert_eq!(
        column("answer"),
        json!(["Choice(['B'])", "Count(3.0)", "Count(3.0)", "Spans", r#"List(["Ann", "Bo"])"#])
    );
    assert_eq!(
        (column("id"), column("fault")),
        (json!(["1", "2", "record-3", "4", "4#5"]), json!([null, null, true, null, true]))
    );
}

#[test]
fn long_video_bench_shifts_its_subtitles_onto_the_clip() {
    let record = r#"[{"id": "v_0", "video_id": "@x", "video_path": "-v.mp4", "subtitle_path": "v_en.json", "question": "Q?", "candidates": ["a", "b", "c"],
        "correct_choice": 2, "duration_group": 15, "question_category": "S2E", "starting_timestamp_for_subtitles": 100}]"#;
    let subtitles = r#"[{"start": "00:00:05.000", "end": "00:00:09.000", "line": "before"}, {"start": "00:01:39.0", "end": "00:01:42.5", "line": "in"},
        {"timestamp": [108.0, null], "text": "open"}, {"timestamp": [120.0, 121.0], "text": "after"}]"#;
    let cues = json!([{"start": 0.0, "end": 2.5, "text": "in"}, {"start": 8.0, "end": 10.0, "text": "open"}]);
    assert_eq!(
        read(&[
            ("lvb_val.json", record),
            ("subtitles/v_en.json", subtitles),
            ("videos/-v.mp4", "")
        ]),
        [
            json!({"id": "v_0", "video": "videos/-v.mp4", "types": "S2E", "text": "Q?", "options": "a|b|c", "answer": "Choice(['C'])", "cues": cues})
        ]
    );
}

#[test]
#[cfg(feature = "parquet")]
fn video_mme_is_read_from_parquet() {
    let folder = tempfile::tempdir().unwrap();
    ["videomme", "data", "subtitle"]
        .iter()
        .for_each(|name| std::fs::create_dir(folder.path().join(name)).unwrap());
    let file = folder.path().join("videomme/test.parquet");
    std::fs::copy(
        concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/questions/video-mme.parquet"),
        &file,
    )
    .unwrap();
    std::fs::write(folder.path().join("data/tube.mkv"), "").unwrap();
    std::fs::write(
        folder.path().join("subtitle/tube.srt"),
        "1\n00:00:01,000 --> 00:00:02,000\n<font color=\"white\">Hi</font>\n",
    )
    .unwrap();
    let cues = json!([{"start": 1.0, "end": 2.0, "text": "Hi"}]);
    let expected = json!({"id": "001-1", "video": "data/tube.mkv", "types": "Counting", "text": "Q?", "options": "One.|Two.", "answer": "Choice(['B'])", "cues": cues});
    assert_eq!(describe(&file, folder.path()), [expected]);
}

#[test]
fn mlvu_names_its_answers_by_their_text() {
    let record = |answer: &str| json!({"video": "n.mp4", "duration": 9, "question": "Q?", "candidates": ["a", "b", "a"], "answer": answer, "question_type": "findNeedle"});
    let questions = read(&[
        ("json/2_needle.json", &json!([record("a"), record("z")]).to_string()),
        ("video/needle/n.mp4", ""),
    ]);
    assert_eq!([&questions[0]["id"], &questions[0]["video"]], ["2_needle-0", "video/needle/n.mp4"]);
    assert_eq!(
        [&questions[0]["answer"], &questions[1]["answer"]],
        ["Choice(['A', 'C'])", "Choice([])"]
    );
}

#[test]
fn a_blank_answer_names_a_blank_option_and_is_otherwise_withheld() {
    let record = |last: &str| json!({"video": "n.mp4", "duration": 9, "question": "Q?", "candidates": ["2", last], "answer": "", "question_type": "ego"});
    let questions = read(&[("3_ego.json", &json!([record(""), record("5")]).to_string())]);
    assert_eq!([&questions[0]["answer"], &questions[1]["answer"]], ["Choice(['B'])", "Withheld"]);
}

#[test]
fn a_type_is_one_however_it_is_typed() {
    let types = ["COUNT", "count", "plotQA", "plotqa", "plotQA", "Key\u{a0} Fact", "key fact"];
    let rows = types.map(|kind| format!("{kind},a.mp4,Q?\n")).concat();
    let questions = read(&[("q.csv", &format!("type,video,question\n{rows}"))]);
    assert_eq!(
        Vec::from_iter(questions.iter().map(|question| &question["types"])),
        ["count", "count", "plotQA", "plotQA", "plotQA", "key fact", "key fact"]
    );
}

#[test]
fn a_keyword_means_the_same_however_it_is_typed() {
    let mlvu = r#"[{"video": "n", "duration": 9, "question": "Q?", "candidates": ["a", "Red"], "answer": "RED.", "question_type": "ego"}]"#;
    let lv_bench = r#"{"key": "k", "uid": 5, "question": "Q?\n(A) x\n(B) y", "answer": "b"}"#;
    for (file, field, expected) in [
        ("video,question,type,answer\na,Q?,Ｃount.,three", "answer", "Count(3.0)"),
        (
            "question_id,video_id,task_type,question,answer,clips\n1,7,COUNTING,Q?,2,[]",
            "answer",
            "Count(2.0)",
        ),
        ("video,question,answer,qid,type,a0\n77,why,0,6,tp,so", "types", "T TN"),
        (mlvu, "answer", "Choice(['B'])"),
        (lv_bench, "answer", "Choice(['B'])"),
    ] {
        assert_eq!(read(&[("q.csv", file)])[0][field], expected, "{file}");
    }
}

#[test]
fn the_other_multiple_choice_sets_are_read() {
    let ego = r#"[{"q_uid": "u1", "question": "Q?", "option 0": "a", "option 1": "b"}, {"q_uid": "u2", "question": "Q?", "option 0": "a"}]"#;
    let ego = read(&[("questions.json", ego), ("subset_answers.json", r#"{"u1": 1}"#)]);
    assert_eq!(
        [&ego[0]["video"], &ego[0]["answer"], &ego[1]["answer"]],
        ["videos/u1.mp4", "Choice(['B'])", "Withheld"]
    );

    let nested = r#"{"key": "k", "qa": [{"uid": 5, "question": "Q?\n(A) a (B)\n(B) b", "answer": "B", "question_type": ["x", "y"], "time_reference": "61:00-61:04"}]}"#;
    let expected = json!({"id": "5", "video": "videos/k.mp4", "types": "x y", "text": "Q?", "options": "a (B)|b", "answer": "Choice(['B'])", "spans": [[3660.0, 3664.0]]});
    assert_eq!(read(&[("meta.jsonl", nested)]), [expected]);

    for column in ["video", "video_id"] {
        let table =
            format!("{column},question,answer,qid,type,a0,a1\r\n77,why,0,6,TP,\"so, yes\",no\r\n");
        let expected = json!({"id": "77_6", "video": "videos/1/77.mp4", "types": "T TN", "text": "why", "options": "so, yes|no", "answer": "Choice(['A'])"});
        assert_eq!(
            read(&[
                ("val.csv", &table),
                ("map_vid_vidorID.json", r#"{"77": "1/77"}"#),
                ("videos/1/77.mp4", "")
            ]),
            [expected]
        );
    }

    let saved_again =
        read(&[("val.csv", "Video;Question;Answer;QID;Type;A0;A1\n7;so, why;1;6;CW;x;y\n ;;\n")]);
    assert_eq!(
        (saved_again.len(), &saved_again[0]["text"], &saved_again[0]["answer"]),
        (1, &json!("so, why"), &json!("Choice(['B'])"))
    );

    let vript = r#"{"video_id": "-v", "clip_id": "-v-Scene-1", "question": "Q?", "hint": "H.", "multiple_choice": ["a", "b"], "multiple_choice_answer": "b", "scene_description": "secret"}"#;
    let expected = json!({"id": "-v-Scene-1", "video": "RR_videos/-v.mp4", "text": "Find this scene: H.\nQ?", "options": "a|b", "answer": "Choice(['B'])"});
    assert_eq!(read(&[("RR_annotations.jsonl", vript)]), [expected]);
}

#[test]
fn ec_bench_joins_addresses_by_video_and_pairs_times_by_bracket() {
    let table = "video_url,video_id,question_id,task_type,question,clips,answer\n\
                 ,1,1,Counting,How many?,\"[0:00:09], [0:01:00,01:05],\n[0:02:00,0:01:00]\",2\n\
                 https://www.youtube.com/watch?v=a-B_1,1,2,Enumeration,List.,,\"x,\ny\"\n,2,3,Counting,How many?,,0\n";
    let transcript = "video_id,segments_json\n1.0,\"[{\"\"start\"\": 1, \"\"end\"\": 2, \"\"text\"\": \"\" Hi\"\"}]\"\n";
    let questions = read(&[("dataset.csv", table), ("transcript.csv", transcript)]);
    assert_eq!(
        [&questions[0]["video"], &questions[2]["video"]],
        ["video_list/a-B_1.mp4", "video_list/2.mp4"]
    );
    assert_eq!(
        (&questions[0]["spans"], &questions[0]["cues"][0]["text"]),
        (&json!([[60.0, 65.0]]), &json!("Hi"))
    );
    assert_eq!(
        [&questions[0]["answer"], &questions[1]["answer"]],
        ["Count(2.0)", r#"List(["x", "y"])"#]
    );
}

#[test]
fn the_grounding_sets_are_read() {
    let expected = json!({"id": "AB12-0", "video": "Charades_v1_480/AB12.mp4", "text": "a door opens.", "answer": "Spans", "spans": [[1.5, 4.0]]});
    assert_eq!(read(&[("test.txt", "AB12 1.5 4.0##a door opens.\n")]), [expected]);
    let expected = json!({"id": "9", "video": "videos/v_60.0_210.0.mp4", "text": "A cook.", "answer": "Spans", "spans": [[2.0, 8.0]]});
    assert_eq!(
        read(&[(
            "val.jsonl",
            r#"{"qid": 9, "query": "A cook.", "vid": "v_60.0_210.0", "relevant_windows": [[2, 8]]}"#
        )]),
        [expected]
    );
}

#[test]
fn a_table_reads_the_same_however_a_spreadsheet_saved_it() {
    let expected = [
        json!({"id": "1", "video": "v/a.mp4", "types": "choice", "text": "Red, or?", "options": "red|blue", "answer": "Choice(['B'])", "spans": [[1.0, 2.0]]}),
        json!({"id": "2", "video": "v/a.mp4", "types": "count", "text": "How many?", "answer": "Count(1740.0)"}),
    ];
    let saved = [
        (
            "q.csv",
            "id,video,type,question,options,answer,spans\n1,v/a.mp4,choice,\"Red, or?\",\"[\"\"red\"\", \"\"blue\"\"]\",B,\"[[1,2]]\"\n2,v/a.mp4,count,How many?,,\"1,740\",",
        ),
        (
            "q.CSV",
            "\u{feff}sep=;\r\nMy questions, draft;;\r\n;;\r\nID;Video;Type;Question ;A;B;Answer;Spans;\r\n1;v\\a.mp4;choice;Red, or?;red;blue;b;[[1,2]];\r\n;;;\r\n2;v/a.mp4;count;How many?;;;1.740;\r\n",
        ),
        (
            "q.txt",
            "id\tvideo\ttype\tquestion\tOption 1\tOption 2\tanswer\tspans\r1\tv/a.mp4\tchoice\tRed, or?\tred\tblue\tblue\t[[1,2]]\r2\tv/a.mp4\tcount\tHow many?\t\t\t1\u{a0}740,0\t\t\r",
        ),
    ];
    for file in saved {
        assert_eq!(read(&[file]), expected, "{}", file.0);
    }
}

#[test]
fn a_table_that_could_be_misread_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("q.csv");
    for (table, cause) in [
        ("video,question\na.mp4,\"Who?\nb.mp4,Why?\n", "line 2 is never closed"),
        ("video,question,Question\na.mp4,Who?,Why?\n", "two columns are named question"),
        ("video,question,type,answer\na.mp4,How many?,count,1.000\n", "write only its digits"),
        ("video,question,answer\na.mp4,Red, or blue?,red\n", "4 cells, and the heading 3"),
    ] {
        std::fs::write(&path, table).unwrap();
        let said = load(&path, None)
            .map_or_else(|error| format!("{error:#}"), |read| read[0].fault.clone().unwrap());
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn what_copying_and_exporting_leave_behind_is_overlooked() {
    let expected = [
        json!({"id": "1", "video": "a.mp4", "text": "Which café?", "answer": r#"Text("é")"#, "spans": [[1.5, 90.0]]}),
    ];
    let record = r#"{"id": 1, "video": "a.mp4", "question": "Which\u00a0cafe\u0301?", "answer": "e\u0301", "spans": [["1.5", "1:30"]]}"#;
    let table =
        "```csv\nid,video,question,answer,spans\n1.0,a.mp4,Which café?,é,\"[[1.5,90]]\"\n```";
    assert_eq!(read(&[("q.jsonl", &format!("```json\n# draft\n{record},\n```\n"))]), expected);
    assert_eq!(read(&[("q.jsonl", &record.replace(", ", ",\r\n  "))]), expected);
    assert_eq!(read(&[("q.csv", table)]), expected);
}
