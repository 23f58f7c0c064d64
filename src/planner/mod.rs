//! What stands in for an LLM: it reads a question, and writes one short cell that answers it.
//!
//! Its knowledge is data in `scripts/planner/`, and the cell calls the helpers in `stdlib/`.

mod cell;
mod examples;
mod features;
mod glossary;
mod learned;
mod linear;
mod names;
mod plans;
mod reading;
mod scope;
mod tags;
mod times;

#[cfg(test)]
mod tests;
#[cfg(test)]
mod training;

use anyhow::{Result, ensure};

use self::cell::Situation;
use self::learned::Learned;
use self::names::{Named, named_in};
use self::reading::Reading;
#[cfg(any(test, fuzzing))]
pub use self::times::{Stated, stated_in};
use crate::base::cache::Lazy;
use crate::base::{Event, Events, Fingerprint};
use crate::models::{MULTILINGUAL_ENCODER, ModelFiles, WordEncoder};
use crate::query::Videos;
use crate::sandbox::Language;
use crate::session::{Script, Session};

/// What output calls it, where it would name a strategy.
pub const NAME: &str = "planner";
/// The encoder reads no further, and a longer text is no single question.
const MAX_QUESTION_WORDS: usize = 200;

/// It loads its encoder for the first question, and serves any number of threads.
#[derive(Default)]
pub struct Planner {
    encoder: Lazy<WordEncoder>,
}

impl Planner {
    /// Changes whenever its plans may.
    pub fn fingerprint() -> Fingerprint {
        Fingerprint::of_bytes(&[learned::FILE, plans::FILE.as_bytes()].concat())
    }

    /// Answers the question of a session in Rhai.
    pub fn ask(&self, session: &mut Session) -> Result<()> {
        let state = &session.state;
        ensure!(
            state.setup.language == Language::Rhai,
            "no LLM is set, and the planner that stands in for one writes only Rhai"
        );
        let asked = &state.task.question;
        check(asked)?;
        let Named { within, is_one_video, question } = match state.videos.folder() {
            Some(folder) => {
                let name = folder.path.file_name().unwrap_or_default().to_string_lossy();
                named_in(asked, &name, &Vec::from_iter(folder.videos().map(|(name, _)| name)))?
            }
            None => Named { within: None, is_one_video: true, question: asked.clone() },
        };
        let situation = Situation {
            has_pictures: match &state.videos {
                Videos::One(footage) => footage.has_pictures(),
                Videos::Folder(folder) => folder.videos().any(|(_, entry)| entry.facts.width > 0),
            },
            is_in_folder: state.setup.is_in_folder,
            within: within.as_deref(),
            options: &state.task.options,
            subject: state.task.args.get("subject").and_then(|subject| subject.as_str()),
        };
        let read = |text: &str| self.read(text, &state.events);
        let has_options = !situation.options.is_empty();
        let source = match scope::across_videos(&question, has_options).filter(|_| !is_one_video) {
            Some((scope, single)) => {
                let reading = (!single.is_empty()).then(|| read(&single)).transpose()?;
                let is_untagged = reading.as_ref().is_some_and(|own| own.subjects.is_empty());
                let subject =
                    situation.subject.or(scope::sought_in(&single).filter(|_| is_untagged));
                cell::write_across(scope, reading.as_ref(), &Situation { subject, ..situation })?
            }
            None => cell::write(&read(&question)?, &situation)?,
        };
        state.events.emit(Event::Note(&format!("\n── plan ──\n{source}")));
        let script = Script { name: "plan".to_owned(), source, language: Some(Language::Rhai) };
        session.run_script(&script).map(drop)
    }

    fn read(&self, question: &str, events: &Events) -> Result<Reading> {
        let words: Vec<&str> = question.split_whitespace().collect();
        ensure!(!words.is_empty(), "the question is only a name");
        let load = || WordEncoder::load(&ModelFiles::locate(MULTILINGUAL_ENCODER, events)?);
        let states = self.encoder.get_or_make(load)?.encode(&[&words])?.remove(0);
        Ok(Reading::new(&words, &states, &Learned::built_in()?))
    }
}

fn check(question: &str) -> Result<()> {
    let words = question.split_whitespace().count();
    ensure!(question.contains(char::is_alphanumeric), "the question is empty");
    ensure!(
        words <= MAX_QUESTION_WORDS,
        "the question has {words} words, and without an LLM the limit is {MAX_QUESTION_WORDS}"
    );
    Ok(())
}
