//! SubStation Alpha, in its SSA and ASS versions.

use super::markup;
use super::parsed::Parsed;
use crate::base::clock;
use crate::text::Cue;

const USUAL_COLUMNS: &str =
    "Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text";

pub(super) fn is_ass(text: &str) -> bool {
    text.lines().any(|line| line.trim().eq_ignore_ascii_case("[events]"))
}

pub(super) fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let mut columns = USUAL_COLUMNS;
    let mut in_events = false;
    for (at, line) in text.lines().map(str::trim).enumerate() {
        if line.starts_with('[') {
            in_events = line.eq_ignore_ascii_case("[events]");
        }
        let Some((kind, fields)) = line.split_once(':').filter(|_| in_events) else { continue };
        if kind.eq_ignore_ascii_case("format") {
            columns = fields;
        } else if kind.eq_ignore_ascii_case("dialogue") {
            match cue_of(columns, fields) {
                Some(cue) => parsed.cues.push(cue),
                None => parsed.skipped_lines.push(at + 1),
            }
        }
    }
    parsed
}

fn cue_of(columns: &str, fields: &str) -> Option<Cue> {
    // The text comes last, so its own commas separate nothing.
    let fields = fields.splitn(columns.split(',').count(), ',');
    let field = |name: &str| {
        let mut named = columns.split(',').zip(fields.clone());
        named.find(|(column, _)| column.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    Some(Cue {
        start: clock::parse(field("start")?).ok()?,
        end: clock::parse(field("end")?).ok()?,
        text: markup::strip_ass(field("text")?),
    })
}
