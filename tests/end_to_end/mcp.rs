//! `probe mcp`, spoken to line by line. `tests/clients/test_mcp.py` uses the official client.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::fs::symlink;
use std::process::{Child, ChildStdout};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::scratch::{INDEX, Scratch, VIDEO};

struct Host {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u64,
}

impl Host {
    fn start(scratch: &Scratch, arguments: &[&str]) -> Self {
        let mut server = scratch.command(&[&["mcp"], arguments].concat()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut host = Self { server, lines, last_id: 0 };
        let client = json!({"name": "test", "version": "1"});
        host.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        host.send(json!({"method": "notifications/initialized"}));
        host
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap()
    }

    fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        std::iter::repeat_with(|| self.receive()).find(|reply| reply["id"] == id).unwrap()["result"]
            .take()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let text =
            result["content"].as_array().unwrap().iter().filter_map(|part| part["text"].as_str());
        let text = text.collect::<Vec<_>>().join("\n");
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn cell(&mut self, code: &str) -> Result<String, String> {
        self.call("run_cell", json!({"video": VIDEO, "code": code}))
    }

    fn leave(mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
    }
}

#[track_caller]
fn holds(text: String, phrase: &str) {
    assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
}

#[test]
fn each_answer_closes_a_recording_that_replays_and_the_variables_stay() {
    let scratch = Scratch::new().without_models();
    let mut host = Host::start(&scratch, &[]);
    let recording = |text: String| {
        text.lines().find_map(|line| line.strip_prefix("Recording: ")).unwrap().to_owned()
    };
    holds(host.cell("let shots = get_shots(); shots.len()").unwrap(), "\n7\n");
    holds(host.cell("print(shots[9])").unwrap_err(), "cell 2");
    let first = recording(host.cell("final_answer(1, [shots[1]]);").unwrap());
    let second = json!({"video": "./shapes.mp4", "code": "print(\"so\"); final_answer(shots.len());", "question": "How many?"});
    let second = recording(host.call("run_cell", second).unwrap());
    host.call("look", json!({"video": INDEX, "frames": "shots[0].keyframe"})).unwrap();
    host.leave();

    let replay = |path: &str| scratch.probe(&["replay", path, "--json"]).json();
    assert_eq!(
        (&replay(&first)["answer"], &replay(&first)["evidence"]),
        (&json!(1), &json!([[3.0, 6.2]]))
    );
    let replayed = replay(&second);
    assert_eq!(
        [&replayed["answer"], &replayed["output"], &replayed["usage"]["cells"]],
        [&json!(7), &json!("so\n"), &json!(1)]
    );
    let runs = fs::read_dir(scratch.path("state/probe/runs")).unwrap();
    let others: Vec<String> = runs
        .map(|run| run.unwrap().path().display().to_string())
        .filter(|run| ![&first, &second].contains(&run))
        .collect();
    let [unanswered] = &others[..] else { panic!("{others:?}") };
    assert_eq!(
        (&replay(unanswered)["answer"], &replay(unanswered)["usage"]["frames"]),
        (&Value::Null, &json!(1))
    );

    holds(scratch.probe(&["report", &second]).stdout, "<h1 dir=\"auto\">How many?</h1>");
    scratch.write("again.rhai", scratch.probe(&["replay", &second, "--emit-script"]).succeeded());
    assert_eq!(scratch.probe(&["run", VIDEO, "again.rhai"]).succeeded(), "so\n7");
    scratch.probe(&["replay", unanswered, "--emit-script"]).failed_with(&["an earlier answer"]);
}

#[test]
fn frames_come_as_images_after_their_times() {
    let scratch = Scratch::new().without_models();
    let mut host = Host::start(&scratch, &["--lang", "lua"]);
    let mut look = |mut arguments: Value| {
        arguments["video"] = json!(VIDEO);
        let result = host.ask("tools/call", json!({"name": "look", "arguments": arguments}));
        let seen = |pair: &[Value]| {
            let jpeg = BASE64_STANDARD.decode(pair[1]["data"].as_str().unwrap()).unwrap();
            let picture = image::load_from_memory(&jpeg).unwrap().into_rgb8();
            let centre =
                picture[(picture.width() / 2, picture.height() / 2)].0.map(|level| level > 128);
            (pair[0]["text"].as_str().unwrap().to_owned(), picture.width(), centre)
        };
        result["content"].as_array().unwrap().chunks(2).map(seen).collect::<Vec<_>>()
    };
    let (red, blue) = ([true, false, false], [false, false, true]);
    assert_eq!(
        look(json!({"times": [1.5, "0:04"]})),
        [("1.5 s (0:01)".into(), 480, red), ("4 s (0:04)".into(), 480, blue)]
    );
    assert_eq!(
        look(json!({"frames": "crop(get_frame_at(4), {0.25, 0, 0.5, 1})"})),
        [("4 s (0:04), cropped to [0.25,0.0,0.5,1.0]".into(), 240, blue)]
    );
    for (mut arguments, complaint) in [
        (json!({"times": [45]}), "outside the video"),
        (json!({"times": ["soon"]}), "not a time"),
        (json!({"time": 3}), "unknown field `time`"),
        (json!({}), "either `times` or `frames`"),
        (json!({"frames": "get_overview(17)"}), "limit of 16"),
        (json!({"frames": "get_shots()"}), "expected frames"),
    ] {
        arguments["video"] = json!(VIDEO);
        holds(host.call("look", arguments).unwrap_err(), complaint);
    }
    host.leave();
}

#[test]
fn a_hosts_own_arguments_are_passed_over() {
    let scratch = Scratch::new().without_models();
    let mut host = Host::start(&scratch, &[]);
    let plain = host.call("list_videos", json!({}));
    assert_eq!(host.call("list_videos", json!({"wait_for_previous": true})), plain);
    let said =
        host.call("run_cell", json!({"video": VIDEO, "code": "6 * 7", "sessionId": "s"})).unwrap();
    holds(said.clone(), "\n42\n");
    holds(said, "ignored the unknown field `sessionId`");
    host.leave();
}

#[test]
fn nothing_outside_the_folder_is_served() {
    let scratch = Scratch::new().without_models();
    for name in ["good", "index", "sidecar", "chosen", "dangling"] {
        scratch.copy(VIDEO, &format!("served/{name}.mp4"));
        if !["index", "dangling"].contains(&name) {
            scratch.copy("formats/index-1.probe", &format!("served/{name}.mp4.probe"));
        }
    }
    scratch.copy("formats/index-1.probe", "served/disguised.mp4");
    scratch.write("private.srt", "1\n00:00:01,000 --> 00:00:02,000\nA secret.\n");
    scratch.probe(&["index", "served/chosen.mp4", "--subtitles", "private.srt"]).succeeded();
    for (target, link) in [
        (VIDEO, "served/link.mp4"),
        ("", "served/up"),
        (INDEX, "served/index.mp4.probe"),
        ("new.probe", "served/dangling.mp4.probe"),
        ("private.srt", "served/sidecar.srt"),
        ("served/good.mp4", "back.mp4"),
    ] {
        symlink(scratch.path(target), scratch.path(link)).unwrap();
    }

    let mut host = Host::start(&scratch, &["served"]);
    let absolute = scratch.path(VIDEO).display().to_string();
    for (video, complaint) in [
        ("../shapes.mp4", "nothing outside"),
        ("../missing.mp4", "nothing outside"),
        (&absolute, "nothing outside"),
        ("link.mp4", "nothing outside"),
        ("up/shapes.mp4", "nothing outside"),
        ("up/back.mp4", "nothing outside"),
        ("index.mp4", "leads outside"),
        ("dangling.mp4", "leads outside"),
        ("disguised.mp4", "is an index"),
        ("sidecar.mp4", "outside the served folder"),
        ("chosen.mp4", "outside the served folder"),
    ] {
        holds(host.call("index_video", json!({"video": video})).unwrap_err(), complaint);
        holds(
            host.call("run_cell", json!({"video": video, "code": "subtitles"})).unwrap_err(),
            complaint,
        );
        holds(host.call("look", json!({"video": video, "times": [1]})).unwrap_err(), complaint);
    }
    holds(host.call("list_videos", json!({"folder": "up"})).unwrap_err(), "nothing outside");
    let list = host.call("list_videos", json!({})).unwrap();
    assert!(!list.contains("link.mp4") && !list.contains("shapes.mp4"), "{list}");
    holds(list, "\"good.mp4\": indexed, 0:44 long");
    host.leave();
}

#[test]
fn a_cancelled_cell_stops_and_the_variables_stay() {
    let scratch = Scratch::new().without_models();
    let mut host = Host::start(&scratch, &["--timeout", "1000000"]);
    host.cell("let kept = 5;").unwrap();
    let endless = json!({"video": VIDEO, "code": "kept = 6; get_video_info(); loop {}"});
    let id = host.begin("tools/call", json!({"name": "run_cell", "arguments": endless}));
    let recording =
        fs::read_dir(scratch.path("state/probe/runs")).unwrap().next().unwrap().unwrap().path();
    while !fs::read_to_string(&recording).unwrap().contains(r#""name":"get_video_info""#) {
        holds(host.call("list_videos", json!({})).unwrap(), "1 video");
    }
    host.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
    holds(host.cell("```rhai\nkept\n```").unwrap(), "\n5\n");

    scratch.write("shapes.srt", "1\n00:00:01,000 --> 00:00:02,000\nNew words.\n");
    let after = host.cell("subtitles[0].text").unwrap();
    holds(after.clone(), "New words.");
    holds(after, "the variables are gone");
    host.leave();
}

#[test]
fn cancelling_ends_the_wait_for_a_busy_server() {
    let (scratch, vlm) = (Scratch::new().without_models(), crate::busy_servers::busy_for("119s"));
    let mut host = Host::start(&scratch, &vlm.as_vlm());
    let asking = json!({"video": VIDEO, "code": r#"vlm_query("?", get_frame_at(1))"#});
    let id = host.begin("tools/call", json!({"name": "run_cell", "arguments": asking}));
    while vlm.requests().is_empty() {
        holds(host.call("list_videos", json!({})).unwrap(), "1 video");
    }
    host.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
    holds(host.cell("2 + 3").unwrap(), "5");
    assert_eq!(vlm.requests().len(), 1);
    host.leave();
}

#[test]
fn the_reference_follows_the_flags_and_an_answer_outlasts_the_budget() {
    let scratch = Scratch::new().without_models();
    let mut host = Host::start(&scratch, &["--without", "search", "--max-seconds", "0.001"]);
    let reference = host.cell("help").unwrap();
    assert!(
        reference.contains("`zoom(target, context=0, n=5)`")
            && !reference.contains("search_in_shots")
    );
    let tools = host.ask("tools/list", json!({}))["tools"].take();
    assert!(tools[3]["description"].as_str().unwrap().ends_with(&reference));
    // The first may be the one during which the time runs out.
    let _ = host.cell("loop { if get_shots().len() > 0 { break; } }");
    holds(host.cell("final_answer(3)").unwrap(), "Answer: 3");
    host.leave();
    scratch.probe(&["mcp", VIDEO]).failed_with(&["is not a folder"]);
    scratch.probe(&["mcp", "--subtitles", "shapes.srt"]).failed_with(&["goes with one video"]);
    assert_eq!(scratch.probe(&["mcp"]).succeeded(), "");
}

#[test]
fn one_call_finds_the_video_that_shows_a_thing_and_cells_span_the_folder() {
    let scratch = crate::folder_runs::library();
    let mut host = Host::start(&scratch, &["videos"]);
    let call =
        json!({"name": "search", "arguments": {"query": "a crescent moon at night", "n": 3}});
    let content = host.ask("tools/call", call)["content"].take();
    assert_eq!(content[0]["text"], r#"Good hits in 1 of 2 videos: ["art/shapes.mp4"]."#);
    assert_eq!(content[2]["type"], "image");
    holds(content.to_string(), "broken.mp4 is left out");

    let code = r#"let hit = search_all("a green triangle")[0]; get_videos().len()"#;
    holds(host.call("run_cell", json!({"code": code})).unwrap(), "\n2");
    holds(host.call("look", json!({"frames": "zoom(hit, 0, 1)"})).unwrap(), "art/shapes.mp4");
    holds(
        host.call("search", json!({"query": "a", "folder": ".."})).unwrap_err(),
        "nothing outside",
    );
    host.leave();
}
