//! Fetching one file into the cache's layout: `blobs/ETAG`, linked from `snapshots/COMMIT/FILE`.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, StatusCode};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};

use super::integrity::is_whole;
use crate::base::Events;
use crate::models::http::{self, header};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
/// ureq times a whole body, not a silence, so a stall is found by taking the file in stretches.
const STRETCH_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_FRUITLESS_ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);
const MAX_REDIRECTS: usize = 5;
/// The user is told of a download from this size on, before it starts.
const ANNOUNCED_BYTES: u64 = 10_000_000;
/// The extension of a blob that is on its way.
const PARTIAL: &str = "incomplete";

pub struct Request<'a> {
    pub url: &'a str,
    pub token: Option<&'a str>,
    pub task: &'a str,
    pub events: &'a Events,
}

/// The hub has no such file, or none for this user.
#[derive(Debug, thiserror::Error)]
#[error(
    "{url} answers {status}; check the model's name, and set HF_TOKEN if it is private or gated"
)]
pub struct Unavailable {
    url: String,
    status: u16,
}

struct Description {
    commit: String,
    /// For a large file, its SHA-256.
    etag: String,
    size: Option<u64>,
}

impl Description {
    fn fits(&self, path: &Path) -> Result<bool> {
        let mut hasher = Sha256::new();
        let size = io::copy(&mut File::open(path)?, &mut hasher)?;
        let digest = format!("{:x}", hasher.finalize());
        Ok(self.size.is_none_or(|expected| expected == size)
            && (self.etag.len() != digest.len() || self.etag == digest))
    }
}

