//! The result of anything that a script can make fail.

pub type Fallible<T> = Result<T, Box<rhai::EvalAltResult>>;
