//! The standard library. It is written once, in Rhai, and runs in an engine of its own: so Lua can
//! call it too, and a cell that redefines a function does not change what it does.

use std::rc::Rc;

use anyhow::{Result, anyhow};
use rhai::Scope;

use super::front_end::RhaiFrontEnd;
use super::{convert, hints};
use crate::sandbox::front_end::FrontEnd;
use crate::sandbox::link::{Helpers, Link};
use crate::sandbox::script::Cell;

pub const STANDARD_LIBRARY: &str = concat!(
    include_str!("../../../stdlib/replies.rhai"),
    include_str!("../../../stdlib/looking.rhai"),
    include_str!("../../../stdlib/search.rhai"),
    include_str!("../../../stdlib/spans.rhai"),
    include_str!("../../../stdlib/quoting.rhai"),
    include_str!("../../../stdlib/phrases.rhai"),
    include_str!("../../../stdlib/speech.rhai"),
    include_str!("../../../stdlib/screens.rhai"),
    include_str!("../../../stdlib/writing.rhai"),
    include_str!("../../../stdlib/belief.rhai"),
    include_str!("../../../stdlib/things.rhai"),
    include_str!("../../../stdlib/findings.rhai"),
    include_str!("../../../stdlib/parts.rhai"),
    include_str!("../../../stdlib/when.rhai"),
    include_str!("../../../stdlib/counting.rhai"),
    include_str!("../../../stdlib/details.rhai"),
    include_str!("../../../stdlib/summary.rhai"),
    include_str!("../../../stdlib/folders.rhai"),
);

pub fn load_helpers(link: &Rc<Link>, source: &str) -> Result<Helpers> {
    let mut front_end = RhaiFrontEnd::with_scope(link, Scope::new())?;
    front_end.run(&Cell::new("stdlib", source)).map_err(|error| anyhow!(error))?;
    Ok(Box::new(move |name, arguments| {
        front_end
            .call(name, arguments.into_iter().map(convert::from_json).collect())
            .and_then(|value| convert::to_json(&value))
            .map_err(|error| anyhow!(hints::message(error.unwrap_inner())))
    }))
}
