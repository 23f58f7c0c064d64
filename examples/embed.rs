// Run it with `cargo run --release --example embed -- VIDEO`.

use probe::{Session, Value};

const SCRIPT: &str = r#"
    let longest = get_shots().max_by(|shot| shot.duration);
    print(timecode(longest.start));
    final_answer(longest.shot_id, [longest]);
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    probe::worker_hook();

    let video = std::env::args().nth(1).ok_or("name a video or its index")?;
    let mut session = Session::builder(video)
        .function("timecode(seconds, fps=25)", "an editor's MM:SS:FF", timecode)
        .start()?;
    let outcome = session.run(SCRIPT)?;
    print!("The longest shot starts at {}", outcome.output);
    println!("It is shot {}, at {:?}", outcome.answer.unwrap_or_default(), outcome.evidence);
    Ok(())
}

fn timecode(arguments: &[Value]) -> Result<Value, String> {
    let (seconds, fps) =
        arguments[0].as_f64().zip(arguments[1].as_f64()).ok_or("expected numbers")?;
    let (whole, frames) = (seconds as u64, (seconds.fract() * fps).round());
    Ok(format!("{:02}:{:02}:{frames:02}", whole / 60, whole % 60).into())
}
