//! The `text` track and its functions, with the conversions of PP-OCRv6 that `make test` fetches.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tiny_http::{Header, Response, Server};

use crate::scratch::{INDEX, Scratch, VIDEO};

const DETECTOR: &str = "PP-OCRv6_det_small.onnx";
const RECOGNISER: &str = "PP-OCRv6_rec_small.onnx";
const READ_SLIDE: &str = "print(to_json(read_text(get_frame_at(10)).map(|line| line.text)))";

pub fn ocr() -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/ocr");
    assert!(folder.join(DETECTOR).is_file(), "the OCR model is missing; run `make target/ocr`");
    folder
}

fn with_ocr(scratch: Scratch) -> Scratch {
    scratch.with_variable("PROBE_OCR", ocr().to_str().unwrap())
}

fn slide() -> Value {
    json!(["Budget 2031", "Total is 740 euros"])
}

#[test]
fn each_line_of_a_talk_is_stored_once_with_its_times_and_is_found() {
    let scratch = with_ocr(Scratch::unindexed());
    scratch.copy("talk.mp4", VIDEO);
    let index = ["index", VIDEO, "--quality", "fast", "--with", "text"];
    let ran = scratch.command(&index).env("PROBE_STAGE_TIMES", "1").output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    let stages = String::from_utf8(ran.stderr).unwrap();
    let detections = stages.lines().find(|line| line.contains("finding text")).unwrap();
    let detections: usize = detections.rsplit(' ').next().unwrap().parse().unwrap();
    assert!(detections < 36, "the detector ran on {detections} of 64 pictures");

    let expected = json!([
        [0.0, 32.0, "clock"],
        [0.0, 20.0, "Budget review"],
        [4.5, 20.0, "Travel costs went down"],
        [7.0, 16.0, "Total is 740 euros"],
        [16.0, 20.0, "Total is 790 euros"],
        [20.0, 26.0, "cargo build --release"],
        [22.5, 26.0, "error E4821 the disk is full"],
        [28.5, 30.0, "Harbour at dawn"],
    ]);
    let stored = "get_screen_text().map(|line| [line.start, line.end, line.label ?? line.text])";
    assert_eq!(scratch.value(stored), expected);
    assert!(scratch.probe(&index).succeeded().ends_with("(already up to date)"));

    let reread = r#"let line = search_screen_text("E4821")[0];
        read_text(crop(get_frame_at(line.start), line.box)).map(|read| read.text)"#;
    assert_eq!(scratch.value(reread), json!(["error E4821 the disk is full"]));

    let hit = &scratch.probe(&["search", VIDEO, "error E4821", "--json"]).json()["hits"][0];
    assert_eq!([&hit["by"], &hit["time"]], [&json!("text"), &json!(22.5)]);

    // From here on no model is needed.
    let scratch = scratch.with_variable("PROBE_OCR", "").without_models();
    let search = |pattern: &str| {
        let found = format!("search_screen_text({pattern:?}).map(|line| [line.start, line.exact])");
        scratch.run(&format!("print(to_json({found}))"), &[])
    };
    assert_eq!(search(r"\d{3} euros").json(), json!([[7.0, true], [16.0, true]]));
    assert_eq!(search("error E4822").json(), json!([]));
    let forgiven = search("harbor at dawn");
    assert_eq!(forgiven.json(), json!([[28.5, false]]));
    forgiven.said(&["differ by a letter"]);
    let in_lua = scratch.run("print(#get_screen_text(21, 22))", &["--lang", "lua"]);
    assert_eq!(in_lua.succeeded(), "2");

    scratch.probe(&["info", VIDEO, "--html", "-o", "board.html"]).succeeded();
    assert!(scratch.read("board.html").contains("error E4821 the disk is full"));
}

