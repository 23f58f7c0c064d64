use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use probe::{Event, Language, Session};
use serde_json::json;

use crate::mock::{Mock, cell};
use crate::scratch::{INDEX, Scratch};

#[test]
fn the_example_is_its_own_worker() {
    let scratch = Scratch::new();
    let example = Path::new(env!("CARGO_BIN_EXE_probe")).with_file_name("examples").join("embed");
    let output = Command::new(example)
        .arg(scratch.path(INDEX))
        .env("PATH", "")
        .output()
        .expect("`cargo test` builds the example");
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "The longest shot starts at 00:18:10\nIt is shot 6, at [[18.4, 44.0]]\n"
    );
}

#[test]
fn a_session_keeps_its_state_and_offers_its_functions_to_the_llm() {
    let (scratch, llm) =
        (Scratch::new(), Mock::scripted(&["```lua\nfinal_answer(tally() + first)\n```"]));
    let (sender, printed) = mpsc::channel();
    let mut count = 0;
    let mut session = Session::builder(scratch.path(INDEX))
        .worker(env!("CARGO_BIN_EXE_probe"))
        .language(Language::Lua)
        .question("How many?", &[])
        .arg("step", 5)
        .llm("mock", Some(&llm.url))
        .timeout(Duration::from_secs(1))
        .function("tally(by=1)", "the running total", move |arguments| {
            count += arguments[0].as_i64().ok_or("a whole number, please")?;
            Ok(count.into())
        })
        .on_event(move |event| {
            if let Event::Print(line) = event {
                sender.send(line.to_owned()).unwrap();
            }
        })
        .start()
        .unwrap();
    assert_eq!(session.run("first = tally({by = args.step}) print(first)").unwrap().output, "5\n");
    assert!(
        session
            .run("tally('x')")
            .unwrap_err()
            .to_string()
            .starts_with("tally(by=1): a whole number, please")
    );
    assert!(session.run("while true do end").unwrap_err().to_string().contains("time limit"));
    assert_eq!(
        session.ask().unwrap().answer,
        Some(json!(11)),
        "restoring must not call `tally` again"
    );
    assert_eq!(printed.try_iter().collect::<Vec<_>>(), ["5"]);
    assert!(llm.requests()[0].body.to_string().contains("`tally(by=1)`: the running total"));
}

fn recorded_session(scratch: &Scratch, llm: &Mock, options: &[&str]) -> Session {
    Session::builder(scratch.path(INDEX))
        .worker(env!("CARGO_BIN_EXE_probe"))
        .question("Which?", options)
        .llm("mock", Some(&llm.url))
        .vlm("mock", Some(&llm.url))
        .record(scratch.path("run.jsonl"))
        .start()
        .unwrap()
}

#[test]
fn each_ask_asks_anew_and_the_recording_replays() {
    let llm = Mock::scripted(&[cell("count += 1; print(count); final_answer(count);")]);
    let scratch = Scratch::new();
    let mut session = recorded_session(&scratch, &llm, &[]);
    assert_eq!(session.run("let count = 1; final_answer(count);").unwrap().answer, Some(json!(1)));
    for expected in [2, 3] {
        let outcome = session.ask().unwrap();
        assert_eq!(
            (outcome.answer, outcome.output),
            (Some(json!(expected)), format!("{expected}\n"))
        );
    }
    assert_eq!(llm.requests()[0].body, llm.requests()[1].body);
    drop(session);
    let replayed = scratch.probe(&["replay", "run.jsonl", "--json"]).json();
    assert_eq!((&replayed["answer"], &replayed["usage"]["turns"]), (&json!(3), &json!(1)));
    assert!(scratch.probe(&["report", "run.jsonl"]).succeeded().contains("Turn 1"));
}

#[test]
fn an_asks_budget_and_rules_are_its_own() {
    let mut replies = vec!["white".to_owned()];
    replies.extend(vec![cell("1"); 21]);
    replies.extend(["white".to_owned(), cell("final_answer(`B`);")]);
    let (scratch, llm) = (Scratch::new(), Mock::scripted(&replies));
    let mut session = recorded_session(&scratch, &llm, &["red", "blue"]);
    let look = r#"let seen = vlm_query("Colour?", get_frame_at(1));"#;
    session.run(look).unwrap();
    assert!(session.ask().unwrap_err().to_string().contains("the budget of 20 turns is spent"));
    let between = session.run(&format!("{look} final_answer(seen);")).unwrap();
    assert_eq!(between.answer, Some(json!("white")));
    assert_eq!(session.ask().unwrap().answer, Some(json!("B")));
    for opening in [1, 23] {
        assert!(
            llm.requests()[opening].last_text().contains("You have 20 turns and 200 VLM calls")
        );
    }
    drop(session);
    assert_eq!(scratch.probe(&["replay", "run.jsonl", "--json"]).json()["answer"], "B");
}
