//! Source code, and the cells it runs in.

use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// After `//` or `--`, on a line of its own, this ends one cell and begins another.
pub const NEXT_CELL: &str = "--- next cell ---";
/// The same, and the script goes on if the new cell fails.
pub const NEXT_CELL_MAY_FAIL: &str = "--- next cell (may fail) ---";

/// A script language.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Language {
    /// Rhai.
    #[default]
    Rhai,
    /// Lua, in the Luau dialect.
    Lua,
}

impl Language {
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "rhai" => Some(Self::Rhai),
            "lua" | "luau" => Some(Self::Lua),
            _ => None,
        }
    }

    /// Whether more lines are needed before a REPL can run `source`. Nothing is run here.
    pub(crate) fn is_unfinished(self, source: &str) -> bool {
        match self {
            Self::Rhai => {
                static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
                    Regex::new(r#""(\\.|[^"\\])*"|'.'|`[^`]*`|//.*"#).expect("a valid pattern")
                });
                let code = NOT_CODE.replace_all(source, "");
                code.matches(['(', '[', '{', '`']).count() > code.matches([')', ']', '}']).count()
            }
            Self::Lua => {
                let lua = mlua::Lua::new();
                let parsed = lua
                    .load(format!("return {source}"))
                    .into_function()
                    .or_else(|_| lua.load(source).into_function());
                matches!(parsed, Err(mlua::Error::SyntaxError { incomplete_input: true, .. }))
            }
        }
    }

    pub(crate) fn comment(self) -> &'static str {
        match self {
            Self::Rhai => "//",
            Self::Lua => "--",
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// What errors call it: a file's name, or "cell 3".
    pub name: String,
    pub source: String,
    /// The number that errors give its first line.
    pub first_line: usize,
    /// Print the value of a closing expression, as a REPL does.
    pub echo: bool,
    pub may_fail: bool,
}

impl Cell {
    pub fn new(name: impl Into<String>, source: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            source: source.into(),
            first_line: 1,
            echo: false,
            may_fail: false,
        }
    }

    /// Whether `line` begins a new cell, and if so, whether that cell may fail.
    pub fn separator(line: &str) -> Option<bool> {
        let line = line.trim();
        match line.strip_prefix("//").or_else(|| line.strip_prefix("--"))?.trim_start() {
            NEXT_CELL => Some(false),
            NEXT_CELL_MAY_FAIL => Some(true),
            _ => None,
        }
    }

    /// A script's cells, without the empty ones.
    pub fn split(name: &str, script: &str) -> Vec<Self> {
        let (mut cells, mut cell) = (Vec::new(), Self::new(name, ""));
        for (at, line) in script.split_inclusive('\n').enumerate() {
            match Self::separator(line) {
                Some(may_fail) => {
                    let next = Self { first_line: at + 2, may_fail, ..Self::new(name, "") };
                    cells.push(std::mem::replace(&mut cell, next));
                }
                None => cell.source.push_str(line),
            }
        }
        cells.push(cell);
        cells.retain(|cell| !cell.source.trim().is_empty());
        cells
    }
}
