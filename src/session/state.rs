//! The part of a session that calls are served from.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::entry::Task;
use super::journal::Journal;
use super::settings::CustomFunction;
use crate::api::{Ledger, Models};
use crate::base::Events;
use crate::query::{Scoring, Videos};
use crate::sandbox::Setup;

/// All that serving a call may read or change.
pub struct State {
    pub videos: Videos,
    pub models: Arc<Models>,
    pub ledger: Ledger,
    pub scoring: Scoring,
    pub task: Task,
    pub setup: Setup,
    pub custom_functions: Vec<CustomFunction>,
    pub events: Events,
    /// Refuse an answer that is none of the options, because its author can try again.
    pub insists_on_option: bool,
    pub(super) journal: Journal,
    /// The cell that first made each costly query.
    pub(super) queries: HashMap<String, u32>,
    pub(super) thumbnails: HashSet<String>,
}
