//! Sound that a person hears is transcribed, on whichever track or channel it is.

use crate::scratch::Scratch;
use crate::speech::{TINY, assert_heard, subtitles};

const FIRST: (f64, &str) = (0.0, "morning");
const SECOND: (f64, &str) = (4.0, "close the door");

fn with(name: &str) -> Scratch {
    let scratch = Scratch::unindexed();
    scratch.copy(&format!("sound/{name}"), name);
    scratch
}

/// What is said in the clip of the first three seconds.
fn said_in_clip(scratch: &Scratch, name: &str) -> Vec<(f64, String)> {
    let flags = ["-e", "final_answer(1, [[0, 3]]);", "--save-clips", "clips", "--json"];
    let result = scratch.probe(&[&["run", name][..], &flags].concat()).json();
    subtitles(scratch, result["clips"][0].as_str().unwrap(), &TINY)
}

#[test]
fn the_track_with_speech_is_found_and_named_and_others_can_be_chosen() {
    let (scratch, name) = (with("four-tracks.mka"), "four-tracks.mka");
    let index = |flags: &[&str]| scratch.probe(&[&["index", name][..], &TINY, flags].concat());
    index(&[]).said(&["with openai/whisper-tiny", "3 (Microphone, opus)", "track 3 is used"]);
    assert_heard(&subtitles(&scratch, name, &[]), &[FIRST]);
    assert_heard(&said_in_clip(&scratch, name), &[FIRST]);
    assert!(index(&["--sound-track", "3"]).succeeded().ends_with("(already up to date)"));

    index(&["--sound-track", "4,3"]).succeeded();
    index(&["--sound-track", "5"]).failed_with(&["no sound track 5", "has 4 sound tracks"]);
    assert_heard(&subtitles(&scratch, name, &TINY), &[FIRST, SECOND]);
    index(&["--sound-track", "1"]).said(&["no speech was heard", "--sound-track"]);
}

#[test]
fn a_default_track_with_no_decoder_gives_way() {
    let (scratch, name) = (with("no-decoder.m4a"), "no-decoder.m4a");
    let index = |flags: &[&str]| scratch.probe(&[&["index", name][..], &TINY, flags].concat());
    assert_heard(&said_in_clip(&scratch, name), &[FIRST]);
    index(&[]).said(&["1 (zzzz, no decoder)", "track 2 is used"]);
    index(&["--sound-track", "1"]).failed_with(&["cannot decode", "zzzz"]);
    assert_heard(&subtitles(&scratch, name, &[]), &[FIRST]);
}

#[test]
fn a_voice_in_opposite_phase_is_transcribed() {
    let name = "opposite-phase.opus";
    assert_heard(&subtitles(&with(name), name, &TINY), &[FIRST]);
}

#[test]
fn a_much_quieter_speaker_is_transcribed() {
    let name = "quiet-speaker.flac";
    assert_heard(&subtitles(&with(name), name, &TINY), &[FIRST, SECOND]);
}

#[test]
fn faint_speakers_on_both_sides_of_a_loud_one_are_transcribed() {
    let name = "faint-speakers.flac";
    let said = [(0.0, "close the door"), (4.0, "morning"), (8.0, "in the garden")];
    assert_heard(&subtitles(&with(name), name, &TINY), &said);
}
