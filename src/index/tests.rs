use std::path::Path;

use super::*;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/index-1.probe");

fn read_all(path: &Path) -> Result<String, IndexError> {
    Ok(format!("{:?}", Index::open(path)?.contents()?))
}

#[test]
fn the_sample_of_format_1_opens_whole() {
    let index = Index::open(Path::new(SAMPLE)).unwrap();
    let contents = index.contents().unwrap();
    let starts: Vec<u32> = contents.shots.iter().map(|shot| shot.first_frame).collect();
    assert_eq!(starts, [0, 75, 155, 225, 300, 375, 460]);
    assert_eq!((contents.timeline.duration(), contents.timeline.frame_count()), (44.0, 1100));
    assert_eq!(contents.metadata.encoder.name, "google/siglip-base-patch16-224");
    assert_eq!(contents.vectors.len(), contents.samples.len() * 768);
    assert_eq!(contents.cues[3].text, "Now for the money.\nIt isn't much (sadly).");
}

#[test]
fn the_sample_with_only_a_transcript_opens_whole() {
    let index = Index::open(&Path::new(SAMPLE).with_file_name("index-1-sound.probe")).unwrap();
    let contents = index.contents().unwrap();
    assert!(!contents.metadata.has_pictures() && contents.shots.is_empty());
    assert_eq!((contents.timeline.duration().round(), contents.cues.len()), (4.0, 1));
    assert_eq!(contents.metadata.subtitles.label().unwrap(), "speech (openai/whisper-tiny, de)");
}

#[test]
fn what_is_written_reads_back_and_leaves_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("copy.probe");
    PendingIndex::reserve(&path)
        .unwrap()
        .publish(&Index::open(Path::new(SAMPLE)).unwrap().contents().unwrap())
        .unwrap();
    assert_eq!(read_all(&path).unwrap(), read_all(Path::new(SAMPLE)).unwrap());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_changed_or_missing_byte_is_refused_or_changes_nothing() {
    let (bytes, original) = (std::fs::read(SAMPLE).unwrap(), read_all(Path::new(SAMPLE)).unwrap());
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

#[test]
fn sound_checksums_do_not_excuse_unsound_records() {
    let index = Index::open(Path::new(SAMPLE)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("unsound.probe");
    let faults: [fn(&mut Contents<'_>); 9] = [
        |contents| contents.vectors.to_mut()[5] = half::f16::NAN,
        |contents| contents.metadata.facts.width = 1 << 20,
        |contents| contents.shots.to_mut().clear(),
        |contents| contents.shots.to_mut()[2].key_sample = 999,
        |contents| contents.shots.to_mut()[6].first_frame = 5000,
        |contents| contents.scenes.to_mut()[1].cluster = 70,
        |contents| contents.samples.to_mut().reverse(),
        |contents| contents.timeline.seek_points.to_mut().clear(),
        |contents| contents.metadata.encoder.dimensions = 3,
    ];
    for (nth, fault) in faults.into_iter().enumerate() {
        let mut contents = index.contents().unwrap();
        fault(&mut contents);
        PendingIndex::reserve(&path).unwrap().publish(&contents).unwrap();
        assert!(matches!(read_all(&path), Err(IndexError::Damaged { .. })), "fault {nth}");
    }
}
