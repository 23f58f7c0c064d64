//! Mistakes on the command line that its grammar cannot express.

use clap::error::ErrorKind;

/// Ends the program as a mistake that clap finds does.
pub fn misuse(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}
