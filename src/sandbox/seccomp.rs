//! The system calls that are left to the worker: its pipes, its own memory, waiting and ending.

use std::collections::BTreeMap;

use anyhow::Result;
use libc::c_int;
use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// Whatever their arguments, these reach nothing outside the process.
const HARMLESS: &[i64] = &[
    // Any allocator's.
    libc::SYS_brk,
    libc::SYS_madvise,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_sched_getaffinity,
    // Hash tables take a seed, and the clock is a call on some virtual machines.
    libc::SYS_getrandom,
    libc::SYS_clock_gettime,
    libc::SYS_gettimeofday,
    libc::SYS_futex,
    libc::SYS_sched_yield,
    libc::SYS_restart_syscall,
    // A program that embeds probe may have threads, such as Tokio's, that are starting or idle.
    libc::SYS_rseq,
    libc::SYS_set_robust_list,
    libc::SYS_clock_nanosleep,
    libc::SYS_nanosleep,
    libc::SYS_epoll_pwait,
    libc::SYS_ppoll,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_epoll_wait,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_poll,
    // Reporting a stack overflow, aborting and exiting.
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_getpid,
    libc::SYS_gettid,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// Binds every thread of the process, for good. Where the kernel takes no filter, as under an
/// emulator, the worker is left with its resource limits.
pub fn install() -> Result<()> {
    match seccompiler::apply_filter_all_threads(&filter()?) {
        Err(Error::Prctl(_) | Error::Seccomp(_)) => Ok(()),
        applied => Ok(applied?),
    }
}

fn filter() -> Result<BpfProgram> {
    let argument = |nth, comparison, value: c_int| {
        SeccompCondition::new(nth, SeccompCmpArgLen::Dword, comparison, value as u64)
    };
    let is = |nth, value| SeccompRule::new(vec![argument(nth, SeccompCmpOp::Eq, value)?]);
    let bit = |nth, bit: c_int, value| argument(nth, SeccompCmpOp::MaskedEq(bit as u64), value);
    let is_no_code = bit(2, libc::PROT_EXEC, 0)?;
    let is_no_file = bit(3, libc::MAP_ANONYMOUS, libc::MAP_ANONYMOUS)?;
    let is_output = vec![is(0, libc::STDOUT_FILENO)?, is(0, libc::STDERR_FILENO)?];

    let mut allowed = BTreeMap::from([
        // Descriptors that the worker inherited are of no use to it.
        (libc::SYS_read, vec![is(0, libc::STDIN_FILENO)?]),
        (libc::SYS_write, is_output.clone()),
        (libc::SYS_writev, is_output),
        (libc::SYS_mmap, vec![SeccompRule::new(vec![is_no_code.clone(), is_no_file])?]),
        (libc::SYS_mprotect, vec![SeccompRule::new(vec![is_no_code])?]),
        (libc::SYS_tgkill, vec![is(0, std::process::id().cast_signed())?]),
    ]);
    allowed.extend(HARMLESS.iter().map(|&call| (call, Vec::new())));
    // A C library that tries a call newer than this list takes this error as a sign to use an older one.
    let refusal = SeccompAction::Errno(libc::ENOSYS as u32);
    let architecture = std::env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(allowed, refusal, SeccompAction::Allow, architecture)?.try_into()?)
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::io::{Read, Write};
    use std::os::unix::net::UnixDatagram;
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::sync::{Arc, Barrier};
    use std::{env, thread};

    use memmap2::{MmapMut, MmapOptions};

    use super::*;

    const CANARY: &str = "PROBE_TEST_CANARY";

    /// A filter cannot be taken off, so the test runs itself in another process.
    #[test]
    fn a_forbidden_call_is_refused() {
        if let Ok(canary) = env::var(CANARY) {
            try_the_calls(&canary);
        }
        let canary = tempfile::NamedTempFile::new().unwrap();
        fs::write(&canary, "alive").unwrap();
        let output = Command::new(env::current_exe().unwrap())
            .args(["a_forbidden_call_is_refused", "--nocapture"])
            .env(CANARY, canary.path())
            .output()
            .unwrap();
        assert!(output.status.success() && output.stdout.ends_with(b"all refused\n"), "{output:?}");
        assert_eq!(fs::read_to_string(&canary).unwrap(), "alive");
    }

    fn try_the_calls(canary: &str) -> ! {
        let open = File::options().read(true).write(true).open(canary).unwrap();
        let barrier = Arc::new(Barrier::new(2));
        let (for_thread, path) = (Arc::clone(&barrier), canary.to_owned());
        let earlier_thread = thread::spawn(move || {
            for_thread.wait();
            fs::metadata(path).map(drop)
        });

        install().unwrap();
        barrier.wait();
        for (call, result) in [
            ("open", File::open(canary).map(drop)),
            ("unlink", fs::remove_file(canary)),
            ("read", (&open).read_exact(&mut [0])),
            ("write", (&open).write_all(b"dead")),
            // SAFETY: the mapping is never read.
            ("mmap", unsafe { MmapOptions::new().len(1).map(&open) }.map(drop)),
            ("mprotect", MmapMut::map_anon(1).unwrap().make_exec().map(drop)),
            ("socketpair", UnixDatagram::pair().map(drop)),
            ("execve", Err(Command::new(canary).exec())),
            ("another thread's stat", earlier_thread.join().unwrap()),
        ] {
            assert_eq!(result.map_err(|e| e.raw_os_error()), Err(Some(libc::ENOSYS)), "{call}");
        }
        assert!(thread::Builder::new().spawn(|| {}).is_err(), "clone");
        println!("all refused");
        std::process::exit(0)
    }
}
