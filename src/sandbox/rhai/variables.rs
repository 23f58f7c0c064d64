//! Letting functions and callbacks see the variables that their author can see.
//!
//! A Rhai function cannot reach a top-level variable, a closure cannot be called like a function,
//! and a callback cannot read the array that it is being run over.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use rhai::{ASTNode, Dynamic, Engine, EvalContext, Expr, FnPtr, Stmt};

use super::error::Fallible;
use super::parser::Renames;
use super::syntax::Code;
use super::{arrays, subtitles, syntax};
use crate::sandbox::link::Link;
use crate::sandbox::protocol::SUBTITLES;

const PUBLISH: &str = "publish_top_level";
/// No script can spell a name that starts so.
const COPY_OF: &str = "copy of ";

/// Methods that run a callback and leave their array as it is.
const READERS: [&str; 18] = [
    "map", "filter", "some", "any", "all", "find", "find_map", "index_of", "reduce", "count",
    "flat_map", "sorted", "order_by", "min", "max", "min_by", "max_by", "iter",
];

#[derive(Default)]
struct Names {
    /// What functions and closures mention without declaring it. Only these are shared, since a
    /// shared value is locked during each of its method calls.
    needed: HashSet<String>,
    published: HashMap<String, Dynamic>,
}

pub struct TopLevel {
    names: Rc<RefCell<Names>>,
    /// Shares the needed variables that exist by then.
    publish: Stmt,
}

impl TopLevel {
    #[expect(deprecated, reason = "Rhai marks its volatile hooks so; the version is pinned")]
    pub fn install(engine: &mut Engine, link: &Rc<Link>) -> Result<Self> {
        let names = Rc::new(RefCell::new(Names::default()));
        let shared = Rc::clone(&names);
        engine.register_custom_syntax([PUBLISH], false, move |context, _| {
            let Names { needed, published } = &mut *shared.borrow_mut();
            for name in needed.iter() {
                let value = match context.scope_mut().get_mut(name) {
                    Some(variable) => {
                        *variable = variable.take().into_shared();
                        Some(variable.clone())
                    }
                    None => context.scope().get(name).cloned(),
                };
                published.extend(value.map(|value| (name.clone(), value)));
            }
            Ok(Dynamic::UNIT)
        })?;
        let (shared, link) = (Rc::clone(&names), Rc::clone(link));
        engine.on_var(move |name, index, mut context| {
            if index > 0 {
                return Ok(None);
            }
            if name.strip_prefix(COPY_OF).unwrap_or(name) == SUBTITLES {
                let published = &mut shared.borrow_mut().published;
                let variable = match context.scope().contains(SUBTITLES) {
                    true => context.scope_mut().get_mut(SUBTITLES),
                    false => published.get_mut(SUBTITLES),
                };
                variable.into_iter().for_each(|variable| subtitles::load_into(variable, &link));
            }
            Ok(resolve(name, &context, &shared.borrow()))
        });
        let shared = Rc::clone(&names);
        engine.on_missing_function(move |name, arguments, is_method, context| {
            let closure = shared
                .borrow()
                .published
                .get(name)
                .and_then(|value| value.flatten_clone().try_cast::<FnPtr>());
            call_otherwise(name, closure.filter(|_| !is_method), arguments, context)
        });
        let publish = engine
            .compile(PUBLISH)?
            .statements()
            .first()
            .cloned()
            .context("the hook did not compile")?;
        Ok(Self { names, publish })
    }

    pub fn note_needs(&self, code: &Code<'_>) {
        let needed = &mut self.names.borrow_mut().needed;
        for (nth, body) in code.bodies().enumerate() {
            syntax::walk(body, |path| match path.last() {
                Some(ASTNode::Expr(Expr::Variable(variable, ..)))
                    if nth > 0 && variable.0.is_none() =>
                {
                    needed.insert(variable.1.to_string());
                }
                Some(
                    ASTNode::Expr(Expr::FnCall(call, _)) | ASTNode::Stmt(Stmt::FnCall(call, _)),
                ) if call.op_token.is_none() => {
                    needed.insert(call.name.to_string());
                }
                Some(ASTNode::Stmt(Stmt::Share(captured))) => {
                    needed.extend(captured.iter().map(|(name, _)| name.name.to_string()))
                }
                _ => {}
            });
        }
    }

    #[cfg(any(test, fuzzing))]
    pub fn forget_needs(&self) {
        self.names.take();
    }

    /// In `hits.filter(|h| h.score > hits[0].score)`, has the method run over a copy.
    pub fn copies_for_callbacks(&self, code: &Code<'_>) -> Renames {
        let (names, mut renames) = (self.names.borrow(), Renames::new());
        // A closure would capture the new name from outside itself, where it means another variable.
        let named = code.functions.iter().filter(|(function, _)| !syntax::is_closure(function));
        for body in named.map(|(_, body)| &body[..]).chain([code.top_level]) {
            syntax::walk(body, |path| {
                if let Some(ASTNode::Expr(chain @ (Expr::Dot(..) | Expr::Index(..)))) = path.last()
                    && let Some((name, position)) = syntax::root(chain)
                    && names.needed.contains(name)
                    && syntax::methods(chain)
                        .first()
                        .is_some_and(|(call, _)| !syntax::MUTATORS.contains(&call.name.as_str()))
                    && syntax::methods(chain)
                        .iter()
                        .any(|(call, _)| READERS.contains(&call.name.as_str()))
                {
                    renames.insert(position, format!("{COPY_OF}{name}"));
                }
            });
        }
        renames
    }

    /// The statements, with the hook that publishes variables wherever there may be a new one.
    pub fn publishing(&self, statements: &[Stmt]) -> Vec<Stmt> {
        let mut program = vec![self.publish.clone()];
        for statement in statements {
            program.push(statement.clone());
            if matches!(statement, Stmt::Var(..)) {
                program.push(self.publish.clone());
            }
        }
        program
    }
}

fn resolve(
    name: &str,
    context: &EvalContext<'_, '_, '_, '_, '_, '_>,
    names: &Names,
) -> Option<Dynamic> {
    if context.scope().contains(name) {
        return None;
    }
    match name.strip_prefix(COPY_OF) {
        // Rhai makes what this hook returns read-only, unless it is shared.
        Some(name) => Some(
            context.scope().get(name).or(names.published.get(name))?.flatten_clone().into_shared(),
        ),
        None => names.published.get(name).cloned(),
    }
}

/// A second try for a call that failed: a closure of that name, or the same call on a range as an array.
fn call_otherwise(
    name: &str,
    closure: Option<FnPtr>,
    arguments: &mut [&mut Dynamic],
    mut context: EvalContext<'_, '_, '_, '_, '_, '_>,
) -> Fallible<Option<Dynamic>> {
    let mut values: Vec<Dynamic> = closure.iter().flat_map(FnPtr::curry).cloned().collect();
    let name = match &closure {
        Some(closure) if closure.fn_name() != name => closure.fn_name(),
        _ if [
            "map", "filter", "collect", "to_array", "sum", "reversed", "any", "all", "some",
            "reduce", "flat_map",
        ]
        .contains(&name) =>
        {
            let Some(items) = arguments.first().and_then(|first| arrays::from_range(first)) else {
                return Ok(None);
            };
            values.push(items.into());
            name
        }
        _ => return Ok(None),
    };
    values.extend(
        arguments
            .iter()
            .skip(usize::from(closure.is_none()))
            .map(|argument| argument.flatten_clone()),
    );
    context.call_fn_raw(name, false, false, &mut values.iter_mut().collect::<Vec<_>>()).map(Some)
}
