//! `probe report`

use std::process::ExitCode;

use anyhow::{Result, bail};

use super::console::Console;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Args, _: &Console) -> Result<ExitCode> {
    bail!("`probe report` is not written yet")
}
