//! The worker's process, and the two ways to make one.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::Mutex;

use super::protocol::WORKER_VARIABLE;
use crate::base::cache::lock;

unsafe extern "C" {
    /// A forked worker wipes it, keys and all.
    static mut environ: *mut *mut libc::c_char;
}

static SPARE: Mutex<Option<(Child, Pipes)>> = Mutex::new(None);

/// Dropping it kills the process.
pub struct Child {
    pid: libc::pid_t,
    /// Once it is known, the pid may be another process's.
    status: Option<ExitStatus>,
}

/// The parent's ends.
pub struct Pipes {
    pub input: PipeWriter,
    pub output: PipeReader,
    pub errors: PipeReader,
}

fn pipes() -> io::Result<(Pipes, (PipeReader, PipeWriter, PipeWriter))> {
    let ((stdin, input), (output, stdout), (errors, stderr)) =
        (io::pipe()?, io::pipe()?, io::pipe()?);
    Ok((Pipes { input, output, errors }, (stdin, stdout, stderr)))
}

impl Child {
    pub fn spawn(program: &Path) -> io::Result<(Self, Pipes)> {
        let (pipes, (stdin, stdout, stderr)) = pipes()?;
        let library_paths = ["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"];
        let child = Command::new(program)
            .env_clear()
            .envs(
                library_paths.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))),
            )
            .env(WORKER_VARIABLE, "1")
            // Ctrl-C is the parent's to handle.
            .process_group(0)
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr)
            .spawn()?;
        Ok((Self { pid: child.id().cast_signed(), status: None }, pipes))
    }

    /// The copy of this program that [`fork_spare_worker`] made, the first time.
    pub fn spare() -> Option<(Self, Pipes)> {
        lock(&SPARE).take()
    }

    /// Says how it ended, which may have been earlier.
    pub fn kill(&mut self) -> ExitStatus {
        *self.status.get_or_insert_with(|| {
            let mut status = 0;
            // SAFETY: these take plain values and a live integer. The child has not been waited
            // for, so the pid is still its own.
            unsafe {
                libc::kill(self.pid, libc::SIGKILL);
                while libc::waitpid(self.pid, &mut status, 0) < 0
                    && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
                {
                }
            }
            ExitStatus::from_raw(status)
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Makes the first worker now, by forking. Starting the program again would load FFmpeg's hundred
/// libraries again, which is half of a short script's time.
///
/// Call it before anything is read, since the copy inherits the memory. It does nothing where Linux
/// does not vouch that this is the only thread.
pub fn fork_spare_worker() {
    if !std::fs::read_dir("/proc/self/task").is_ok_and(|threads| threads.count() == 1) {
        return;
    }
    let Ok((pipes, (stdin, stdout, stderr))) = pipes() else { return };
    // SAFETY: with one thread, the copy holds no lock and no half-changed state.
    match unsafe { libc::fork() } {
        -1 => {}
        0 => {
            let ends = [stdin.as_raw_fd(), stdout.as_raw_fd(), stderr.as_raw_fd()];
            // SAFETY: still one thread, so nothing else reads the environment. It is a list of
            // writable strings that ends in null. `dup2` and `setpgid` take plain values.
            unsafe {
                let mut entry = environ;
                while !(*entry).is_null() {
                    (*entry).write_bytes(0, libc::strlen(*entry));
                    entry = entry.add(1);
                }
                environ = entry;
                libc::setpgid(0, 0);
                if (0..).zip(ends).any(|(standard, end)| libc::dup2(end, standard) < 0) {
                    libc::_exit(1);
                }
            }
            drop((pipes, stdin, stdout, stderr));
            super::worker::serve()
        }
        pid => *lock(&SPARE) = Some((Child { pid, status: None }, pipes)),
    }
}
