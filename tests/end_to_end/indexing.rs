use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use serde_json::{Value, json};

use crate::scratch::{INDEX, Scratch, VIDEO};

#[test]
fn the_main_job_works_from_nothing_with_the_real_models() {
    let scratch = Scratch::unindexed();
    let ran = scratch.run(r#"let hit = search_in_shots("a triangle")[0]; print(hit.start); print(vlm_query("What colour is the triangle?", zoom(hit, 0, 1)));"#, &[]);
    assert!(
        ran.succeeded().starts_with("6.2\n") && ran.stdout.to_lowercase().contains("green"),
        "{ran:?}"
    );
    ran.said(&["there is no index yet"]);
    assert_eq!(scratch.files(), [VIDEO, INDEX, "shapes.srt"]);

    // No cut is on a keyframe, two are slide changes, and the flash at 7.2 s is none.
    assert_eq!(
        scratch.value("get_shots().map(|s| s.start)"),
        json!([0.0, 3.0, 6.2, 9.0, 12.0, 15.0, 18.4])
    );
    let clusters = scratch.value("get_shots().map(|s| get_scenes()[s.scene_id].cluster_id)");
    assert!(clusters[0] == clusters[5] && clusters[0] != clusters[6], "{clusters}");
    let looks: Vec<f64> = serde_json::from_value(
        scratch.value(r#"[0.0] + score_frames("x").map(|f| f.time) + [44.0]"#),
    )
    .unwrap();
    assert!(looks.windows(2).all(|pair| pair[1] - pair[0] <= 10.0), "{looks:?}");
    assert!(scratch.probe(&["index", VIDEO]).succeeded().ends_with("(already up to date)"));
}

#[test]
fn a_changed_video_is_indexed_again_and_its_subtitle_stream_is_timed_from_its_first_frame() {
    let scratch = Scratch::new();
    fs::remove_file(scratch.path("shapes.srt")).unwrap();
    scratch.copy("numbered/subtitle-stream.mkv", VIDEO);
    let ran = scratch.run("print(to_json([get_video_info().subtitle_source, subtitles[0]]));", &[]);
    assert_eq!(
        ran.json(),
        json!(["stream 1", {"start": 0.5, "end": 2.5, "text": "Welcome to the tour."}])
    );
    ran.said(&["has changed since it was indexed"]);
}

#[test]
fn changed_subtitles_update_the_index_without_a_model() {
    let scratch = Scratch::new().without_models();
    scratch.write("shapes.srt", "00:00:01,000 --> 00:00:02,000\nCorrected.\n");
    assert_eq!(scratch.value("subtitles.map(|c| c.text)"), json!(["Corrected."]));

    scratch.write("other.srt", b"00:00:01,000 --> 00:00:02,000\nCaf\xe9\n");
    scratch
        .probe(&["index", VIDEO, "--subtitles", "other.srt"])
        .failed_with(&["other.srt", "--subtitle-encoding"]);
    scratch
        .probe(&["index", VIDEO, "--subtitles", "other.srt", "--subtitle-encoding", "latin1"])
        .succeeded();
    assert_eq!(
        scratch.value("subtitles.map(|c| c.text)"),
        json!(["Café"]),
        "the choice outlasts the sidecar"
    );
}

#[test]
fn an_index_works_moved_with_its_video_and_all_but_pictures_work_without_it() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("moved")).unwrap();
    fs::rename(scratch.path(VIDEO), scratch.path("moved/new name.mp4")).unwrap();
    fs::rename(scratch.path(INDEX), scratch.path("moved/new name.mp4.probe")).unwrap();
    let ran = scratch.probe(&["frame", "moved/new name.mp4.probe", "1", "-o", "a.png"]);
    assert_eq!((ran.succeeded(), ran.stderr.as_str()), ("", "wrote a.png\n"));

    fs::remove_file(scratch.path("moved/new name.mp4")).unwrap();
    let script = r#"print([get_shots().len(), subtitles.len(), search_in_shots("the moon")[0].shot_id]); vlm_query("?", get_frame_at(1));"#;
    let ran = scratch.probe(&["run", "moved/new name.mp4", "-e", script]);
    assert_eq!(ran.stdout, "[7, 5, 6]\n");
    ran.failed_with(&["pictures need the video"]);
}

/// Runs `probe` as one whom a folder's mode binds, which root otherwise is not.
fn probe_without_privilege(scratch: &Scratch, arguments: &[&str]) -> (String, String) {
    let mut command = scratch.command(arguments);
    // SAFETY: the closure makes one system call. It fails, harmlessly, for anyone but root.
    #[cfg(target_os = "linux")]
    unsafe {
        const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
        command.pre_exec(|| {
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0);
            Ok(())
        });
    }
    let output = command.env("XDG_CACHE_HOME", scratch.path("cache")).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|b| String::from_utf8(b).unwrap());
    assert!(output.status.success(), "{stderr}");
    (stdout, stderr)
}

