//! `probe serve`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::console::{Console, Prints};
use super::flags::{AgentFlags, ModelFlags, ScriptFlags};
use super::index::track;
use super::index_flags::IndexFlags;
use crate::indexer::IndexOptions;
use crate::session::Task;
use crate::web::{self, Server};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of videos. Nothing outside it is served
    #[arg(default_value = ".", value_name = "DIR")]
    folder: PathBuf,
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, value_name = "N", default_value_t = 7762)]
    port: u16,
    /// Once every video can be searched, also build these tracks: speech, text, objects, captions, chapters, or all
    #[arg(long, value_name = "TRACK,...", value_delimiter = ',', value_parser = track)]
    with: Vec<String>,
    #[command(flatten)]
    script: ScriptFlags,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    index: IndexFlags,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let state = crate::base::folders::state()
        .context("there is no home folder to keep the answers in; set XDG_STATE_HOME")?;
    let (script, events) = (args.script.clone(), console.events(Prints::Nowhere));
    // A mistake in these should not wait for the first question.
    script.settings(Task::default(), None, &events)?;
    let server = Server::bind(web::Config {
        folder: args.folder.clone(),
        port: args.port,
        index: IndexOptions { with: args.with.clone(), ..args.index.options() },
        models: args.models.choice()?,
        agent: args.agent.settings()?,
        settings: Box::new(move |task, events| script.settings(task, None, events)),
        recordings: state.join("runs"),
        events,
    })?;
    console.say(&format!(
        "Serving {}. Ctrl-C stops; indexing goes on from there next time.",
        args.folder.display()
    ));
    console.print(&format!("http://{}/", server.address()?));
    server.run()?;
    Ok(ExitCode::SUCCESS)
}