#[test]
fn an_old_index_gains_the_track_on_first_use_and_only_then() {
    let scratch = with_ocr(Scratch::new());
    let old = fs::read(scratch.path(INDEX)).unwrap();
    assert_eq!(scratch.run(READ_SLIDE, &[]).json(), slide());
    scratch.probe(&["info", VIDEO, "--html", "-o", "board.html"]).succeeded();
    scratch.run(r#"search_screen_text(" ")"#, &[]).failed_with(&["is empty"]);
    assert_eq!(fs::read(scratch.path(INDEX)).unwrap(), old);

    let script = "print(to_json(get_screen_text(10, 11).map(|line| line.text)))";
    let first = scratch.run(script, &[]);
    assert_eq!(first.json(), slide());
    first.said(&["no track `text` yet"]);
    let second = scratch.run(script, &[]);
    assert_eq!((second.json(), &second.stderr[..]), (slide(), ""));
}

#[test]
fn a_model_that_is_missing_or_wrong_is_named_with_the_remedy() {
    let scratch = Scratch::new().without_models();
    let wanted = ["PP-OCRv6_small_det_onnx", "inference.onnx", "--ocr", "rec/inference.yml"];
    scratch.run(READ_SLIDE, &[]).failed_with(&wanted);
    scratch.probe(&["index", VIDEO, "--with", "text"]).failed_with(&wanted);

    let read = || scratch.run(READ_SLIDE, &["--ocr", "own"]);
    scratch.write("own/det.onnx", fs::read(ocr().join(DETECTOR)).unwrap());
    read().failed_with(&["has no recogniser", "PP-OCRv6_small_rec_onnx"]);
    scratch.write("own/rec/inference.onnx", "no network");
    read().failed_with(&["rec/inference.onnx is damaged"]);
    scratch.write("own/rec/inference.onnx", as_published().0);
    read().failed_with(&["does not list its characters", "inference.yml"]);
    scratch.write("own/rec/inference.yml", "PostProcess:\n  character_dict: [a, b]\n");
    read().failed_with(&["18710 classes", "2 characters"]);
}

/// The recogniser with no characters in its metadata, and the YAML file that lists them.
fn as_published() -> (Vec<u8>, String) {
    let mut network = fs::read(ocr().join(RECOGNISER)).unwrap();
    let key = b"\x0a\x09character\x12";
    let at = network.windows(key.len()).rposition(|bytes| bytes == key).unwrap();
    network[at + 2] = b'_';
    let (length, rest) = network[at + key.len()..].split_at(3);
    let length = length.iter().rev().fold(0, |sum, byte| sum << 7 | usize::from(byte & 127));
    let characters = str::from_utf8(&rest[..length]).unwrap().lines();
    let items: Vec<_> =
        characters.map(|own| format!("  - '{}'\n", own.replace('\'', "''"))).collect();
    let yaml =
        format!("PostProcess:\n  name: CTCLabelDecode\n  character_dict:\n{}", items.concat());
    (network, yaml)
}

#[test]
fn the_publishers_files_are_downloaded_once() {
    let (recogniser, yaml) = as_published();
    let served = [
        ("det", "inference.onnx", fs::read(ocr().join(DETECTOR)).unwrap()),
        ("rec", "inference.onnx", recogniser),
        ("rec", "inference.yml", yaml.into_bytes()),
    ];
    let server = Server::http("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let file = served.iter().find(|(kind, name, _)| {
                let repository = format!("/PaddlePaddle/PP-OCRv6_small_{kind}_onnx/resolve/");
                request.url().starts_with(&repository) && request.url().ends_with(name)
            });
            let body = file.map_or(&[][..], |(.., body)| body);
            let header = |name: &str, value: &str| Header::from_bytes(name, value).unwrap();
            let response = Response::from_data(body)
                .with_chunked_threshold(usize::MAX)
                .with_status_code(if file.is_some() { 200 } else { 404 })
                .with_header(header("x-repo-commit", "c0ffee"))
                .with_header(header("etag", &format!("{:x}", Sha256::digest(body))));
            request.respond(response).unwrap();
        }
    });
    let offline = Scratch::new().without_models();
    let mut download = offline.command(&["run", VIDEO, "-e", READ_SLIDE]);
    let ran = download.env("HF_HUB_OFFLINE", "0").env("HF_ENDPOINT", endpoint).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    assert_eq!(offline.run(READ_SLIDE, &[]).json(), slide());
}

#[test]
fn a_search_reads_one_video_and_finds_the_second_at_which_a_line_came() {
    let scratch = with_ocr(Scratch::new());
    let found = scratch.probe(&["search", VIDEO, "740 euros", "--json"]);
    found.said(&["no track `text` yet"]);
    let hit = &found.json()["hits"][0];
    assert_eq!(json!([hit["by"], hit["time"], hit["good"]]), json!(["text", 9.0, true]));
    let all = scratch.value(r#"search_all("740 euros", 2).map(|hit| hit.by)"#);
    assert_eq!(all, json!(["text", "picture"]));

    let unread = Scratch::new().with_variable("PROBE_OCR", "no such model");
    let found = unread.probe(&["search", VIDEO, "a green triangle", "-n", "1"]);
    found.said(&["the text on screen is not searched"]);
    assert!(found.succeeded().contains("0:06-0:09"), "{found:?}");
    unread.probe(&["search", VIDEO, "euros", "--by", "text"]).failed_with(&["no such model"]);
}
