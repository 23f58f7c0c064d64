//! Flags that several subcommands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::agent::AgentSettings;
use crate::api::{Ability, Budget, ModelChoice, Models, Vlm};
use crate::base::{Events, text};
use crate::models::FORMER_VLM;
use crate::models::chat::Endpoint;
use crate::query::Scoring;
use crate::sandbox::{Language, Limits};
use crate::session::{Recording, Script, Settings, Task};

#[derive(clap::Args)]
#[command(next_help_heading = "Models")]
pub struct ModelFlags {
    /// The LLM: openai/NAME, anthropic/NAME, gemini/NAME, openrouter/NAME, ollama/NAME, or a name at --llm-url
    #[arg(long, env = "PROBE_LLM", value_name = "MODEL")]
    llm: Option<String>,
    /// An OpenAI-compatible server for the LLM; its key, if any, goes in PROBE_LLM_KEY
    #[arg(long, env = "PROBE_LLM_URL", value_name = "URL")]
    llm_url: Option<String>,
    /// The VLM, named as the LLM is, or a SmolVLM repository or folder to run here [default: HuggingFaceTB/SmolVLM2-500M-Video-Instruct]
    #[arg(long, env = "PROBE_VLM", value_name = "MODEL")]
    vlm: Option<String>,
    /// An OpenAI-compatible server for the VLM; its key, if any, goes in PROBE_VLM_KEY
    #[arg(long, env = "PROBE_VLM_URL", value_name = "URL")]
    vlm_url: Option<String>,
    /// The longest wait for one reply from a server
    #[arg(long, env = "PROBE_MODEL_TIMEOUT", value_name = "SECONDS", value_parser = seconds, default_value_t = Endpoint::DEFAULT_TIMEOUT.as_secs_f64())]
    model_timeout: f64,
    /// The size of the model's context: old outputs are shortened to fit it, and Ollama is asked for it
    #[arg(long, env = "PROBE_CONTEXT_TOKENS", value_name = "N", default_value_t = Endpoint::DEFAULT_CONTEXT_TOKENS)]
    context_tokens: u64,
    /// The most that one reply from a server may take, thinking included
    #[arg(long, env = "PROBE_MAX_REPLY_TOKENS", value_name = "N", value_parser = clap::value_parser!(u64).range(1..), default_value_t = Endpoint::DEFAULT_MAX_REPLY_TOKENS)]
    max_reply_tokens: u64,
}

impl ModelFlags {
    pub fn choice(&self) -> Result<ModelChoice> {
        let mut choice = ModelChoice::from_names(
            (set(&self.llm), set(&self.llm_url)),
            (set(&self.vlm), set(&self.vlm_url)),
        )?;
        for endpoint in choice.endpoints_mut() {
            self.set_limits(endpoint);
        }
        Ok(choice)
    }

    pub fn set_limits(&self, endpoint: &mut Endpoint) {
        endpoint.timeout = Duration::from_secs_f64(self.model_timeout);
        endpoint.context_tokens = self.context_tokens;
        endpoint.max_reply_tokens = self.max_reply_tokens;
    }

    pub fn names_none(&self) -> bool {
        set(&self.llm).or(set(&self.vlm)).is_none()
    }

    /// As [`Self::load`], but a recording that is reused keeps the default VLM of its day.
    pub fn load_to_reuse(
        &self,
        recording: Option<&Recording>,
        events: &Events,
    ) -> Result<Arc<Models>> {
        let mut choice = self.choice()?;
        if set(&self.vlm).is_none() && recording.is_some_and(|own| own.start.vlm == FORMER_VLM) {
            events
                .note(format!("the VLM is {FORMER_VLM}, as in the recording; --vlm names another"));
            choice.vlm = Vlm::Embedded(FORMER_VLM.to_owned());
        }
        Ok(Models::new(choice, events).into())
    }

