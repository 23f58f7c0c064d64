//! Rhai copies arrays and maps on assignment, in loops and in calls. This finds changes that are
//! made to such a copy and never looked at, which in Python would have changed the original.

use rhai::{ASTNode, Expr, Position, Stmt};

use super::lint::Lint;
use super::syntax;
use super::syntax::Code;

pub fn check(code: &Code<'_>) -> Vec<Lint> {
    let mut lints = Vec::new();
    let mut report = |name: &str, scope: &[Stmt], hint: &str| {
        let message = format!("`{name}` is a copy, and this change to it is never read");
        lints.extend(unread_change(name, scope).map(|position| Lint::new(position, message, hint)));
    };
    for (function, body) in &code.functions {
        // A closure's first parameters are the variables it captured, and those are shared.
        let is_captured = |name: &str| syntax::is_closure(function) && !is_declared(name, body);
        for parameter in function.params.iter().filter(|name| !is_captured(name)) {
            report(
                parameter,
                body,
                "arguments are copied; return the changed value, as in `items = add(items, x)`",
            );
        }
    }
    for body in code.bodies() {
        let mut check_block = |block: &[Stmt]| {
            for (at, statement) in block.iter().enumerate() {
                match statement {
                    Stmt::For(parts, _) => {
                        let hint = "change the array itself: `for i in 0..hits.len() { hits[i].ok = true; }`";
                        report(&parts.0.name, parts.2.body.statements(), hint);
                    }
                    Stmt::Var(parts, ..) if is_stored_elsewhere(&parts.1) => {
                        report(
                            &parts.0.name,
                            &block[at + 1..],
                            "change the original, as in `spans[-1].end = t;`, or store the copy back",
                        );
                    }
                    _ => {}
                }
            }
        };
        check_block(body);
        syntax::walk(body, |path| match path.last() {
            Some(ASTNode::Stmt(statement)) => {
                syntax::blocks_of(statement).into_iter().for_each(&mut check_block)
            }
            Some(ASTNode::Expr(Expr::Stmt(block))) => check_block(block.statements()),
            _ => {}
        });
    }
    lints
}

/// The parser knows a declared variable's place in the scope, and not a captured one's.
fn is_declared(name: &str, body: &[Stmt]) -> bool {
    let mut is_declared = false;
    syntax::walk(body, |path| {
        is_declared |= matches!(path.last(), Some(ASTNode::Expr(Expr::Variable(v, ..))) if v.1 == name && v.0.is_some());
    });
    is_declared
}

/// An element or a field of some variable.
fn is_stored_elsewhere(value: &Expr) -> bool {
    matches!(value, Expr::Dot(..) | Expr::Index(..))
        && syntax::root(value).is_some()
        && syntax::methods(value)
            .iter()
            .all(|(call, _)| ["first", "last", "get", "find"].contains(&call.name.as_str()))
}

/// The last change to `name` in `scope`, if no read can follow it.
fn unread_change(name: &str, scope: &[Stmt]) -> Option<Position> {
    let mut unread: Option<(Position, Vec<*const Stmt>)> = None;
    let mut loops_that_read = Vec::new();
    syntax::walk(scope, |path| {
        if !matches!(path.last(), Some(ASTNode::Expr(Expr::Variable(variable, ..))) if variable.1 == name)
        {
            return;
        }
        let statements = path.iter().filter_map(|node| {
            if let ASTNode::Stmt(statement) = node { Some(*statement) } else { None }
        });
        let is_loop =
            |statement: &&Stmt| matches!(statement, Stmt::For(..) | Stmt::While(..) | Stmt::Do(..));
        let loops = statements.clone().filter(is_loop).map(std::ptr::from_ref);
        // What a change reads, as in `last.end = max(last.end, t)`, is lost along with it.
        match statements.clone().find_map(|statement| change_to(name, statement)) {
            Some(position) => unread = Some((position, loops.collect())),
            None => {
                unread = None;
                loops_that_read.extend(loops);
            }
        }
    });
    unread
        .filter(|(_, loops)| !loops.iter().any(|each| loops_that_read.contains(each)))
        .map(|(position, _)| position)
}

fn change_to(name: &str, statement: &Stmt) -> Option<Position> {
    // These return something, so the statement may be a function's result.
    let has_result = |method: &str| {
        method.starts_with("sort")
            || ["pop", "shift", "remove", "reverse", "dedup", "retain"].contains(&method)
    };
    let is_change = |method: &str| syntax::MUTATORS.contains(&method) && !has_result(method);
    let target = match statement {
        Stmt::Assignment(parts) if !matches!(parts.1.lhs, Expr::Variable(..)) => &parts.1.lhs,
        Stmt::Expr(chain)
            if syntax::methods(chain).first().is_some_and(|(call, _)| is_change(&call.name)) =>
        {
            chain
        }
        _ => return None,
    };
    syntax::root(target).filter(|(root, _)| *root == name).map(|(_, position)| position)
}
