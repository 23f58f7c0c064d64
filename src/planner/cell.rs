//! Writing the cell.

use std::fmt::Write;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::Value;

use super::plans::{Plan, Plans};
use super::reading::{Place, Reading};
use super::scope::Scope;
use super::times::Stated;

/// Another kind is tried while the answer's confidence is below this share of that kind's weight.
const GOOD_ENOUGH: f32 = 0.7;

/// What the plan depends on, besides the question.
pub struct Situation<'a> {
    pub has_pictures: bool,
    pub is_in_folder: bool,
    /// The video or the subfolder that the question names.
    pub within: Option<&'a str>,
    pub options: &'a [String],
    /// What to look for, if the user names it outright.
    pub subject: Option<&'a str>,
}

impl Situation<'_> {
    /// What keeps a folder's helper to the videos that the question names.
    fn last_argument(&self) -> String {
        self.within.map(|path| format!(", {}", literal(path))).unwrap_or_default()
    }
}

pub fn write(reading: &Reading, situation: &Situation<'_>) -> Result<String> {
    let plans = Plans::built_in()?;
    let has_options = !situation.options.is_empty();
    let attempts = plans.attempts(&reading.kinds, situation.has_pictures, has_options)?;
    let first = attempts[0].plan;
    let part = part(reading, first);
    let mut steps = format!("let best = {}; // {}\n", first.call, first.asks);
    for attempt in &attempts[1..] {
        let (Plan { call, asks, .. }, weight) = (attempt.plan, attempt.weight);
        let doubt = GOOD_ENOUGH * weight;
        writeln!(
            steps,
            "if best.confidence < {doubt:.2} {{ best = better_answer(best, {call}, {weight:.2}); }} // {asks}"
        )?;
    }
    if has_options {
        steps.push_str("best = answer_with_option(question, options, best);\n");
    }
    if part.is_none() {
        steps = steps.replace(", part.start, part.end", "").replace("part.start, part.end", "");
    }
    // With options, a part that is not there leaves all of the video to choose by.
    let needs_part = part.is_some() && !has_options;
    let opening = part.map(|call| format!("let part = {call};\n")).unwrap_or_default();
    let confidence =
        if needs_part { "best.confidence * part.confidence" } else { "best.confidence" };
    let body = match situation.is_in_folder {
        true => {
            let guard = "if part.note != () { found.note = part.note; continue; }\n";
            in_likely_videos(
                first,
                &[opening.as_str(), if needs_part { guard } else { "" }, &steps].concat(),
                confidence,
                situation,
            )
        }
        false => {
            let guard = "if part.note != () { final_answer((), [], 0, part.note); }\n";
            let guard = if needs_part { guard } else { "" };
            format!(
                "{opening}{guard}{steps}final_answer(best.answer, best.evidence, {confidence}, best.note);\n"
            )
        }
    };
    Ok(declarations(&body, reading, situation) + body.as_str())
}

/// Takes the `steps` that answer in one video to each that the question may be about.
fn in_likely_videos(
    plan: &Plan,
    steps: &str,
    confidence: &str,
    situation: &Situation<'_>,
) -> String {
    let within = situation.last_argument();
    let (sought, how) = if plan.quotes { ("phrase", "said") } else { ("sought", "seen") };
    let steps: String = steps.lines().map(|line| format!("    {line}\n")).collect();
    format!(
        r#"let found = #{{evidence: [], confidence: 0.0, note: "No video fits the question. Name one in it, or say what it shows."}};
for video in find_videos(question, {sought}, "{how}"{within}) {{
    use_video(video);
{steps}    let confidence = {confidence} * video.confidence;
    if found.answer == () || confidence > found.confidence {{
        found = best + #{{confidence: confidence, note: `In ${{video.name}}. ${{best.note ?? ""}}`.trim()}};
    }}
    if best.answer != () && best.confidence >= 0.5 {{ break; }}
}}
final_answer(found.answer, found.evidence, found.confidence, found.note);
"#
    )
}

/// For a question about which of a folder's videos hold something. `reading` is of the same question
/// about one video, and `None` if it asks for nothing in them.
pub fn write_across(
    scope: Scope,
    reading: Option<&Reading>,
    situation: &Situation<'_>,
) -> Result<String> {
    let Some(reading) = reading else { return Ok(write_about_files(scope, situation)) };
    let how = Plans::built_in()?.sense_of(&reading.kinds)?;
    let sought = if how == "seen" { "sought" } else { "phrase" };
    let (answer, confidence) = match scope {
        Scope::Which | Scope::Longest | Scope::Shortest => ("found.answer", "found.confidence"),
        Scope::HowMany => ("found.count", "if found.count > 0 { found.confidence } else { 0.6 }"),
        Scope::Any => (
            r#"if found.count > 0 { "yes" } else { "no" }"#,
            "if found.count > 0 { found.confidence } else { 0.6 }",
        ),
    };
    let within = situation.last_argument();
    let body = format!(
        "let found = answer_which_videos({sought}, \"{how}\"{within});\nfinal_answer({answer}, found.evidence, {confidence}, found.note);\n"
    );
    Ok(declarations(&body, reading, situation) + body.as_str())
}

