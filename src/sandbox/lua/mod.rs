//! The Lua front end, on Luau. `stdlib/environment.lua` builds what a cell sees.

mod convert;
mod hints;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::rc::Rc;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use mlua::{Function, Lua, MultiValue, Table, Value as LuaValue, VmState};
use regex::Regex;
use serde_json::{Map, Value};

use self::convert::Converter;
use super::diagnostic::{self, Place};
use super::front_end::FrontEnd;
use super::link::Link;
use super::protocol::Returned;
use super::script::Cell;

const ENVIRONMENT: &str = include_str!("../../../stdlib/environment.lua");

const KEYWORDS: &str = "and break do else elseif end false for function if in local nil not or repeat return then true until while";

pub struct LuaFrontEnd {
    link: Rc<Link>,
    lua: Lua,
    /// The cells' globals.
    environment: Table,
    echo: Function,
    /// By chunk name, for showing an error inside an earlier cell's function.
    cells: HashMap<String, Cell>,
}

impl LuaFrontEnd {
    pub fn new(link: &Rc<Link>, globals: Map<String, Value>) -> Result<Self> {
        Self::build(link, globals).map_err(|error| anyhow!("{error}"))
    }

    fn build(link: &Rc<Link>, globals: Map<String, Value>) -> mlua::Result<Self> {
        let lua = Lua::new();
        let converter = Converter { array: lua.create_table()?, map: lua.create_table()? };
        let (shared, values) = (Rc::clone(link), converter.clone());
        // It returns failure as a value, so that the prelude can raise it at the caller's line.
        let call = lua.create_function(move |lua, (name, arguments): (String, MultiValue)| {
            let arguments: Result<Vec<Value>, String> =
                arguments.iter().map(|argument| values.to_json(argument)).collect();
            match arguments.map_or_else(Returned::Error, |arguments| shared.call(&name, arguments))
            {
                Returned::Value(value) => Ok((true, values.to_lua(lua, value)?)),
                Returned::Error(message) => Ok((false, values.to_lua(lua, message.into())?)),
                Returned::Stop => Ok((false, LuaValue::Nil)),
            }
        })?;
        let shared = Rc::clone(link);
        let emit = lua.create_function(move |_, line: mlua::LuaString| {
            // Addresses differ from run to run, and output must replay exactly.
            static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
                Regex::new(r"\b(table|function|thread|buffer): 0x[0-9a-f]{16}")
                    .expect("a valid pattern")
            });
            shared.print(&ADDRESS.replace_all(&line.to_string_lossy(), "$1"));
            Ok(())
        })?;
        let (shared, values) = (Rc::clone(link), converter.clone());
        let subtitles =
            lua.create_function(move |lua, ()| values.to_array(lua, shared.subtitles()))?;

        let host = lua.create_table()?;
        host.set("call", call)?;
        host.set("emit", emit)?;
        host.set("subtitles", subtitles)?;
        host.set(
            "names",
            link.functions.iter().map(|signature| signature.name.as_str()).collect::<Vec<_>>(),
        )?;
        host.set("globals", converter.to_lua(&lua, globals.into())?)?;
        host.set("Array", &converter.array)?;
        host.set("Map", &converter.map)?;
        let (environment, echo) = lua.load(ENVIRONMENT).set_name("=environment").call(host)?;

        let shared = Rc::clone(link);
        lua.set_interrupt(move |_| {
            if shared.is_stopped() {
                Err(mlua::Error::runtime("stopped"))
            } else {
                Ok(VmState::Continue)
            }
        });
        Ok(Self { link: Rc::clone(link), lua, environment, echo, cells: HashMap::new() })
    }

    fn evaluate(&self, chunk_name: &str, cell: &Cell) -> mlua::Result<()> {
        let compile = |source: &str| {
            let chunk = self
                .lua
                .load(source)
                .set_name(format!("={chunk_name}"))
                .set_mode(mlua::chunk::ChunkMode::Text);
            chunk.set_environment(self.environment.clone()).into_function()
        };
        let as_expression =
            cell.echo.then(|| compile(&format!("return {}", cell.source)).ok()).flatten();
        let function = match as_expression {
            Some(function) => function,
            // A cell that ends in `return` takes nothing after it.
            None => compile(&cell.source)
                .map(|plain| compile(&with_locals_kept(&cell.source)).unwrap_or(plain))?,
        };
        let values: MultiValue = function.call(())?;
        if cell.echo { self.echo.call(values) } else { Ok(()) }
    }

    fn explain(&self, current: &Cell, error: &mlua::Error) -> String {
        static LOCATION: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(chunk\d+):(\d+):? ?").expect("a valid pattern"));
        let full = match error {
            mlua::Error::SyntaxError { message, .. } | mlua::Error::RuntimeError(message) => {
                message.clone()
            }
            other => other.to_string(),
        };
        let message = full.split("\nstack traceback:").next().unwrap_or_default();
        let message = LOCATION
            .replace_all(message, "")
            .replace("stack overflow", "stack overflow: calls nest past the depth limit");
        let located = LOCATION
            .captures(&full)
            .and_then(|found| Some((self.cells.get(&found[1])?, found[2].parse().ok()?)));
        let Some((cell, line)) = located else {
            return diagnostic::render(current, None, &message, None);
        };
        let text = diagnostic::line_of(cell, line);
        let place = Place { line, column: hints::column(&message, text) };
        diagnostic::render(
            cell,
            Some(place),
            &message,
            hints::hint(&message, text, &self.link).as_deref(),
        )
    }
}

impl FrontEnd for LuaFrontEnd {
    fn run(&mut self, cell: &Cell) -> Result<(), String> {
        for (place, message, hint) in hints::lints(&cell.source) {
            self.link.warn(diagnostic::render(cell, Some(place), message, Some(hint)));
        }
        let chunk_name = format!("chunk{}", self.cells.len());
        self.cells.insert(chunk_name.clone(), cell.clone());
        self.evaluate(&chunk_name, cell).map_err(|error| self.explain(cell, &error))
    }
}

/// Lua forgets a chunk's locals when it ends. This adds a last line that hands each one over, as a
/// getter and a setter, so later cells and the cell's own closures go on sharing one variable.
/// A name that is no top-level local is found out at run time and ignored.
fn with_locals_kept(source: &str) -> String {
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\blocal\s+(?:function\s+)?([A-Za-z_]\w*(?:\s*,\s*[A-Za-z_]\w*)*)")
            .expect("a valid pattern")
    });
    let lists = LOCAL.captures_iter(source).filter_map(|found| found.get(1));
    let names: BTreeSet<&str> =
        lists.flat_map(|list| list.as_str().split(',').map(str::trim)).collect();
    let mut extended = format!("{source}\n");
    // The pattern also finds words in comments and strings, and a keyword would not parse.
    for name in
        names.into_iter().filter(|name| !KEYWORDS.split(' ').any(|keyword| keyword == *name))
    {
        let _ = write!(
            extended,
            "__keep('{name}', function() return {name} end, function(...) {name} = ... end) "
        );
    }
    extended
}
