//! `--transcribe`, mostly with whisper-tiny, and with a server, and files that have only sound.

use std::io::Cursor;

use serde_json::{Value, json};

use crate::mock::{Mock, Request, answer};
use crate::scratch::{Scratch, VIDEO};
use crate::screen_text::ocr;

pub const TINY: [&str; 3] = ["--transcribe", "--transcriber", "tiny"];
const RATE: usize = 16_000;

pub fn subtitles(scratch: &Scratch, file: &str, flags: &[&str]) -> Vec<(f64, String)> {
    let script = "print(to_json(subtitles.map(|cue| [cue.start, cue.text])))";
    serde_json::from_value(scratch.probe(&[&["run", file, "-e", script], flags].concat()).json())
        .unwrap()
}

fn source(scratch: &Scratch, file: &str) -> Value {
    scratch.probe(&["info", file, "--json"]).json()["subtitle_source"].clone()
}

#[track_caller]
pub fn assert_heard(cues: &[(f64, String)], expected: &[(f64, &str)]) {
    let is_right = |((start, text), (time, words)): (&(f64, String), &(f64, &str))| {
        (start - time).abs() < 0.3 && text.contains(words)
    };
    assert!(cues.len() == expected.len() && cues.iter().zip(expected).all(is_right), "{cues:?}");
}

