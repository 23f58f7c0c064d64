//! The folder that an evaluation writes to, and resumes from.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::row::Row;
use super::shard::Shard;
use crate::base::atomic::AtomicFile;
use crate::base::cache::lock;
use crate::base::overwrite::{Occupant, Output};
use crate::base::{Events, Fingerprint};

const SETTINGS: &str = "settings.json";
const RESULTS: &str = "results.jsonl";
const SHARDS: &str = "shards";

/// A whole run appends to `results.jsonl`. A shard appends to a file of its own under `shards/`,
/// which the next whole run takes in.
pub struct ResultsFolder {
    pub path: PathBuf,
    /// Locked for as long as the evaluation runs: by a whole run alone, or by shards together.
    _settings: File,
    state: Mutex<(File, Rows)>,
}

type Rows = BTreeMap<String, Row>;

impl ResultsFolder {
    pub fn exists(path: &Path) -> bool {
        path.join(SETTINGS).is_file()
    }

    /// Results made with other `settings` are not mixed in.
    pub fn open(
        path: &Path,
        settings: &Value,
        shard: Option<Shard>,
        events: &Events,
    ) -> Result<Self> {
        let create = |folder: &Path| {
            fs::create_dir_all(folder)
                .with_context(|| format!("cannot create {}", folder.display()))
        };
        create(path)?;
        check_files(path).with_context(|| foreign(path))?;
        let settings = lock_settings(path, settings, shard.is_some())?;
        create(&path.join("recordings"))?;
        let mut rows = Rows::new();
        read_rows(&path.join(RESULTS), &mut rows)?;
        let file = match shard {
            Some(shard) => open_shard(path, shard, &mut rows, events)?,
            None => merge_shards(path, &mut rows)?,
        };
        Ok(Self { path: path.to_owned(), _settings: settings, state: Mutex::new((file, rows)) })
    }

    pub fn get(&self, id: &str) -> Option<Row> {
        lock(&self.state).1.get(id).cloned()
    }

    /// It takes the place of an earlier failure.
    pub fn add(&self, row: Row) -> Result<()> {
        let (file, rows) = &mut *lock(&self.state);
        file.write_all((serde_json::to_string(&row)? + "\n").as_bytes())
            .with_context(|| format!("cannot write to {}", self.path.display()))?;
        rows.insert(row.id.clone(), row);
        Ok(())
    }

    /// Replaces a file of the folder in one step.
    pub fn write(&self, name: &str, content: &str) -> Result<()> {
        replace(&self.path.join(name), content)
    }

    /// Ends a whole run with one line a question, in the order of `ids`, however the work was shared.
    pub fn close(self, ids: &[String]) -> Result<()> {
        let rows = &mut lock(&self.state).1;
        let known: Vec<Row> = ids.iter().filter_map(|id| rows.remove(id)).collect();
        rewrite_results(&self.path, known.iter().chain(rows.values()))
    }
}

fn foreign(folder: &Path) -> String {
    format!("{} holds other files; choose another --out", folder.display())
}

/// A file is an evaluation's if it has its fields, and lies beside an evaluation's settings.
fn check_files(folder: &Path) -> Result<()> {
    let files = [
        (SETTINGS, &["questions"][..]),
        (RESULTS, &[]),
        ("summary.json", &["questions", "by_type", "by_duration"]),
        ("scores.jsonl", &["id", "question", "scores"]),
    ];
    let files = files.map(|(name, fields)| (folder.join(name), fields));
    let shards = shard_files(folder)?.into_iter().map(|path| (path, &[][..]));
    for (path, fields) in files.into_iter().chain(shards) {
        let has_fields = |path: &Path| {
            let file = BufReader::new(File::open(path).ok()?);
            let first = Map::deserialize(&mut serde_json::Deserializer::from_reader(file)).ok()?;
            Some(fields.iter().all(|field| first.contains_key(*field)))
        };
        // Rows are checked as they are read.
        let is_own = |path: &Path| fields.is_empty() || has_fields(path) == Some(true);
        Output { path: &path, kind: "result", inputs: &[], video: None }.check(|path| {
            match ResultsFolder::exists(folder) && is_own(path) {
                true => Occupant::SameKind,
                false => Occupant::OtherKind,
            }
        })?;
    }
    Ok(())
}

