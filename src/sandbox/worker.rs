//! The worker's side: giving up its rights, then running cells until its pipe closes.

use std::rc::Rc;
use std::sync::mpsc::{self, Receiver};
use std::{io, process, thread};

use anyhow::{Result, bail};
use rlimit::Resource;

use super::front_end::FrontEnd;
use super::link::Link;
use super::lua::LuaFrontEnd;
use super::protocol::{self, FromWorker, Setup, ToWorker, WORKER_VARIABLE};
use super::rhai::{RhaiFrontEnd, load_helpers};
use super::script::Language;

/// Printing and dropping nested data recurse.
const STACK_BYTES: usize = 64 << 20;

/// Lets this program serve as the sandbox's worker. Call it first in `main`.
///
/// Scripts run in a second copy of the program. In that copy this function never returns;
/// in any other it does nothing.
pub fn worker_hook() {
    if std::env::var_os(WORKER_VARIABLE).is_some() {
        serve();
    }
}

pub(super) fn serve() -> ! {
    let (sender, messages) = mpsc::channel();
    let interpreter = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        if let Ok(Err(error)) = std::panic::catch_unwind(|| interpret(messages)) {
            eprintln!("{error:#}");
        }
        process::exit(1)
    });
    // This thread only listens, so the worker ends with its parent even while a cell loops.
    let mut input = io::stdin().lock();
    while interpreter.is_ok()
        && protocol::receive(&mut input, u64::MAX).is_ok_and(|message| sender.send(message).is_ok())
    {
    }
    process::exit(0);
}

fn interpret(messages: Receiver<ToWorker>) -> Result<()> {
    protocol::send(
        &mut io::stdout(),
        &FromWorker::Ready { version: env!("CARGO_PKG_VERSION").into() },
    )?;
    let ToWorker::Start { setup, memory_bytes } = messages.recv()? else {
        bail!("the worker was not started");
    };
    let Setup { language, functions, globals, stdlib, is_in_folder } = setup;
    restrict(memory_bytes)?;
    let link = Rc::new(Link::new(messages, functions, stdlib, is_in_folder, load_helpers));
    let mut front_end: Box<dyn FrontEnd> = match language {
        Language::Rhai => Box::new(RhaiFrontEnd::new(&link, globals)?),
        Language::Lua => Box::new(LuaFrontEnd::new(&link, globals)?),
    };
    loop {
        let cell = link.next_cell()?;
        link.finish_cell(front_end.run(&cell));
    }
}

/// The interpreters have no way to open anything. Should one be found, there are no descriptors
/// left, and on Linux hardly a system call.
fn restrict(memory_bytes: u64) -> Result<()> {
    let lower = |resource: Resource, limit: u64| {
        let limit = limit.min(resource.get()?.1);
        resource.set(limit, limit)
    };
    // Only Linux counts mapped memory as data, and so enforces this.
    if cfg!(target_os = "linux") {
        lower(Resource::DATA, memory_bytes.saturating_add(STACK_BYTES as u64))?;
    }
    lower(Resource::NOFILE, 0)?;
    lower(Resource::FSIZE, 0)?;
    lower(Resource::CORE, 0)?;
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    super::seccomp::install()?;
    Ok(())
}
