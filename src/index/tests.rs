use std::path::{Path, PathBuf};

use half::f16;
use serde_json::json;

use super::column::{Column, Kind};
use super::*;

const SAMPLES: [&str; 2] = ["index-1.probe", "index-2.probe"];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats").join(name)
}

fn contents_of(index: &Index) -> Contents<'_> {
    index.contents(index.timeline().unwrap(), &[]).unwrap()
}

fn read_all(path: &Path) -> Result<String, IndexError> {
    let index = Index::open(path)?;
    index.verify()?;
    let Contents { mut metadata, timeline, tracks } = index.contents(index.timeline()?, &[])?;
    metadata.built_by.clear();
    let rows = |Track { header, table }: &Track| {
        let rows: Vec<Vec<_>> = (0..table.rows).map(|row| table.fields(row).collect()).collect();
        format!("{header:?} {rows:?}")
    };
    Ok(format!("{metadata:?} {timeline:?} {:?}", Vec::from_iter(tracks.iter().map(rows))))
}

/// Changes a number in a column, and makes its checksum right.
fn change<T: column::Element>(
    contents: &mut Contents<'_>,
    track: usize,
    name: &str,
    edit: fn(&mut [T]),
) {
    let table = &mut contents.tracks[track].table;
    let mut numbers = table.column(name).unwrap().numbers::<T>(table.rows).unwrap().to_vec();
    edit(&mut numbers);
    *table = table.clone().with(name, numbers);
}

#[test]
fn the_samples_of_both_formats_open_whole() {
    for (version, name) in (1..).zip(SAMPLES) {
        let index = Index::open(&sample(name)).unwrap();
        index.verify().unwrap();
        let starts: Vec<u32> = index.shots().unwrap().iter().map(|shot| shot.first_frame).collect();
        assert_eq!(
            (index.format_version(), starts),
            (version, vec![0, 75, 155, 225, 300, 375, 460])
        );
        let timeline = index.timeline().unwrap();
        assert_eq!((timeline.duration(), timeline.frame_count()), (44.0, 1100));
        assert_eq!(index.encoder().unwrap().name, "google/siglip-base-patch16-224");
        assert_eq!(index.vectors().unwrap().values.len(), index.samples().unwrap().len() * 768);
        assert_eq!(index.cues().unwrap()[3].text, "Now for the money.\nIt isn't much (sadly).");
    }
    let index = Index::open(&sample("index-2.probe")).unwrap();
    let brightness = index.table("brightness").unwrap().to_rows();
    assert_eq!((brightness.len(), brightness[87].start), (88, 43.5));
}

#[test]
fn the_shots_of_format_1_keep_their_keyframes() {
    for name in ["index-1.probe", "index-1-early-stream.probe"] {
        let container = Container::open(&sample(name)).unwrap();
        let index = Index::open(&sample(name)).unwrap();
        let words = |shot: &Shot| {
            [shot.first_frame, shot.first_sample, shot.key_sample, shot.energy_rate.to_bits()]
        };
        let read: Vec<[u32; 4]> = index.shots().unwrap().iter().map(words).collect();
        assert_eq!(container.records::<[u32; 4]>(*b"SHOT").unwrap(), read);
    }
}

#[test]
fn the_samples_with_only_a_transcript_open_whole() {
    for name in ["index-1-sound.probe", "index-2-sound.probe"] {
        let index = Index::open(&sample(name)).unwrap();
        index.verify().unwrap();
        assert!(!index.metadata().has_pictures() && index.shots().unwrap().is_empty());
        assert_eq!(
            (index.timeline().unwrap().duration().round(), index.cues().unwrap().len()),
            (4.0, 1)
        );
        assert_eq!(index.cue_source().unwrap(), "speech (openai/whisper-tiny, de)");
    }
}

