//! `probe report`

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::console::{Console, Prints};
use crate::base::overwrite::{self, Occupant, Output};
use crate::report;

/// Every release's pages have it.
const TITLE_ENDING: &str = " · probe</title>";

#[derive(clap::Args)]
pub struct Args {
    /// Recordings, folders of them, or the folder that `probe eval` wrote
    #[arg(required = true, value_name = "RECORDING|DIR")]
    sources: Vec<PathBuf>,
    /// Write the page here, not to stdout
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let events = console.events(Prints::Nowhere);
    let inputs: Vec<&Path> = args.sources.iter().map(PathBuf::as_path).collect();
    deliver(args.output.as_deref(), &inputs, console, |home| {
        report::of_runs(&args.sources, home, &events)
    })
}

/// Writes the page that `make` returns, given the folder that it will be in.
pub(super) fn deliver(
    output: Option<&Path>,
    inputs: &[&Path],
    console: &Console,
    make: impl FnOnce(&Path) -> Result<String>,
) -> Result<ExitCode> {
    let Some(path) = output else {
        ensure!(!io::stdout().is_terminal(), "the page needs a file; add -o FILE.html");
        console.print(&make(Path::new("."))?);
        return Ok(ExitCode::SUCCESS);
    };
    let name = path.display();
    Output { path, kind: "page", inputs, video: None }
        .check(|path| Occupant::by_mark(path, TITLE_ENDING))?;
    let absolute = std::path::absolute(path)?;
    let home = absolute.parent().unwrap_or(&absolute);
    fs::create_dir_all(home).with_context(|| format!("cannot create the folder of {name}"))?;
    let page = make(home)?;
    overwrite::write(path, page.as_bytes())?;
    console.say(&format!("wrote {name}, {} kB", page.len().div_ceil(1000)));
    Ok(ExitCode::SUCCESS)
}
