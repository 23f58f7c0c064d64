//! Damaged indexes and recordings, limits, and files that point elsewhere.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::TcpListener;
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use regex::Regex;

use crate::scratch::{INDEX, Ran, Scratch, VIDEO, fixture};
use crate::videos::index;

/// Reads every section of an index.
const TOUR: &str = r#"
    print(get_video_info(), get_shots(), get_scenes(), get_clusters(), get_motion(0, 9));
    for shot in get_shots() { print(get_shot_detail(shot.shot_id), zoom(shot)); }
    print(get_overview(3), sample("clusters"), find_times("the"), summarize_subtitles(2));
    print(search_in_scenes(get_shots()[0].keyframe, 2));
    final_answer(get_shots().len());"#;

/// Seeds for a property test. `FUZZ_ROUNDS` asks for more of them.
fn rounds() -> impl Iterator<Item = (u64, Rng)> {
    let count = std::env::var("FUZZ_ROUNDS").map_or(60, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, Rng::with_seed(seed)))
}

/// Overwrites a few bytes, often with the edges of a number's range.
fn spoil(bytes: &mut [u8], random: &mut Rng) {
    for _ in 0..random.usize(1..4) {
        let (at, fill) = (random.usize(..bytes.len()), [0, 0xff, 0x7f, random.u8(..)]);
        let length = [1, 1, 4, 8][random.usize(..4)].min(bytes.len() - at);
        bytes[at..][..length].fill(fill[random.usize(..4)]);
    }
}

#[track_caller]
fn assert_orderly(ran: &Ran, seed: u64) {
    assert!(
        matches!(ran.status, Some(0 | 1)) && !ran.stderr.contains("panicked"),
        "{seed}: {ran:?}"
    );
}

fn indexed() -> Scratch {
    let scratch = Scratch::unindexed().without_models();
    index(&scratch, VIDEO).succeeded();
    scratch
}

#[test]
fn a_changed_index_gives_the_same_answer_or_an_error() {
    let scratch = indexed();
    let (whole, expected) = (fs::read(scratch.path(INDEX)).unwrap(), scratch.run(TOUR, &[]));
    expected.succeeded();
    for (seed, mut random) in rounds() {
        let mut bytes = whole.clone();
        spoil(&mut bytes, &mut random);
        scratch.write(INDEX, bytes);
        let ran = scratch.run(TOUR, &[]);
        match ran.status {
            Some(0) => assert_eq!(ran.stdout, expected.stdout, "{seed}"),
            _ => ran.failed_with(&["damaged"]),
        }
    }
}

#[test]
fn a_changed_index_whose_checksums_were_made_right_causes_no_panic() {
    let scratch = indexed();
    let whole = fs::read(scratch.path(INDEX)).unwrap();
    let number = |at: usize| u32::from_le_bytes(whole[at..][..4].try_into().unwrap()) as usize;
    let (table_end, mut accepted) = (16 + 24 * number(12), 0);
    for (seed, mut random) in rounds() {
        let (mut bytes, entry) = (whole.clone(), 16 + 24 * random.usize(..number(12)));
        let section = number(entry + 8)..number(entry + 8) + number(entry + 16);
        spoil(&mut bytes[section.clone()], &mut random);
        for (covered, at) in [(section, entry + 4), (0..table_end, table_end)] {
            let checksum = crc32fast::hash(&bytes[covered]);
            bytes[at..][..4].copy_from_slice(&checksum.to_le_bytes());
        }
        scratch.write(INDEX, bytes);
        let ran = scratch.run(TOUR, &[]);
        assert_orderly(&ran, seed);
        accepted += usize::from(ran.status == Some(0));
        assert_orderly(&scratch.probe(&["frame", INDEX, "7", "-o", "frame.jpg"]), seed);
    }
    assert!(accepted > 0, "the checksums were not made right");
}