fn lock_settings(folder: &Path, settings: &Value, is_shared: bool) -> Result<File> {
    let (name, path) = (folder.display(), folder.join(SETTINGS));
    // Shards start together: the first one's settings appear whole, and the rest compare theirs.
    if !path.exists() {
        let written =
            pending_file(&path, &format!("{settings:#}\n")).and_then(AtomicFile::commit_if_absent);
        if !path.exists() {
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    // NFS grants a lock only to a file that is open for both.
    let file = File::options().read(true).append(true).open(&path);
    let file = file.with_context(|| format!("cannot write to {name}"))?;
    match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
        Err(TryLockError::WouldBlock) => {
            bail!("another evaluation is writing to {name}; wait for it, or choose another --out")
        }
        locked => locked.with_context(|| format!("cannot lock {}", path.display()))?,
    }
    let stored: Map<String, Value> =
        serde_json::from_reader(&file).with_context(|| foreign(folder))?;
    for (key, value) in settings.as_object().into_iter().flatten() {
        ensure!(
            stored.get(key).unwrap_or(&Value::Null) == value,
            "{name} holds results made with another setting of `{key}`; repeat those in its settings.json, or choose another --out"
        );
    }
    Ok(file)
}

fn open_shard(folder: &Path, shard: Shard, rows: &mut Rows, events: &Events) -> Result<File> {
    let Shard { number, count } = shard;
    let ending = format!("-of-{count}.jsonl");
    ensure!(
        shard_files(folder)?.iter().all(|file| file.to_string_lossy().ends_with(&ending)),
        "{} holds the work of another number of shards; keep that number, or --merge it first",
        folder.display()
    );
    let path = folder.join(SHARDS).join(format!("{number}{ending}"));
    fs::create_dir_all(folder.join(SHARDS))?;
    let file = File::options().create(true).append(true).open(&path)?;
    if file.try_lock().is_err() {
        events.note(format!("shard {number}/{count} is running elsewhere; waiting for it"));
        file.lock()?;
    }
    file.set_len(read_rows(&path, rows)?)?;
    Ok(file)
}

fn merge_shards(folder: &Path, rows: &mut Rows) -> Result<File> {
    let shards = shard_files(folder)?;
    for shard in &shards {
        read_rows(shard, rows)?;
    }
    rewrite_results(folder, rows.values())?;
    shards.iter().try_for_each(fs::remove_file)?;
    // It stays if it holds anything else.
    let _ = fs::remove_dir(folder.join(SHARDS));
    Ok(File::options().append(true).open(folder.join(RESULTS))?)
}

fn shard_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder.join(SHARDS)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let is_shard = |file: &PathBuf| {
        let (number, count) =
            file.file_name()?.to_str()?.strip_suffix(".jsonl")?.split_once("-of-")?;
        number.parse::<u32>().and(count.parse::<u32>()).ok()
    };
    files.retain(|file| is_shard(file).is_some());
    Ok(files)
}

/// Gives the length of the whole lines. One that an interruption cut short has no end, and is dropped.
fn read_rows(path: &Path, rows: &mut Rows) -> Result<u64> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
    for (number, line) in (1..).zip(bytes[..whole].split_inclusive(|&byte| byte == b'\n')) {
        let row: Row = serde_json::from_slice(line).with_context(|| {
            format!("{} is damaged on line {number}; delete that line", path.display())
        })?;
        if rows.get(&row.id).is_none_or(|earlier| earlier.error.is_some()) {
            rows.insert(row.id.clone(), row);
        }
    }
    Ok(whole as u64)
}

fn rewrite_results<'a>(folder: &Path, rows: impl Iterator<Item = &'a Row>) -> Result<()> {
    let lines = rows.map(|row| Ok(serde_json::to_string(row)? + "\n"));
    replace(&folder.join(RESULTS), &lines.collect::<Result<String>>()?)
}

fn pending_file(path: &Path, content: &str) -> io::Result<AtomicFile> {
    let pending = AtomicFile::create(path)?;
    pending.file().write_all(content.as_bytes())?;
    Ok(pending)
}

fn replace(path: &Path, content: &str) -> Result<()> {
    pending_file(path, content)
        .and_then(AtomicFile::commit)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// A file name for any text: the text if it is plain, and else what is plain of it with a digest.
pub fn file_name_for(text: &str) -> String {
    let plain: String =
        text.chars().filter(|c| c.is_ascii_alphanumeric() || "_-".contains(*c)).take(80).collect();
    let digest = Fingerprint::of_bytes(text.as_bytes()).digest() as u32;
    if plain == text { plain } else { format!("{plain}.{digest:08x}") }
}