fn write_about_files(scope: Scope, situation: &Situation<'_>) -> String {
    let filter = situation.within.map(|folder| {
        format!(".filter(|video| video.name.starts_with({}))", literal(format!("{folder}/")))
    });
    let answer = match scope {
        Scope::Which => r#"videos.map(|video| video.name).join("\n")"#,
        Scope::HowMany => "videos.len()",
        Scope::Any => r#""yes""#,
        Scope::Longest => "videos.sort(|video| -video.duration)[0].name",
        Scope::Shortest => "videos.sort(|video| video.duration)[0].name",
    };
    let filter = filter.unwrap_or_default();
    format!("let videos = get_videos(){filter};\nfinal_answer({answer}, [], 1);\n")
}

/// The call that finds the part of the video which the question is about.
fn part(reading: &Reading, plan: &Plan) -> Option<String> {
    let (place, what) = match &reading.place {
        Place::Anywhere => return None,
        Place::Stated(stated) => {
            let range = match *stated {
                Stated::After(time) if plan.scans => format!("[{time:?}, ()]"),
                Stated::At(time) | Stated::After(time) => format!("{time:?}"),
                Stated::Between(start, end) => format!("[{start:?}, {end:?}]"),
                Stated::Last(seconds) => format!("[{:?}, ()]", -seconds),
                Stated::BeforeTheEnd(seconds) => format!("{:?}", -seconds),
            };
            ("time", range)
        }
        Place::Part(place) => (place.as_str(), "()".to_owned()),
        // In "the first speaker" or "the first line", it is the words that are counted.
        Place::Instance(_) if plan.uses("words") || plan.uses("things") => return None,
        Place::Instance(place) => (place.as_str(), "subject".to_owned()),
        Place::Anchored(place, anchor) => {
            let is_exact = plan.quotes || anchor.starts_with(|c: char| !c.is_alphanumeric());
            let anchor = if is_exact { anchor.clone() } else { reading.glossary.render(anchor) };
            (place.as_str(), literal(anchor))
        }
    };
    Some(match (what.as_str(), plan.reach) {
        ("()", 0) => format!("find_part(\"{place}\")"),
        (_, 0) => format!("find_part(\"{place}\", {what})"),
        (_, reach) => format!("find_part(\"{place}\", {what}, {reach})"),
    })
}

/// The variables that `body` uses.
fn declarations(body: &str, reading: &Reading, situation: &Situation<'_>) -> String {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*"|//.*|\w+"#).expect("a valid pattern"));
    let english = |text: &str| reading.glossary.render(&unquoted(text));
    let longest = reading.subjects.iter().max_by_key(|subject| subject.len()).map(String::as_str);
    let subject = situation.subject.or(reading.subjects.first().map(String::as_str));
    let asked = reading.glossary.render(&reading.asked);
    // Where the tagger missed one of the things, the clause that sets them side by side has both.
    let things = match asked.split([',', ':', '?']).find(|clause| clause.contains(" or ")) {
        Some(clause)
            if reading.subjects.len() < 2 && !subject.is_some_and(|own| own.contains(" or ")) =>
        {
            vec![unquoted(clause)]
        }
        _ => reading.subjects.iter().map(|subject| english(subject)).collect(),
    };
    let variables = [
        ("asked", Value::from(asked)),
        ("words", reading.asked.as_str().into()),
        ("subject", subject.map(english).into()),
        (
            "sought",
            english(situation.subject.or(reading.description.as_deref()).unwrap_or(&reading.asked))
                .into(),
        ),
        ("phrase", unquoted(situation.subject.or(longest).unwrap_or(&reading.asked)).into()),
        ("things", things.into()),
        ("phrases", reading.subjects.iter().map(|subject| unquoted(subject)).collect()),
    ];
    let is_used = |name: &str| NAME.find_iter(body).any(|found| found.as_str() == name);
    let used = variables.into_iter().filter(|(name, _)| is_used(name));
    used.map(|(name, value)| format!("let {name} = {};\n", literal(value))).collect()
}

fn unquoted(text: &str) -> String {
    let text = text.replace(['"', '“', '”', '„', '«', '»'], "");
    text.trim_matches([' ', '\'', '‘', '’']).to_owned()
}

/// Rhai reads JSON's strings and arrays, but for two escapes.
fn literal(value: impl Into<Value>) -> String {
    match value.into() {
        Value::Null => "()".to_owned(),
        Value::String(text) => Value::from(text.replace(char::is_control, " ")).to_string(),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.into_iter().map(literal)).join(", "))
        }
        other => other.to_string(),
    }
}
