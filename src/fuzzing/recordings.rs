//! Recordings, as far as the script and the page that are made of one.

use serde_json::Value;

use super::seeds;
use crate::base::Events;
use crate::report;
use crate::session::{Recording, emit_script};

/// Put in the seeds' texts. No page may take it for markup.
const TAG: &str = "<marquee>";

/// The samples with their long texts and lists cut short, so that changes fall on their structure.
pub fn seeds() -> Vec<Vec<u8>> {
    let shortened = |line: &str| {
        let mut entry = serde_json::from_str(line).unwrap();
        shorten(&mut entry);
        format!("{entry}\n").into_bytes()
    };
    let samples = ["fixtures/recordings", "fixtures/player"].map(|at| seeds::texts(at, ".jsonl"));
    samples.concat().iter().map(|sample| sample.lines().flat_map(shortened).collect()).collect()
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > 60 && !text.ends_with(')') => {
            *text = format!("{} {TAG}", &text[..text.floor_char_boundary(50)]);
        }
        Value::Array(items) => {
            items.truncate(4);
            items.iter_mut().for_each(shorten);
        }
        Value::Object(fields) => fields.values_mut().for_each(shorten),
        _ => {}
    }
}

pub fn check(input: &[u8]) -> bool {
    seeds::in_file("input.jsonl", input, |path| {
        let Ok(recording) = Recording::read(path) else { return false };
        let _ = emit_script(&recording);
        let page = report::of_runs(&[path.to_owned()], path.parent().unwrap(), &Events::default());
        assert!(!page.unwrap().contains(TAG));
        true
    })
}
