//! One run: a worker, the boundary that serves its calls, and the journal of both.
//!
//! Closures cannot be saved, so the journal is the state. A worker that was killed is restored by
//! running the earlier cells again against their recorded results; a replay does the same from a file.

mod boundary;
mod clock;
mod compare;
mod emit;
mod entry;
mod journal;
mod outcome;
mod outline;
mod playback;
mod recorder;
mod recording;
mod records;
mod replay;
mod reuse;
mod run;
mod scripts;
mod settings;
mod spool;
mod state;
mod subject;

pub use clock::Clock;
pub use emit::{emit_script, task_in_script};
pub use entry::{Call, Entry, Member, Start, Task, seconds_since};
pub use outcome::{CellReport, Summary};
pub use recorder::recording_name;
pub use recording::Recording;
pub use replay::replay;
pub use run::Session;
pub use scripts::Script;
pub use settings::{CustomFunction, Settings};
pub use spool::Lines;
pub use subject::{fingerprint_of, opening_cues};
