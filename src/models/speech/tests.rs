use super::timing::Piece;
use super::vad::{AudioFrame, FRAME_SAMPLES, FRAMES_A_SECOND, count_active};
use super::*;
use crate::media::audio::SAMPLE_RATE;

/// Audio frames of a hiss with a tone during `bursts`, as Whisper gets them.
fn voiced(seconds: usize, bursts: &[(f64, f64)]) -> Vec<AudioFrame> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut samples = (0..seconds * SAMPLE_RATE).map(|at| {
        let time = at as f64 / SAMPLE_RATE as f64;
        let is_on = bursts.iter().any(|&(start, end)| (start..end).contains(&time));
        (random.f32() - 0.5) / 50.0 + if is_on { (time * 3000.0).sin() as f32 / 4.0 } else { 0.0 }
    });
    VoiceDetector::new(|count| samples.by_ref().take(count).collect(), local::SHAPE.margin)
        .collect()
}

fn cues_of(frames: &[AudioFrame], pieces: &[(&str, f64)]) -> Vec<(f64, f64, String)> {
    let piece = |&(text, time): &(&str, f64)| Piece {
        text: text.to_owned(),
        position: frames.partition_point(|frame| frame.time() < time),
    };
    let tenth = |time: f64| (time * 10.0).round() / 10.0;
    let cues = cues::cues(&pieces.iter().map(piece).collect::<Vec<_>>(), frames);
    cues.into_iter().map(|cue| (tenth(cue.start), tenth(cue.end), cue.text)).collect()
}

#[test]
fn steady_noise_is_dropped_and_sound_keeps_its_time() {
    assert!(voiced(10, &[]).is_empty());
    let kept = voiced(30, &[(2.0, 3.0), (25.5, 26.5)]);
    let span = (kept[0].time(), kept[kept.len() - 1].time());
    assert!((span.0 - 1.6).abs() < 0.05 && (span.1 - 26.9).abs() < 0.05, "{span:?}");
    assert!(kept.len() < 4 * FRAMES_A_SECOND && count_active(&kept) >= 2 * FRAMES_A_SECOND);
}

#[test]
fn windows_lose_no_frame_and_end_where_it_is_quiet() {
    let frame = |number| {
        let power = if (1200..1220).contains(&(number % 1300)) { 0.01 } else { 1.0 };
        AudioFrame { number, samples: [0.0; FRAME_SAMPLES], power, is_active: true }
    };
    let windows: Vec<Vec<AudioFrame>> = Windows::new((0..3000).map(frame), local::SHAPE).collect();
    assert_eq!(
        windows.iter().map(|window| window[0].number / 20).collect::<Vec<_>>(),
        [0, 60, 125]
    );
    assert!(windows.iter().flatten().map(|frame| frame.number).eq(0..3000));
}

#[test]
fn cues_end_at_sentences_and_pauses_and_start_with_their_sound() {
    let frames = voiced(24, &[(1.0, 2.0), (2.3, 2.9), (19.0, 20.0)]);
    let pieces = [
        (" Mr", 1.3),
        (".", 1.3),
        (" Li", 1.7),
        (".", 19.0),
        (" \"", 1.0),
        ("Yes", 2.6),
        (" no", 19.4),
    ];
    assert_eq!(
        cues_of(&frames, &pieces),
        [(1.0, 2.0, "Mr. Li.".into()), (2.3, 2.9, "\"Yes".into()), (19.0, 20.0, "no".into())]
    );
    let texts =
        cues_of(&frames, &[("你", 1.2), ("好", 1.6), ("再见", 19.5)]).into_iter().map(|c| c.2);
    assert!(texts.eq(["你好", "再见"]));
}

#[test]
fn tokens_are_placed_in_order_and_never_in_silence() {
    let frame = |number| AudioFrame {
        number,
        samples: [0.0; FRAME_SAMPLES],
        power: 0.0,
        is_active: number != 2,
    };
    let attention =
        [[0.1, 0.9, 0.0, 0.0, 0.0], [0.4, 0.0, 0.5, 0.1, 0.0], [0.0, 0.0, 0.0, 0.2, 0.8]]
            .map(Vec::from);
    assert_eq!(timing::follow(&attention, &(0..5).map(frame).collect::<Vec<_>>()), [1, 3, 4]);
}

