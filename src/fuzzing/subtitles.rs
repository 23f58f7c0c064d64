//! SRT, WebVTT and ASS files.

use std::path::Path;

use super::seeds;
use crate::base::Events;
use crate::text::{Cue, subtitles};

pub fn seeds() -> Vec<Vec<u8>> {
    let srt = seeds::texts("fixtures", "shapes.srt").concat();
    let utf16 = format!("\u{feff}{srt}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    [seeds::written_for("subtitles"), vec![srt.into(), utf16]].concat()
}

pub fn check(input: &[u8]) -> bool {
    let parse = |bytes: &[u8]| {
        subtitles::parse(bytes, encoding_rs::UTF_8, Path::new("input"), &Events::default()).ok()
    };
    let Some(cues) = parse(input) else { return false };
    // An index takes anything else for damage.
    assert!(cues.is_sorted_by_key(|cue| cue.start));
    for cue @ Cue { start, end, text } in &cues {
        assert!(0.0 <= *start && start <= end && end.is_finite(), "{cue:?}");
        assert!(
            !text.is_empty() && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{cue:?}"
        );
    }
    if let Some(text) = str::from_utf8(input).ok().filter(|text| !text.contains('\r')) {
        assert_eq!(parse(text.replace('\n', "\r\n").as_bytes()), Some(cues));
    }
    true
}