#[test]
fn what_lies_in_a_read_only_folder_is_indexed_into_the_cache_and_found_there() {
    let scratch = Scratch::unindexed().without_models();
    scratch.copy("speech/cover-art.mp3", "disc/talk.mp3");
    scratch.copy(VIDEO, "disc/shapes.mp4");
    scratch.copy("formats/index-1.probe", "disc/shapes.mp4.probe");
    scratch.write("disc/shapes.srt", "00:00:01,000 --> 00:00:02,000\nCorrected.\n");
    let set_mode =
        |mode| fs::set_permissions(scratch.path("disc"), PermissionsExt::from_mode(mode));
    set_mode(0o555).unwrap();

    // One has no index, and the other an outdated one that cannot be replaced.
    for file in ["disc/talk.mp3", "disc/shapes.mp4"] {
        let (_, said) = probe_without_privilege(&scratch, &["index", file]);
        assert!(said.contains("its index goes in the cache"), "{said}");
        let (printed, _) = probe_without_privilege(&scratch, &["index", &format!("./{file}")]);
        assert!(printed.contains("cache/probe/") && printed.contains("up to date"), "{printed}");
    }
    let arguments = ["run", "disc/shapes.mp4", "-e", "print(subtitles[0].text)"];
    assert_eq!(probe_without_privilege(&scratch, &arguments), ("Corrected.\n".into(), "".into()));
    let cached = fs::read_dir(scratch.path("cache/probe/indexes")).unwrap();
    let index = cached.map(|entry| entry.unwrap().path().display().to_string()).min().unwrap();
    scratch.probe(&["frame", &index, "1", "-o", "a.png"]).succeeded();
    set_mode(0o755).unwrap();
}

#[test]
fn info_describes_and_frame_saves_the_picture_on_screen() {
    let scratch = Scratch::new().without_models();
    let info = scratch.probe(&["info", VIDEO, "--json"]).json();
    assert_eq!(
        [&info["duration"], &info["n_shots"], &info["format_version"]],
        [&json!(44.0), &json!(7), &json!(1)]
    );
    assert!(scratch.probe(&["info", INDEX]).succeeded().contains("5 cues from shapes.srt"));

    let corner = |time: &str| {
        scratch
            .probe(&["frame", VIDEO, time, "--crop", "0,0,0.25,0.5", "-o", "corner.png"])
            .succeeded();
        let picture = image::open(scratch.path("corner.png")).unwrap().into_rgb8();
        assert_eq!(picture.dimensions(), (120, 135));
        picture[(2, 2)].0
    };
    for (time, colour) in [("2.99", [255, 255, 255]), ("0:03", [250, 220, 40])] {
        assert!(
            corner(time).iter().zip(colour).all(|(found, wanted)| found.abs_diff(wanted) < 6),
            "{time}: {:?}",
            corner(time)
        );
    }
    scratch.probe(&["frame", VIDEO, "1:00", "-o", "a.png"]).failed_with(&["past the end"]);
}

#[test]
fn bad_input_gets_one_message_and_leaves_no_file() {
    let scratch = Scratch::unindexed().without_models();
    scratch.write("notes.txt", "Not a video at all.\n".repeat(500));
    scratch.write("fake.mp4", "Not a video either.");
    scratch.write("empty.mp4", "");
    let before = scratch.files();
    for (arguments, phrases) in [
        (&["index", "missing.mp4"][..], &["missing.mp4", "no such video file"][..]),
        (&["index", "notes.txt"], &["notes.txt is not a video"]),
        (&["index", "fake.mp4"], &["fake.mp4 is not a video"]),
        (&["index", "empty.mp4"], &["the file is empty"]),
        (&["index", "shapes.srt"], &["no picture stream"]),
        (&["index", VIDEO], &["cannot download the model google/siglip", "HF_HUB_OFFLINE"]),
        (&["index", VIDEO, "--encoder", "."], &["has no config.json"]),
        (&["index", VIDEO, "--force", "-o", VIDEO], &["would overwrite"]),
        (&["index", VIDEO, "-o", "notes.txt"], &["notes.txt exists and is no index"]),
        (&["index", VIDEO, "-o", "nowhere/a.probe"], &["cannot write nowhere/a.probe"]),
    ] {
        scratch.probe(arguments).failed_with(phrases);
        assert_eq!(scratch.files(), before, "{arguments:?}");
    }
    for misuse in [
        &["run", VIDEO][..],
        &["frame", VIDEO, "soon", "-o", "a.png"],
        &["run", VIDEO, "-e", "1", "--argjson", "a={"],
    ] {
        assert_eq!(scratch.probe(misuse).status, Some(2), "{misuse:?}");
    }
}

#[test]
fn a_damaged_or_newer_index_is_named_and_left_alone() {
    let scratch = Scratch::new().without_models();
    let good = fs::read(scratch.path(INDEX)).unwrap();
    let changed = |at: usize| [&good[..at], &[good[at] + 2], &good[at + 1..]].concat();
    for (bytes, phrases) in [
        (good[..5000].to_vec(), ["is damaged", "probe index --force"]),
        (changed(good.len() - 2), ["is damaged", "probe index --force"]),
        (changed(8), ["format 3, newer", "upgrade probe"]),
    ] {
        scratch.write(INDEX, &bytes);
        scratch.probe(&["index", VIDEO]).failed_with(&phrases);
        let ran = scratch.run(r#"search_in_shots("x")"#, &["--json"]);
        ran.failed_with(&phrases);
        assert!(
            serde_json::from_str::<Value>(&ran.stdout).unwrap()["error"]
                .as_str()
                .unwrap()
                .contains(phrases[0])
        );
        assert_eq!(fs::read(scratch.path(INDEX)).unwrap(), bytes);
    }
}