#[test]
fn a_loop_is_cut_to_one_round_but_a_refrain_is_not() {
    let looped = |rounds| [vec![7, 8, 9], [1, 2, 3, 4].repeat(rounds)].concat();
    assert_eq!([3, 7].map(|rounds| decoding::repeated_tail(&looped(rounds))), [0, 24]);
}

#[test]
fn a_window_does_not_end_at_its_first_token() {
    let rules = decoding::Rules { first: 9, end: 3, banned: &[1], banned_first: &[0, 3] };
    let choose = |is_first| rules.choose(&mut [0.2, 0.15, 0.05, 0.6], is_first);
    assert_eq!([true, false].map(choose), [(2, true), (3, false)]);
}

#[test]
fn descriptions_of_sounds_are_no_speech() {
    let texts = ["(", "dog", ") Oh", " f**k", " *", "sighs* ♪", " no.", " [Mus"];
    let pieces = texts.map(|text| Piece { text: text.into(), position: 0 });
    let left = whisper::without_annotations(pieces.into()).into_iter().map(|piece| piece.text);
    assert!(left.collect::<String>().split_whitespace().eq(["Oh", "f**k", "no."]));
}

#[test]
fn a_name_means_a_size_a_repository_or_a_server() {
    let named =
        |name, url| SpeechModel::named(name, url).map(|m| (m.name().to_owned(), m.is_remote()));
    for (name, url, full, is_remote) in [
        (Some("small"), None, "openai/whisper-small", false),
        (Some("whisper-base.en"), None, "openai/whisper-base.en", false),
        (Some("openai/whisper-large-v3"), None, "openai/whisper-large-v3", false),
        (Some("large"), None, "openai/whisper-large-v3", false),
        (Some("large-v1"), None, "openai/whisper-large", false),
        (Some("openai/whisper-large"), None, "openai/whisper-large", false),
        (Some("turbo"), None, "openai/whisper-large-v3-turbo", false),
        (Some("whisper-large-v3-turbo"), None, "openai/whisper-large-v3-turbo", false),
        (Some("openai/whisper-1"), None, "openai/whisper-1", true),
        (Some("small"), Some("http://localhost"), "small", true),
        (None, Some("http://localhost"), "whisper-1", true),
    ] {
        assert_eq!(named(name, url), Some((full.to_owned(), is_remote)));
    }
}

#[test]
fn a_prompt_changes_names_and_nothing_else() {
    let pieces = |text: &str| -> Vec<Piece> {
        let piece = |(position, text): (usize, &str)| Piece { text: text.into(), position };
        text.split('|').enumerate().map(piece).collect()
    };
    let names = ["LAION", "Siobhan Ng", "田中"].map(String::from);
    let respelt = |plain, prompted| {
        respelling::text_of(&respelling::respell(&pieces(plain), &pieces(prompted), &names))
    };
    for (plain, prompted, expected) in [
        (" We| use| Lion|.| It| is| big|.", " we| use| LA|ION", " We use Lion. It is big."),
        (" We| use| Lion| now|.| Bye|.", " we| use| LA|ION| now", " We use LAION now. Bye."),
        (" Ask| Shiv|awn| Ing|.", " Ask| Si|obhan| Ng|.", " Ask Siobhan Ng."),
        (" Thank| you|.", " Thank| you|.| LA|ION|.", " Thank you."),
        (" Oh|.", " LA|ION|,| Si|obhan| Ng|.", " Oh."),
        (" It| is| red|.", " It| was| red|.", " It is red."),
        ("田|仲|さん", "田|中|さん", "田中さん"),
    ] {
        assert_eq!(respelt(plain, prompted), expected);
    }
}

#[test]
fn only_rare_words_on_screen_that_seem_misheard_are_prompted() {
    let line = |start: f64, text: &str| Cue { start, end: start + 5.0, text: text.into() };
    let screen = [line(0.0, "LAION-400M: Kubernetes, Zurich, LINE, lien"), line(500.0, "Lyon")];
    let vocabulary = Vocabulary::parse(" Ada   Lovelace,, \n").unwrap();
    let hints = Hints { vocabulary: &vocabulary, screen: &screen };
    let names = hints.names("The Lion set is in Zurich.", (10.0, 20.0), |word| word == "LINE");
    assert_eq!(names, ["LAION", "Ada Lovelace"]);
}
