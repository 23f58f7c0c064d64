//! The sandbox of a video or of the folder, which outlives the answers that are given in it.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::json;

use super::config::Config;
use super::pictures;
use super::progress::Request;
use super::tools::{Target, check_frame_count};
use crate::agent::{self, AgentSettings};
use crate::api::{Budget, frames_in};
use crate::base::clock;
use crate::base::text::clip;
use crate::query::{Frame, Videos};
use crate::sandbox::Cell;
use crate::session::{CellReport, Entry, Session, fingerprint_of};

pub struct Sandbox {
    session: Session,
    budget: Budget,
    /// `None` from an answer until the next call.
    recording: Option<PathBuf>,
    cells: u32,
}

impl Sandbox {
    pub fn start(videos: Videos, config: &Config) -> Result<Self> {
        let mut settings = (config.settings)()?;
        settings.budget.vlm_calls.get_or_insert(AgentSettings::DEFAULT_VLM_CALLS);
        let recording = Some(config.new_recording(&videos));
        settings.record.clone_from(&recording);
        let budget = settings.budget;
        let session = Session::start(videos, Arc::clone(&config.models), settings)?;
        Ok(Self { session, budget, recording, cells: 0 })
    }

    /// False once the video, its subtitles or its index have changed under the variables.
    pub fn is_of(&self, videos: &Videos) -> bool {
        match (&self.session.state.videos, videos) {
            (Videos::One(own), Videos::One(other)) => own.is_same_as(other),
            (own, other) => fingerprint_of(own) == fingerprint_of(other),
        }
    }

    /// Comes before each call.
    pub fn prepare(&mut self, request: &Request, config: &Config) -> Result<()> {
        if self.recording.is_none() {
            let recording = config.new_recording(&self.session.state.videos);
            self.session.restart(&recording, self.budget)?;
            self.recording = Some(recording);
        }
        let ledger = &mut self.session.state.ledger;
        ledger.cancelled = Arc::clone(&request.cancelled);
        // Cells must still run when the time is spent, or no answer could end the run.
        if !ledger.is_cancelled() && ledger.check().is_err() {
            ledger.close();
        }
        Ok(())
    }

    pub fn run(&mut self, code: &str, question: Option<String>) -> Result<CallToolResult> {
        if let Some(text) = question.filter(|text| !text.trim().is_empty()) {
            self.session.record(&Entry::Question { text })?;
        }
        // Rhai would read a fenced cell as one string, and echo it.
        let fenced = Some(agent::cells(code).concat())
            .filter(|cells| !cells.is_empty() && code.trim_start().starts_with("```"));
        let (name, report) = self.run_cell(fenced.as_deref().unwrap_or(code))?;
        let mut text = agent::on_cell(&name, &report, 1);
        text += &self.close_if_answered()?;
        let content = vec![ContentBlock::text(text)];
        Ok(match report.end.error() {
            Some(_) => CallToolResult::error(content),
            None => CallToolResult::success(content),
        })
    }

    pub fn look(&mut self, target: Target, request: &Request) -> Result<CallToolResult> {
        let mut frames: Vec<Frame> = match target {
            Target::Times(times) => times.into_iter().map(Frame::at).collect(),
            Target::Frames(expression) => self.evaluate(&expression, request)?,
        };
        check_frame_count(frames.len())?;
        let videos = self.session.state.videos.clone();
        for Frame { time, video, .. } in &mut frames {
            *video = videos.folder().and(video.take().or(videos.current()));
            let duration = videos.footage(video.as_deref())?.summary()?.duration;
            ensure!(
                (0.0..=duration).contains(time),
                "{time} s is outside the video, which runs from 0 to {duration} s"
            );
        }
        let count = frames.len();
        let (mut pictures, mut content) = (Vec::new(), Vec::new());
        for frame in frames {
            request.events.check_cancelled()?;
            let (picture, jpeg) = pictures::one_of(count, &videos.picture(&frame)?)?;
            content.extend([
                ContentBlock::text(label(&frame)),
                ContentBlock::image(jpeg, "image/jpeg"),
            ]);
            pictures.push((frame, picture));
        }
        self.session.state.record_look(&pictures)?;
        Ok(CallToolResult::success(content))
    }

    /// As a cell, so that whatever the expression does is recorded and replays.
    fn evaluate(&mut self, expression: &str, request: &Request) -> Result<Vec<Frame>> {
        let (_, report) = self.run_cell(&format!("print(to_json(\n{expression}\n));"))?;
        report.warnings.iter().for_each(|warning| request.events.warn(warning));
        if let Some(error) = report.end.error() {
            bail!("`frames` must be one expression that gives frames:\n{error}");
        }
        let closing = self.close_if_answered()?;
        ensure!(closing.is_empty(), "`frames` gave an answer, not frames. {closing}");
        let value = serde_json::from_str(report.output.lines().last().unwrap_or_default());
        frames_in(&value.context("`frames` must be one expression that gives frames")?)
    }

    fn run_cell(&mut self, code: &str) -> Result<(String, CellReport)> {
        self.cells += 1;
        let name = format!("cell {}", self.cells);
        let report = self.session.run_cell(&Cell { echo: true, ..Cell::new(&name, code) })?;
        Ok((name, report))
    }

    /// What the agent is told of it, which is nothing while there is no answer.
    fn close_if_answered(&mut self) -> Result<String> {
        let mut text = String::new();
        let is_answered = self.session.answer().is_some();
        if let Some(recording) = self.recording.take_if(|_| is_answered) {
            let summary = self.session.finish(Ok(()));
            if let Some(error) = summary.error {
                bail!(error);
            }
            writeln!(text, "Answer: {}", clip(&summary.answer.to_string(), 2000))?;
            writeln!(text, "Evidence: {}", clip(&json!(summary.evidence).to_string(), 2000))?;
            writeln!(text, "Recording: {}", recording.display())?;
            text +=
                "`probe report RECORDING -o run.html` makes a page of it. The variables are kept.";
        }
        Ok(text)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.recording.is_some() {
            self.session.finish(Ok(()));
        }
    }
}

fn label(frame: &Frame) -> String {
    let of_video = |frame: &Frame| frame.video.as_ref().map(|name| format!(" of {}", json!(name)));
    match frame.tiles.as_slice() {
        [] => {
            let part = frame.crop.map(|region| format!(", cropped to {}", json!(region)));
            let (video, part) = (of_video(frame).unwrap_or_default(), part.unwrap_or_default());
            format!("{} s ({}){video}{part}", frame.time, clock::format(frame.time))
        }
        tiles if frame.video.is_some() => {
            let place =
                |tile: &Frame| format!("{} s{}", tile.time, of_video(tile).unwrap_or_default());
            format!(
                "A sheet of the frames at {}",
                Vec::from_iter(tiles.iter().map(place)).join(", ")
            )
        }
        tiles => {
            let times: Vec<String> = tiles.iter().map(|tile| tile.time.to_string()).collect();
            format!("A sheet of the frames at {} s", times.join(", "))
        }
    }
}
