//! Indexing and searching folders, and saving clips.

use std::fs;

use serde_json::{Value, json};

use crate::scratch::{INDEX, Scratch, VIDEO};

const SHORT: &str = "numbered/b-frames.mp4";

/// The video of shapes with its index, in a folder of its own.
fn library() -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.path("videos/art")).unwrap();
    for name in [VIDEO, INDEX, "shapes.srt"] {
        fs::rename(scratch.path(name), scratch.path("videos/art").join(name)).unwrap();
    }
    scratch
}

fn search(scratch: &Scratch, arguments: &[&str]) -> Value {
    scratch.probe(&[&["search", "videos", "--json"], arguments].concat()).json()
}

fn place(hit: &Value) -> Value {
    json!([hit["video"], hit["by"], hit["start"], hit["end"], hit["good"]])
}

#[test]
fn a_folder_is_indexed_past_a_bad_file_and_only_once() {
    let scratch = library();
    scratch.write("videos/broken.mp4", "no video");
    scratch.copy(SHORT, "videos/new one.MP4");
    for name in ["notes.txt", "code.ts", "song.mp3", "._new one.MP4", ".trash/old.mp4"] {
        scratch.write(&format!("videos/{name}"), "passed over");
    }
    for bin in ["@eaDir/a.mp4", "art/#recycle", "@Recycle", "$Recycle.Bin/S-1-5", "__MACOSX"] {
        scratch.copy(SHORT, &format!("videos/{bin}/copy.mp4"));
    }
    std::os::unix::fs::symlink("..", scratch.path("videos/art/up")).unwrap();
    for counts in ["1 indexed, 1 already", "0 indexed, 2 already"] {
        let ran = scratch.probe(&["index", "videos"]);
        ran.failed_with(&["broken.mp4 is not a video", "1 sound file"]);
        let ending =
            format!("failed: videos/broken.mp4\n3 videos: {counts} up to date, 1 failed\n");
        assert!(ran.stdout.ends_with(&ending), "{ran:?}");
    }
    fs::create_dir(scratch.path("empty")).unwrap();
    scratch.probe(&["index", "empty"]).failed_with(&["there is no video in empty"]);
    assert_eq!(scratch.probe(&["index", "videos", "-o", "all.probe"]).status, Some(2));
}

#[test]
fn shards_index_each_video_once() {
    let scratch = Scratch::new().without_models();
    for name in ["a", "b", "c"] {
        scratch.copy(VIDEO, &format!("videos/{name}.mp4"));
        fs::copy(scratch.path(INDEX), scratch.path(&format!("videos/{name}.mp4.probe"))).unwrap();
    }
    let share = |shard: &str| {
        let ran = scratch.probe(&["index", "videos", "--shard", shard]);
        ran.succeeded()
            .lines()
            .filter_map(|line| line.strip_prefix("videos/")?.chars().next())
            .collect::<String>()
    };
    assert_eq!(["1/2", "2/2", "4/4"].map(share), ["ac", "b", ""]);
}

#[test]
fn moments_are_ranked_across_videos_by_picture_and_by_subtitles() {
    let scratch = library();
    scratch.copy(SHORT, "videos/bars.mp4");
    scratch
        .write("videos/bars.srt", "1\n00:00:01,000 --> 00:00:02,000\nGreen triangles are next.\n");
    scratch.write("videos/broken.mp4", "no video");
    let found = search(&scratch, &["a green triangle", "-n", "2"]);
    assert_eq!(
        found["hits"].as_array().unwrap().iter().map(place).collect::<Value>(),
        json!([
            ["videos/bars.mp4", "subtitles", 1.0, 2.0, true],
            ["videos/art/shapes.mp4", "picture", 6.2, 9.0, true]
        ])
    );
    assert_eq!(found["skipped"][0]["video"], "videos/broken.mp4");
    let script = r#"print(search_in_shots("a green triangle")[0].score);"#;
    let score = scratch.probe(&["run", "videos/art/shapes.mp4", "-e", script]).json();
    assert_eq!(found["hits"][1]["score"], score);

    let absent = scratch.probe(&["search", "videos", "an elephant", "-n", "1"]);
    assert!(absent.succeeded().contains("(weak) picture at"), "{absent:?}");
    absent.said(&["nothing matches well"]);
}

#[test]
fn a_picture_finds_its_like() {
    let scratch = library();
    scratch.probe(&["frame", "videos/art/shapes.mp4", "4", "-o", "example.jpg"]).succeeded();
    fs::rename(scratch.path("example.jpg"), scratch.path("misnamed.png")).unwrap();
    let found = search(&scratch, &["--image", "misnamed.png"]);
    assert_eq!(
        place(&found["hits"][0]),
        json!(["videos/art/shapes.mp4", "picture", 3.0, 6.2, true])
    );
    scratch
        .probe(&["search", "videos", "--image", "videos/art/shapes.srt"])
        .failed_with(&["PNG or JPEG"]);
}