    pub fn load(&self, events: &Events) -> Result<Arc<Models>> {
        Ok(Models::new(self.choice()?, events).into())
    }
}

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Script")]
pub struct ScriptFlags {
    /// Set args.KEY to a string
    #[arg(long, value_name = "KEY=TEXT", value_parser = text_argument)]
    arg: Vec<(String, Value)>,
    /// Set args.KEY to a JSON value
    #[arg(long, value_name = "KEY=JSON", value_parser = json_argument)]
    argjson: Vec<(String, Value)>,
    /// Run this file of helpers first
    #[arg(long, value_name = "FILE")]
    lib: Vec<PathBuf>,
    /// The script language [default: by the file's extension, or rhai]
    #[arg(long)]
    lang: Option<Language>,
    /// The limit on a cell's own computing; waiting for a model or a decoder does not count
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value_t = Limits::default().seconds)]
    timeout: f64,
    /// The limit on a script's memory
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u64).range(64..), default_value_t = Limits::default().memory_mib)]
    memory: u64,
    /// The budget of tokens, in and out, for the LLM and the VLM together
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// The budget of VLM queries [default: 200 for the LLM's cells; otherwise none]
    #[arg(long, value_name = "N")]
    max_vlm_calls: Option<u64>,
    /// The budget of wall time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_seconds: Option<f64>,
    /// Take these abilities out of the API, and so out of the LLM's prompt
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    without: Vec<Ability>,
    /// MaxSim's share of a search score, where the script gives none
    #[arg(long, value_name = "0..1", value_parser = fraction, default_value_t = Scoring::default().alpha)]
    alpha: f64,
    /// Score searches by the HPP paper's formula to the letter
    #[arg(long)]
    paper_scoring: bool,
}

impl ScriptFlags {
    /// `language` is the script's own, which `--lang` overrides. The arguments are added to `task`'s.
    pub fn settings(
        &self,
        mut task: Task,
        language: Option<Language>,
        events: &Events,
    ) -> Result<Settings> {
        let libraries =
            self.lib.iter().map(|path| Script::read(path)).collect::<Result<Vec<_>>>()?;
        task.args.extend(self.arg.iter().chain(&self.argjson).cloned());
        Ok(Settings {
            language: self
                .lang
                .or(language)
                .or(libraries.first().and_then(|library| library.language))
                .unwrap_or_default(),
            task,
            limits: Limits { seconds: self.timeout, memory_mib: self.memory },
            budget: Budget {
                tokens: self.max_tokens,
                vlm_calls: self.max_vlm_calls,
                seconds: self.max_seconds,
            },
            scoring: Scoring { alpha: self.alpha, is_literal: self.paper_scoring },
            without: self.without.clone(),
            libraries,
            events: events.clone(),
            ..Settings::default()
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "LLM")]
pub struct AgentFlags {
    /// The budget of the LLM's turns
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), default_value_t = AgentSettings::default().max_turns)]
    max_turns: u32,
    /// Replace the system prompt; {functions} in it becomes the list of functions
    #[arg(long, value_name = "FILE")]
    prompt: Option<PathBuf>,
}

impl AgentFlags {
    pub fn settings(&self) -> Result<AgentSettings> {
        let prompt = self.prompt.as_deref().map(|path| text::read(path, 1 << 20)).transpose()?;
        Ok(AgentSettings { max_turns: self.max_turns, prompt })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Recording")]
pub struct RecordFlags {
    /// Write the run down, for `probe replay` and --reuse
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Take model replies from an earlier recording; an LLM's run on the same question resumes from it
    #[arg(long, value_name = "RECORDING")]
    reuse: Option<PathBuf>,
}

impl RecordFlags {
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        settings.reuse = self.reuse.as_deref().map(Recording::read).transpose()?.map(Arc::new);
        settings.record.clone_from(&self.record);
        Ok(())
    }
}

/// A variable that is set to nothing counts as not set.
pub(super) fn set(flag: &Option<String>) -> Option<&str> {
    flag.as_deref().filter(|value| !value.is_empty())
}

pub(super) fn seconds(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|seconds| (1e-3..=1e8).contains(seconds))
        .ok_or_else(|| "expected a number of seconds above 0".into())
}

fn fraction(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or_else(|| "expected a number from 0 to 1".into())
}

fn text_argument(pair: &str) -> Result<(String, Value), String> {
    let (key, text) =
        pair.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), text.into()))
}

fn json_argument(pair: &str) -> Result<(String, Value), String> {
    let (key, text) = text_argument(pair)?;
    let value = serde_json::from_str(text.as_str().unwrap_or_default());
    Ok((
        key,
        value.map_err(|error| {
            format!("the value is not JSON ({error}); for plain text use --arg")
        })?,
    ))
}
