use std::path::Path;
use std::process::Command;
use std::sync::mpsc;
use std::time::Duration;

use probe::{Event, Language, Session};
use serde_json::json;

use crate::mock::Mock;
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
