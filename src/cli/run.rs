//! `probe run` and `probe ask`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::ArgGroup;
use serde::Serialize;

use super::console::{Console, Prints};
use super::flags::{AgentFlags, ModelFlags, RecordFlags, ScriptFlags};
use super::index_flags::IndexFlags;
use crate::agent::{self, AgentSettings};
use crate::api::{Answer, Citation, Usage};
use crate::base::clock;
use crate::base::text::counted;
use crate::export::ClipFolder;
use crate::planner::{self, Planner};
use crate::sandbox::Language;
use crate::session::{Script, Session, Settings, Summary, recording_name, task_in_script};

const NO_LLM: &str = "No LLM is set (--llm), so the built-in planner answers.";
pub(super) const LACKS_A_CLIP: &str = "not every clip could be saved";

#[derive(clap::Args)]
#[command(group = ArgGroup::new("work").args(["script", "eval", "question", "list"]).required(true).multiple(true))]
pub struct Args {
    /// A video, its index, or a folder of videos
    #[arg(required_unless_present = "list", value_name = "VIDEO|DIR")]
    video: Option<PathBuf>,
    /// A .rhai or .lua file, or the name of a built-in strategy
    script: Option<PathBuf>,
    /// Run this code
    #[arg(short, long, value_name = "CODE", conflicts_with = "script", allow_hyphen_values = true)]
    eval: Option<String>,
    /// Set the global `question`. With no script, an LLM or the planner writes one to answer it
    #[arg(short, long)]
    question: Option<String>,
    /// Show the built-in strategies
    #[arg(long, conflicts_with_all = ["video", "eval", "question"])]
    list: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
pub struct AskArgs {
    /// A video, its index, or a folder of videos
    #[arg(value_name = "VIDEO|DIR")]
    video: PathBuf,
    /// What you want to know, in plain words
    question: String,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Args)]
struct Common {
    /// Add a choice to the question. The answer is then a letter
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    option: Vec<String>,
    /// Print one object with the answer, evidence, output and usage
    #[arg(long)]
    json: bool,
    /// Save each span of the answer's evidence as a clip in this folder
    #[arg(long, value_name = "DIR")]
    save_clips: Option<PathBuf>,
    #[command(flatten)]
    script: ScriptFlags,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    record: RecordFlags,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    index: IndexFlags,
}

impl From<AskArgs> for Args {
    fn from(AskArgs { video, question, common }: AskArgs) -> Self {
        Self {
            video: Some(video),
            script: None,
            eval: None,
            question: Some(question),
            list: false,
            common,
        }
    }
}

#[derive(Default, Serialize)]
struct Report {
    #[serde(flatten)]
    summary: Summary,
    /// What stood in for an LLM.
    #[serde(skip_serializing_if = "Option::is_none")]
    strategy: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<String>,
    /// One for each span of the evidence; null for one that could not be saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    clips: Option<Vec<Option<String>>>,
}

pub fn run(args: Args, console: &Console) -> Result<ExitCode> {
    let Some(video) = &args.video else {
        Script::list().for_each(|(name, summary)| console.print(&format!("{name:<10} {summary}")));
        return Ok(ExitCode::SUCCESS);
    };
    let mut report = Report::default();
    if let Err(error) = execute(video, &args, console, &mut report) {
        report.summary.error = Some(format!("{error:#}"));
    }
    match args.common.json {
        true => console.print_json(&report)?,
        false => show_answer(&report.summary, console),
    }
    if report.summary.usage.turns > 0 && !args.common.json {
        console.say(&describe_usage(&report.summary.usage));
    }
    let Some(error) = &report.summary.error else { return Ok(ExitCode::SUCCESS) };
    console.error(error);
    if let Some(recording) = report.recording.filter(|_| report.summary.usage.turns > 0) {
        console.say(&format!("To go on from here without paying again, add --reuse {recording}"));
    }
    Ok(ExitCode::FAILURE)
}

