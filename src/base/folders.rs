//! probe's folders for one user. They follow the XDG rules on every system.

use std::path::PathBuf;

use etcetera::base_strategy::{BaseStrategy, Xdg};

const NAME: &str = "probe";

/// `None` if the user has no home, here and below.
pub fn config() -> Option<PathBuf> {
    Some(Xdg::new().ok()?.config_dir().join(NAME))
}

/// For what can be made again.
pub fn cache() -> Option<PathBuf> {
    Some(Xdg::new().ok()?.cache_dir().join(NAME))
}

/// For what probe writes for a user, such as recordings and the REPL's history.
pub fn state() -> Option<PathBuf> {
    Some(Xdg::new().ok()?.state_dir()?.join(NAME))
}
