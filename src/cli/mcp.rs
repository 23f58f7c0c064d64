//! `probe mcp`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::console::{Console, Prints};
use super::flags::{ModelFlags, ScriptFlags};
use super::index_flags::IndexFlags;
use crate::base::Events;
use crate::mcp;
use crate::session::Task;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of videos. Nothing outside it is served
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    script: ScriptFlags,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    index: IndexFlags,
}

/// Stdout is the protocol's, and stderr is the host's log.
pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let state = crate::base::folders::state()
        .context("there is no home folder to keep the recordings in; set XDG_STATE_HOME")?;
    let script = args.script.clone();
    let config = mcp::Config {
        folder: args.folder.clone(),
        index: args.index.options(),
        models: args.models.load(&console.events(Prints::Nowhere))?,
        settings: Box::new(move || script.settings(Task::default(), None, &Events::default())),
        recordings: state.join("runs"),
    };
    if io::stdin().is_terminal() {
        console.say("This is a server for a coding agent to start, as in `claude mcp add probe -- probe mcp DIR`. Ctrl-D leaves.");
    }
    mcp::serve(config)?;
    Ok(ExitCode::SUCCESS)
}
