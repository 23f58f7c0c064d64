// Run it with `cargo run --release --example brightness -- VIDEO`.

use probe::{Chunk, Indexer, Needs, Producer, ProducerError, Recipe, Row, Session, Shape};

/// The mean level of the picture, from 0 to 1, twice a second.
struct Brightness;

impl Producer for Brightness {
    fn recipe(&self) -> Recipe {
        let needs = Needs::Pictures { rate: 2.0, width: 64, height: 36 };
        Recipe::new("brightness", Shape::Series, needs)
    }

    fn produce(&self, chunk: &Chunk) -> Result<Vec<Row>, ProducerError> {
        let rows = chunk.pictures.iter().map(|picture| {
            let sum: f64 = picture.rgb().iter().map(|&level| f64::from(level)).sum();
            Row::value(picture.time(), sum / picture.rgb().len() as f64 / 255.0)
        });
        Ok(rows.collect())
    }
}

const SCRIPT: &str = r#"
    let darkest = get_track("brightness").min_by(|row| row.value);
    print(`The picture is darkest at ${format_time(darkest.time)}`);
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    probe::worker_hook();

    let path = std::env::args().nth(1).ok_or("name a video or its index")?;
    let video = Indexer::new(&path).producer(Brightness).run()?;
    for track in video.tracks() {
        println!("{}: {} rows", track.name, track.rows);
    }
    print!("{}", Session::builder(&path).start()?.run(SCRIPT)?.output);
    Ok(())
}
