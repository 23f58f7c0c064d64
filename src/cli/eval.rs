//! `probe eval`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};

use super::console::{Console, Prints};
use super::flags::{AgentFlags, ModelFlags, ScriptFlags};
use super::index_flags::IndexFlags;
use crate::agent::AgentSettings;
use crate::api::ModelChoice;
use crate::base::text::counted;
use crate::base::{Events, Fingerprint};
use crate::eval::{self, Prices, Question, ResultsFolder, Runner, Selection, Shard, Summary};
use crate::indexer::SubtitleChoice;
use crate::models::chat::ChatClient;
use crate::models::speech::SpeechModel;
use crate::planner::Planner;
use crate::sandbox::{Language, STANDARD_LIBRARY};
use crate::session::{Script, Task};

const REMOTE_JOBS: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// A questions.jsonl, a benchmark's own file, or a folder of MLVU's task files
    questions: PathBuf,
    /// The folder for results.jsonl, summary.json and the recordings. An unfinished one is resumed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A .rhai or .lua file, or a built-in strategy [default: the LLM writes the cells, or else the planner]
    #[arg(long)]
    script: Option<PathBuf>,
    /// Score these answers, and ask nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["script", "judge"])]
    predictions: Option<PathBuf>,
    /// Only questions of these types
    #[arg(long = "type", value_name = "TYPES", value_delimiter = ',')]
    types: Vec<String>,
    /// Only questions whose answers are given, such as EgoSchema's 500
    #[arg(long)]
    scored_only: bool,
    /// Only the first N questions
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only N questions from each group of durations, drawn with --seed from those that can be scored
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Which sample to draw
    #[arg(long, default_value_t = 0, requires = "sample")]
    seed: u64,
    /// Look for the videos here, not beside the questions
    #[arg(long, value_name = "DIR")]
    videos: Option<PathBuf>,
    /// Keep the indexes here, not beside the videos
    #[arg(long, value_name = "DIR")]
    index_dir: Option<PathBuf>,
    /// Hide all subtitles
    #[arg(long)]
    no_subtitles: bool,
    /// Withhold each question's `subject`, so that it must be worked out from the question
    #[arg(long)]
    no_subject: bool,
    /// Questions at a time [default: 4 with a remote model, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
    /// Ask the questions that failed before again
    #[arg(long)]
    retry_failed: bool,
    /// Ask only the Ith of N equal shares of the questions. All shards take the same --out
    #[arg(long, value_name = "I/N", conflicts_with = "predictions")]
    shard: Option<Shard>,
    /// Join the shards' results and score them, and ask nothing
    #[arg(long, conflicts_with_all = ["shard", "predictions"])]
    merge: bool,
    /// An LLM that grades open answers and lists, named as --llm is [default: exact match]
    #[arg(long, value_name = "MODEL")]
    judge: Option<String>,
    /// An OpenAI-compatible server for the judge; its key, if any, goes in PROBE_JUDGE_KEY
    #[arg(long, value_name = "URL")]
    judge_url: Option<String>,
    /// The LLM's prices for a million tokens
    #[arg(long, value_name = "IN,CACHED,OUT", value_parser = prices)]
    llm_prices: Option<Prices>,
    /// The VLM's prices for a million tokens
    #[arg(long, value_name = "IN,CACHED,OUT", value_parser = prices)]
    vlm_prices: Option<Prices>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: ScriptFlags,
    #[command(flatten)]
    agent: AgentFlags,
    #[command(flatten)]
    models: ModelFlags,
    #[command(flatten)]
    index: IndexFlags,
}

/// Failed questions are part of the result. The exit is 1 only if all of them failed.
pub fn run(args: &Args, console: &Console) -> Result<ExitCode> {
    let all = eval::load(&args.questions, args.videos.as_deref())?;
    let identity = json!(
        all.iter()
            .map(|question| json!([question.id, question.text, question.options, question.subject]))
            .collect::<Value>()
    );
    let settings = json!({"questions": digest(&identity.to_string())});
    let ids: Vec<String> = all.iter().map(|question| question.id.clone()).collect();
    let mut questions = Selection {
        types: args.types.clone(),
        scored_only: args.scored_only,
        sample: args.sample,
        seed: args.seed,
        limit: args.limit,
    }
    .apply(all)?;
    let unscored = questions.iter().filter(|question| !question.truth.is_known()).count();
    if 0 < unscored && unscored < questions.len() {
        console.events(Prints::Nowhere).note(format!(
            "{unscored} of {} cannot be scored, for want of an answer; --scored-only leaves those out",
            counted(questions.len(), "question")
        ));
    }
    if let Some(shard) = args.shard {
        questions = shard.share_of(questions);
    }
    if args.no_subject {
        questions.iter_mut().for_each(|question| question.subject = None);
    }
    let results = match &args.predictions {
        Some(path) => {
            let settings = json!({"questions": settings["questions"], "predictions": Fingerprint::of_file(path).ok().map(|file| file.to_string())});
            let events = console.events(Prints::Nowhere);
            let rows = eval::predictions_for(&questions, path, &events)?;
            let results = ResultsFolder::open(&args.out, &settings, None, &events)?;
            rows.into_iter()
                .filter(|row| results.get(&row.id).is_none_or(|known| known.error != row.error))
                .try_for_each(|row| results.add(row))?;
            results
        }
        None if args.merge => merge(args, &questions, &settings)?,
        None => ask(args, &questions, settings, console)?,
    };

    let summary = Summary::new(&questions, &results, [args.llm_prices, args.vlm_prices]);
    if args.shard.is_none() {
        results.write("summary.json", &(serde_json::to_string_pretty(&summary)? + "\n"))?;
        eval::write_scores(&questions, &results)?;
        results.close(&ids)?;
    }
    match args.json {
        true => console.print_json(&summary)?,
        false => console.print(summary.to_string().trim_end()),
    }
    ensure!(
        questions.is_empty() || summary.overall.failed < summary.overall.questions,
        "every question failed; mend the cause, and add --retry-failed"
    );
    Ok(ExitCode::SUCCESS)
}

