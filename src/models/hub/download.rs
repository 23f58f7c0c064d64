//! Fetching one file into the cache's layout: `blobs/ETAG`, linked from `snapshots/COMMIT/FILE`.
//!
//! Some shared disks grant a lock to everyone, or to nobody. So the lock only spares a second
//! download: each byte is written to its own place, where two writers do no harm.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use ureq::http::StatusCode;

use super::connection::{Connection, Passing};
use super::integrity::is_whole;
use crate::base::Events;
use crate::base::atomic::AtomicFile;
use crate::models::http::header;
use crate::models::patience::{self, Retries};

const LOCK_POLL: Duration = Duration::from_millis(100);
/// The user is told of a download from this size on, before it starts.
const ANNOUNCED_BYTES: u64 = 10_000_000;
/// The extension of a blob that is on its way.
const PARTIAL: &str = "incomplete";

pub struct Download<'a> {
    pub connection: Connection<'a>,
    pub task: &'a str,
    pub events: &'a Events,
}

struct Description {
    commit: String,
    /// For a large file, its SHA-256.
    etag: String,
    size: Option<u64>,
}

impl Description {
    fn fits(&self, file: &mut File) -> Result<bool> {
        let mut hasher = Sha256::new();
        file.rewind()?;
        let size = io::copy(file, &mut hasher)?;
        let digest = format!("{:x}", hasher.finalize());
        Ok(self.size.is_none_or(|expected| expected == size)
            && (self.etag.len() != digest.len() || self.etag == digest))
    }
}

impl Download<'_> {
    pub fn save_into(&self, folder: &Path, file: &str) -> Result<PathBuf> {
        let description = self.describe()?;
        let blob = folder.join("blobs").join(&description.etag);
        let link = folder.join("snapshots").join(&description.commit).join(file);
        let refs = folder.join("refs");
        for folder in [blob.parent(), link.parent(), Some(&refs)].into_iter().flatten() {
            let unwritable =
                || format!("cannot create {} (set HF_HOME to a writable folder)", folder.display());
            fs::create_dir_all(folder).with_context(unwritable)?;
        }

        // Another process may be after the same file; whoever waits finds it done.
        let _lock = self.lock(folder, &description.etag)?;
        if blob.is_file() && !is_whole(&blob, file) {
            fs::rename(&blob, blob.with_extension(PARTIAL))?;
        }
        if !blob.is_file() {
            self.announce(description.size, folder);
            self.fetch(&description, &blob)?;
        }
        if !is_whole(&link, file) {
            let _ = fs::remove_file(&link);
            let up = "../".repeat(2 + file.matches('/').count());
            let linked = symlink(format!("{up}blobs/{}", description.etag), &link);
            linked.or_else(|error| if link.is_file() { Ok(()) } else { Err(error) })?;
        }
        if !fs::read_to_string(refs.join("main")).is_ok_and(|known| known == description.commit) {
            // Others read it without a lock.
            let pending = AtomicFile::create(&refs.join("main"))?;
            pending.file().write_all(description.commit.as_bytes())?;
            pending.commit()?;
        }
        Ok(link)
    }

    /// Takes the lock that `huggingface_hub` takes for the same blob, if it can be had at all.
    fn lock(&self, folder: &Path, etag: &str) -> Result<Option<File>> {
        let locks = folder.with_file_name(".locks").join(folder.file_name().unwrap_or_default());
        // NFS locks no folder, and only a file that is open for writing.
        let open =
            |()| File::options().create(true).append(true).open(locks.join(format!("{etag}.lock")));
        let Ok(file) = fs::create_dir_all(&locks).and_then(open) else { return Ok(None) };
        let mut is_told = false;
        loop {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {}
                locked => return Ok(locked.ok().map(|()| file)),
            }
            if !std::mem::replace(&mut is_told, true) {
                self.events.note(format!("{}: waiting for another download of it", self.task));
            }
            patience::wait(LOCK_POLL, self.events)?;
        }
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

    fn describe(&self) -> Result<Description> {
        let response = self.connection.head()?;
        // These become file names, so they must be the plain digests that they should be.
        let digest = |name| {
            let value = header(&response, name)?.trim_start_matches("W/").trim_matches('"');
            let is_plain =
                !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            is_plain.then(|| value.to_owned())
        };
        let url = self.connection.url;
        let strange = || {
            format!("{url} does not answer as a model hub does; check HF_ENDPOINT and the proxy")
        };
        let own_size =
            header(&response, "content-length").filter(|_| response.status().is_success());
        Ok(Description {
            commit: digest("x-repo-commit").with_context(strange)?,
            etag: digest("x-linked-etag").or_else(|| digest("etag")).with_context(strange)?,
            size: header(&response, "x-linked-size")
                .or(own_size)
                .and_then(|size| size.parse().ok()),
        })
    }

    /// Continues whatever an earlier attempt left, and names the file only when it is right.
    fn fetch(&self, description: &Description, blob: &Path) -> Result<()> {
        let partial = blob.with_extension(PARTIAL);
        let mut file =
            File::options().create(true).truncate(false).read(true).write(true).open(&partial)?;
        let is_resumed = file.metadata()?.len() > 0;
        self.complete(description.size, &mut file)?;
        let fits = description.fits(&mut file)?;
        if blob.is_file() {
            return Ok(());
        }
        if !fits {
            fs::remove_file(&partial)?;
            ensure!(
                is_resumed,
                "the file arrived damaged and was discarded; run again to fetch it anew"
            );
            self.events.note("what an earlier download left was damaged; starting again");
            return self.fetch(description, blob);
        }
        file.sync_all()?;
        Ok(fs::rename(&partial, blob)
            .or_else(|error| if blob.is_file() { Ok(()) } else { Err(error) })?)
    }

    /// Only attempts that bring nothing new count as failures.
    fn complete(&self, size: Option<u64>, file: &mut File) -> Result<()> {
        let (mut retries, mut most) = (Retries::default(), file.metadata()?.len());
        while let Err(error) = self.write_rest(size, file) {
            let length = file.metadata()?.len();
            if length > most && error.is::<Passing>() {
                (retries, most) = (Retries::default(), length);
            } else {
                self.connection.wait_after(error, &mut retries)?;
            }
        }
        Ok(())
    }

    fn write_rest(&self, size: Option<u64>, file: &mut File) -> Result<()> {
        let mut done = file.metadata()?.len();
        if size.is_some_and(|size| done >= size) {
            return Ok(());
        }
        let response = self.connection.get(done)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            done = 0;
        }
        file.seek(SeekFrom::Start(done))?;
        let broke_off = |cause: &dyn std::fmt::Display| Passing {
            message: format!("the transfer broke off ({cause}), but what has arrived is kept"),
            retry_after: None,
        };
        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 18];
        loop {
            patience::check_interrupted(self.events)?;
            let read = body.read(&mut buffer).map_err(|error| broke_off(&error))?;
            if read == 0 {
                ensure!(size.is_none_or(|size| done >= size), broke_off(&"the connection closed"));
                return Ok(file.set_len(done)?);
            }
            file.write_all(&buffer[..read])?;
            done += read as u64;
            // Configuration files are over before a bar could be read.
            if let Some(size) = size.filter(|&size| size > 1 << 20) {
                self.events.progress(self.task, done, size);
            }
        }
    }
}
