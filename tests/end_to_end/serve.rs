//! `probe serve`, through its JSON routes. `tests/clients/test_serve.py` uses its pages.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::folder_runs::library;
use crate::mock::{Mock, cell};
use crate::scratch::{Scratch, VIDEO, fixture};

struct Served {
    server: Child,
    origin: String,
    client: ureq::Agent,
}

impl Served {
    fn start(scratch: &Scratch, flags: &[&str]) -> Self {
        let mut command = scratch.command(&[&["serve", "videos", "--port", "0"], flags].concat());
        let mut server = command.stderr(Stdio::null()).spawn().unwrap();
        let address =
            BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let client = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build();
        let served = Self {
            server,
            origin: address.trim_end_matches('/').to_owned(),
            client: client.into(),
        };
        served.wait_for("/api/videos", |listing| listing["scanned"] == true);
        served
    }

    fn get(&self, path: &str, headers: &[(&str, &str)]) -> (u16, Vec<u8>) {
        let request = self.client.get(format!("{}{path}", self.origin));
        let request = headers.iter().fold(request, |own, &(name, value)| own.header(name, value));
        let mut response = request.call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_vec().unwrap())
    }

    #[track_caller]
    fn json(&self, path: &str) -> Value {
        let (status, body) = self.get(path, &[]);
        assert_eq!(status, 200, "{path}: {}", String::from_utf8_lossy(&body));
        serde_json::from_slice(&body).unwrap()
    }

    fn post(&self, path: &str, body: &[u8]) -> Value {
        let mut response = self.client.post(format!("{}{path}", self.origin)).send(body).unwrap();
        serde_json::from_slice(&response.body_mut().read_to_vec().unwrap()).unwrap()
    }

    #[track_caller]
    fn refuses(&self, path: &str, status: u16, phrase: &str) {
        let (given, body) = self.get(path, &[]);
        let body = String::from_utf8_lossy(&body);
        assert!(given == status && body.contains(phrase), "{path}: {given} {body}");
    }

    /// The deadline only ends a test that would hang.
    #[track_caller]
    fn wait_for(&self, path: &str, is_reached: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        loop {
            let value = self.json(path);
            if is_reached(&value) {
                return value;
            }
            assert!(started.elapsed() < Duration::from_secs(1200), "{value}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    #[track_caller]
    fn wait_until_ready(&self, count: usize) -> Value {
        self.wait_for("/api/videos", |listing| listing["ready"] == count)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

fn places(results: &Value) -> Vec<Value> {
    let hits = results["hits"].as_array().unwrap().iter();
    hits.map(|hit| json!([hit["video"], hit["by"], hit["start"], hit["probability"]])).collect()
}

#[test]
fn it_indexes_past_a_bad_file_and_follows_files_that_come_and_go() {
    let scratch = library();
    let served = Served::start(&scratch, &[]);
    let broken = &served.wait_until_ready(2)["videos"][1];
    assert_eq!(broken["state"], "failed");
    assert!(broken["error"].as_str().unwrap().contains("not a video"), "{broken}");
    let best = |query: &str| places(&served.json(&format!("/api/search?{query}"))).remove(0);
    assert_eq!(best("q=a+green+triangle")[2], 6.2);
    assert_eq!(best("q=money&by=subtitles&folder=art")[2], 9.5);
    assert_eq!(best("like=art/shapes.mp4&time=1")[2], 15.0);
    let sent = served.post("/api/example", &fs::read(fixture("reference/circle-512.png")).unwrap());
    assert_eq!(
        best(&format!("example={}", sent["example"].as_str().unwrap()))[0],
        "art/shapes.mp4"
    );

    scratch.copy("clips/beeps.avi", "videos/broken.mp4");
    served.wait_until_ready(3);
    fs::remove_file(scratch.path("videos/field.mp4")).unwrap();
    served.refuses("/video?video=field.mp4", 404, "moved or deleted");
    served.refuses("/media/file?video=field.mp4", 404, "moved or deleted");
    served.wait_until_ready(2);

    let port = served.origin.rsplit(':').next().unwrap();
    scratch.probe(&["serve", "videos", "--port", port]).failed_with(&["is in use", "--port"]);
    scratch.probe(&["serve", VIDEO]).failed_with(&["is not a folder"]);
}

#[test]
fn other_sites_other_folders_and_bad_requests_are_refused() {
    let scratch = Scratch::new().without_models();
    scratch.copy(VIDEO, "videos/shapes.mp4");
    scratch.copy("shapes.srt", "videos/shapes.srt");
    scratch.copy("formats/index-1.probe", "videos/shapes.mp4.probe");
    symlink(scratch.path(VIDEO), scratch.path("videos/link.mp4")).unwrap();
    scratch.run("final_answer(1);", &["--record", "state/probe/runs/outside.jsonl"]).succeeded();
    let served = Served::start(&scratch, &[]);
    assert_eq!(served.json("/api/videos")["total"], 1);

    let status = |headers: &[_]| served.get("/api/videos", headers).0;
    assert_eq!(status(&[("origin", &served.origin)]), 200);
    for foreign in [
        ("host", "rebound.example"),
        ("origin", "http://other.example"),
        ("sec-fetch-site", "cross-site"),
    ] {
        assert_eq!(status(&[foreign]), 403, "{foreign:?}");
    }
    let outside = scratch.path(VIDEO).display().to_string();
    for name in ["../shapes.mp4", "link.mp4", "shapes.srt", "shapes.mp4.probe", &outside] {
        served.refuses(&format!("/media/file?video={name}"), 404, "there is no video");
    }
    served.refuses("/api/videos?folder=..", 404, "nothing outside");
    served.refuses("/api/answer?id=outside", 404, "no question");
    served.refuses("/api/search?q=+", 400, "empty");
    served.refuses("/api/search?q=a&by=smell", 400, "subtitles");
    served.refuses("/media/frame?video=shapes.mp4&time=NaN", 400, "outside");
    served.refuses("/media/clip?video=shapes.mp4&start=5&end=2", 400, "no span");
    served.refuses("/api/export?video=shapes.mp4&track=shots&format=youtube", 400, "these do");
    assert!(
        served.post("/api/example", b"no picture")["error"]
            .as_str()
            .unwrap()
            .contains("PNG or JPEG")
    );

    let (status, bytes) = served.get("/media/file?video=shapes.mp4", &[("range", "bytes=4-7")]);
    assert_eq!((status, &bytes[..]), (206, &b"ftyp"[..]));
}

#[test]
fn a_question_can_be_stopped_and_its_answer_outlasts_the_server() {
    let llm =
        Mock::scripted(&[cell("print(`begun`); loop {}"), cell("final_answer(`blue`, [[3, 6]]);")]);
    let (scratch, flags) = (library(), [&llm.as_llm()[..], &["--timeout", "1000"]].concat());
    let served = Served::start(&scratch, &flags);
    let ask = || {
        let body =
            json!({"question": "Which colour?", "video": "art/shapes.mp4", "span": [3, 6.2]});
        served.post("/api/ask", body.to_string().as_bytes())["id"].as_str().unwrap().to_owned()
    };
    let endless = ask();
    let address = format!("/api/answer?id={endless}");
    served.wait_for(&address, |own| own["steps"].as_array().unwrap().contains(&json!("begun")));
    let next = format!("/api/answer?id={}", ask());
    assert_eq!(served.json(&next)["state"], "waiting");
    served.post("/api/stop", json!({"id": endless}).to_string().as_bytes());
    served.wait_for(&address, |own| own["state"] == "stopped");
    served.wait_for(&next, |own| own["state"] == "done");

    drop(served);
    let answer = Served::start(&scratch, &[]).json(&next);
    let fields = ["question", "answer", "evidence"].map(|key| &answer[key]);
    assert_eq!(
        json!(fields),
        json!(["Between 0:03 and 0:06: Which colour?", "blue", [[3.0, 6.0]]])
    );
}

#[test]
fn twenty_clients_are_served_while_it_indexes_and_a_kill_loses_no_index() {
    let scratch = library();
    (0..4).for_each(|nth| scratch.copy("retrieval.mp4", &format!("videos/more/{nth}.mp4")));
    let served = Served::start(&scratch, &[]);
    std::thread::scope(|scope| {
        for client in 0..20 {
            let served = &served;
            scope.spawn(move || {
                for path in [
                    format!("/search?q=circle+{}", client % 3),
                    format!("/media/frame?video=art/shapes.mp4&time={client}"),
                    format!("/media/piece?video=art/shapes.mp4&n={}", client % 11),
                    "/media/file?video=art/shapes.mp4".to_owned(),
                    "/".to_owned(),
                ] {
                    assert_eq!(served.get(&path, &[]).0, 200, "{path}");
                }
            });
        }
    });
    let ready =
        served.wait_for("/api/videos", |own| own["ready"].as_u64() >= Some(3))["ready"].take();
    drop(served);
    // With no model, it could not index anything again.
    let scratch = scratch.without_models();
    let again = Served::start(&scratch, &[]);
    assert!(again.json("/api/videos")["ready"].as_u64() >= ready.as_u64());
}

#[test]
fn a_library_large_enough_for_sketches_gives_the_hits_of_a_plain_search() {
    let scratch = Scratch::new();
    scratch.copy("retrieval.mp4", "videos/retrieval.mp4");
    scratch.copy("one-shot.mp4", "videos/field.mp4");
    scratch.copy("slides.mp4", "videos/0.mp4");
    scratch.copy(VIDEO, "videos/shapes.mp4");
    scratch.copy("shapes.srt", "videos/shapes.srt");
    scratch.probe(&["index", "videos"]).succeeded();
    for (nth, ending) in (1..70).flat_map(|nth| [(nth, "mp4"), (nth, "mp4.probe")]) {
        fs::copy(
            scratch.path(&format!("videos/0.{ending}")),
            scratch.path(&format!("videos/{nth}.{ending}")),
        )
        .unwrap();
    }
    let served = Served::start(&scratch, &[]);
    for query in ["a blue square", "a ball on the grass", "hardest to paint"] {
        let mut plain = scratch.probe(&["search", "videos", query, "-n", "3", "--json"]).json();
        for hit in plain["hits"].as_array_mut().unwrap() {
            hit["video"] = hit["video"].as_str().unwrap().trim_start_matches("videos/").into();
        }
        let sketched = served.json(&format!("/api/search?n=3&q={}", query.replace(' ', "+")));
        assert_eq!(places(&sketched), places(&plain), "{query}");
    }
}