fn execute(video: &Path, args: &Args, console: &Console, report: &mut Report) -> Result<()> {
    let common = &args.common;
    let script = args
        .script
        .as_deref()
        .map(Script::find)
        .transpose()?
        .or(args.eval.as_deref().map(Script::inline));
    let prints = match (&script, common.json) {
        (None, _) => Prints::ToStderr,
        (Some(_), true) => Prints::Nowhere,
        (Some(_), false) => Prints::ToStdout,
    };
    let events = console.events(prints);
    let agent = common.agent.settings()?;

    let emitted =
        script.as_ref().map(|script| task_in_script(&script.source)).transpose()?.flatten();
    let language = emitted
        .as_ref()
        .map(|(_, language)| *language)
        .or(script.as_ref().and_then(|script| script.language));
    let reuses_any_model = emitted.is_some() && common.models.names_none();
    let mut task = emitted.map(|(task, _)| task).unwrap_or_default();
    task.question = args.question.clone().unwrap_or(task.question);
    if !common.option.is_empty() {
        task.options.clone_from(&common.option);
    }
    let mut settings =
        Settings { reuses_any_model, ..common.script.settings(task, language, &events)? };
    common.record.apply(&mut settings)?;
    let models = common.models.load_to_reuse(settings.reuse.as_deref(), &events)?;
    let videos = common.index.open_any(video, &events)?;
    let create = |folder| ClipFolder::create(folder, common.index.sound_tracks());
    let clips = common.save_clips.as_deref().map(create).transpose()?;
    if let Some(footage) = videos.only().filter(|_| clips.is_some()) {
        ClipFolder::source_of(footage)?;
    }

    let is_planned = script.is_none() && models.llm.is_none();
    if is_planned {
        console.say(NO_LLM);
        report.strategy = Some(planner::NAME);
        (settings.language, settings.libraries) = (Language::Rhai, Vec::new());
        // Nothing is paid for, so a home that cannot be written is no reason to stop.
        let is_writable = |path: &PathBuf| {
            path.parent().is_some_and(|folder| {
                std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok()
            })
        };
        settings.record =
            settings.record.or_else(|| default_recording(video).ok().filter(is_writable));
    } else if script.is_none() {
        settings.budget.vlm_calls.get_or_insert(AgentSettings::DEFAULT_VLM_CALLS);
        settings.record = Some(settings.record.map_or_else(|| default_recording(video), Ok)?);
    }
    let mut session = Session::start(videos.clone(), models, settings)?;
    if let Some(path) = session.state.recording_path().filter(|_| script.is_none()) {
        console.say(&format!("recording to {}", path.display()));
    }
    let result = match &script {
        Some(script) => session.run_script(script).map(drop),
        None if is_planned => Planner::default().ask(&mut session),
        None => agent::ask(&mut session, &agent),
    };
    report.summary = session.finish(result);
    report.recording = session.state.recording_path().map(|path| path.display().to_string());
    if let Some(mut folder) = clips {
        let evidence = &report.summary.evidence;
        if evidence.is_empty() {
            console.say("there is no evidence to save as clips");
        }
        let save = |(nth, cited): (_, &Citation)| {
            let footage = videos.footage(cited.video());
            let saved = footage.and_then(|own| folder.save(nth, &own, cited.times(), &events));
            tell_of_clip(saved, console)
        };
        let saved = report.clips.insert((1..).zip(evidence).map(save).collect());
        ensure!(saved.iter().all(Option::is_some), LACKS_A_CLIP);
    }
    Ok(())
}

/// A clip that fails costs neither the answer nor the other clips.
pub(super) fn tell_of_clip(saved: Result<PathBuf>, console: &Console) -> Option<String> {
    let path = saved.inspect_err(|error| console.say(&format!("warning: {error:#}"))).ok()?;
    console.say(&format!("saved {}", path.display()));
    Some(path.display().to_string())
}

/// The answer is the result; its evidence and its doubt are remarks.
pub(super) fn show_answer(summary: &Summary, console: &Console) {
    if summary.answer.is_null() {
        summary.note.iter().for_each(|note| console.print(&format!("I did not find that. {note}")));
        return;
    }
    console
        .print(&summary.answer.as_str().map_or_else(|| summary.answer.to_string(), str::to_owned));
    let span = |cited: &Citation| {
        let video = cited.video().map(|name| format!("{name} ")).unwrap_or_default();
        match cited.times().map(clock::format) {
            [start, end] if start == end => format!("{video}{start}"),
            [start, end] => format!("{video}{start}-{end}"),
        }
    };
    if !summary.evidence.is_empty() {
        console.say(&format!(
            "evidence: {}",
            summary.evidence.iter().map(span).collect::<Vec<_>>().join(", ")
        ));
    }
    summary.note.iter().for_each(|note| console.say(note));
    if let Some((confidence, doubt)) = summary.confidence.and_then(|p| Some((p, Answer::doubt(p)?)))
    {
        console.say(&format!("{doubt} (confidence {confidence})."));
    }
}

fn describe_usage(usage: &Usage) -> String {
    let tokens = usage.llm.tokens;
    format!(
        "{}, {} tokens in ({} cached) and {} out; {} on {}; {:.0} s",
        counted(usage.turns as usize, "turn"),
        tokens.input,
        tokens.cached,
        tokens.output,
        counted(usage.vlm.calls as usize, "VLM call"),
        counted(usage.frames as usize, "frame"),
        usage.seconds
    )
}

fn default_recording(video: &Path) -> Result<PathBuf> {
    let folder = crate::base::folders::state()
        .context("there is no home folder to keep the recording in; name a file with --record")?;
    Ok(folder.join("runs").join(recording_name(video)))
}
