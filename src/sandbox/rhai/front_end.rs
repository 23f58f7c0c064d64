//! Running Rhai cells, one after another, in one scope.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use rhai::{AST, CallFnOptions, Dynamic, Engine, EvalAltResult, Position, Scope};
use serde_json::{Map, Value};

use super::error::Fallible;
use super::lint::Lint;
use super::parser::{Parser, Renames};
use super::variables::TopLevel;
use super::{convert, engine, hints, lints, strings, subtitles, syntax};
use crate::sandbox::diagnostic::{self, Place};
use crate::sandbox::front_end::FrontEnd;
use crate::sandbox::link::Link;
use crate::sandbox::protocol::SUBTITLES;
use crate::sandbox::script::Cell;

pub struct RhaiFrontEnd {
    link: Rc<Link>,
    engine: Engine,
    parser: Parser,
    top_level: TopLevel,
    scope: Scope<'static>,
    /// The functions and closures of every cell so far.
    functions: AST,
    /// The cell that defined each of them, for showing an error inside one.
    origins: HashMap<String, Rc<Cell>>,
}

impl RhaiFrontEnd {
    pub fn new(link: &Rc<Link>, globals: Map<String, Value>) -> Result<Self> {
        let mut scope: Scope<'static> =
            globals.into_iter().map(|(name, value)| (name, convert::from_json(value))).collect();
        scope.push_dynamic(SUBTITLES, subtitles::placeholder());
        Self::with_scope(link, scope)
    }

    pub(super) fn with_scope(link: &Rc<Link>, scope: Scope<'static>) -> Result<Self> {
        let mut engine = engine::build(link);
        let parser = Parser::install(&mut engine);
        let top_level = TopLevel::install(&mut engine, link)?;
        Ok(Self {
            link: Rc::clone(link),
            engine,
            parser,
            top_level,
            scope,
            functions: AST::empty(),
            origins: HashMap::new(),
        })
    }

    /// Calls a function that a cell defined.
    pub(super) fn call(&self, name: &str, arguments: Vec<Dynamic>) -> Fallible<Dynamic> {
        let options = CallFnOptions::new().eval_ast(false);
        self.engine.call_fn_with_options(
            options,
            &mut Scope::new(),
            &self.functions,
            name,
            arguments,
        )
    }

    /// Parses a cell as it is written, to learn which of its names must be bound to others.
    fn survey(&self, cell: &Cell, mut warn: impl FnMut(String)) -> Fallible<(AST, Renames)> {
        let (ast, tokens) = self.parser.parse(&self.engine, &cell.source, Renames::new())?;
        let code = syntax::Code::new(&ast);
        for Lint { position, message, hint } in lints::check(&code, &tokens, &cell.source) {
            warn(diagnostic::render(cell, place(position), &message, Some(&hint)));
        }
        self.top_level.note_needs(&code);
        let mut renames = strings::edits_in_place(&code, wants_value(cell));
        renames.extend(self.top_level.copies_for_callbacks(&code));
        Ok((ast, renames))
    }

    fn evaluate(&mut self, cell: &Cell) -> Fallible<Dynamic> {
        let (mut ast, renames) = self.survey(cell, |warning| self.link.warn(warning))?;
        if !renames.is_empty() {
            (ast, _) = self.parser.parse(&self.engine, &cell.source, renames)?;
        }

        // Before running, so that a cell that fails still leaves its functions.
        let origin = Rc::new(cell.clone());
        self.origins.extend(
            ast.iter_functions().map(|function| (function.name.to_owned(), Rc::clone(&origin))),
        );
        self.functions.combine(ast.clone_functions_only());
        let program = AST::new(
            self.top_level.publishing(ast.statements()),
            Rc::clone(self.functions.shared_lib()),
        );
        let value = self.engine.eval_ast_with_scope(&mut self.scope, &program)?;
        Ok(if wants_value(cell) { value } else { Dynamic::UNIT })
    }

    fn explain(&self, cell: &Cell, error: &EvalAltResult) -> String {
        let (mut cell, mut error) = (cell, error);
        let mut site = (cell, error.position());
        while let EvalAltResult::ErrorInFunctionCall(name, _, inner, _) = error {
            cell = self.origins.get(name).map_or(cell, Rc::as_ref);
            error = inner;
            if !error.position().is_none() {
                site = (cell, error.position());
            }
        }
        let (cell, place) = (site.0, place(site.1));
        let line = place.map_or("", |place| diagnostic::line_of(cell, place.line));
        let situation =
            hints::Situation { cell, line, place, link: &self.link, scope: &self.scope };
        diagnostic::render(
            cell,
            place,
            &hints::message(error),
            hints::hint(error, &situation).as_deref(),
        )
    }
}

impl FrontEnd for RhaiFrontEnd {
    fn run(&mut self, cell: &Cell) -> Result<(), String> {
        match self.evaluate(cell) {
            Ok(value) if value.is_unit() => Ok(()),
            Ok(value) => {
                self.link.print(&value.flatten().to_string());
                Ok(())
            }
            Err(error) => Err(self.explain(cell, &error)),
        }
    }
}

fn wants_value(cell: &Cell) -> bool {
    cell.echo && !cell.source.trim_end().ends_with(';')
}

fn place(position: Position) -> Option<Place> {
    Some(Place { line: position.line()?, column: position.position().unwrap_or(1) })
}

#[cfg(any(test, fuzzing))]
impl RhaiFrontEnd {
    /// Whether the cell parses. If so, it must parse with its renames too, and each must change
    /// just the one name that it was meant for.
    pub fn check_rewriting(&self, cell: &Cell) -> bool {
        self.top_level.forget_needs();
        let surveyed = self.survey(cell, drop).map_err(|error| self.explain(cell, &error));
        let Ok((_, renames)) = surveyed else { return false };
        let tokens = |renames| self.parser.parse(&self.engine, &cell.source, renames).unwrap().1;
        let (written, renamed) = (tokens(Renames::new()), tokens(renames.clone()));
        let changes = Vec::from_iter(written.iter().zip(&renamed).filter(|(old, new)| old != new));
        assert_eq!((renamed.len(), changes.len()), (written.len(), renames.len()), "{renames:?}");
        for ((old, _), (new, _)) in changes {
            assert!(new.to_string().contains(&old.to_string()), "{old} became {new}");
        }
        true
    }
}
