//! One warning about a cell.

use rhai::Position;

pub struct Lint {
    pub position: Position,
    pub message: String,
    pub hint: String,
}

impl Lint {
    pub fn new(position: Position, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { position, message: message.into(), hint: hint.into() }
    }
}
