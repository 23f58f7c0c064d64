//! What the Rhai front end does to a cell before it runs: warnings, renaming, and errors with hints.
//! Nothing is run, since only a worker can stop a script.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::mpsc;

use super::seeds;
use crate::api::FUNCTIONS;
use crate::sandbox::{Cell, Link, RhaiFrontEnd, load_helpers};

pub fn seeds() -> Vec<Vec<u8>> {
    let scripts = [seeds::texts("scripts", ".rhai"), seeds::texts("stdlib", ".rhai")].concat();
    let short = scripts.into_iter().filter(|script| script.len() < 2500).map(String::into_bytes);
    short.chain(seeds::written_for("rhai")).collect()
}

pub fn check(input: &[u8]) -> bool {
    thread_local! {
        /// An engine takes longer to build than a cell to parse.
        static FRONT_END: RefCell<RhaiFrontEnd> = {
            let functions = FUNCTIONS.iter().map(|function| function.signature.clone()).collect();
            let link = Link::new(mpsc::channel().1, functions, String::new(), false, load_helpers);
            RhaiFrontEnd::new(&Rc::new(link), Default::default()).unwrap().into()
        };
    }
    let Ok(source) = str::from_utf8(input) else { return false };
    let cell = Cell { echo: input.len().is_multiple_of(2), ..Cell::new("input", source) };
    FRONT_END.with_borrow(|front_end| front_end.check_rewriting(&cell))
}