#[test]
fn what_is_written_reads_back_and_leaves_nothing_else() {
    for name in SAMPLES {
        let folder = tempfile::tempdir().unwrap();
        let (path, index) = (folder.path().join("copy.probe"), Index::open(&sample(name)).unwrap());
        contents_of(&index).publish(&path).unwrap();
        assert_eq!(read_all(&path).unwrap(), read_all(&sample(name)).unwrap());
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_changed_or_missing_byte_is_refused_or_changes_nothing() {
    for name in SAMPLES {
        let (bytes, original) =
            (std::fs::read(sample(name)).unwrap(), read_all(&sample(name)).unwrap());
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("damaged.probe");
        let mut random = fastrand::Rng::with_seed(3);
        let anywhere: Vec<usize> = (0..400).map(|_| random.usize(..bytes.len())).collect();
        for at in (0..600).chain(anywhere) {
            let mut changed = bytes.clone();
            changed[at] ^= 1 << random.u8(..8);
            std::fs::write(&path, &changed).unwrap();
            assert!(read_all(&path).ok().is_none_or(|contents| contents == original), "byte {at}");
            std::fs::write(&path, &bytes[..at]).unwrap();
            assert!(read_all(&path).is_err(), "{at} bytes");
        }
    }
}

#[test]
fn sound_checksums_do_not_excuse_unsound_records() {
    let index = Index::open(&sample("index-1.probe")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("unsound.probe");
    type Fault = fn(&mut Contents<'_>);
    let faults: [(&str, Fault); 11] = [
        ("`embeddings`", |all| change(all, 1, "vector", |vectors| vectors[5] = f16::NAN)),
        ("a picture of", |all| all.metadata.facts.width = 1 << 20),
        ("`shots`", |all| {
            all.tracks[0].table = structure::shots_table(&all.timeline, vec![], vec![])
        }),
        ("`scenes`", |all| change::<u32>(all, 2, "key_shot_id", |keys| keys[2] = 999)),
        ("`shots`", |all| change::<u32>(all, 0, "frame", |frames| frames[6] = 5000)),
        ("`scenes`", |all| change::<u32>(all, 2, "cluster_id", |clusters| clusters[1] = 70)),
        ("`embeddings`", |all| change::<u32>(all, 1, "frame", |frames| frames.reverse())),
        ("`frames`", |all| all.timeline.seek_points.to_mut().clear()),
        ("`embeddings`", |all| all.tracks[1].table.columns[2].header.width = 3),
        ("`subtitles`", |all| change::<f64>(all, 3, "end", |ends| ends[1] = 0.0)),
        ("`subtitles`", |all| all.tracks[3].table.rows = usize::MAX),
    ];
    for (nth, (named, fault)) in faults.into_iter().enumerate() {
        let mut contents = contents_of(&index);
        fault(&mut contents);
        contents.publish(&path).unwrap();
        let error = read_all(&path).unwrap_err().to_string();
        assert!(error.contains("is damaged") && error.contains(named), "fault {nth}: {error}");
    }
}

#[test]
fn what_a_later_release_adds_is_read_by_shape_and_survives_a_rewrite() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["first.probe", "second.probe"].map(|name| folder.path().join(name));
    let index = Index::open(&sample("index-2.probe")).unwrap();
    let mut contents = contents_of(&index);
    let mut header = TrackHeader::new("faces", Shape::Spans, Recipe::new(7, Some("a model")));
    header.unknown.insert("privacy".into(), json!({"level": 2}));
    let mask = Column::new("mask", Kind::Unknown("rle".into()), 1, Section::new(vec![1_u8, 2, 3]));
    let table =
        Table::of_spans([(1.0, 2.0)].into_iter()).with("age", vec![31_u32]).with_column(mask);
    contents.tracks.push(Track { header: header.clone(), table });
    contents.metadata.unknown.insert("owner".into(), json!("someone"));
    contents.publish(&first).unwrap();
    contents_of(&Index::open(&first).unwrap()).publish(&second).unwrap();

    assert_eq!(std::fs::read(&first).unwrap(), std::fs::read(&second).unwrap());
    let index = Index::open(&second).unwrap();
    let table = index.table("faces").unwrap();
    assert_eq!(
        json!(Vec::from_iter(table.fields(0))),
        json!([["start", 1.0], ["end", 2.0], ["age", 31]])
    );
    assert_eq!(table.column("mask").unwrap().section.unchecked(), [1, 2, 3]);
    assert_eq!(
        (&index.listed("faces").unwrap().header, &index.metadata().unknown["owner"]),
        (&header, &json!("someone"))
    );
}

#[test]
fn rows_read_back_as_they_were_given_in_time_order() {
    let full = Row {
        text: Some("é\n".into()),
        label: Some("cat".into()),
        score: Some(0.1),
        region: Some([0.0, 0.5, 0.25, 0.1]),
        id: Some(0),
        ..Row::span(2.0, 3.5)
    };
    for (shape, rows) in [
        (Shape::Spans, [Row::span(0.0, 9.0), Row::span(1.0, 1.0), full]),
        (Shape::Series, [0.0, 0.1, 7.0].map(|time| Row::value(time, -time / 3.0))),
        (Shape::Vectors, [0.0, 0.1, 7.0].map(|time| Row::vector(time, vec![time as f32 * 1e9]))),
    ] {
        let parts = [vec![], vec![rows[2].clone(), rows[0].clone()], vec![rows[1].clone()]];
        let table = Table::merge(&parts.map(|part| Table::of_rows(shape, part).unwrap())).unwrap();
        assert!(table.is_sound(shape));
        assert_eq!(table.without_empty_columns().to_rows(), rows);
    }
}

#[test]
fn rows_that_would_not_read_back_are_refused() {
    let ragged = vec![Row::vector(0.0, vec![1.0]), Row::vector(1.0, vec![1.0, 2.0])];
    for (shape, rows, phrase) in [
        (Shape::Spans, vec![Row::span(2.0, 1.0)], "from 2 to 1 s"),
        (Shape::Spans, vec![Row::span(f64::NAN, 1.0)], "from NaN"),
        (Shape::Spans, vec![Row::value(1.0, 1.0)], "Row::span"),
        (Shape::Series, vec![Row::span(1.0, 2.0)], "Row::value"),
        (Shape::Series, vec![Row::value(1.0, f64::NAN)], "not finite"),
        (Shape::Vectors, ragged, "not 1 and 2"),
    ] {
        let error = Table::of_rows(shape, rows).unwrap_err().to_string();
        assert!(error.contains(phrase), "{error}");
    }
}
