//! A cell's source, coloured.

use std::sync::LazyLock;

use maud::{Markup, html};
use regex::Regex;

use crate::api::Function;
use crate::base::text::clip;
use crate::sandbox::Language;

const MAX_CHARACTERS: usize = 20_000;
const KEYWORDS: &str = "and break const continue do else elseif end false fn for function if in let local loop \
                        nil not or repeat return switch then true try catch until while";

pub fn highlighted(source: &str, language: Language) -> Markup {
    static TOKENS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let rest = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|[0-9]+(?:\.[0-9]+)?|\.?[A-Za-z_][A-Za-z0-9_]*"#;
        ["//", "--"]
            .map(|comment| Regex::new(&format!("{comment}.*|{rest}")).expect("a valid pattern"))
    });
    let source = clip(source.trim_matches('\n').trim_end(), MAX_CHARACTERS);
    let tokens = TOKENS[usize::from(language == Language::Lua)].find_iter(&source);
    let mut pieces = Vec::new();
    let mut done = 0;
    for (token, class) in tokens.filter_map(|token| Some((token, class_of(token.as_str())?))) {
        pieces.push((&source[done..token.start()], class, token.as_str()));
        done = token.end();
    }
    html! {
        pre.source { code {
            @for (plain, class, token) in pieces { (plain) span class=(class) { (token) } }
            (source[done..])
        } }
    }
}

fn class_of(token: &str) -> Option<&'static str> {
    match token.chars().next()? {
        '/' | '-' => Some("comment"),
        '"' | '\'' | '`' => Some("string"),
        '0'..='9' => Some("number"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == token) => Some("keyword"),
        _ => Function::named(token).map(|_| "function"),
    }
}
