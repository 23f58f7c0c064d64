//! Parsing a cell, with a tap on its tokens.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use rhai::{AST, Engine, Position, Token};

use super::error::Fallible;

/// Words that Rhai keeps back and gives no meaning, and that make natural names.
const FREED_WORDS: [&str; 16] = [
    "match", "new", "default", "shared", "go", "case", "with", "module", "package", "public",
    "static", "thread", "sync", "use", "super", "goto",
];

/// Identifiers to bind to another name, by position. This is how one spelling gets one of two
/// meanings according to where it stands; the source is never changed.
pub type Renames = HashMap<Position, String>;

#[derive(Default)]
struct Tap {
    renames: Renames,
    tokens: Vec<(Token, Position)>,
}

pub struct Parser(Rc<RefCell<Tap>>);

impl Parser {
    pub fn install(engine: &mut Engine) -> Self {
        let tap = Rc::new(RefCell::new(Tap::default()));
        let parser = Self(Rc::clone(&tap));
        #[expect(deprecated, reason = "Rhai marks its volatile hooks so; the version is pinned")]
        engine.on_parse_token(move |token, position, _| {
            let tap = &mut *tap.borrow_mut();
            let token = match token {
                Token::Reserved(word) if FREED_WORDS.contains(&word.as_str()) => {
                    Token::Identifier(word)
                }
                token => token,
            };
            let renamed =
                tap.renames.get(&position).filter(|_| matches!(token, Token::Identifier(_)));
            let token = renamed.map_or(token, |name| Token::Identifier(Box::new(name.into())));
            tap.tokens.push((token.clone(), position));
            token
        });
        parser
    }

    pub fn parse(
        &self,
        engine: &Engine,
        source: &str,
        renames: Renames,
    ) -> Fallible<(AST, Vec<(Token, Position)>)> {
        self.0.replace(Tap { renames, tokens: Vec::new() });
        let ast = engine.compile(source);
        let tokens = self.0.take().tokens;
        Ok((ast?, tokens))
    }
}
