//! Where the times of a recording or a page count from.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::clock::tidy;
use crate::media::Start;
use crate::query::Footage;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// The container's timestamp at zero, in seconds.
    pub origin: f64,
    /// The time of the first picture.
    pub lead: f64,
}

impl From<Start> for Clock {
    fn from(Start { origin, lead }: Start) -> Self {
        Self { origin: tidy(origin), lead: tidy(lead) }
    }
}

impl Clock {
    pub fn of(footage: &Footage) -> Result<Self> {
        let timeline = footage.index().timeline()?;
        Ok(Start { origin: timeline.origin(), lead: timeline.lead() }.into())
    }

    /// What to add to a recording's time to reach the same picture on this clock.
    pub fn shift_from(self, recorded: Option<Self>) -> f64 {
        tidy(self.lead - recorded.map_or(0.0, |recorded| recorded.lead))
    }
}
