//! The command line: one file a subcommand, and the only code that prints.

mod console;
mod eval;
mod flags;
mod frame;
mod index;
mod index_flags;
mod info;
mod mcp;
mod repl;
mod replay;
mod report;
mod run;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::console::Console;

/// Answers questions about long videos by letting a program do the looking.
#[derive(Parser)]
#[command(
    name = "probe",
    version,
    after_help = "\
Examples:
  probe index talk.mp4
  probe ask talk.mp4 'What is on the first slide?'
  probe run talk.mp4 -e 'print(search_in_shots(\"a whiteboard\")[0].start);'"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read videos once, into indexes of their shots, scenes, embeddings and subtitles
    Index(index::Args),
    /// Describe a video's index
    Info(info::Args),
    /// Save the picture that is on screen at some time
    Frame(frame::Args),
    /// Run a script on a video
    Run(run::Args),
    /// Have an LLM write the script that answers a question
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
    Mcp(mcp::Args),
}

/// Exits with 0 for success, 1 for failure and 2 for misuse.
pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let console = Console::new();
    let result = match command {
        Command::Index(args) => index::run(args, &console),
        Command::Info(args) => info::run(&args, &console),
        Command::Frame(args) => frame::run(&args, &console),
        Command::Run(args) => run::run(args, &console),
        Command::Ask(args) => run::run(args.into(), &console),
        Command::Repl(args) => repl::run(&args, &console),
        Command::Eval(args) => eval::run(&args, &console),
        Command::Replay(args) => replay::run(&args, &console),
        Command::Report(args) => report::run(&args, &console),
        Command::Mcp(args) => mcp::run(&args, &console),
    };
    result.unwrap_or_else(|error| {
        console.error(&format!("{error:#}"));
        ExitCode::FAILURE
    })
}
