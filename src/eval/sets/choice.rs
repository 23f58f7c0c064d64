//! The multiple-choice benchmarks.

use anyhow::{Context, Result, ensure};

use super::record::Record;
use super::source::Source;
use crate::base::clock;
use crate::eval::labels::label_key;
use crate::eval::question::{Expected, Question, Subtitles};

pub fn long_video_bench(
    record: &Record<'_>,
    source: &Source<'_>,
    question: &mut Question,
) -> Result<()> {
    question.id = record.text("id")?;
    question.types = [record.texts("question_category")?, record.texts("level")?].concat();
    (question.duration_group, question.duration) =
        (record.optional_text("duration_group"), record.number("duration")?);
    question.video = source.video(&["videos"], &record.text("video_path")?);
    question.text = record.text("question")?;
    question.options = record.texts("candidates")?;
    question.options.extend(record.numbered("option").into_iter().filter(|option| option != "N/A"));
    let path = source.file.with_file_name("subtitles").join(record.text("subtitle_path")?);
    question.subtitles = Subtitles::Shifted {
        path,
        offset: record.number("starting_timestamp_for_subtitles")?.unwrap_or(0.0),
    };
    by_index(question, record.number("correct_choice")?)
}

pub fn video_mme(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    question.id = record.text("question_id")?;
    (question.types, question.duration_group) =
        (record.texts("task_type")?, record.optional_text("duration"));
    let name = record.text("videoID")?;
    question.video = source.video(&["../data", "data"], &name);
    let mut files = ["../subtitle", "subtitle"]
        .into_iter()
        .map(|folder| source.file.with_file_name(folder).join(format!("{name}.srt")));
    question.subtitles =
        files.find(|file| file.is_file()).map_or(Subtitles::OfTheVideo, Subtitles::File);
    question.text = record.text("question")?;
    question.options = unlabelled(record.texts("options")?);
    by_letter(question, record.optional_text("answer"))
}

pub fn mlvu(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    let task = source.file.file_stem().unwrap_or_default().to_string_lossy();
    question.id = format!("{task}-{}", source.position);
    (question.types, question.duration) =
        (record.texts("question_type")?, record.number("duration")?);
    // One distribution numbers the tasks' folders, and another does not.
    let plain = task.trim_start_matches(|c: char| c.is_ascii_digit() || c == '_');
    let folders = ["../video/", "video/", ""]
        .map(|root| [format!("{root}{task}"), format!("{root}{plain}")])
        .concat();
    question.video = source
        .video(&folders.iter().map(String::as_str).collect::<Vec<_>>(), &record.text("video")?);
    question.text = record.text("question")?;
    question.options = record.texts("candidates")?;
    by_text(question, record, "answer");
    Ok(())
}

pub fn ego_schema(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    let name = record.text("q_uid").or_else(|_| record.text("video_idx"))?;
    question.id.clone_from(&name);
    question.video = source.video(&["videos", "../videos"], &name);
    question.text = record.text("question")?;
    question.options = [record.numbered("option "), unlabelled(record.texts("option")?)].concat();
    by_index(question, record.number("answer")?.or(source.companions.answers[&name].as_f64()))
}

pub fn lv_bench(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    question.id = record.text("uid")?;
    question.types = record.texts("question_type")?;
    question.duration =
        record.0["video_info"]["duration_minutes"].as_f64().map(|minutes| minutes * 60.0);
    question.video = source.video(&["videos"], &record.text("key")?);
    let text = record.text("question")?;
    let mut rest = text.as_str();
    let mut parts = Vec::new();
    while let Some((part, after)) =
        ('A'..='Z').nth(parts.len()).and_then(|letter| rest.split_once(&format!("\n({letter})")))
    {
        parts.push(part.trim().to_owned());
        rest = after;
    }
    parts.push(rest.trim().to_owned());
    question.text = parts.remove(0);
    question.options = parts;
    let reference = record.optional_text("time_reference").unwrap_or_default();
    let span = reference
        .split_once('-')
        .and_then(|(start, end)| Some([clock::parse(start).ok()?, clock::parse(end).ok()?]));
    question.truth.spans = span.filter(|[start, end]| start < end).map(|span| vec![span]);
    by_letter(question, record.optional_text("answer"))
}

/// And IntentQA, which differs in the name of one column.
pub fn next_qa(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    let name = record.text("video").or_else(|_| record.text("video_id"))?;
    question.id = format!("{name}_{}", record.text("qid")?);
    // The official scorer counts "before" with "after", and also reports each type's first letter.
    let kind = label_key(&record.text("type")?).to_uppercase().replace("TP", "TN");
    question.types = vec![kind.chars().take(1).collect(), kind];
    let folders = ["videos", "Videos", "NExTVideo"];
    let mapped =
        source.companions.video_paths[&name].as_str().map(|path| source.video(&folders, path));
    question.video =
        mapped.filter(|path| path.is_file()).unwrap_or_else(|| source.video(&folders, &name));
    question.text = record.text("question")?;
    question.options = record.numbered("a");
    by_index(question, record.number("answer")?)
}

pub fn vript(record: &Record<'_>, source: &Source<'_>, question: &mut Question) -> Result<()> {
    question.id = record.text("clip_id")?;
    question.video = source.video(&["RR_videos"], &record.text("video_id")?);
    let hint = record.text("hint")?;
    question.text = format!("Find this scene: {hint}\n{}", record.text("question")?);
    question.subject = Some(hint);
    question.options = record.texts("multiple_choice")?;
    by_text(question, record, "multiple_choice_answer");
    Ok(())
}

/// Without the "A. " that some sets put before each option.
fn unlabelled(options: Vec<String>) -> Vec<String> {
    let strip = |(letter, option): (char, String)| {
        option.strip_prefix(&format!("{letter}.")).map_or(option.as_str(), str::trim).to_owned()
    };
    ('A'..).zip(options).map(strip).collect()
}

fn by_index(question: &mut Question, index: Option<f64>) -> Result<()> {
    ensure!(!question.options.is_empty(), "it has no options");
    if let Some(index) = index {
        let right = ('A'..).zip(0..question.options.len()).find(|&(_, at)| at as f64 == index);
        question.truth.answer =
            Expected::Choice(vec![right.with_context(|| format!("it has no option {index}"))?.0]);
    }
    Ok(())
}

fn by_letter(question: &mut Question, letter: Option<String>) -> Result<()> {
    let index = |letter: String| {
        ('A'..='Z')
            .position(|known| label_key(&letter).chars().eq(known.to_lowercase()))
            .with_context(|| format!("{letter} is no letter"))
    };
    by_index(question, letter.map(index).transpose()?.map(|index| index as f64))
}

fn by_text(question: &mut Question, record: &Record<'_>, field: &str) {
    // MLVU has questions whose right option is blank, and counts them.
    let blank = question.options.iter().find(|own| own.is_empty() && record.0[field].is_string());
    question.truth.answer = match record.optional_text(field).or(blank.cloned()) {
        None => Expected::Withheld,
        Some(answer) if question.options.is_empty() => Expected::Text(answer),
        Some(answer) => {
            let those = |is_same: &dyn Fn(&str) -> bool| -> Vec<char> {
                let options = ('A'..='Z').zip(&question.options);
                options.filter(|(_, own)| is_same(own)).map(|(letter, _)| letter).collect()
            };
            let exact = Some(those(&|own| own == answer)).filter(|letters| !letters.is_empty());
            Expected::Choice(
                exact.unwrap_or_else(|| those(&|own| label_key(own) == label_key(&answer))),
            )
        }
    };
}