/// A score over some of the shards would pass for the whole, so a gap is an error.
fn merge(args: &Args, questions: &[Question], identity: &Value) -> Result<ResultsFolder> {
    let name = args.out.display();
    ensure!(ResultsFolder::exists(&args.out), "{name} holds no results; name the shards' --out");
    let results = ResultsFolder::open(&args.out, identity, None, &Events::default())?;
    let mut open = questions.iter().filter(|question| results.get(&question.id).is_none());
    if let Some(first) = open.next() {
        bail!(
            "{name} has no result for {} of {}, such as {}; run the shards again, or repeat their --type, --scored-only, --limit and --sample here",
            open.count() + 1,
            counted(questions.len(), "question"),
            first.id
        );
    }
    Ok(results)
}

fn ask(
    args: &Args,
    questions: &[Question],
    mut identity: Value,
    console: &Console,
) -> Result<ResultsFolder> {
    let events = console.events(Prints::Nowhere);
    let script = args.script.as_deref().map(Script::find).transpose()?;
    let (models, agent) = (args.models.load(&events)?, args.agent.settings()?);
    let (is_llm, is_planned) =
        (script.is_none() && models.llm.is_some(), script.is_none() && models.llm.is_none());
    let language = script.as_ref().and_then(|script| script.language);
    let settings = |task: Task| {
        // Turns and warnings of concurrent questions would mingle; the recordings have them.
        let mut settings = args.session.settings(task, language, &Default::default())?;
        settings.budget.vlm_calls =
            settings.budget.vlm_calls.or(is_llm.then_some(AgentSettings::DEFAULT_VLM_CALLS));
        if is_planned {
            (settings.language, settings.libraries) = (Language::Rhai, Vec::new());
        }
        Ok(settings)
    };

    let (shared, index) = (settings(Task::default())?, args.index.options());
    let libraries: Vec<String> =
        shared.libraries.iter().map(|library| digest(&library.source)).collect();
    let rest = json!({
        "script": script.as_ref().map(|script| digest(&script.source)).or(is_planned.then(|| Planner::fingerprint().to_string())),
        "stdlib": digest(STANDARD_LIBRARY),
        "libraries": libraries,
        "language": shared.language,
        "args": shared.task.args,
        "limits": shared.limits,
        "budget": shared.budget,
        "scoring": shared.scoring,
        "without": shared.without,
        "no_subtitles": args.no_subtitles,
        // Null matches the folders of releases that lacked the flag.
        "no_subject": args.no_subject.then_some(true),
        "max_turns": agent.max_turns,
        "prompt": agent.prompt.as_deref().map(digest),
        "llm": models.llm_name(),
        "context_tokens": models.llm.as_ref().map(|llm| llm.endpoint.context_tokens),
        "vlm": models.vlm_name(),
        "judge": args.judge,
        "encoder": index.encoder,
        "quality": index.quality,
        "subtitles": match &index.subtitles {
            SubtitleChoice::File(path) => json!(Fingerprint::of_file(path).ok().map(|file| file.to_string())),
            SubtitleChoice::Speech => json!({"transcriber": index.transcriber.as_ref().map(SpeechModel::name)}),
            SubtitleChoice::Automatic | SubtitleChoice::None => Value::Null,
        },
        "sound_tracks": index.sound_tracks,
        "subtitle_language": index.language.as_ref().map(ToString::to_string),
    });
    rest.as_object().into_iter().flatten().for_each(|(key, value)| identity[key] = value.clone());
    let mut judge =
        ModelChoice::language_model("judge", (args.judge.as_deref(), args.judge_url.as_deref()))?;
    judge.iter_mut().for_each(|endpoint| args.models.set_limits(endpoint));
    let results = ResultsFolder::open(&args.out, &identity, args.shard, &events)?;

    let is_remote = models.llm.is_some() || !models.is_vlm_embedded();
    let runner = Runner {
        script,
        agent,
        planner: Planner::default(),
        settings: &settings,
        models,
        judge: judge.map(|endpoint| ChatClient::new(endpoint, &events)),
        index,
        index_folder: args.index_dir.clone(),
        hides_subtitles: args.no_subtitles,
        retries_failed: args.retry_failed,
        jobs: args.jobs.map_or(if is_remote { REMOTE_JOBS } else { 1 }, usize::from),
        events,
    };
    runner.run(questions, &results)?;
    Ok(results)
}

fn digest(text: &str) -> String {
    Fingerprint::of_bytes(text.as_bytes()).to_string()
}

fn prices(text: &str) -> Result<Prices, String> {
    let numbers: Option<Vec<f64>> = text
        .split(',')
        .map(|number| number.trim().parse().ok().filter(|price| (0.0..1e9).contains(price)))
        .collect();
    match numbers.as_deref() {
        Some(&[input, cached, output]) => Ok(Prices { input, cached, output }),
        _ => Err("expected three prices, such as 0.25,0.025,2".into()),
    }
}
