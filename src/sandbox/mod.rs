//! Running scripts in a worker process that can reach nothing but its pipe.
//!
//! No limit inside an interpreter stops every runaway script, so none is relied on: the operating
//! system caps the worker's memory, and the parent kills it when its time is up.

mod child;
mod diagnostic;
mod front_end;
mod link;
mod lua;
mod process;
mod protocol;
mod rhai;
mod script;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod seccomp;
mod worker;

pub use child::fork_spare_worker;
pub use process::{CellEnd, Host, Limits, Response, Worker, was_stopped_from_outside};
pub use protocol::{Returned, Setup};
pub use rhai::STANDARD_LIBRARY;
pub use script::{Cell, Language, NEXT_CELL, NEXT_CELL_MAY_FAIL};
pub use worker::worker_hook;
#[cfg(any(test, fuzzing))]
pub use {link::Link, rhai::RhaiFrontEnd, rhai::load_helpers};