#[test]
fn a_changed_recording_gives_the_same_result_or_says_so() {
    let scratch = indexed();
    scratch.run(TOUR, &["--record", "run.jsonl"]).succeeded();
    let replay = || scratch.probe(&["replay", "run.jsonl", "--json"]);
    let (whole, expected) = (scratch.read("run.jsonl"), replay());
    assert_eq!((expected.status, expected.stderr.contains("warning")), (Some(0), false));
    let numbers: Vec<_> = Regex::new(r#"[:\[,]([0-9.]+)"#)
        .unwrap()
        .captures_iter(&whole)
        .map(|found| found.get(1).unwrap().range())
        .collect();
    for (seed, mut random) in rounds() {
        let mut lines: Vec<&str> = whole.split_inclusive('\n').collect();
        let mut bytes = whole.clone().into_bytes();
        match seed % 4 {
            0 => spoil(&mut bytes, &mut random),
            1 => {
                lines.remove(random.usize(..lines.len()));
                bytes = lines.concat().into_bytes();
            }
            _ => {
                let value = random.choice(["0", "-1", "7", "1e308", "18446744073709551615"]);
                bytes.splice(random.choice(&numbers).unwrap().clone(), value.unwrap().bytes());
            }
        }
        scratch.write("run.jsonl", bytes);
        let ran = replay();
        assert_orderly(&ran, seed);
        let is_silent = ran.status == Some(0) && !ran.stderr.contains("warning");
        assert!(!is_silent || ran.stdout == expected.stdout, "{seed}: {ran:?}");
        assert_orderly(&scratch.probe(&["report", "run.jsonl", "-o", "run.html"]), seed);
    }
}

#[test]
fn a_recording_cannot_grant_itself_endless_time() {
    let scratch = Scratch::new();
    scratch.run("let slow = 1;", &["--record", "run.jsonl"]).succeeded();
    let changed = scratch.read("run.jsonl").replace(r#""seconds":30.0"#, r#""seconds":1e9"#);
    assert!(changed.contains("1e9"));
    scratch.write("run.jsonl", changed.replace("let slow = 1;", "loop {}"));
    scratch
        .probe(&["replay", "run.jsonl"])
        .failed_with(&["edited or damaged at line 1", "time limit"]);
}

#[test]
fn changed_subtitles_cause_no_panic() {
    let scratch = indexed();
    let whole = fs::read(fixture("shapes.srt")).unwrap();
    for (seed, mut random) in rounds() {
        let mut bytes = whole.clone();
        for _ in 0..random.usize(1..8) {
            let pieces =
                ["\n", "-->", "<", "&#", "{\\", "99999999999999999999", ":", "é", "WEBVTT"];
            let at = random.usize(..bytes.len());
            bytes.splice(at..=at, random.choice(pieces).unwrap().bytes());
        }
        scratch.write("shapes.srt", bytes);
        assert_orderly(&scratch.run(r#"find_times("e"); summarize_subtitles(3);"#, &[]), seed);
    }
}

#[test]
fn an_edit_that_keeps_the_size_of_a_video_outdates_its_index() {
    let scratch = Scratch::unindexed().without_models();
    // An MP4 may end in a free box; this one is long enough for its fingerprint to be a sample.
    let mut bytes = fs::read(scratch.path(VIDEO)).unwrap();
    bytes.extend([&(4_u32 << 20).to_be_bytes()[..], b"free", &vec![0; (4 << 20) - 8]].concat());
    scratch.write(VIDEO, &bytes);
    index(&scratch, VIDEO).succeeded();
    bytes[200_000] = 1;
    scratch.write(VIDEO, &bytes);
    let later = SystemTime::now() + Duration::from_secs(5);
    File::open(scratch.path(VIDEO)).unwrap().set_modified(later).unwrap();
    scratch.run("1", &[]).said(&["has changed since it was indexed"]);
}

#[test]
fn an_index_that_is_replaced_or_overwritten_harms_no_running_script() {
    let changes: [fn(&Scratch); 2] = [
        |scratch| {
            scratch.write("new", "");
            fs::rename(scratch.path("new"), scratch.path(INDEX)).unwrap();
        },
        |scratch| scratch.write(INDEX, ""),
    ];
    for change in changes {
        let scratch = Scratch::new();
        let mut repl = scratch.command(&["repl", VIDEO]).spawn().unwrap();
        let mut input = repl.stdin.take().unwrap();
        let mut lines = BufReader::new(repl.stdout.take().unwrap()).lines();
        writeln!(input, "print(`ready`);\n// --- next cell ---").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        change(&scratch);
        writeln!(input, "print(get_shots()[6].start);").unwrap();
        drop(input);
        assert_eq!(lines.next().unwrap().unwrap(), "18.4");
        assert!(repl.wait().unwrap().success());
    }
}

#[test]
fn a_file_that_points_elsewhere_leads_nowhere() {
    let scratch = Scratch::unindexed().without_models();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    // Opening a pipe that has no writer would never return.
    assert!(
        std::process::Command::new("mkfifo")
            .arg(scratch.path("pipe.ts"))
            .status()
            .unwrap()
            .success()
    );
    for target in [format!("http://{address}/a.ts"), "pipe.ts".to_owned()] {
        let playlists = [
            (
                "m3u8",
                format!("#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{target}\n#EXT-X-ENDLIST\n"),
            ),
            ("ffconcat", format!("ffconcat version 1.0\nfile {target}\n")),
            (
                "mpd",
                format!(
                    r#"<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static"><Period><AdaptationSet mimeType="video/mp4"><Representation id="1"><BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>"#
                ),
            ),
            (
                "sdp",
                format!(
                    "v=0\nc=IN IP4 127.0.0.1\nm=video {} RTP/AVP 96\na=rtpmap:96 H264/90000\n",
                    address.port()
                ),
            ),
        ];
        for (extension, text) in playlists {
            for name in [format!("list.{extension}"), "list.mp4".to_owned()] {
                scratch.write(&name, &text);
                index(&scratch, &name).failed_with(&["is not a video", "playlist"]);
            }
        }
    }
    scratch.copy("reference-movie.mov", "movie.mov");
    index(&scratch, "movie.mov").failed_with(&["refers to other files"]);
    index(&scratch, "pipe.ts").failed_with(&["is not a file"]);
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let scratch = Scratch::new().without_models();
    let video = |header: &str, size| {
        [format!("YUV4MPEG2 {header} Cmono\nFRAME\n").into_bytes(), vec![0; size]].concat()
    };
    scratch.write("wide.y4m", video("W20000 H2 F25:1", 40_000));
    index(&scratch, "wide.y4m").failed_with(&["limit of 16384 pixels"]);
    scratch.write("long.y4m", video("W2 H2 F1:999999", 4));
    index(&scratch, "long.y4m").failed_with(&["limit of 200 hours"]);
    File::create(scratch.path("huge.srt")).unwrap().set_len(1 << 40).unwrap();
    scratch.run("1", &["--subtitles", "huge.srt"]).failed_with(&["limit of 64 MiB"]);
    scratch.probe(&["replay", "huge.srt"]).failed_with(&["limit of 1024 MiB"]);
}
