//! Index files. An input is a list of sections, which are given their table and right checksums,
//! since a change that a checksum stops never reaches a parser.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::seeds;
use crate::index::{Container, Index, Section, Transition, Vectors, names, write_container};

/// Comes before each section's tag and bytes.
const MARK: &[u8] = b"<section>";
const HEADER_BYTES: usize = 16;
const ENTRY_BYTES: usize = 24;

pub fn seeds_1() -> Vec<Vec<u8>> {
    let samples = seeds::paths("fixtures/formats", "index-1");
    let whole = samples.iter().map(|path| fs::read(path).unwrap()).min_by_key(Vec::len);
    samples.iter().map(|path| sections_of(path)).chain(whole).collect()
}

/// Every sample, written anew with vectors of two numbers, so that they do not take all the changes.
pub fn seeds_2() -> Vec<Vec<u8>> {
    let narrowed = |path: &Path| {
        let index = Index::open(path).unwrap();
        let mut contents = index.contents(index.timeline().unwrap(), &[]).unwrap();
        for track in contents.tracks.iter_mut().filter(|own| own.header.name == names::EMBEDDINGS) {
            let values = Vectors::of(&track.table).unwrap().values[..2 * track.table.rows].to_vec();
            track.table = track.table.clone().with("vector", values);
        }
        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("seed.probe");
        contents.publish(&copy).unwrap();
        sections_of(&copy)
    };
    let whole = fs::read(&seeds::paths("fixtures/formats", "index-2-sound")[0]).unwrap();
    seeds::paths("fixtures/formats", "index-").iter().map(|p| narrowed(p)).chain([whole]).collect()
}

fn sections_of(path: &Path) -> Vec<u8> {
    let sections = Container::open(path).unwrap().sections;
    sections.iter().flat_map(|(tag, section)| [MARK, tag, section.unchecked()].concat()).collect()
}

pub fn check(version: u32, input: &[u8]) -> bool {
    let file = if input.starts_with(MARK) { assembled(version, input) } else { resealed(input) };
    seeds::in_file("input.probe", &file, |path| {
        let Ok(index) = Index::open(path) else { return false };
        // Commands read only the tracks that they need, so each must check itself.
        use_tracks(&index);
        use_timeline(&index);
        use_structure(&index);
        index.verify().inspect(|()| rewrite(&index)).is_ok()
    })
}

fn assembled(version: u32, input: &[u8]) -> Vec<u8> {
    static MARKS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(str::from_utf8(MARK).unwrap()).unwrap());
    let sections = MARKS.split(input).filter_map(<[u8]>::split_first_chunk);
    let sections = Vec::from_iter(sections.map(|(tag, bytes)| (*tag, Section::joined(&[bytes]))));
    let mut file = Vec::new();
    write_container(&mut file, version, &sections).unwrap();
    file
}

/// Any other input is a whole file, whose table is then what is tried. Only that is made to pass its check.
fn resealed(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    let count = input.get(HEADER_BYTES - 4..HEADER_BYTES).map(bytemuck::pod_read_unaligned::<u32>);
    let end = HEADER_BYTES + ENTRY_BYTES * count.unwrap_or(0) as usize;
    if let Some(checksum) = file.get_mut(end..end + 4) {
        checksum.copy_from_slice(&crc32fast::hash(&input[..end]).to_le_bytes());
    }
    file
}

fn use_tracks(index: &Index) {
    for table in index.tracks().iter().flat_map(|track| index.table(&track.header.name)) {
        let rows = table.to_rows();
        assert!(rows.is_sorted_by_key(|row| row.start));
        assert!(rows.iter().all(|row| 0.0 <= row.start && row.start <= row.end), "{rows:?}");
    }
    let _ = (index.cues(), index.cue_source());
}

fn use_timeline(index: &Index) {
    let Ok(timeline) = index.timeline() else { return };
    let (duration, last) = (timeline.duration(), timeline.frame_count() - 1);
    let figures =
        [duration, timeline.frame_rate(), timeline.origin(), timeline.energy_rate(0..last)];
    assert!(figures.iter().all(|figure| figure.is_finite()), "{figures:?}");
    assert_eq!(timeline.frame_at(duration), last);
    assert!(timeline.seek_point_of(last) < timeline.seek_points.len());
}

/// Follows each reference, as `query` does without a check of its own.
fn use_structure(index: &Index) {
    let (Ok(shots), Ok(samples), Ok(timeline)) = (index.shots(), index.samples(), index.timeline())
    else {
        return;
    };
    for (id, shot) in shots.iter().enumerate() {
        let frame = samples[shot.key_sample as usize];
        assert!(shot.first_frame <= frame && (frame as usize) < timeline.frame_count());
        let Transition { start, end, .. } =
            Transition::before(index.table(names::SHOTS).unwrap(), id);
        assert!(0.0 <= start && start <= end, "a transition from {start} to {end}");
        if let Ok(vectors) = index.vectors() {
            assert!(vectors.get(shot.key_sample as usize).iter().all(|value| value.is_finite()));
        }
    }
    for scene in index.scenes().unwrap_or_default() {
        assert!(scene.first_shot <= scene.key_shot && (scene.key_shot as usize) < shots.len());
    }
}

/// A sound index reads the same when it is written again, and has not grown out of proportion.
fn rewrite(index: &Index) {
    let path = index.path().with_file_name("copy.probe");
    index.contents(index.timeline().unwrap(), &[]).unwrap().publish(&path).unwrap();
    let copy = Index::open(&path).unwrap();
    copy.verify().unwrap();
    let rows = |index: &Index| {
        let tables = index.tracks().iter().map(|track| index.table(&track.header.name).unwrap());
        Vec::from_iter(tables.map(|table| table.to_rows()))
    };
    assert_eq!(rows(index), rows(&copy));
    assert!(copy.file_size() < 4096 + 6 * index.file_size());
}
