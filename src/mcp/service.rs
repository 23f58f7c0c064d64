//! What the tools do. The work blocks, so each call gets a thread; calls on one video take turns.

use std::collections::VecDeque;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rmcp::model::{CallToolResult, ContentBlock, Tool};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::config::Config;
use super::progress::Request;
use super::sandbox::Sandbox;
use super::search::search;
use super::tools::{self, IndexVideo, ListVideos, Look, RunCell, Search};
use crate::agent;
use crate::api::Function;
use crate::base::cache::lock;
use crate::base::text::counted;
use crate::base::{Events, clock};
use crate::indexer::{self, IndexOptions, Policy};
use crate::query::{Catalog, Footage, Library, Standing, Videos};
use crate::text::subtitles::Sidecars;

const VIDEOS_A_PAGE: usize = 200;
/// Each holds a process, a decoder and a few files.
const MAX_SANDBOXES: usize = 32;

/// The lock is fair, so cells run in the order in which they came.
type Slot = Arc<tokio::sync::Mutex<Option<Sandbox>>>;

pub struct Service {
    pub tools: Vec<Tool>,
    reference: String,
    catalog: Catalog,
    config: Config,
    /// The last used comes last.
    slots: Mutex<VecDeque<(PathBuf, Slot)>>,
}

impl Service {
    pub fn new(config: Config) -> Result<Self> {
        let catalog = Catalog::new(&config.folder, config.index.clone())?;
        let settings = (config.settings)()?;
        let is_offered = |name: &str| {
            let is_removed =
                |function| settings.without.iter().any(|ability| ability.covers(function));
            !Function::named(name).is_some_and(is_removed)
                && (name != "llm_query" || config.models.llm.is_some())
        };
        let reference = agent::reference(settings.language, &is_offered);
        let tools = tools::declare(settings.language, &reference);
        Ok(Self { tools, reference, catalog, config, slots: Mutex::default() })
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
            "search" => {
                let asked: Search = read(arguments)?;
                asked.limit()?;
                let work = move || {
                    let (folder, events) = (&self.catalog.folder, &request.events);
                    let library =
                        self.library(asked.folder.as_deref().unwrap_or_default(), events)?;
                    search(&asked, &library, folder, &self.config.models.embedder, events)
                };
                tokio::task::spawn_blocking(work).await?
            }
            "index_video" => {
                let IndexVideo { video } = read(arguments)?;
                let describe = |_: &_, videos: Videos, _: &mut _, _: &_| {
                    let footage = videos.footage(None)?;
                    let mut info = footage.info()?;
                    info["n_cues"] = json!(footage.cue_count()?);
                    Ok(said(info.to_string()))
                };
                self.on_videos(Some(&video), request, describe).await
            }
            "run_cell" => {
                let RunCell { video, code, question } = read(arguments)?;
                if code.trim() == "help" {
                    return Ok(said(self.reference.clone()));
                }
                self.in_sandbox(video.as_deref(), request, move |sandbox, _| {
                    sandbox.run(&code, question)
                })
                .await
            }
            "look" => {
                let look: Look = read(arguments)?;
                let target = look.target()?;
                self.in_sandbox(look.video.as_deref(), request, |sandbox, request| {
                    sandbox.look(target, request)
                })
                .await
            }
            _ => bail!("there is no tool named {tool}"),
        }
    }

    fn list(&self, ListVideos { folder, offset }: ListVideos, request: &Request) -> Result<String> {
        let videos = self.catalog.folder.videos(&folder.unwrap_or_default(), &request.events)?;
        let offset = offset.unwrap_or(0).min(videos.len());
        let mut text = format!(
            "{} in {}\n",
            counted(videos.len(), "video"),
            self.catalog.folder.root.display()
        );
        let options = IndexOptions { sidecars: Sidecars::cached(), ..self.catalog.options.clone() };
        for video in videos.iter().skip(offset).take(VIDEOS_A_PAGE) {
            let name = self.catalog.folder.name_of(video);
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
        let Some(indexed) = indexer::open_if_current(&self.catalog.folder.video(name)?, options)?
        else {
            return Ok("not indexed".to_owned());
        };
        let info = Footage::new(indexed).info()?;
        let subtitles = if info["subtitle_source"].is_null() { "no" } else { "with" };
        let length = clock::format(info["duration"].as_f64().unwrap_or_default());
        Ok(format!("indexed, {length} long, {subtitles} subtitles"))
    }

    async fn in_sandbox(
        self: Arc<Self>,
        name: Option<&str>,
        request: Arc<Request>,
        work: impl FnOnce(&mut Sandbox, &Request) -> Result<CallToolResult> + Send + 'static,
    ) -> Result<CallToolResult> {
        let enter = |config: &Config,
                     videos: Videos,
                     slot: &mut Option<Sandbox>,
                     request: &Request| {
            if slot.take_if(|sandbox| !sandbox.is_of(&videos)).is_some() {
                let what = if videos.folder().is_some() {
                    "folder's videos"
                } else {
                    "video or its subtitles"
                };
                request.events.note(format!("the {what} have changed, so the variables are gone"));
            }
            let sandbox = match slot {
                Some(sandbox) => sandbox,
                None => slot.insert(Sandbox::start(videos, config)?),
            };
            sandbox.prepare(request, config)?;
            work(sandbox, request)
        };
        self.on_videos(name, request, enter).await
    }

    /// Waits for the turn of the named video or of the folder, and builds the indexes that it lacks.
    async fn on_videos(
        self: Arc<Self>,
        name: Option<&str>,
        request: Arc<Request>,
        work: impl FnOnce(&Config, Videos, &mut Option<Sandbox>, &Request) -> Result<CallToolResult>
        + Send
        + 'static,
    ) -> Result<CallToolResult> {
        let video = name.filter(|name| !["", "."].contains(name)).map(|name| {
            let found = self.catalog.folder.video(name);
            found.map_err(|error| anyhow!("{error:#}; `list_videos` gives the names"))
        });
        let video = video.transpose()?;
        let owner = video.as_ref().unwrap_or(&self.catalog.folder.root);
        let mut slot = self.slot_of(owner, &request).lock_owned().await;
        let task = tokio::task::spawn_blocking(move || {
            let (Catalog { folder, options, .. }, events) = (&self.catalog, &request.events);
            events.check_cancelled()?;
            let videos = match video {
                Some(video) => {
                    folder.check_unfinished_index(&video)?;
                    Footage::new(indexer::open_or_build(&video, options, Policy::Use, events)?)
                        .into()
                }
                None => Videos::in_folder(&folder.root, self.library("", events)?)?,
            };
            work(&self.config, videos, &mut slot, &request)
        });
        task.await?
    }

    /// The videos under `subfolder`, each indexed. The agent is told of those that cannot be.
    fn library(&self, subfolder: &str, events: &Events) -> Result<Library> {
        let (catalog, mut due) = (&self.catalog, Vec::new());
        let path = catalog.folder.subfolder(subfolder)?;
        let subfolder = &catalog.folder.name_of(&path);
        catalog.refresh(events)?;
        catalog.for_each(subfolder, |name, file| {
            due.extend(matches!(file.standing, Standing::Due).then(|| name.to_owned()))
        });
        for name in due {
            // The catalog keeps the reason for a failure.
            let _ = catalog.index(&name, &catalog.options, events);
            events.check_cancelled()?;
        }
        let library = catalog.library(subfolder);
        for file in &library.skipped {
            events.warn(format!("{} is left out: {}", file.video, file.reason));
        }
        ensure!(!library.entries.is_empty(), "there is no video to search in {}", path.display());
        Ok(library)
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
            let name = self.catalog.folder.name_of(&path);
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