/// A faint hiss, with a warbling tone during `bursts`.
pub fn wav(seconds: usize, bursts: &[(f64, f64)]) -> Vec<u8> {
    let format = hound::WavSpec {
        channels: 1,
        sample_rate: RATE as u32,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let (mut bytes, mut random) = (Cursor::new(Vec::new()), fastrand::Rng::with_seed(1));
    let mut writer = hound::WavWriter::new(&mut bytes, format).unwrap();
    for time in (0..seconds * RATE).map(|sample| sample as f64 / RATE as f64) {
        let is_on = bursts.iter().any(|&(start, end)| (start..end).contains(&time));
        let tone = if is_on { 8000.0 * (time * 3000.0).sin() * (time * 9.0).sin() } else { 0.0 };
        writer.write_sample(tone as i16 + random.i16(-100..=100)).unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

pub fn segments(segments: &[(f64, f64, &str)]) -> Value {
    let segment = |&(start, end, text)| json!({"start": start, "end": end, "text": text});
    json!({"language": "english", "segments": segments.iter().map(segment).collect::<Vec<_>>()})
}

fn field(request: &Request, name: &str) -> Option<String> {
    let form = String::from_utf8_lossy(&request.bytes);
    let (_, rest) = form.split_once(&format!("name=\"{name}\"\r\n\r\n"))?;
    rest.lines().next().map(str::to_owned)
}

fn seconds_sent(request: &Request) -> f64 {
    let start = request.bytes.windows(4).position(|bytes| bytes == b"RIFF").unwrap();
    let sound = hound::WavReader::new(&request.bytes[start..]).unwrap();
    f64::from(sound.duration()) / f64::from(sound.spec().sample_rate)
}

#[test]
fn speech_is_timed_from_the_first_frame_across_a_pause_and_is_kept() {
    let scratch = Scratch::unindexed();
    scratch.copy("speech/pause.mkv", "talk.mkv");
    let ran = scratch.probe(&["index", "talk.mkv"]);
    assert_eq!(ran.stderr.matches("--transcribe").count(), 1, "{ran:?}");

    let english = [(2.0, "this morning"), (16.0, "window and close the door")];
    assert_heard(&subtitles(&scratch, "talk.mkv", &TINY), &english);
    assert_eq!(source(&scratch, "talk.mkv"), "speech (openai/whisper-tiny, en)");

    // Neither a new sidecar nor new embeddings take its place, and it is not made twice.
    scratch.copy("shapes.srt", "talk.srt");
    let ran = scratch.probe(&["index", "talk.mkv", "--quality", "fast"]);
    assert!(!ran.stderr.contains("transcri"), "{ran:?}");
    let scratch = scratch.without_models();
    for flags in [&[][..], &TINY, &["--transcribe"], &["--language", "English"]] {
        assert_heard(&subtitles(&scratch, "talk.mkv", flags), &english);
    }

    // With no model at hand, nothing can have been embedded again.
    let mock = Mock::new(|_, _| answer(200, segments(&[(0.0, 9.0, " Guten Morgen.")])));
    let flags = ["--transcribe", "--transcriber-url", &mock.url, "--language", "de"];
    assert_heard(&subtitles(&scratch, "talk.mkv", &flags), &[(6.0, "Guten Morgen.")]);
    assert_eq!(field(&mock.requests()[0], "language").as_deref(), Some("de"));
}

#[test]
fn the_language_is_detected_in_a_file_with_only_sound_and_cover_art() {
    let scratch = Scratch::unindexed();
    scratch.copy("speech/cover-art.mp3", "talk.mp3");
    assert_heard(&subtitles(&scratch, "talk.mp3", &TINY), &[(0.0, "ich möchte Ihnen heute")]);
    assert_eq!(source(&scratch, "talk.mp3"), "speech (openai/whisper-tiny, de)");
}

#[test]
fn nothing_is_invented_for_a_hiss_or_a_tone() {
    let scratch = Scratch::unindexed();
    scratch.write("noise.wav", wav(40, &[(20.0, 24.0)]));
    let ran = scratch
        .probe(&[&["index", "noise.wav", "--vocabulary", "LAION, Siobhan"][..], &TINY].concat());
    ran.said(&["no speech was heard in noise.wav"]);
    assert_eq!(subtitles(&scratch, "noise.wav", &[]), []);
}

#[test]
fn sound_alone_needs_no_model_and_has_subtitles_but_no_pictures() {
    let scratch = Scratch::unindexed().without_models();
    scratch.write("shapes.wav", wav(3, &[]));
    let script = r#"let v = get_video_info(); print([v.duration, v.width, v.n_shots, find_times("the money").len()]);"#;
    assert_eq!(scratch.probe(&["run", "shapes.wav", "-e", script]).succeeded(), "[3.0, 0, 0, 1]");
    assert!(scratch.probe(&["index", "shapes.wav"]).succeeded().ends_with("(already up to date)"));
    scratch.probe(&["info", "shapes.wav"]).succeeded();
    for call in ["get_shots()", "get_frame_at(1)", r#"search_in_shots("a")"#, "get_overview()"] {
        scratch.probe(&["run", "shapes.wav", "-e", call]).failed_with(&["has only sound"]);
    }
    scratch.probe(&["frame", "shapes.wav", "1", "-o", "a.png"]).failed_with(&["has only sound"]);
}

#[test]
fn a_server_is_sent_no_long_silence_and_its_times_become_the_videos() {
    let mock = Mock::new(|number, _| match number {
        0 => answer(503, json!({"error": {"message": "busy"}})),
        1 => answer(200, segments(&[(0.0, 4.0, " One."), (4.5, 6.0, " Thanks for watching!")])),
        _ => answer(200, segments(&[(0.0, 4.0, " Two.")])),
    });
    let scratch =
        Scratch::unindexed().without_models().with_variable("PROBE_TRANSCRIBER_KEY", "k1");
    scratch.write("talk.wav", wav(60, &[(1.0, 3.0), (50.0, 52.0)]));
    let flags = ["--transcribe", "--transcriber", "large-v3", "--transcriber-url", &mock.url];
    assert_heard(&subtitles(&scratch, "talk.wav", &flags), &[(1.0, "One."), (50.0, "Two.")]);
    assert_eq!(source(&scratch, "talk.wav"), "speech (large-v3, en)");

    let requests = mock.requests();
    assert_eq!(requests.iter().map(|r| seconds_sent(r).round()).collect::<Vec<_>>(), [6., 6., 8.]);
    let request = &requests[2];
    assert_eq!(request.path, "/v1/audio/transcriptions");
    assert!(request.headers.contains("authorization: bearer k1"), "{}", request.headers);
    let fields = ["model", "response_format", "language"].map(|name| field(request, name));
    assert_eq!(fields, [Some("large-v3".into()), Some("verbose_json".into()), None]);

    // Other sound is never sent unasked, and the old words are not passed off as its own.
    scratch.write("talk.wav", wav(5, &[(1.0, 3.0)]));
    scratch.probe(&["index", "talk.wav"]).said(&["the transcript was of an earlier talk.wav"]);
    assert_eq!((subtitles(&scratch, "talk.wav", &[]).len(), mock.requests().len()), (0, 3));
}

#[test]
fn a_failed_transcription_names_its_cause_and_leaves_the_subtitles() {
    let scratch = Scratch::new().without_models();
    scratch.write("shapes.wav", wav(4, &[(1.0, 3.0)]));
    let before = subtitles(&scratch, "shapes.wav", &[]);
    let transcribe =
        |flags: &[&str]| scratch.probe(&[&["index", "shapes.wav", "--transcribe"], flags].concat());
    for (status, body, phrase) in [
        (401, json!({"error": {"message": "wrong key"}}), "PROBE_TRANSCRIBER_KEY"),
        (200, json!({"text": "No times."}), "no timed segments"),
    ] {
        let mock = Mock::new(move |_, _| answer(status, body.clone()));
        transcribe(&["--transcriber-url", &mock.url]).failed_with(&[phrase]);
    }
    transcribe(&[]).failed_with(&["cannot download the model openai/whisper-small"]);
    transcribe(&["--transcriber", "openai/whisper-1"]).failed_with(&["OPENAI_API_KEY"]);
    assert_eq!((before.len(), subtitles(&scratch, "shapes.wav", &[])), (5, before));

    scratch.probe(&["index", VIDEO, "--transcribe"]).said(&["has no sound to transcribe"]);
    assert_eq!(source(&scratch, VIDEO), "shapes.srt");
}

#[test]
fn the_default_model_spells_a_name_as_the_vocabulary_or_the_screen_has_it() {
    let scratch = Scratch::unindexed().with_variable("PROBE_OCR", ocr().to_str().unwrap());
    let heard = |flags: &[&str]| subtitles(&scratch, "talk.mkv", flags).remove(0).1;
    scratch.copy("speech/name.mkv", "talk.mkv");
    let plain = heard(&["--transcribe"]);
    assert!(plain.contains("this morning") && !plain.contains("Katharyn"), "{plain}");
    assert_eq!(source(&scratch, "talk.mkv"), "speech (openai/whisper-small, en)");

    // Screen text that comes later changes nothing; that of the same command does.
    scratch.probe(&["index", "talk.mkv", "--with", "speech,text"]).succeeded();
    assert_eq!(heard(&["--transcribe"]), plain);
    scratch.probe(&["index", "talk.mkv", "--with", "speech,text", "--force"]).succeeded();
    assert!(heard(&[]).contains("Katharyn"), "{}", heard(&[]));

    scratch.probe(&["index", "talk.mkv", "--drop", "text"]).succeeded();
    let told = heard(&["--transcribe", "--vocabulary", "Zorblax, Kathryn"]);
    assert!(told.contains("Kathryn") && !told.contains("Zorblax"), "{told}");
    assert_eq!(heard(&["--transcribe"]), told);
}

#[test]
fn a_server_is_prompted_with_the_vocabulary_and_its_echo_is_dropped() {
    let reply = [(0.0, 2.0, " Ask Siobhan."), (2.0, 4.0, " LAION, Siobhan.")];
    let mock = Mock::new(move |_, _| answer(200, segments(&reply)));
    let scratch = Scratch::unindexed().without_models();
    scratch.write("talk.wav", wav(5, &[(1.0, 3.0)]));
    let flags = ["--transcribe", "--transcriber-url", &mock.url, "--vocabulary", "LAION,Siobhan"];
    for _ in 0..2 {
        assert_heard(&subtitles(&scratch, "talk.wav", &flags), &[(1.0, "Ask Siobhan.")]);
    }
    let prompts: Vec<_> = mock.requests().iter().map(|request| field(request, "prompt")).collect();
    assert_eq!(prompts, [Some("LAION, Siobhan".to_owned())]);

    let ran = scratch.probe(&["index", "talk.wav", "--vocabulary", &"Siobhan,".repeat(60)]);
    assert!(ran.stderr.contains("past the limit of 400"), "{ran:?}");
}

#[test]
fn a_script_sees_the_speech_that_it_had_transcribed_and_its_recording_replays() {
    let scratch = Scratch::unindexed();
    scratch.copy("speech/cover-art.mp3", "talk.mp3");
    let code = r#"let before = get_subtitles().len(); get_track("speech");
        print([before, get_subtitles().len(), find_times("heute").len(), subtitles.len()]);
        print(search_all("Ihnen heute")[0].by);"#;
    let flags = ["--transcriber", "tiny", "--record", "run.jsonl"];
    let ran = scratch.probe(&[&["run", "talk.mp3", "-e", code][..], &flags].concat());
    assert_eq!(ran.succeeded(), "[0, 1, 1, 0]\nsubtitles");
    scratch.probe(&["replay", "run.jsonl"]).succeeded();
}

#[test]
fn silence_needs_no_model_and_is_heard_once() {
    let scratch = Scratch::unindexed().without_models();
    scratch.write("hiss.wav", wav(20, &[]));
    let run = || scratch.probe(&["run", "hiss.wav", "-e", r#"print(get_track("speech"))"#]);
    run().said(&["no speech was heard"]);
    let again = run();
    assert_eq!((again.succeeded(), again.stderr.as_str()), ("[]", ""));
}
