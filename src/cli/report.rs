//! `probe report`

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::console::{Console, Prints};
use crate::report;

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
    deliver(args.output.as_deref(), console, |home| report::of_runs(&args.sources, home, &events))
}

/// Writes the page that `make` returns, given the folder that it will be in.
pub(super) fn deliver(
    output: Option<&Path>,
    console: &Console,
    make: impl FnOnce(&Path) -> Result<String>,
) -> Result<ExitCode> {
    let Some(path) = output else {
        ensure!(!io::stdout().is_terminal(), "the page needs a file; add -o FILE.html");
        console.print(&make(Path::new("."))?);
        return Ok(ExitCode::SUCCESS);
    };
    let name = path.display();
    let is_page = path
        .extension()
        .is_some_and(|ending| ["html", "htm"].iter().any(|html| ending.eq_ignore_ascii_case(html)));
    ensure!(!path.is_dir(), "{name} is a folder; name a file that ends in .html");
    // A slip such as `-o *.jsonl` must not cost a recording.
    ensure!(
        is_page || !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0),
        "{name} exists and is no page; choose a name that ends in .html"
    );
    let absolute = std::path::absolute(path)?;
    let home = absolute.parent().unwrap_or(&absolute);
    fs::create_dir_all(home).with_context(|| format!("cannot create the folder of {name}"))?;
    let page = make(home)?;
    fs::write(path, &page).with_context(|| format!("cannot write {name}"))?;
    console.say(&format!("wrote {name}, {} kB", page.len().div_ceil(1000)));
    Ok(ExitCode::SUCCESS)
}
