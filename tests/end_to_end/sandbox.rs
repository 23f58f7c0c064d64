use std::io::{BufRead, BufReader};
use std::time::Duration;

use crate::mock::{Mock, says};
use crate::scratch::{Scratch, VIDEO};

#[test]
#[rustfmt::skip]
fn a_runaway_script_is_stopped_with_the_name_of_the_limit() {
    let scratch = Scratch::new().without_models();
    let deep = format!("{}1{}", "[".repeat(5000), "]".repeat(5000));
    for (language, code, limit) in [
        ("rhai", "loop { try { [1].map(|x| { loop {} }); } catch {} }", "time limit"),
        ("rhai", r#"let s = ""; s.pad(10, "");"#, "time limit"),
        ("rhai", "loop { get_video_info(); }", "time limit"),
        ("rhai", "let a = []; a.pad(2000000000, 0);", "memory limit"),
        ("rhai", "fn f(n) { f(n + 1) + 1 } f(0);", "depth limit"),
        ("rhai", &deep, "depth limit"),
        ("rhai", r#"let s = "x".repeat(1000000); loop { print(s); }"#, "output limit"),
        ("rhai", r#"get_shots("x".repeat(40000000))"#, "limit of 32 MiB"),
        ("rhai", "get_frames(0, 9, 1000000000)", "past the limit"),
        ("rhai", "get_motion(0, 9, 1e-9)", "past the limit"),
        ("rhai", r#"find_times("(\\w{999}){999}")"#, "size limit"),
        ("lua", "while true do pcall(function() while true do end end) end", "time limit"),
        ("lua", r#"print(#string.rep("x", 1e9))"#, "memory limit"),
        ("lua", "local function f() return f() + 1 end f()", "depth limit"),
    ] {
        let timeout = if limit == "time limit" { "0.3" } else { "60" };
        scratch.run(code, &["--lang", language, "--timeout", timeout, "--memory", "256"]).failed_with(&[limit]);
    }
}

#[test]
fn a_script_reaches_no_file_and_no_clock() {
    let scratch = Scratch::new();
    scratch.write("canary.rhai", "export const word = 1;");
    scratch.write("canary.lua", "return 1");
    for code in [r#"import "canary" as c;"#, r#"eval("1")"#, "sleep(9)", "timestamp()"] {
        scratch.run(code, &[]).failed_with(&["sandbox"]);
    }
    for code in [
        r#"require("./canary")"#,
        "os.time()",
        r#"io.open("canary.lua")"#,
        r#"loadstring("")"#,
        "_G.getfenv(0)",
    ] {
        scratch.run(code, &["--lang", "lua"]).failed_with(&["not available in the sandbox"]);
    }
}

#[test]
fn text_cannot_steer_the_terminal() {
    let ran = Scratch::new().run(r#"print("\x1b[2J\u009b"); throw "\x1b]0;title\x07";"#, &[]);
    assert_eq!(ran.stdout, "\\u001b[2J\\u009b\n");
    assert!(ran.stderr.starts_with("error: \\u001b]0;title\\u0007"), "{}", ran.stderr);
}

#[test]
fn after_a_kill_the_variables_come_back_and_no_model_is_asked_again() {
    let rhai = [
        r#"let seen = vlm_query("?", get_frame_at(1)); let n = 1; let next = || n + 1; print("once");"#,
        "n = 5; fail();",
        "n = 9; loop {}",
        "print(seen, next());",
    ];
    let lua = [
        r#"seen = vlm_query("?", get_frame_at(1)); local n = 1; function next() return n + 1 end print("once")"#,
        "n = 5; fail()",
        "n = 9; while true do end",
        "print(seen, next())",
    ];
    for (language, cells) in [("rhai", rhai), ("lua", lua)] {
        let vlm = Mock::scripted(&["a circle", "asked again"]);
        let ran = Scratch::new()
            .cells(&cells, &[&vlm.as_vlm()[..], &["--lang", language, "--timeout", "1"]].concat());
        assert_eq!((ran.succeeded(), vlm.requests().len()), ("once\na circle 6", 1));
        ran.said(&["cell 3 was stopped at the time limit"]);
    }
}

#[test]
fn waiting_for_a_model_does_not_count_against_the_timeout() {
    let vlm = Mock::new(|_, _| {
        std::thread::sleep(Duration::from_secs(3));
        says("slow")
    });
    let ran = Scratch::new().run(
        r#"print(vlm_query("?", get_frame_at(1)));"#,
        &[&vlm.as_vlm()[..], &["--timeout", "2"]].concat(),
    );
    assert_eq!(ran.succeeded(), "slow");
}

#[test]
fn an_answer_ends_the_cell_even_if_the_script_catches_it() {
    let scratch = Scratch::new();
    assert_eq!(
        scratch
            .run("loop { try { [1].map(|x| final_answer(x)); } catch { print(2); } }", &[])
            .succeeded(),
        "1"
    );
    assert_eq!(
        scratch
            .run("while true do pcall(final_answer, 1) print(2) end", &["--lang", "lua"])
            .succeeded(),
        "1"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn the_worker_holds_no_key_is_filtered_and_dies_with_its_parent() {
    // `run` forks its worker, and `repl` starts the program again.
    check_the_worker_of(&["run", VIDEO, "-e", "print(1); loop {}"]);
    check_the_worker_of(&["repl", VIDEO]);
}

#[cfg(target_os = "linux")]
fn check_the_worker_of(arguments: &[&str]) {
    let scratch = Scratch::new().with_variable("OPENAI_API_KEY", "sk-secret");
    let mut parent = scratch.command(arguments).spawn().unwrap();
    std::io::Write::write_all(&mut parent.stdin.take().unwrap(), b"print(1); loop {}").unwrap();
    BufReader::new(parent.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let state_and_parent = |pid: &str| {
        let status = read(format!("/proc/{pid}/stat"));
        let mut fields = status.rsplit_once(") ")?.1.split(' ');
        Some((fields.next()?.to_owned(), fields.next()?.parse::<u32>().ok()?))
    };
    let mut processes = std::fs::read_dir("/proc")
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let worker = processes
        .find(|pid| state_and_parent(pid).is_some_and(|(_, pid)| pid == parent.id()))
        .unwrap();
    let environment = read(format!("/proc/{worker}/environ"));
    assert!(!environment.is_empty() && !environment.contains("sk-secret"), "{environment}");
    // In a container the parent has a filter already.
    let filters = |thread: &std::path::Path| {
        let status = std::fs::read_to_string(thread.join("status")).unwrap();
        let count = status.lines().find_map(|line| line.strip_prefix("Seccomp_filters:"));
        count.unwrap().trim().parse::<u32>().unwrap()
    };
    let threads = std::fs::read_dir(format!("/proc/{worker}/task")).unwrap();
    let counts = Vec::from_iter(threads.map(|thread| filters(&thread.unwrap().path())));
    assert_eq!(counts, [filters("/proc/self".as_ref()) + 1; 2]);

    parent.kill().unwrap();
    parent.wait().unwrap();
    let is_gone = |_| {
        std::thread::sleep(Duration::from_millis(50));
        state_and_parent(&worker).is_none_or(|(state, _)| state == "Z")
    };
    assert!((0..400).any(is_gone));
}
