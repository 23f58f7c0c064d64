//! The command line: one file a subcommand, and the only code that prints.

mod config;
mod console;
mod eval;
mod examples;
mod export;
mod flags;
mod frame;
mod index;
mod index_flags;
mod info;
mod line_editor;
#[cfg(feature = "mcp")]
mod mcp;
mod misuse;
mod repl;
mod replay;
mod report;
mod run;
mod search;
#[cfg(feature = "serve")]
mod serve;

use std::borrow::Cow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ContextValue};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use clap_complete::Shell;

use self::console::Console;

/// Answers questions about long videos by letting a program do the looking.
#[derive(Parser)]
#[command(name = "probe", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Take defaults from this TOML file [default: ~/.config/probe/config.toml]
    #[arg(
        long,
        global = true,
        env = "PROBE_CONFIG",
        value_name = "FILE",
        help_heading = "Defaults"
    )]
    config: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Read videos once, into indexes of their shots, scenes, embeddings, activity and subtitles
    Index(index::Args),
    /// Find moments in a video or a folder of them, by what is seen, said or written on screen
    Search(search::Args),
    /// Browse, search, play and ask about a folder of videos in a local web page
    #[cfg(feature = "serve")]
    Serve(serve::Args),
    /// Save subtitles, shots, chapters or another track for a player, an editor or a spreadsheet
    Export(export::Args),
    /// Describe a video's index
    Info(info::Args),
    /// Save the picture that is on screen at some time
    Frame(frame::Args),
    /// Run a script on a video or a folder of them
    Run(run::Args),
    /// Answer a question, with the built-in planner or an LLM
    Ask(run::AskArgs),
    /// Run cells by hand
    Repl(repl::Args),
    /// Run a recording's cells again, and check that nothing differs
    Replay(replay::Args),
    /// Score a strategy or an LLM on a set of questions
    Eval(eval::Args),
    /// Turn recordings, or the results of an evaluation, into one HTML page
    Report(report::Args),
    /// Serve a folder of videos to a coding agent, over MCP
    #[cfg(feature = "mcp")]
    Mcp(mcp::Args),
    /// Print a script that completes probe's commands and flags in a shell
    Completions {
        /// The shell that will read the script
        shell: Shell,
    },
}

/// Exits with 0 for success, 1 for failure and 2 for misuse.
pub fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|command| command == "run" || command == "ask") {
        crate::sandbox::fork_spare_worker();
    }
    let console = Console::new();
    let command = match parse() {
        Ok(command) => command,
        Err(error) => {
            console.error(format!("{error:#}").trim_end());
            return ExitCode::from(2);
        }
    };
    let result = match command {
        Command::Index(args) => index::run(args, &console),
        Command::Search(args) => search::run(&args, &console),
        #[cfg(feature = "serve")]
        Command::Serve(args) => serve::run(&args, &console),
        Command::Export(args) => export::run(&args, &console),
        Command::Info(args) => info::run(&args, &console),
        Command::Frame(args) => frame::run(&args, &console),
        Command::Run(args) => run::run(args, &console),
        Command::Ask(args) => run::run(args.into(), &console),
        Command::Repl(args) => repl::run(&args, &console),
        Command::Eval(args) => eval::run(&args, &console),
        Command::Replay(args) => replay::run(&args, &console),
        Command::Report(args) => report::run(&args, &console),
        #[cfg(feature = "mcp")]
        Command::Mcp(args) => mcp::run(&args, &console),
        Command::Completions { shell } => Ok(complete(shell, &console)),
    };
    result.unwrap_or_else(|error| {
        console.error(&format!("{error:#}"));
        ExitCode::FAILURE
    })
}

/// The arguments are read twice, since they name the file that gives their defaults.
fn parse() -> Result<Command> {
    let grammar = config::without_empty_variables(examples::add_to(Cli::command()));
    let chosen = matches_of(grammar.clone()).get_one::<PathBuf>("config").cloned();
    let matches = matches_of(config::with_defaults(grammar, chosen)?);
    Ok(Cli::from_arg_matches(&matches)?.command)
}

/// A mistake ends the program. Its message may quote a file's name, so that is made safe to show.
fn matches_of(grammar: clap::Command) -> ArgMatches {
    grammar.try_get_matches().unwrap_or_else(|mut error| {
        for kind in
            [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand]
        {
            if let Some(ContextValue::String(text)) = error.get(kind)
                && let Cow::Owned(safe) = console::inert(text)
            {
                error.insert(kind, ContextValue::String(safe));
                error.remove(ContextKind::Suggested);
            }
        }
        error.exit()
    })
}

fn complete(shell: Shell, console: &Console) -> ExitCode {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "probe", &mut script);
    console.print(String::from_utf8_lossy(&script).trim_end());
    ExitCode::SUCCESS
}
