//! Indexing, searching and adding tracks through the public Rust API.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use probe::{
    Chunk, Event, Indexer, Needs, Producer, ProducerError, Query, Recipe, Row, Shape, Video,
};
use serde_json::json;

use crate::scratch::{INDEX, Scratch, VIDEO, fixture};
use crate::speech::wav;

struct Custom<F>(Recipe, F);

fn producer<F: Fn(&Chunk) -> Vec<Row> + Send + Sync + 'static>(
    name: &str,
    shape: Shape,
    needs: Needs,
    rows: F,
) -> Custom<F> {
    Custom(Recipe::new(name, shape, needs), rows)
}

impl<F: Fn(&Chunk) -> Vec<Row> + Send + Sync + 'static> Producer for Custom<F> {
    fn recipe(&self) -> Recipe {
        self.0.clone()
    }

    fn produce(&self, chunk: &Chunk) -> Result<Vec<Row>, ProducerError> {
        Ok(self.1(chunk))
    }
}

fn pictures(rate: f64) -> Needs {
    Needs::Pictures { rate, width: 128, height: 72 }
}

fn indexer(path: impl AsRef<Path>) -> Indexer {
    Indexer::new(path.as_ref()).encoder(fixture("encoders/siglip-other-size").to_str().unwrap())
}

fn values(video: &Video, track: &str) -> Vec<(f64, f64)> {
    video.track(track).unwrap().iter().map(|row| (row.start, row.value.unwrap())).collect()
}

/// The number that each picture of a numbered fixture shows.
fn numbers(chunk: &Chunk) -> Vec<Row> {
    let number = |picture: &probe::Picture| {
        assert!((chunk.start..chunk.end).contains(&picture.time()), "{chunk:?}");
        let (bar, row) = (picture.width() as usize / 8, &picture.rgb()[picture.rgb().len() / 2..]);
        let bits = (0..8).map(|bit| u32::from(row[3 * (bit * bar + bar / 2)] > 128) << bit);
        Row::value(picture.time(), bits.sum::<u32>().into())
    };
    chunk.pictures.iter().map(number).collect()
}

