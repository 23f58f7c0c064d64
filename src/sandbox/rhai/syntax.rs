//! Questions about a parsed cell.

use std::collections::HashSet;

use rhai::{AST, ASTNode, Expr, FnCallExpr, Position, ScriptFuncDef, Stmt};

/// Methods that change what they are called on.
pub const MUTATORS: [&str; 20] = [
    "push",
    "append",
    "extend",
    "insert",
    "remove",
    "clear",
    "truncate",
    "chop",
    "pad",
    "pop",
    "shift",
    "sort",
    "sort_by",
    "sort_by_key",
    "reverse",
    "dedup",
    "retain",
    "set",
    "mixin",
    "splice",
];

/// Visits every node with the path that leads to it, the node itself last.
pub fn walk(statements: &[Stmt], mut visit: impl FnMut(&[ASTNode<'_>])) {
    for statement in statements {
        statement.walk(&mut Vec::new(), &mut |path: &[ASTNode<'_>]| {
            visit(path);
            true
        });
    }
}

/// A parsed cell, with its functions and closures opened up.
pub struct Code<'a> {
    pub top_level: &'a [Stmt],
    pub functions: Vec<(&'a ScriptFuncDef, Vec<Stmt>)>,
}

impl<'a> Code<'a> {
    pub fn new(ast: &'a AST) -> Self {
        // Rhai shows a function's body only to a walk.
        let body_of = |function: &ScriptFuncDef| {
            // Not `clone_functions_only_filtered`, which ignores its filter in Rhai 1.27.
            let mut alone = ast.clone_functions_only();
            alone.retain_functions(|_, _, name, count| {
                name == function.name && count == function.params.len()
            });
            let mut body = Vec::new();
            alone.walk(&mut |path: &[ASTNode<'_>]| {
                if let [ASTNode::Stmt(statement)] = path {
                    body.push((*statement).clone());
                }
                true
            });
            body
        };
        Self {
            top_level: ast.statements(),
            functions: ast.iter_fn_def().map(|function| (&**function, body_of(function))).collect(),
        }
    }

    /// The top level, and then each function's body.
    pub fn bodies(&self) -> impl Iterator<Item = &[Stmt]> {
        [self.top_level].into_iter().chain(self.functions.iter().map(|(_, body)| &body[..]))
    }
}

pub fn is_closure(function: &ScriptFuncDef) -> bool {
    function.name.starts_with("anon$")
}

/// The blocks directly inside a statement.
pub fn blocks_of(statement: &Stmt) -> Vec<&[Stmt]> {
    match statement {
        Stmt::If(flow, _) | Stmt::TryCatch(flow, _) | Stmt::While(flow, _) | Stmt::Do(flow, ..) => {
            vec![flow.body.statements(), flow.branch.statements()]
        }
        Stmt::For(parts, _) => vec![parts.2.body.statements()],
        Stmt::Block(block) => vec![block.statements()],
        _ => Vec::new(),
    }
}

/// The variable that `a.b[0].c()` starts from.
pub fn root(expression: &Expr) -> Option<(&str, Position)> {
    match expression {
        Expr::Variable(variable, _, position) => Some((&variable.1, *position)),
        Expr::Dot(chain, ..) | Expr::Index(chain, ..) => root(&chain.lhs),
        _ => None,
    }
}

/// The method calls of a chain, in the order they run.
pub fn methods(expression: &Expr) -> Vec<(&FnCallExpr, Position)> {
    match expression {
        Expr::MethodCall(call, position) => vec![(call, *position)],
        Expr::Dot(chain, ..) | Expr::Index(chain, ..) => {
            [methods(&chain.lhs), methods(&chain.rhs)].concat()
        }
        _ => Vec::new(),
    }
}

/// Statements that are one call and nothing more, and whose result goes nowhere.
pub fn discarded_calls(code: &Code<'_>, wants_value: bool) -> Vec<(String, Position)> {
    let mut results = HashSet::new();
    if wants_value {
        note_result(code.top_level, &mut results);
    }
    code.functions.iter().for_each(|(_, body)| note_result(body, &mut results));
    let mut calls = Vec::new();
    for body in code.bodies() {
        walk(body, |path| match path {
            [.., ASTNode::Expr(Expr::Stmt(block))] => note_result(block.statements(), &mut results),
            [.., ASTNode::Stmt(statement)]
                if !results.contains(&std::ptr::from_ref(*statement)) =>
            {
                match statement {
                    Stmt::FnCall(call, position) => calls.push((call.name.to_string(), *position)),
                    Stmt::Expr(expression) => match (&**expression, &methods(expression)[..]) {
                        (Expr::FnCall(call, position), _) => {
                            calls.push((call.name.to_string(), *position))
                        }
                        (_, [(call, position)]) => calls.push((call.name.to_string(), *position)),
                        _ => {}
                    },
                    _ => {}
                }
            }
            _ => {}
        });
    }
    calls
}

/// Marks the statements whose value becomes the block's.
fn note_result(block: &[Stmt], results: &mut HashSet<*const Stmt>) {
    let Some(last) = block.last() else { return };
    results.insert(last);
    if matches!(last, Stmt::If(..) | Stmt::Block(_)) {
        blocks_of(last).into_iter().for_each(|block| note_result(block, results));
    }
}
