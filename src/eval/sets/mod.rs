//! Question sets, in probe's own format and as eleven benchmarks distribute theirs.
//! A set is known by its first record's fields.

mod choice;
mod companions;
mod files;
mod own;
mod record;
mod source;
mod subtitles;
mod table;
mod temporal;

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use unicode_normalization::UnicodeNormalization;

use self::companions::Companions;
pub use self::files::read_records;
use self::record::Record;
use self::source::Source;
pub use self::subtitles::read_cues;
use super::labels;
use super::question::{Expected, Question};

type Reader = fn(&Record<'_>, &Source<'_>, &mut Question) -> Result<()>;

/// Each format's name, the fields that mark it, and its reader. The first to match wins.
const FORMATS: [(&str, &[&str], Reader); 12] = [
    ("LongVideoBench", &["video_path", "subtitle_path"], choice::long_video_bench),
    ("Video-MME", &["videoID", "options"], choice::video_mme),
    ("EgoSchema", &["q_uid"], choice::ego_schema),
    ("EgoSchema", &["question_idx", "video_idx"], choice::ego_schema),
    ("LVBench", &["key", "uid"], choice::lv_bench),
    ("MLVU", &["video", "question_type", "duration"], choice::mlvu),
    ("NExT-QA or IntentQA", &["qid", "a0"], choice::next_qa),
    ("Vript-RR", &["clip_id", "hint"], choice::vript),
    ("EC-Bench", &["task_type", "clips"], temporal::ec_bench),
    ("Charades-STA", &["charades_line"], temporal::charades),
    ("QVHighlights", &["qid", "query", "vid"], temporal::qv_highlights),
    ("probe", &["video", "question"], own::read),
];

/// `path` is a file, or a folder of MLVU's task files. A record that cannot be read becomes a
/// question with a `fault`, so that it is counted.
pub fn load(path: &Path, videos: Option<&Path>) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    for file in files::expand(path)? {
        let records = read_records(&file)?;
        ensure!(!records.is_empty(), "{} holds no questions", file.display());
        let is_marked = |fields: &[&str]| {
            records
                .iter()
                .take(20)
                .flatten()
                .any(|record| fields.iter().all(|field| record.get(field).is_some()))
        };
        let (_, _, read) = FORMATS.iter().find(|(_, fields, _)| is_marked(fields)).with_context(|| {
            if let Some(Err(fault)) = records.first().filter(|_| records.iter().all(Result::is_err)) {
                return format!("no record of {} can be read; of the first, {fault}", file.display());
            }
            format!("{} is in no known format; a question is a line such as {{\"id\": \"1\", \"video\": \"a.mp4\", \"question\": \"...\"}}, or a row under the heading id,video,question", file.display())
        })?;
        let (videos, companions) =
            (videos.unwrap_or(files::folder_of(&file)), Companions::beside(&file)?);
        for (position, record) in records.iter().enumerate() {
            let mut question =
                Question { id: format!("record-{}", position + 1), ..Question::default() };
            let source = Source { file: &file, videos, position, companions: &companions };
            let result = record
                .as_ref()
                .map_err(|error| anyhow::anyhow!("{error}"))
                .and_then(|record| read(&Record(record), &source, &mut question));
            question.fault = result
                .err()
                .map(|error| format!("record {} of {}: {error:#}", position + 1, file.display()));
            tidy(&mut question);
            questions.push(question);
        }
    }
    ensure!(!questions.is_empty(), "{} holds no questions", path.display());
    labels::unify(&mut questions);
    settle_faults(&mut questions);
    Ok(questions)
}

/// A Mac may save an accent apart from its letter, and a web page leaves spaces that do not break.
fn tidy(question: &mut Question) {
    let answers = match &mut question.truth.answer {
        Expected::Text(text) => std::slice::from_mut(text),
        Expected::List(items) => items,
        _ => &mut [],
    };
    let asked = [&mut question.text].into_iter().chain(&mut question.subject);
    for text in asked.chain(&mut question.options).chain(answers) {
        *text = text.replace('\u{a0}', " ").nfc().collect();
    }
}

/// Results are kept by id, so no two may share one. And a faulty record must be scored as its
/// neighbours are, or leaving it out would raise the score.
fn settle_faults(questions: &mut [Question]) {
    let given: HashSet<String> = questions.iter().map(|question| question.id.clone()).collect();
    let mut ids = HashSet::new();
    let first_sound = questions.iter().find(|question| question.fault.is_none());
    let mut neighbour = first_sound.map(|question| question.truth.clone()).unwrap_or_default();
    for (position, question) in questions.iter_mut().enumerate() {
        if !ids.insert(question.id.clone()) {
            question.fault = Some(format!("the id {} is used twice", question.id));
            while given.contains(&question.id) {
                question.id = format!("{}#{}", question.id, position + 1);
            }
        }
        match question.fault {
            None => neighbour.clone_from(&question.truth),
            Some(_) if question.truth.answer == Expected::Withheld => {
                question.truth.clone_from(&neighbour)
            }
            Some(_) => {}
        }
    }
}

#[cfg(test)]
mod tests;