#[test]
fn the_example_adds_its_track_to_an_old_index_with_no_model() {
    let scratch = Scratch::new().without_models();
    let vectors = scratch.value(r#"get_track("embeddings")"#);
    let example =
        Path::new(env!("CARGO_BIN_EXE_probe")).with_file_name("examples").join("brightness");
    let run = |mut command: Command| {
        String::from_utf8(command.arg(VIDEO).output().unwrap().stdout).unwrap()
    };
    let printed = run(scratch.program(example.to_str().unwrap()));
    assert!(printed.contains("brightness: 88 rows\nThe picture is darkest at 0:"), "{printed}");
    assert_eq!(
        scratch.value(r#"get_track("brightness", 5, 7).map(|row| row.value < 0.3)"#),
        json!([false, false, false, true])
    );
    assert_eq!(scratch.value(r#"get_track("embeddings")"#), vectors);
    assert_eq!(scratch.probe(&["info", INDEX, "--json"]).json()["format_version"], 2);
}

#[test]
fn a_producer_gets_the_picture_on_screen_at_each_step_alone_or_beside_the_others() {
    let scratch = Scratch::unindexed();
    for name in ["b-frames.mp4", "open-gop.mkv", "no-pts-h264.avi", "still-gap.mkv", "joined.ts"] {
        scratch.copy(&format!("numbered/{name}"), name);
        // The large pictures do not fit in one batch.
        let large = Needs::Pictures { rate: 25.0, width: 1024, height: 576 };
        indexer(scratch.path(name))
            .producer(producer("a", Shape::Series, pictures(7.0), numbers))
            .run()
            .unwrap();
        let video = Indexer::new(scratch.path(name))
            .producer(producer("b", Shape::Series, large, numbers))
            .run()
            .unwrap();
        for (track, rate) in [("a", 7.0), ("b", 25.0)] {
            let rows = values(&video, track);
            assert_eq!(
                rows.len() as f64,
                (video.duration().unwrap() * rate - 1e-6).ceil(),
                "{name}"
            );
            for (time, number) in rows {
                let shown = (time * 25.0 + 1e-3).floor();
                let expected = if name == "still-gap.mkv" {
                    shown.min(59.0).max(shown - 125.0)
                } else {
                    shown
                };
                assert_eq!(number, expected, "{name} at {time}");
            }
        }
    }
}

#[test]
fn a_track_is_built_again_when_its_recipe_or_its_input_changes_and_never_otherwise() {
    let (scratch, calls) = (Scratch::new(), Arc::new(Mutex::new(0)));
    let run = |version| {
        let counter = Arc::clone(&calls);
        let Custom(recipe, rows) = producer(
            "words",
            Shape::Series,
            Needs::Tracks(vec!["subtitles".into()]),
            move |chunk| {
                *counter.lock().unwrap() += 1;
                let count = |cue: &Row| {
                    Row::value(cue.start, cue.text.as_ref().unwrap().split(' ').count() as f64)
                };
                chunk.tracks[0].iter().map(count).collect()
            },
        );
        let video = Indexer::new(scratch.path(VIDEO))
            .producer(Custom(recipe.version(version), rows))
            .run()
            .unwrap();
        (values(&video, "words")[0], *calls.lock().unwrap())
    };
    assert_eq!([run(1), run(1), run(2)], [((0.5, 4.0), 1), ((0.5, 4.0), 1), ((0.5, 4.0), 2)]);
    scratch.write("shapes.srt", "00:00:01,000 --> 00:00:02,000\nTwo words\n");
    scratch.run(r#"get_track("words")"#, &[]).said(&["made from an earlier `subtitles`"]);
    assert_eq!([run(2), run(2)], [((1.0, 2.0), 3); 2]);
}

#[test]
fn several_producers_share_one_pass_over_the_sound() {
    let scratch = Scratch::unindexed();
    scratch.write("talk.wav", wav(70, &[(40.0, 42.0)]));
    let peak = |chunk: &Chunk| {
        assert_eq!(chunk.sound.len() as f64, (chunk.end - chunk.start) * Chunk::SAMPLE_RATE as f64);
        vec![Row::value(chunk.start, f64::from(chunk.sound.iter().any(|&sample| sample > 0.1)))]
    };
    let both =
        ["a", "b"].into_iter().fold(Indexer::new(scratch.path("talk.wav")), |indexer, name| {
            indexer.producer(producer(name, Shape::Series, Needs::Sound, peak))
        });
    let video = both.run().unwrap();
    for track in ["a", "b"] {
        assert_eq!(values(&video, track), [(0.0, 0.0), (30.0, 1.0), (60.0, 0.0)]);
    }
}

#[test]
fn cancelled_work_leaves_the_index_and_is_not_done_again() {
    let (scratch, starts) = (Scratch::new(), Arc::new(Mutex::new(Vec::new())));
    let run = |cancels: bool| {
        let (flag, log) = (Arc::new(AtomicBool::new(false)), Arc::clone(&starts));
        let chunks = producer("chunks", Shape::Spans, pictures(1.0), move |chunk| {
            log.lock().unwrap().push(chunk.start);
            vec![Row::span(chunk.start, chunk.end)]
        });
        let indexer =
            Indexer::new(scratch.path(VIDEO)).producer(chunks).cancel_on(Arc::clone(&flag));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let listener = move |event: Event<'_>| {
            flag.fetch_or(
                cancels && matches!(event, Event::Progress { done: 1.., .. }),
                Ordering::Relaxed,
            );
        };
        pool.install(|| indexer.on_event(listener).run())
    };
    assert!(run(true).err().unwrap().is_cancelled());
    assert_eq!(
        (Video::open(scratch.path(VIDEO)).unwrap().tracks().len(), starts.lock().unwrap().len()),
        (4, 1)
    );
    let rows = run(false).unwrap().track("chunks").unwrap();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.start)), *starts.lock().unwrap());
    assert!(rows.len() > 2 && rows.windows(2).all(|pair| pair[0].end == pair[1].start));
}

#[test]
fn a_producer_that_cannot_be_met_is_refused_and_changes_nothing() {
    let scratch = Scratch::new();
    let (files, index) = (scratch.files(), std::fs::read(scratch.path(INDEX)).unwrap());
    for (name, needs, phrase) in [
        ("My Track", pictures(1.0), "no name for a track"),
        ("speech", pictures(1.0), "kept for probe's own"),
        ("a", pictures(f64::NAN), "the rate must be"),
        ("a", Needs::Sound, "needs sound"),
        ("a", Needs::Tracks(vec!["faces".into()]), "the known ones are shots"),
        ("a", Needs::Tracks(vec!["a".into()]), "must come before it"),
        ("a", pictures(1.0), "cannot build the track `a`: the row at 0 s does not fit"),
    ] {
        let misfit = producer(name, Shape::Series, needs, |_| vec![Row::span(0.0, 1.0)]);
        let error = Indexer::new(scratch.path(VIDEO)).producer(misfit).run().err().unwrap();
        assert!(error.to_string().contains(phrase), "{error}");
        assert!(scratch.files() == files && std::fs::read(scratch.path(INDEX)).unwrap() == index);
    }
}

#[test]
fn a_video_and_a_folder_are_searched_as_the_command_searches_them() {
    let scratch = Scratch::new();
    let video = Video::open(scratch.path(INDEX)).unwrap();
    let printed = scratch.probe(&["search", VIDEO, "a green triangle", "-n", "3", "--json"]).json();
    let hits = video.search("a green triangle", 3).unwrap();
    assert_eq!(hits.len(), 3);
    for (hit, shown) in hits.iter().zip(printed["hits"].as_array().unwrap()) {
        assert_eq!(
            json!([hit.start, (hit.score * 1e4).round() / 1e4]),
            json!([shown["start"], shown["score"]])
        );
    }
    let frame = video.frame(4.0).unwrap();
    assert_eq!((video.size(), frame.rgb().len()), (Some((480, 270)), 480 * 270 * 3));
    assert_eq!(video.search(&frame, 1).unwrap()[0].start, 3.0);
    assert!(video.frame(45.0).unwrap_err().to_string().contains("outside the video"));

    scratch.write("broken.mp4", "Not a video.");
    let library = Indexer::new(scratch.path("")).run_folder().unwrap();
    assert_eq!(library.search(Query::Said("the money"), 1).unwrap()[0].video, scratch.path(VIDEO));
    assert!(library.skipped().map(|(file, _)| file).eq([scratch.path("broken.mp4")]));
    let error = Video::open(scratch.path("broken.mp4")).err().unwrap();
    assert!(error.to_string().contains("has no index yet"), "{error}");
}
