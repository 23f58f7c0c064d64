//! What the worker needs of a language.

use super::script::Cell;

pub trait FrontEnd {
    /// An error is ready to show, with its line and caret.
    fn run(&mut self, cell: &Cell) -> Result<(), String>;
}
