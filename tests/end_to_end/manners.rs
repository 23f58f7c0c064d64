//! How the command line behaves: defaults, help, pipes and terminals.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::os::fd::FromRawFd;
use std::process::Stdio;
use std::ptr::null_mut;

use crate::mock::{Mock, says};
use crate::scratch::{Scratch, VIDEO};

const CONFIG: &str = "config/probe/config.toml";

#[test]
fn a_flag_beats_a_variable_which_beats_the_file() {
    let llm = Mock::new(|_, request| says(request.body["model"].as_str().unwrap()));
    let asked = |variable: &str, flags: &[&str]| {
        let scratch = Scratch::new().with_variable("PROBE_LLM", variable);
        // As Notepad saves it.
        scratch.write(CONFIG, format!("\u{feff}llm = 'file'\r\nllm_url = '{}'\r\n", llm.url));
        scratch.write("other.toml", format!("llm = 'other'\nllm-url = '{}'", llm.url));
        scratch.run(r#"print(llm_query("Who?"));"#, flags).succeeded().to_owned()
    };
    assert_eq!(asked("", &[]), "file");
    assert_eq!(asked("", &["--config", "other.toml"]), "other");
    assert_eq!(asked("variable", &[]), "variable");
    assert_eq!(asked("variable", &["--llm", "flag"]), "flag");
}

#[test]
fn a_number_in_the_file_takes_effect() {
    let scratch = Scratch::new();
    scratch.write(CONFIG, "timeout = 0.25");
    scratch.run("loop {}", &[]).failed_with(&["time limit", "0.25"]);
}

#[test]
fn a_mistake_in_the_file_is_named() {
    let scratch = Scratch::new();
    for (source, phrase) in [
        ("max-turn = 3", "unknown key `max-turn`; did you mean `max-turns`?"),
        ("[models]\nllm = 'x'", "unknown key `models`"),
        ("timeout = 'soon'", "`timeout` cannot be \"soon\": expected a number"),
        ("quality = 'best'", "one of fast, normal, dense"),
        ("llm = true", "`llm` takes a string or a number"),
        ("llm-url = 'a'\nllm_url = 'b'", "`llm-url` is set twice"),
        ("\nllm = openai/x", "line 2"),
    ] {
        scratch.write(CONFIG, source);
        let ran = scratch.probe(&["info", VIDEO]);
        assert_eq!(ran.status, Some(2), "{source}");
        ran.said(&["config.toml", phrase]);
    }
    assert!(scratch.probe(&["search", "--help"]).succeeded().contains("Examples:\n  probe search"));
    scratch.probe(&["info", VIDEO, "--config", "/dev/null"]).succeeded();
    scratch.probe(&["info", VIDEO, "--config", "gone.toml"]).said(&["cannot read gone.toml"]);
}

#[test]
fn a_variable_does_not_conflict_with_the_list_of_strategies() {
    let scratch = Scratch::new().with_variable("PROBE_LLM", "openai/name");
    assert!(scratch.probe(&["run", "--list"]).succeeded().contains("count"));
}

#[test]
fn bash_completes_a_flag() {
    let scratch = Scratch::new();
    scratch.write("probe.bash", scratch.probe(&["completions", "bash"]).succeeded());
    let line = ". ./probe.bash; COMP_WORDS=(probe search --sav); COMP_CWORD=2; _probe probe --sav search; echo $COMPREPLY";
    assert_eq!(
        scratch.program("bash").args(["-c", line]).output().unwrap().stdout,
        b"--save-clips\n"
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let scratch = Scratch::new();
    for arguments in [
        &["run", VIDEO, "-e", "loop { print(1); }"][..],
        &["search", VIDEO, "money", "--by", "subtitles"],
        &["completions", "zsh"],
        &["--help"],
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let output =
            scratch.command(arguments).stdin(Stdio::null()).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), &*String::from_utf8_lossy(&output.stderr)),
            (Some(0), "")
        );
    }
}

#[test]
fn no_color_is_honoured() {
    let help =
        |scratch: Scratch| scratch.with_variable("CLICOLOR_FORCE", "1").probe(&["--help"]).stdout;
    assert!(help(Scratch::new().with_variable("NO_COLOR", "")).contains('\u{1b}'));
    assert!(!help(Scratch::new().with_variable("NO_COLOR", "1")).contains('\u{1b}'));
}

#[test]
fn no_bar_is_drawn_off_a_terminal() {
    let ran = Scratch::new().run("final_answer(1, [[0, 1]]);", &["--save-clips", "clips"]);
    assert_eq!(ran.stderr, "saved clips/01-shapes-0m00s-0m01s.mp4\nevidence: 0:00-0:01\n");
}

#[test]
fn a_quoted_argument_cannot_steer_the_terminal() {
    let scratch = Scratch::new().with_variable("CLICOLOR_FORCE", "1");
    for arguments in [["info", VIDEO, "b\u{1b}]0;x\u{7}\u{202e}"], ["frame", VIDEO, "\u{7}"]] {
        let ran = scratch.probe(&arguments);
        assert!(
            ran.stderr.contains("\\u0007") && !ran.stderr.contains(['\u{7}', '\u{202e}']),
            "{ran:?}"
        );
    }
}

/// Both ends of a new terminal: the person's, and the program's.
fn terminal() -> (File, File) {
    let (mut outer, mut inner) = (0, 0);
    // SAFETY: the call fills in two new descriptors, each of which then has one owner.
    unsafe {
        assert_eq!(libc::openpty(&mut outer, &mut inner, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(outer), File::from_raw_fd(inner))
    }
}

#[test]
fn an_interrupt_at_a_terminal_stops_the_cell_and_keeps_the_variables() {
    let (scratch, (mut keyboard, inner)) =
        (Scratch::new().with_variable("TERM", "xterm"), terminal());
    let end = || inner.try_clone().unwrap();
    let mut repl =
        scratch.command(&["repl", VIDEO]).stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
    drop(inner);
    let mut screen = BufReader::new(keyboard.try_clone().unwrap()).bytes();
    let mut read_to = |text: &str| {
        let mut shown = Vec::new();
        while !shown.ends_with(text.as_bytes()) {
            shown.push(screen.next().unwrap().unwrap());
        }
        String::from_utf8(shown).unwrap()
    };
    let mut enter = |line: &str| write!(keyboard, "{line}\r").unwrap();
    read_to("rhai> ");
    enter("let shots = get_video_i\t().n_shots; shots * 6");
    read_to("42");
    read_to("rhai> ");
    enter("print(11 * 11); loop {}");
    read_to("121");
    scratch.program("sh").args(["-c", &format!("kill -INT {}", repl.id())]).status().unwrap();
    assert!(read_to("rhai> ").contains("interrupted"));
    enter("shots * 1000");
    assert!(read_to("\n").contains("shots") && read_to("rhai> ").contains("7000"));
    enter("exit");
    assert!(repl.wait().unwrap().success());
}
