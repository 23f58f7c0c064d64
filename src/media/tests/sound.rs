//! Whatever the channels, what a person hears reaches the transcriber and the clip.

use std::f32::consts::TAU;

use tempfile::NamedTempFile;

use super::*;
use crate::media::audio::{SAMPLE_RATE, SoundFile, SoundReader};
use crate::media::clip::Clip;

const VOICE: f32 = 500.0;
const MUSIC: f32 = 800.0;

fn tone(hertz: f32, time: f32) -> f32 {
    0.5 * (TAU * hertz * time).sin()
}

/// Half a second of `sample(channel, time)`.
fn wav(channels: u16, sample: impl Fn(u16, f32) -> f32) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let sample_format = hound::SampleFormat::Int;
    let format = hound::WavSpec { channels, sample_rate: 8000, bits_per_sample: 16, sample_format };
    let mut writer = hound::WavWriter::create(&file, format).unwrap();
    for time in (0..4000_i16).map(|at| f32::from(at) / 8000.0) {
        (0..channels)
            .for_each(|at| writer.write_sample((sample(at, time) * 32767.0) as i16).unwrap());
    }
    writer.finalize().unwrap();
    file
}

fn timeline_of(path: &Path) -> Timeline<'static> {
    SoundFile::open(path).unwrap().timeline(&Events::default()).unwrap()
}

/// The amplitude of a tone from 0.3 to 0.4 s, as a share of what `tone` makes.
fn heard(path: &Path, hertz: f32) -> f32 {
    let mut reader = SoundReader::open(path, &timeline_of(path), 0).unwrap();
    let samples = reader.read(SAMPLE_RATE);
    assert_eq!(reader.damage, None);
    let part = &samples[SAMPLE_RATE * 3 / 10..SAMPLE_RATE * 4 / 10];
    let along = |phase: f32| {
        let wave = (0..).map(|at| (TAU * hertz * at as f32 / SAMPLE_RATE as f32 + phase).sin());
        part.iter().zip(wave).map(|(own, wave)| own * wave).sum::<f32>() / part.len() as f32
    };
    4.0 * along(0.0).hypot(along(TAU / 4.0))
}

#[track_caller]
fn assert_voice_is_kept(path: &Path, case: &str) {
    let (clip, timeline) = (NamedTempFile::new().unwrap(), timeline_of(path));
    let (span, to) = (0.0..0.5, clip.path());
    Clip {
        purpose: clip::Purpose::Keeping,
        timeline: &timeline,
        span,
        sound_streams: &[0],
        source_id: "a",
        to,
    }
    .save_sound(path)
    .unwrap();
    let levels = [heard(path, VOICE), heard(to, VOICE)];
    assert!(levels.iter().all(|&level| level > 0.4), "{case}: {levels:?}");
}

#[test]
fn a_voice_on_any_channel_of_any_number_is_kept() {
    for channels in [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 24, 32] {
        for spoken in [0, 1, 2, 3, channels - 1].into_iter().filter(|&at| at < channels) {
            let file = wav(channels, |at, time| if at == spoken { tone(VOICE, time) } else { 0.0 });
            assert_voice_is_kept(file.path(), &format!("{spoken} of {channels}"));
        }
    }
}

#[test]
fn a_custom_order_and_ambisonics_are_kept() {
    for name in ["sound/custom-order.mov", "sound/ambisonic.opus"] {
        assert_voice_is_kept(&fixture(name), name);
    }
}

#[test]
fn channels_in_opposite_phase_do_not_cancel() {
    for gains in
        [&[1.0, -1.0][..], &[-0.7, 1.0], &[1.0, -1.0, 0.0, 0.0, 0.0, 0.0], &[1.0, -1.0, 1.0, -1.0]]
    {
        let file = wav(gains.len() as u16, |at, time| gains[at as usize] * tone(VOICE, time));
        assert_voice_is_kept(file.path(), &format!("{gains:?}"));
    }
    let over_music =
        wav(2, |at, time| [1.0, -1.0][at as usize] * tone(VOICE, time) + 0.3 * tone(MUSIC, time));
    assert_voice_is_kept(over_music.path(), "over music");
    assert!(heard(over_music.path(), MUSIC) > 0.15);
}

#[test]
fn each_side_of_a_call_is_kept() {
    let call = wav(2, |at, time| tone([VOICE, MUSIC][at as usize], time));
    let levels = [VOICE, MUSIC].map(|hertz| heard(call.path(), hertz));
    assert!(levels.iter().all(|level| (level - 0.707).abs() < 0.02), "{levels:?}");
}

#[test]
fn a_track_that_is_silent_or_has_no_decoder_does_not_come_first() {
    for (name, order) in [("four-tracks.mka", &[2, 3, 4, 1][..]), ("no-decoder.m4a", &[2])] {
        let path = fixture("sound").join(name);
        let tracks = SoundTracks::of(&path).unwrap();
        let ranked = tracks.ranked(|_| false, &timeline_of(&path), &Events::default()).unwrap();
        assert_eq!(Vec::from_iter(ranked.iter().map(|track| track.number)), order, "{name}");
    }
}