#[test]
fn each_index_is_scored_with_the_network_that_made_it() {
    let scratch = Scratch::unindexed();
    let qualities = ["dense", "fast", "normal"];
    for quality in qualities {
        let video = format!("videos/{quality}.mp4");
        scratch.copy("numbered/one-frame.mp4", &video);
        scratch.probe(&["index", &video, "--quality", quality]).succeeded();
    }
    scratch.probe(&["frame", "videos/dense.mp4", "0", "-o", "example.png"]).succeeded();
    let text = "black and white stripes ".repeat(20);
    let by_text = scratch.probe(&["search", "videos", "--json", &text]);
    assert_eq!(by_text.stderr.matches("too long for the encoder").count(), 1, "{by_text:?}");
    let (by_text, by_image) = (by_text.json(), search(&scratch, &["--image", "example.png"]));
    for quality in qualities {
        let video = format!("videos/{quality}.mp4");
        let score = |found: &Value| {
            let mut hits = found["hits"].as_array().unwrap().iter();
            hits.find(|hit| hit["video"] == video).unwrap()["score"].as_f64().unwrap()
        };
        // A crop is embedded afresh and scaled as a file is, so the whole of it is the example.
        let script = format!(
            "let example = crop(get_frame_at(0), [0, 0, 1, 1]);
             print(to_json([{text:?}, example].map(|query| search_in_shots(query)[0].score)));"
        );
        let scripted = scratch.probe(&["run", &video, "-e", &script]).json();
        assert_eq!(json!([score(&by_text), score(&by_image)]), scripted, "{quality}");
    }
}

#[test]
fn an_outdated_index_is_never_searched() {
    let scratch = library().without_models();
    let said = |words| scratch.probe(&["search", "videos", words, "--by", "subtitles"]);
    assert_eq!(
        said("hardest to paint").succeeded(),
        "videos/art/shapes.mp4  0:03-0:06   1.000  subtitles: This one was the hardest to paint, said Mara."
    );
    scratch.write("videos/art/shapes.srt", "1\n00:00:01,000 --> 00:00:02,000\nAll new.\n");
    said("hardest to paint").said(&["the subtitles have changed", "nothing matches"]);
    // Without a model the changed video cannot be indexed again.
    scratch.copy(SHORT, "videos/art/shapes.mp4");
    said("all new").failed_with(&["shapes.mp4 is left out", "no video could be searched"]);
}

#[test]
fn an_index_is_searched_without_its_video_but_gives_no_clip() {
    let scratch = Scratch::new().without_models();
    scratch.copy("formats/index-1.probe", "videos/gone.mp4.probe");
    let words = ["money", "--by", "subtitles"];
    assert_eq!(place(&search(&scratch, &words)["hits"][0])[2], 9.5);
    fs::remove_file(scratch.path(VIDEO)).unwrap();
    scratch
        .run("final_answer(1, [0]);", &["--save-clips", "clips"])
        .failed_with(&["a clip needs the video"]);
}

#[test]
fn hits_and_evidence_are_saved_as_clips() {
    let scratch = library().without_models();
    let found = search(&scratch, &["money", "--by", "subtitles", "--save-clips", "out/hits"]);
    assert_eq!(found["hits"][0]["clip"], "out/hits/01-shapes-0m09s-0m11s.mp4");

    let run = |folder| {
        let script = "final_answer(1, [[3, 4], get_frame_at(15), 44]);";
        scratch.probe(&[
            "run",
            "videos/art/shapes.mp4",
            "-e",
            script,
            "--json",
            "--save-clips",
            folder,
        ])
    };
    let clips = run("out").json()["clips"].clone();
    assert_eq!(
        clips,
        json!([
            "out/01-shapes-0m03s-0m04s.mp4",
            "out/02-shapes-0m15s-0m17s.mp4",
            "out/03-shapes-0m44s-0m44s.mp4"
        ])
    );
    for clip in clips.as_array().unwrap().iter().chain([&found["hits"][0]["clip"]]) {
        assert_eq!(&fs::read(scratch.path(clip.as_str().unwrap())).unwrap()[4..8], b"ftyp");
    }
    fs::create_dir_all(scratch.path("taken/01-shapes-0m03s-0m04s.mp4")).unwrap();
    let partial = run("taken");
    partial.failed_with(&["cannot save taken/01-", "saved taken/02-", "not every clip"]);
    assert!(partial.stdout.contains(r#""answer":1"#), "{partial:?}");
    run("videos/art/shapes.srt").failed_with(&["cannot save clips in videos/art/shapes.srt"]);
}
