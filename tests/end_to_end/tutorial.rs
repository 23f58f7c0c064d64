//! Follows `docs/tutorial.md`: its files are saved, its commands run, and their output compared.

use std::process::Command;

use crate::scratch::Scratch;

#[test]
fn the_tutorial_does_what_it_says() {
    let (scratch, mut commands) = (Scratch::new(), 0);
    for block in include_str!("../../docs/tutorial.md").split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("rust", script) => scratch.write("screen-time.rhai", script),
            ("json", questions) => scratch.write("questions.jsonl", questions),
            ("console", steps) => {
                for step in steps.split("$ ").skip(1) {
                    let (line, expected) = step.split_once('\n').unwrap();
                    let output = shell(&scratch, line).output().unwrap();
                    let stderr = String::from_utf8_lossy(&output.stderr);
                    assert_eq!(
                        String::from_utf8_lossy(&output.stdout),
                        expected,
                        "{line}\n{stderr}"
                    );
                    commands += 1;
                }
            }
            (language, _) => panic!("a block of {language:?} would go untested"),
        }
    }
    assert!(commands > 0);
}

fn shell(scratch: &Scratch, line: &str) -> Command {
    let mut command = scratch.program("sh");
    command.args([
        "-c",
        &format!("probe() {{ \"$0\" \"$@\"; }}; {line}"),
        env!("CARGO_BIN_EXE_probe"),
    ]);
    command
}
