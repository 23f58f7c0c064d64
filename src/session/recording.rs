//! Reading a recording back, and the check on each line that tells whether it has changed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::entry::{Entry, RECORDING_VERSION, Start};
use crate::api::ModelCall;
use crate::base::{Events, text};
use crate::sandbox::Limits;

const MAX_BYTES: u64 = 1 << 30;
/// A file cannot grant itself more than this; whoever replays it can.
const MOST_GRANTED: Limits = Limits { seconds: 120.0, memory_mib: 4096 };
const CHECK_FIELD: &str = r#","check":""#;

pub struct Recording {
    pub path: PathBuf,
    pub start: Start,
    /// Everything after the first line.
    pub entries: Vec<Entry>,
    /// What a replay runs under.
    pub limits: Limits,
    /// The first line that is not as it was written.
    changed_line: Option<usize>,
}

/// A checksum of all the lines so far, less their own checks, so that a lost line shows too.
#[derive(Default)]
pub(super) struct Seal(crc32fast::Hasher);

impl Seal {
    /// Adds the field `check` to a JSON object, and ends the line.
    pub fn close(&mut self, object: &str) -> String {
        let fields = object.trim_end().strip_suffix('}').unwrap_or(object);
        format!("{fields}{CHECK_FIELD}{}\n", self.ending_of(fields))
    }

    /// Whether a line's check holds, if it has one.
    fn holds_for(&mut self, line: &str) -> Option<bool> {
        let (fields, ending) = line.trim_end().rsplit_once(CHECK_FIELD)?;
        (ending.len() == r#"01234567"}"#.len()).then(|| ending == self.ending_of(fields))
    }

    fn ending_of(&mut self, fields: &str) -> String {
        self.0.update(fields.as_bytes());
        format!(r#"{:08x}"}}"#, self.0.clone().finalize())
    }
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Opening {
            version: u32,
        }
        let name = path.display();
        let foreign =
            || format!("{name} is not a probe recording; make one with `probe run --record FILE`");
        let mut bytes = text::read_bounded(path, MAX_BYTES)?;
        // A kill can fall in the middle of a character.
        if let Err(error) = str::from_utf8(&bytes)
            && error.error_len().is_none()
        {
            bytes.truncate(error.valid_up_to());
        }
        let text = text::decode(&bytes, encoding_rs::UTF_8).with_context(foreign)?;
        let Opening { version } = serde_json::from_str(text.lines().next().unwrap_or_default())
            .ok()
            .with_context(foreign)?;
        ensure!(
            version <= RECORDING_VERSION,
            "{name} is in recording format {version}, newer than this probe's {RECORDING_VERSION}; upgrade probe"
        );

        let (mut entries, mut seal, mut verdicts) = (Vec::new(), Seal::default(), Vec::new());
        for (number, line) in
            (1..).zip(text.split_inclusive('\n')).filter(|(_, line)| !line.trim().is_empty())
        {
            match serde_json::from_str(line) {
                Ok(entry) => {
                    entries.push(entry);
                    verdicts.push((number, seal.holds_for(line)));
                }
                // The run was killed in the middle of its last line.
                Err(error) if error.is_eof() && !line.ends_with('\n') => {}
                Err(error) => {
                    bail!("{name} is damaged on line {number} ({error}); record the run again")
                }
            }
        }
        let mut entries = entries.into_iter();
        let Some(Entry::Start(start)) = entries.next() else { bail!(foreign()) };
        let is_sealed = verdicts.iter().any(|(_, verdict)| verdict.is_some());
        let changed = verdicts.iter().find(|(_, verdict)| is_sealed && *verdict != Some(true));
        let wanted = start.limits.for_playback();
        Ok(Self {
            path: path.to_owned(),
            limits: Limits {
                seconds: wanted.seconds.min(MOST_GRANTED.seconds),
                memory_mib: wanted.memory_mib.min(MOST_GRANTED.memory_mib),
            },
            changed_line: changed.map(|&(number, _)| number),
            start: *start,
            entries: entries.collect(),
        })
    }

    /// Only a warning, because a recording may be edited on purpose.
    pub fn warn_if_changed(&self, events: &Events) {
        if let Some(number) = self.changed_line {
            events.warn(format!(
                "{} was edited or damaged at line {number}, so it may not be what was recorded",
                self.path.display()
            ));
        }
    }

    /// For a `shift` that [`Clock::shift_from`](super::Clock::shift_from) gave.
    pub(super) fn describe_shift(&self, shift: f64) -> String {
        let clocks = ["the first picture", "where a player starts"];
        let (recorded, now) = (clocks[usize::from(shift < 0.0)], clocks[usize::from(shift > 0.0)]);
        format!(
            "{} counts time from {recorded}, and the index from {now}, so they are {} s apart",
            self.path.display(),
            shift.abs()
        )
    }

    /// The replies that scripts got from models.
    pub fn model_calls(&self) -> impl Iterator<Item = &ModelCall> {
        self.entries.iter().flat_map(|entry| {
            if let Entry::Call(call) = entry { &call.model_calls[..] } else { &[] }
        })
    }
}
