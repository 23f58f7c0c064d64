use std::path::Path;

use super::*;
use crate::base::{Events, Fingerprint};
use crate::index::{EncoderId, Index};
use crate::indexer::IndexOptions;
use crate::query::Embedder;

#[test]
fn pictures_whose_encoder_is_gone_are_left_out_and_their_subtitles_are_not() {
    let (folder, events) = (tempfile::tempdir().unwrap(), Events::default());
    let sample =
        Index::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats/index-1.probe"))
            .unwrap();
    for name in ["foreign", "usual-1", "usual-2"] {
        let mut contents = sample.contents(sample.timeline().unwrap(), &[]).unwrap();
        contents.metadata.video.absolute_path.clear();
        if name == "foreign" {
            let weights = Fingerprint::of_bytes(b"other weights");
            let foreign = EncoderId { weights, ..sample.encoder().unwrap().clone() };
            contents.tracks[1].header = foreign.header(1);
        }
        contents.publish(&folder.path().join(format!("{name}.probe"))).unwrap();
    }
    let library = Library::open(folder.path(), &IndexOptions::default(), &events).unwrap();
    let (embedder, mut skipped) = (Embedder::new(&events), Vec::new());
    let sought = Sought::Text("money", None);
    let hits = library.search(sought, 100, &embedder, &mut skipped, &events).unwrap();
    let found_in = |kind: Kind| {
        let entries = hits.iter().filter(|hit| hit.kind == kind).map(|hit| hit.entry);
        Vec::from_iter(std::collections::BTreeSet::from_iter(entries))
    };
    assert_eq!((found_in(Kind::Picture), found_in(Kind::Subtitles)), (vec![1, 2], vec![0, 1, 2]));
    assert!(matches!(&skipped[..], [only] if only.video.ends_with("foreign.probe")));

    let alone =
        Library::open(&folder.path().join("foreign.probe"), &IndexOptions::default(), &events)
            .unwrap();
    let error = alone.search(sought, 1, &embedder, &mut skipped, &events).err().unwrap();
    assert!(error.to_string().contains("other weights"), "{error}");
}