impl Request<'_> {
    pub fn save_into(&self, folder: &Path, file: &str) -> Result<PathBuf> {
        let agent: Agent = http::config()
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_recv_response(Some(ANSWER_TIMEOUT))
            .timeout_recv_body(Some(STRETCH_TIMEOUT))
            .build()
            .into();
        let description = self.describe(&agent)?;
        let blob = folder.join("blobs").join(&description.etag);
        let link = folder.join("snapshots").join(&description.commit).join(file);
        let refs = folder.join("refs");
        for folder in [blob.parent(), link.parent(), Some(&refs)].into_iter().flatten() {
            let unwritable =
                || format!("cannot create {} (set HF_HOME to a writable folder)", folder.display());
            fs::create_dir_all(folder).with_context(unwritable)?;
        }

        // Another process may be after the same file; whoever waits finds it done.
        let lock = File::open(folder)?;
        lock.lock()?;
        if blob.is_file() && !is_whole(&blob, file) {
            fs::rename(&blob, blob.with_extension(PARTIAL))?;
        }
        if !blob.is_file() {
            self.announce(description.size, folder);
            self.fetch(&agent, &description, &blob)?;
        }
        if !is_whole(&link, file) {
            let _ = fs::remove_file(&link);
            let up = "../".repeat(2 + file.matches('/').count());
            std::os::unix::fs::symlink(format!("{up}blobs/{}", description.etag), &link)?;
        }
        if !fs::read_to_string(refs.join("main")).is_ok_and(|known| known == description.commit) {
            fs::write(refs.join("main"), &description.commit)?;
        }
        Ok(link)
    }

    fn announce(&self, size: Option<u64>, folder: &Path) {
        let size = match size.unwrap_or_default() {
            ..ANNOUNCED_BYTES => return,
            size @ ..1_000_000_000 => format!("{:.0} MB", size as f64 / 1e6),
            size => format!("{:.1} GB", size as f64 / 1e9),
        };
        let cache = folder.parent().unwrap_or(folder).display();
        self.events.note(format!("{}: {size}, to be kept in {cache}", self.task));
    }

    /// The hub's own answer carries the facts, so redirects are followed only while they stay there.
    fn describe(&self, agent: &Agent) -> Result<Description> {
        let origin: Vec<&str> = self.url.splitn(4, '/').take(3).collect();
        let mut url = self.url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let response = self.send(agent.head(&url).config().max_redirects(0).build())?;
            if let Some(path) =
                header(&response, "location").filter(|location| location.starts_with('/'))
            {
                url = format!("{}{path}", origin.join("/"));
                continue;
            }
            // These become file names, so they must be the plain digests that they should be.
            let digest = |name| {
                let value = header(&response, name)?.trim_start_matches("W/").trim_matches('"');
                let is_plain = !value.is_empty()
                    && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
                is_plain.then(|| value.to_owned())
            };
            let strange = || {
                format!(
                    "{url} does not answer as a model hub does; check HF_ENDPOINT and the proxy"
                )
            };
            let own_size =
                header(&response, "content-length").filter(|_| response.status().is_success());
            return Ok(Description {
                commit: digest("x-repo-commit").with_context(strange)?,
                etag: digest("x-linked-etag").or_else(|| digest("etag")).with_context(strange)?,
                size: header(&response, "x-linked-size")
                    .or(own_size)
                    .and_then(|size| size.parse().ok()),
            });
        }
        bail!("{} redirects without end", self.url)
    }

    /// Continues whatever an earlier attempt left, and names the file only when it is right.
    fn fetch(&self, agent: &Agent, description: &Description, blob: &Path) -> Result<()> {
        let partial = blob.with_extension(PARTIAL);
        let mut file = File::options().create(true).append(true).open(&partial)?;
        let is_resumed = file.metadata()?.len() > 0;
        self.complete(agent, description.size, &mut file)?;
        if !description.fits(&partial)? {
            fs::remove_file(&partial)?;
            ensure!(
                is_resumed,
                "the file arrived damaged and was discarded; run again to fetch it anew"
            );
            self.events.note("what an earlier download left was damaged; starting again");
            return self.fetch(agent, description, blob);
        }
        file.sync_all()?;
        Ok(fs::rename(&partial, blob)?)
    }

    fn complete(&self, agent: &Agent, size: Option<u64>, file: &mut File) -> Result<()> {
        let (mut fruitless, mut most) = (0, 0);
        while let Err(error) = self.append_rest(agent, size, file) {
            self.events.check_cancelled()?;
            let size = file.metadata()?.len();
            fruitless = if size <= most { fruitless + 1 } else { 0 };
            most = most.max(size);
            if fruitless == MAX_FRUITLESS_ATTEMPTS {
                return Err(error.context("the transfer keeps failing (run again to resume it)"));
            }
            std::thread::sleep(PAUSE * fruitless);
        }
        Ok(())
    }

    fn append_rest(&self, agent: &Agent, size: Option<u64>, file: &mut File) -> Result<()> {
        let mut done = file.metadata()?.len();
        if size.is_some_and(|size| done >= size) {
            return Ok(());
        }
        let mut request = agent.get(self.url);
        if done > 0 {
            request = request.header("range", format!("bytes={done}-"));
        }
        let response = self.send(request)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            file.set_len(0)?;
            done = 0;
        }
        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 18];
        loop {
            self.events.check_cancelled()?;
            let read = body.read(&mut buffer)?;
            if read == 0 {
                ensure!(size.is_none_or(|size| done >= size), "the connection closed early");
                return Ok(());
            }
            file.write_all(&buffer[..read])?;
            done += read as u64;
            // Configuration files are over before a bar could be read.
            if let Some(size) = size.filter(|&size| size > 1 << 20) {
                self.events.progress(self.task, done, size);
            }
        }
    }

    fn send(&self, mut request: RequestBuilder<WithoutBody>) -> Result<Response<Body>> {
        if let Some(token) = self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let url = self.url;
        let response = request.header("accept-encoding", "identity").call().map_err(|error| {
            anyhow!("{url} cannot be reached ({error}); check the network and HTTPS_PROXY, or give a folder that holds the model")
        })?;
        match response.status().as_u16() {
            ..=399 => Ok(response),
            status @ (401 | 403 | 404) => Err(Unavailable { url: url.to_owned(), status }.into()),
            status => bail!("{url} answers {status}; try again later"),
        }
    }
}
