//! A folder with the fixture video, and ways to run `probe` in it.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const VIDEO: &str = "shapes.mp4";
pub const INDEX: &str = "shapes.mp4.probe";

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// A shell's background job ignores Ctrl-C, and its children inherit that.
fn heed_ctrl_c() -> std::io::Result<()> {
    // SAFETY: it takes plain values.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
    Ok(())
}

pub struct Scratch {
    folder: TempDir,
    variables: Vec<(String, String)>,
}

impl Scratch {
    /// The video and its subtitles.
    pub fn unindexed() -> Self {
        let scratch = Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() };
        scratch.copy(VIDEO, VIDEO);
        scratch.copy("shapes.srt", "shapes.srt");
        scratch
    }

    /// With the stored index too, which spares most tests the indexing.
    pub fn new() -> Self {
        let scratch = Self::unindexed();
        scratch.copy("formats/index-1.probe", INDEX);
        scratch
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// No model can be loaded: the cache is empty and the hub is off.
    pub fn without_models(self) -> Self {
        let cache = self.path("no-models").display().to_string();
        self.with_variable("HF_HUB_OFFLINE", "1").with_variable("HF_HUB_CACHE", &cache)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn copy(&self, from: &str, to: &str) {
        self.write(to, fs::read(fixture(from)).unwrap());
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.path(""))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = names.collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_probe"));
        command.args(arguments);
        command
    }

    /// The developer's own models, keys and defaults are kept out, so no test can reach a provider.
    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(name);
        let prefixes =
            ["PROBE_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "OPENROUTER_", "OLLAMA_"];
        for (name, _) in std::env::vars()
            .filter(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
        {
            command.env_remove(name);
        }
        command
            .current_dir(self.path(""))
            .env("XDG_STATE_HOME", self.path("state"))
            .env("XDG_CONFIG_HOME", self.path("config"))
            .envs(self.variables.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // SAFETY: `signal` may be called between a fork and an exec.
        unsafe { command.pre_exec(heed_ctrl_c) };
        command
    }

    pub fn probe(&self, arguments: &[&str]) -> Ran {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: &str) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let stderr: String = text(output.stderr);
        // Which test is the first to need a model is chance.
        let stderr = stderr.split_inclusive('\n').filter(|line| !line.starts_with("downloading "));
        Ran { status: output.status.code(), stdout: text(output.stdout), stderr: stderr.collect() }
    }

    pub fn run(&self, code: &str, flags: &[&str]) -> Ran {
        self.probe(&[&["run", VIDEO, "-e", code], flags].concat())
    }

    /// The value of a Rhai expression, or of a block's last one.
    #[track_caller]
    pub fn value(&self, code: &str) -> Value {
        self.run(&format!("let value = {{ {code} }}; print(to_json(value));"), &[]).json()
    }

    pub fn cells(&self, cells: &[&str], flags: &[&str]) -> Ran {
        self.pipe(&[&["repl", VIDEO], flags].concat(), &cells.join("\n// --- next cell ---\n"))
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn succeeded(&self) -> &str {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout.trim_end()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.succeeded()).unwrap()
    }

    /// Exit 1, and one error that holds all of `phrases`.
    #[track_caller]
    pub fn failed_with(&self, phrases: &[&str]) {
        assert_eq!(
            (self.status, self.stderr.lines().filter(|line| line.starts_with("error:")).count()),
            (Some(1), 1),
            "{self:?}"
        );
        self.said(phrases);
    }

    #[track_caller]
    pub fn said(&self, phrases: &[&str]) {
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "{phrase:?} is not in:\n{}", self.stderr);
        }
    }
}
