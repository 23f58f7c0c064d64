//! Reading a recording back, and the check on each line that tells whether it has changed.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;

use super::entry::{Entry, RECORDING_VERSION, Start};
use super::outline::Outline;
use crate::api::ModelCall;
use crate::base::Events;
use crate::query::Videos;
use crate::sandbox::Limits;

const MAX_BYTES: u64 = 1 << 30;
/// A file cannot grant itself more than this; whoever replays it can.
const MOST_GRANTED: Limits = Limits { seconds: 120.0, memory_mib: 4096 };
const CHECK_FIELD: &str = r#","check":""#;

pub struct Recording {
    pub path: PathBuf,
    pub start: Start,
    /// Everything after the first line, with the calls and thumbnails [spooled](Entry::Spooled).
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
    pub fn for_each_model_call(&self, mut visit: impl FnMut(&ModelCall)) -> Result<()> {
        Entry::for_each_line(&self.entries, |entry| {
            if let Entry::Call(call) = entry {
                call.model_calls.iter().for_each(&mut visit);
            }
            Ok(())
        })
    }

    /// Reads a line at a time, and checks them all.
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let foreign =
            || format!("{name} is not a probe recording; make one with `probe run --record FILE`");
        let (mut start, mut outline, mut seal) = (None, Outline::new(), Seal::default());
        let (mut is_sealed, mut unconfirmed_line) = (false, None);
        for_each_line(path, |number, line| {
            if start.is_none() {
                let version = version_in(line).with_context(foreign)?;
                ensure!(
                    version <= RECORDING_VERSION,
                    "{name} is in recording format {version}, newer than this probe's {RECORDING_VERSION}; upgrade probe"
                );
            }
            let damaged = |error: &dyn Display| {
                anyhow!("{name} is damaged on line {number} ({error}); record the run again")
            };
            let entry = match Entry::parse(line) {
                // The run was killed in the middle of its last line.
                Err(error) if error.is_eof() && !line.last().is_some_and(is_line_end) => {
                    return Ok(());
                }
                parsed => parsed.map_err(|error| damaged(&error))?,
            };
            let line = str::from_utf8(line).map_err(|error| damaged(&error))?;
            let verdict = seal.holds_for(line);
            is_sealed |= verdict.is_some();
            unconfirmed_line = unconfirmed_line.or((verdict != Some(true)).then_some(number));
            match (entry, &start) {
                (entry, Some(_)) => outline.add(entry, line)?,
                (Entry::Start(first), None) => start = Some(*first),
                (_, None) => bail!(foreign()),
            }
            Ok(())
        })?;
        let start: Start = start.with_context(foreign)?;
        let wanted = start.limits.for_playback();
        Ok(Self {
            path: path.to_owned(),
            limits: Limits {
                seconds: wanted.seconds.min(MOST_GRANTED.seconds),
                memory_mib: wanted.memory_mib.min(MOST_GRANTED.memory_mib),
            },
            changed_line: unconfirmed_line.filter(|_| is_sealed),
            start,
            entries: outline.finish()?,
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

    /// Refuses a folder for the recording of a video, and the other way round.
    pub(super) fn check_scope(&self, videos: &Videos) -> Result<()> {
        let kind = if self.start.is_in_folder() { "folder" } else { "video" };
        ensure!(
            self.start.is_in_folder() == videos.folder().is_some(),
            "{} was recorded on the {kind} {}; name that {kind}",
            self.path.display(),
            self.start.video.path
        );
        Ok(())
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
}

fn version_in(first_line: &[u8]) -> Option<u32> {
    #[derive(Deserialize)]
    struct Opening {
        version: u32,
    }
    serde_json::from_slice(first_line).ok().map(|Opening { version }| version)
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Visits each line that is not blank, with its number and its line end. They are bytes, because a
/// kill can fall in the middle of a character.
fn for_each_line(path: &Path, mut visit: impl FnMut(usize, &[u8]) -> Result<()>) -> Result<()> {
    let unreadable = || format!("cannot read {}", path.display());
    let too_large =
        || format!("{} is larger than the limit of {} MiB", path.display(), MAX_BYTES >> 20);
    let file = File::open(path).with_context(unreadable)?;
    ensure!(file.metadata().with_context(unreadable)?.len() <= MAX_BYTES, too_large());
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    // A pipe has no size until it is read.
    let mut text = BufReader::new(decoded).take(MAX_BYTES + 1);
    let (mut piece, mut number) = (Vec::new(), 0);
    while text.read_until(b'\n', &mut piece).with_context(unreadable)? > 0 {
        ensure!(text.limit() > 0, too_large());
        // A power cut can leave zeros at a file's end.
        piece.truncate(piece.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        if piece.ends_with(b"\r\n") {
            piece.pop();
        }
        for line in piece.split_inclusive(is_line_end) {
            number += 1;
            if !line.trim_ascii().is_empty() {
                visit(number, line)?;
            }
        }
        piece.clear();
    }
    Ok(())
}
