//! The global `subtitles`, which is fetched when a script first touches it.
//!
//! The variable exists from the start and is filled in place, so it is shadowed, captured and
//! changed like any other.

use rhai::{Array, Dynamic};

use super::convert;
use crate::sandbox::link::Link;

/// No script sees one: each use of the variable goes through [`load_into`] first.
#[derive(Clone)]
struct Placeholder;

pub fn placeholder() -> Dynamic {
    Dynamic::from(Placeholder)
}

/// Leaves alone a variable that holds anything else.
pub fn load_into(variable: &mut Dynamic, link: &Link) {
    // A variable that is locked is in use, and so is no placeholder.
    if let Some(mut value) = variable.write_lock::<Dynamic>()
        && value.is::<Placeholder>()
    {
        *value = link.subtitles().map(convert::from_json).collect::<Array>().into();
    }
}
