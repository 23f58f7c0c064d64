//! The standard library. It is written once, in Rhai, and runs in an engine of its own: so Lua can
//! call it too, and a cell that redefines a function does not change what it does.

use std::rc::Rc;

use anyhow::{Result, anyhow};
use rhai::{CallFnOptions, Dynamic, Scope};
use serde_json::{Map, Value};

use super::{RhaiFrontEnd, convert, hints};
use crate::sandbox::link::Link;
use crate::sandbox::script::Cell;
use crate::sandbox::worker::FrontEnd;

pub const STANDARD_LIBRARY: &str = concat!(
    include_str!("../../../stdlib/replies.rhai"),
    include_str!("../../../stdlib/search.rhai"),
    include_str!("../../../stdlib/spans.rhai"),
);

pub struct Helpers(RhaiFrontEnd);

impl Helpers {
    pub fn load(link: &Rc<Link>, source: &str) -> Result<Self> {
        let mut front_end = RhaiFrontEnd::new(link, Map::new())?;
        front_end.run(&Cell::new("stdlib", source)).map_err(|error| anyhow!(error))?;
        Ok(Self(front_end))
    }

    /// `arguments` has one value for each parameter.
    pub fn call(&self, name: &str, arguments: Vec<Value>) -> Result<Value> {
        let arguments: Vec<Dynamic> = arguments.into_iter().map(convert::from_json).collect();
        let options = CallFnOptions::new().eval_ast(false);
        let result = self.0.engine.call_fn_with_options(
            options,
            &mut Scope::new(),
            &self.0.functions,
            name,
            arguments,
        );
        result
            .and_then(|value| convert::to_json(&value))
            .map_err(|error| anyhow!(hints::message(error.unwrap_inner())))
    }
}
