//! What the tools do. The work blocks, so each call gets a thread; calls on one video take turns.

use std::collections::VecDeque;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use rmcp::model::{CallToolResult, ContentBlock, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::config::Config;
use super::folder::Folder;
use super::progress::Request;
use super::sandbox::Sandbox;
use super::tools::{self, IndexVideo, ListVideos, Look, RunCell};
use crate::agent;
use crate::api::Function;
use crate::base::cache::lock;
use crate::base::clock;
use crate::base::text::counted;
use crate::indexer::{self, IndexOptions, Policy, SubtitleChoice};
use crate::query::Footage;
use crate::text::subtitles::Sidecars;

const VIDEOS_A_PAGE: usize = 200;
/// Each holds a process, a decoder and a few files.
const MAX_SANDBOXES: usize = 32;

/// The lock is fair, so cells run in the order in which they came.
type Slot = Arc<tokio::sync::Mutex<Option<Sandbox>>>;

pub struct Service {
    pub tools: Vec<Tool>,
    reference: String,
    folder: Folder,
    config: Config,
    /// The last used comes last.
    slots: Mutex<VecDeque<(PathBuf, Slot)>>,
}

impl Service {
    pub fn new(mut config: Config) -> Result<Self> {
        let (folder, settings) = (Folder::open(&config.folder)?, (config.settings)()?);
        ensure!(
            !matches!(config.index.subtitles, SubtitleChoice::File(_)),
            "--subtitles goes with one video; put each subtitle file beside its own"
        );
        config.index.within = Some(folder.root.clone());
        let is_offered = |name: &str| {
            let is_removed =
                |function| settings.without.iter().any(|ability| ability.covers(function));
            !Function::named(name).is_some_and(is_removed)
                && (name != "llm_query" || config.models.llm.is_some())
        };
        let reference = agent::reference(settings.language, &is_offered);
        let tools = tools::declare(settings.language, &reference);
        Ok(Self { tools, reference, folder, config, slots: Mutex::default() })
    }

    /// A failure is a result too, which the agent can read and act on.
    pub async fn call(
        self: Arc<Self>,
        tool: &str,
        arguments: Value,
        request: Request,
    ) -> CallToolResult {
        let request = Arc::new(request);
        let declared = self.tools.iter().find(|declared| declared.name == tool);
        if let Some(remark) = declared.and_then(|own| tools::remark_on_unknown(own, &arguments)) {
            request.events.warn(remark);
        }
        let result = self.dispatch(tool, arguments, Arc::clone(&request)).await;
        let mut result = result.unwrap_or_else(|error| {
            CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))])
        });
        let remarks = request.take_remarks();
        result.content.extend((!remarks.is_empty()).then(|| ContentBlock::text(remarks)));
        result
    }

    /// Ends the recordings that are still open, each once its call has stopped.
    pub async fn close(&self) {
        let slots = std::mem::take(&mut *lock(&self.slots));
        // Idle ones go first, in case a busy one outlasts the wait.
        slots.iter().filter_map(|(_, slot)| slot.try_lock().ok()).for_each(|mut idle| *idle = None);
        for (_, slot) in slots {
            *slot.lock().await = None;
        }
    }

    async fn dispatch(
        self: Arc<Self>,
        tool: &str,
        arguments: Value,
        request: Arc<Request>,
    ) -> Result<CallToolResult> {
        match tool {
            "list_videos" => {
                let arguments = read(arguments)?;
                tokio::task::spawn_blocking(move || self.list(arguments, &request).map(said))
                    .await?
            }
            "index_video" => {
                let IndexVideo { video } = read(arguments)?;
                let describe = |_: &_, footage: Footage, _: &mut _, _: &_| {
                    let mut info = footage.info()?;
                    info["n_cues"] = json!(footage.cue_count()?);
                    Ok(said(info.to_string()))
                };
                self.on_video(&video, request, describe).await
            }
            "run_cell" => {
                let RunCell { video, code, question } = read(arguments)?;
                if code.trim() == "help" {
                    return Ok(said(self.reference.clone()));
                }
                self.in_sandbox(&video, request, move |sandbox, _| sandbox.run(&code, question))
                    .await
            }
            "look" => {
                let look: Look = read(arguments)?;
                let target = look.target()?;
                self.in_sandbox(&look.video, request, |sandbox, request| {
                    sandbox.look(target, request)
                })
                .await
            }
            _ => bail!("there is no tool named {tool}"),
        }
    }

    fn list(&self, ListVideos { folder, offset }: ListVideos, request: &Request) -> Result<String> {
        let videos = self.folder.videos(&folder.unwrap_or_default(), &request.events)?;
        let offset = offset.unwrap_or(0).min(videos.len());
        let mut text =
            format!("{} in {}\n", counted(videos.len(), "video"), self.folder.root.display());
        let options = IndexOptions { sidecars: Sidecars::cached(), ..self.config.index.clone() };
        for video in videos.iter().skip(offset).take(VIDEOS_A_PAGE) {
            let name = self.folder.name_of(video);
            let state = self.state_of(&name, &options).unwrap_or_else(|error| format!("{error:#}"));
            // Quoted, so that a file's name cannot pose as another line.
            writeln!(text, "{}: {state}", json!(name))?;
        }
        if offset + VIDEOS_A_PAGE < videos.len() {
            write!(
                text,
                "There are more: give `offset` {}, or a `folder`.",
                offset + VIDEOS_A_PAGE
            )?;
        }
        Ok(text)
    }

    fn state_of(&self, name: &str, options: &IndexOptions) -> Result<String> {
        let Some(indexed) = indexer::open_if_current(&self.folder.video(name)?, options)? else {
            return Ok("not indexed".to_owned());
        };
        let info = Footage::new(indexed).info()?;
        let subtitles = if info["subtitle_source"].is_null() { "no" } else { "with" };
        let length = clock::format(info["duration"].as_f64().unwrap_or_default());
        Ok(format!("indexed, {length} long, {subtitles} subtitles"))
    }

    async fn in_sandbox(
        self: Arc<Self>,
        name: &str,
        request: Arc<Request>,
        work: impl FnOnce(&mut Sandbox, &Request) -> Result<CallToolResult> + Send + 'static,
    ) -> Result<CallToolResult> {
        let enter = |config: &Config, footage, slot: &mut Option<Sandbox>, request: &Request| {
            if slot.take_if(|sandbox| !sandbox.is_of(&footage)).is_some() {
                request
                    .events
                    .note("the video or its subtitles have changed, so the variables are gone");
            }
            let sandbox = match slot {
                Some(sandbox) => sandbox,
                None => slot.insert(Sandbox::start(footage, config)?),
            };
            sandbox.prepare(request, config)?;
            work(sandbox, request)
        };
        self.on_video(name, request, enter).await
    }

    /// Waits for the video's turn, and builds its index if need be.
    async fn on_video(
        self: Arc<Self>,
        name: &str,
        request: Arc<Request>,
        work: impl FnOnce(&Config, Footage, &mut Option<Sandbox>, &Request) -> Result<CallToolResult>
        + Send
        + 'static,
    ) -> Result<CallToolResult> {
        let video = self.folder.video(name)?;
        let mut slot = self.slot_of(&video, &request).lock_owned().await;
        let task = tokio::task::spawn_blocking(move || {
            request.events.check_cancelled()?;
            self.folder.check_unfinished_index(&video)?;
            let indexed =
                indexer::open_or_build(&video, &self.config.index, Policy::Use, &request.events)?;
            work(&self.config, Footage::new(indexed), &mut slot, &request)
        });
        task.await?
    }

    fn slot_of(&self, video: &Path, request: &Request) -> Slot {
        let mut slots = lock(&self.slots);
        let is_idle = |slot: &Slot| Arc::strong_count(slot) == 1;
        slots
            .retain(|(_, slot)| !is_idle(slot) || slot.try_lock().is_ok_and(|held| held.is_some()));
        let known =
            slots.iter().position(|(path, _)| path == video).and_then(|at| slots.remove(at));
        if slots.len() >= MAX_SANDBOXES
            && let Some(oldest) = slots.iter().position(|(_, slot)| is_idle(slot))
            && let Some((path, _)) = slots.remove(oldest)
        {
            let name = self.folder.name_of(&path);
            request.events.note(format!("to make room, the variables of {name} were dropped"));
        }
        let (path, slot) = known.unwrap_or_else(|| (video.to_owned(), Slot::default()));
        slots.push_back((path, Arc::clone(&slot)));
        slot
    }
}

fn read<T: DeserializeOwned>(arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).context("the arguments are wrong")
}

fn said(text: String) -> CallToolResult {
    CallToolResult::success(vec![ContentBlock::text(text)])
}
