use std::sync::{Arc, Mutex};

use encoding_rs::{UTF_8, WINDOWS_1252};

use super::*;
use crate::base::Event;
use crate::text::LanguageTag;

const SRT: &str = "1\n00:00:01,000 --> 00:00:02,500\nCafé first\nsecond line\n\n2\n00:01:03,250 --> 00:01:04,000\n42\n";

fn read(text: impl AsRef<[u8]>) -> Vec<(f64, f64, String)> {
    let cues = parse(text.as_ref(), UTF_8, Path::new("talk.srt"), &Events::default()).unwrap();
    cues.into_iter().map(|cue| (cue.start, cue.end, cue.text)).collect()
}

fn texts(text: &str) -> Vec<String> {
    read(text).into_iter().map(|cue| cue.2).collect()
}

#[test]
fn every_spelling_of_one_file_reads_the_same() {
    let expected =
        vec![(1.0, 2.5, "Café first\nsecond line".to_owned()), (63.25, 64.0, "42".to_owned())];
    let utf16: Vec<u8> =
        format!("\u{feff}{SRT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let vtt = "WEBVTT\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.500 align:start\n\
               <v Ann>Caf&eacute; <i>first</i>\nsecond&nbsp;line\n\nNOTE not spoken\n\n01:03.250 --> 01:04.000\n42";
    let ass = "[Script Info]\n\n[Events]\nFormat: Start, End, Style, Text\n\
               Dialogue: 0:01:03.25,0:01:04.00,Main,{\\p1}m 0 0 l 9 9{\\p0}42\n\
               Comment: 0:00:00.00,0:00:09.00,Main,not shown\n\
               Dialogue: 0:00:01.00,0:00:02.50,Main,{\\i1}Café{\\i0} first\\Nsecond line\n";
    for (name, bytes) in [
        ("clean", SRT.into()),
        ("CRLF", SRT.replace('\n', "\r\n").into()),
        ("CR", SRT.replace('\n', "\r").into()),
        ("doubled line ends", SRT.replace('\n', "\r\r\n").into()),
        ("BOM", format!("\u{feff}{SRT}").into()),
        ("UTF-16", utf16),
        ("dots", SRT.replace(',', ".").into()),
        ("no numbers", SRT.replacen("1\n", "", 1).replace("\n2\n", "\n").into()),
        ("no blank lines", SRT.replace("\n\n", "\n").into()),
        ("trailing spaces", SRT.replace('\n', " \n").into()),
        ("translated", SRT.replace(':', ": ").replace(',', "，").replace("-->", "->").into()),
        ("colons", SRT.replace(',', ":").into()),
        ("direction marks", SRT.replace('\n', "\n\u{200f}").into()),
        ("other tags", SRT.replace("first", "<a href=x>{y:i}first</a>").into()),
        ("terminal colours", SRT.replace("first", "\x1b[32mfirst\x1b[0m").into()),
        ("an empty cue", format!("0\n00:00:00,000 --> 00:00:01,000\n{SRT}").into()),
        ("WebVTT", vtt.into()),
        ("ASS", Vec::from(ass)),
    ] {
        assert_eq!(read(bytes), expected, "{name}");
    }
}

#[test]
fn text_that_resembles_structure_is_kept() {
    let srt = "00:00:01,000 --> 00:00:02,000\n1984\n\n00:00:03,000 --> 00:00:04,000\na < b --> {sighs} <c\n";
    assert_eq!(texts(srt), ["1984", "a < b --> {sighs} <c"]);
}

#[test]
fn a_legacy_code_page_is_named_not_guessed() {
    let (bytes, ..) = WINDOWS_1252.encode(SRT);
    let parse_as = |encoding| parse(&bytes, encoding, Path::new("talk.srt"), &Events::default());
    assert!(parse_as(UTF_8).unwrap_err().to_string().contains("--subtitle-encoding"));
    assert_eq!(parse_as(WINDOWS_1252).unwrap()[0].text, "Café first\nsecond line");
}

#[test]
fn a_cue_with_unreadable_times_is_counted_and_joins_no_other() {
    let warnings = Arc::new(Mutex::new(String::new()));
    let log = Arc::clone(&warnings);
    let events = Events::new(move |event| {
        if let Event::Warning(text) = event {
            log.lock().unwrap().push_str(text);
        }
    });
    for broken in ["00:01:99,000 --> soon\nlost\n", "00:01:09,000 00:01:10,000\nlost", "lost", ""] {
        let srt = format!("{SRT}\n3\n{broken}");
        let cues = parse(srt.as_bytes(), UTF_8, Path::new("talk.srt"), &events).unwrap();
        assert_eq!(cues.last().unwrap().text, "42", "{broken}");
        let warning = std::mem::take(&mut *warnings.lock().unwrap());
        assert_eq!(warning, "talk.srt: skipped 1 cue with unreadable times, the first on line 11");
    }
}

#[test]
fn scrolling_captions_lose_their_repeats_and_dialogue_keeps_them() {
    let scrolling = "WEBVTT\n\n00:00.000 --> 00:01.990\n \none<00:00:01.000><c> two</c>\n\n\
                     00:01.990 --> 00:02.000\none two\n \n\n00:02.000 --> 00:04.000\none two\nthree\n";
    assert_eq!(read(scrolling), [(0.0, 1.99, "one two".into()), (2.0, 4.0, "three".into())]);
    let timed = |cues: &[(f64, f64, &str)]| {
        let cue = |(start, end, text): &_| format!("00:{start:06.3} --> 00:{end:06.3}\n{text}\n\n");
        texts(&cues.iter().map(cue).collect::<String>())
    };
    let three_lines = [(0., 1., "a"), (1., 2., "a\nb"), (2., 3., "a\nb\nc"), (5., 6., "b\nc\nd")];
    assert_eq!(timed(&three_lines), ["a", "b", "c", "d"]);
    let sparse = [(0., 1., "a"), (1., 1.01, "a"), (5., 6., "a"), (6., 6.01, "a")];
    assert_eq!(timed(&sparse), ["a", "a"]);
    assert_eq!(
        texts("00:01.000 --> 00:02.000\nNo.\n\n00:02.000 --> 00:03.000\nNo.\n"),
        ["No.", "No."]
    );
}

#[test]
fn sidecars_are_found_by_name_and_ranked() {
    let folder = tempfile::tempdir().unwrap();
    let others =
        ["talk2.srt", "talk.part2.srt", "talk-end.srt", "talk.txt", "talk.old.mp4", "talk.old.srt"];
    let ranked = [
        "Talk.SRT",
        "talk.mp4.vtt",
        "talk.en-US.vtt",
        "talk (French).srt",
        "talk.de.srt",
        "talk_es.srt",
        "talk.en.forced.srt",
    ];
    for name in others.iter().chain(&ranked) {
        std::fs::write(folder.path().join(name), "").unwrap();
    }
    assert_eq!(
        Sidecars::default()
            .of(&folder.path().join("talk.mp4"))
            .into_iter()
            .map(|found| found.path)
            .collect::<Vec<_>>(),
        ranked.map(|name| folder.path().join(name))
    );
}

#[test]
fn a_sidecar_matches_however_its_accents_are_composed() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("cafe\u{301}.ger.sdh.srt"), "").unwrap();
    let found = Sidecars::cached().of(&folder.path().join("café.mp4"));
    assert_eq!(found[0].language, LanguageTag::parse("German"));
    assert_eq!(found[0].language.as_ref().unwrap().code, "de");
}
