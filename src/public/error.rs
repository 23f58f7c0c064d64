//! The library's one error.

use std::fmt;

use crate::base::Cancelled;

/// Why something failed. Its text names the cause and, where there is one, the remedy.
pub struct Error(pub(super) anyhow::Error);

impl Error {
    /// Whether the work stopped because it was [cancelled](crate::Indexer::cancel_on).
    pub fn is_cancelled(&self) -> bool {
        self.0.is::<Cancelled>()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
