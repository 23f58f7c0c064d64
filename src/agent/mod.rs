//! The LLM as the script's author: it writes cells, reads what they print, and goes on until it answers.

mod author;
mod conversation;
mod feedback;
mod prompt;
mod reply;
mod resume;
mod turns;

pub use feedback::on_cell;
pub use prompt::reference;
pub use reply::{cells, prose};
pub use turns::{AgentSettings, ask, ask_between_scripts};
