//! Warnings for code that is valid Rhai and almost surely does not mean what its author did.

use std::sync::LazyLock;

use regex::Regex;
use rhai::{ASTNode, Position, Stmt, Token};

use super::lint::Lint;
use super::syntax::Code;
use super::{copies, syntax};

const MAX_LINTS: usize = 5;
const RETURN_NOTHING: [&str; 10] = [
    "push",
    "append",
    "extend",
    "insert",
    "clear",
    "truncate",
    "chop",
    "pad",
    "make_lower",
    "make_upper",
];

pub fn check(code: &Code<'_>, tokens: &[(Token, Position)], source: &str) -> Vec<Lint> {
    let mut lints = copies::check(code);
    lints.extend(quoted_interpolations(tokens, source));
    lints.extend(floor_divisions(source));
    for body in code.bodies() {
        syntax::walk(body, |path| {
            if let Some(ASTNode::Stmt(statement)) = path.last() {
                lints.extend(misread_counter(statement).or_else(|| stored_nothing(statement)));
            }
        });
    }
    lints.sort_by_key(|lint| lint.position);
    lints.truncate(MAX_LINTS);
    lints
}

fn quoted_interpolations(tokens: &[(Token, Position)], source: &str) -> Vec<Lint> {
    let lines: Vec<&str> = source.lines().collect();
    let opens_with_quote = |position: &Position| {
        let line = lines.get(position.line()? - 1)?;
        line.chars().nth(position.position()? - 1).filter(|&opening| opening == '"')
    };
    let is_suspect = |(token, position): &&(Token, Position)| {
        matches!(token, Token::StringConstant(text) if text.contains("${"))
            && opens_with_quote(position).is_some()
    };
    let lint = |(_, position): &(Token, Position)| {
        Lint::new(
            *position,
            "`${...}` in double quotes is plain text",
            "interpolate in backticks: `found ${n} hits`",
        )
    };
    tokens.iter().filter(is_suspect).take(MAX_LINTS).map(lint).collect()
}

fn floor_divisions(source: &str) -> impl Iterator<Item = Lint> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^[^"`/]*[\w)\]] ?// ?(\d+|\w+ *[;)]) *[;)]* *$"#).expect("a valid pattern")
    });
    let suspects = (1..=u16::MAX).zip(source.lines()).filter(|(_, line)| PATTERN.is_match(line));
    suspects.map(|(number, line)| {
        let column = u16::try_from(line.chars().take_while(|&c| c != '/').count() + 1).unwrap_or(1);
        Lint::new(
            Position::new(number, column),
            "`//` starts a comment",
            "to divide and round down, write `div(a, b)`",
        )
    })
}

/// `for (a, b) in ...` unpacks nothing: `b` counts from 0.
fn misread_counter(statement: &Stmt) -> Option<Lint> {
    static COUNTER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(_.*|[a-z]?[ijk]\d?|n|ix|nth|pos|position|rank|count(er)?|num(ber)?|at|.*(id|idx|index|_i))$").expect("a valid pattern")
    });
    let Stmt::For(parts, _) = statement else { return None };
    let (item, counter) = (&parts.0.name, parts.1.as_ref()?);
    let hint = "write `for (item, i) in items`; for pairs, `for pair in pairs` and then `pair[0]`, `pair[1]`";
    let message =
        format!("`{item}` gets each item and `{}` its index, counted from 0", counter.name);
    (!COUNTER.is_match(&counter.name)).then(|| Lint::new(counter.pos, message, hint))
}

fn stored_nothing(statement: &Stmt) -> Option<Lint> {
    let value = match statement {
        Stmt::Var(parts, ..) => &parts.1,
        Stmt::Assignment(parts) => &parts.1.rhs,
        _ => return None,
    };
    let (call, position) = syntax::methods(value)
        .pop()
        .filter(|(call, _)| RETURN_NOTHING.contains(&call.name.as_str()))?;
    let message =
        format!("`{}` changes its target and returns (), which is what is stored here", call.name);
    Some(Lint::new(
        position,
        message,
        "call it as a statement; for a shortened copy, write `items.take(n)`",
    ))
}
