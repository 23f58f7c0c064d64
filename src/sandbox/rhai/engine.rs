//! An engine built by addition: it has no files, no clock and no `eval`, and one way out.

use std::any::TypeId;
use std::rc::Rc;

use rhai::packages::{Package, StandardPackage};
use rhai::{
    Dynamic, Engine, EvalAltResult, ImmutableString, Map, NativeCallContext, OptimizationLevel,
    Position,
};

use super::display::display;
use super::error::Fallible;
use super::{arrays, convert, numbers, sorting, strings};
use crate::sandbox::link::Link;
use crate::sandbox::protocol::Returned;

const MAX_CALL_DEPTH: usize = 256;
const MAX_EXPRESSION_DEPTH: usize = 256;
const MAX_PRINT_ARGUMENTS: usize = 12;

pub fn build(link: &Rc<Link>) -> Engine {
    // Closures are named by a hash, and the names appear in output, which must replay exactly.
    let _ = rhai::config::hashing::set_hashing_seed(Some([1, 2, 3, 4]));
    let mut engine = Engine::new_raw();
    StandardPackage::new().register_into_engine(&mut engine);
    engine
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_DEPTH)
        // Both shortcuts would bypass the operators that `numbers` replaces.
        .set_fast_operators(false)
        .set_optimization_level(OptimizationLevel::None)
        .disable_symbol("eval")
        .disable_symbol("import");
    let no_sleep = || -> Fallible<()> { Err("`sleep` is not available in the sandbox".into()) };
    engine
        .register_fn("sleep", move |_: i64| no_sleep())
        .register_fn("sleep", move |_: f64| no_sleep());

    numbers::register(&mut engine);
    strings::register(&mut engine);
    arrays::register(&mut engine);
    sorting::register(&mut engine);
    register_print(&mut engine, link);
    for signature in &link.functions {
        // Too many arguments should get the API's own message too. The extra two are cues and options.
        for count in 0..=signature.parameter_count() + 2 {
            register_call(
                &mut engine,
                link,
                &signature.name,
                &vec![TypeId::of::<Dynamic>(); count],
            );
        }
    }
    // Rhai's own versions of these would win, for being more specific.
    register_call(&mut engine, link, "to_json", &[TypeId::of::<Map>()]);
    register_call(&mut engine, link, "parse_json", &[TypeId::of::<ImmutableString>()]);

    let link = Rc::clone(link);
    engine.on_progress(move |_| link.is_stopped().then_some(Dynamic::UNIT));
    engine
}

fn register_print(engine: &mut Engine, link: &Rc<Link>) {
    for count in 2..=MAX_PRINT_ARGUMENTS {
        let join = |_: NativeCallContext<'_>, values: &mut [&mut Dynamic]| {
            Ok(values.iter().map(|value| display(value)).collect::<Vec<_>>().join(" "))
        };
        engine.register_raw_fn("print", vec![TypeId::of::<Dynamic>(); count], join);
    }
    let (for_print, for_debug) = (Rc::clone(link), Rc::clone(link));
    engine.on_print(move |line| for_print.print(line));
    engine.on_debug(move |line, _, _| for_debug.print(line));
}

fn register_call(engine: &mut Engine, link: &Rc<Link>, name: &str, types: &[TypeId]) {
    let link = Rc::clone(link);
    engine.register_raw_fn(
        name,
        types,
        move |context: NativeCallContext<'_>, values: &mut [&mut Dynamic]| {
            let arguments =
                values.iter().map(|value| convert::to_json(value)).collect::<Fallible<_>>()?;
            match link.call(context.fn_name(), arguments) {
                Returned::Value(value) => Ok(convert::from_json(value)),
                Returned::Error(message) => Err(message.into()),
                Returned::Stop => {
                    Err(EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE).into())
                }
            }
        },
    );
}
