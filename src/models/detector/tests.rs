//! Against `transformers`, on the same pixels. These download the real model.

use super::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/reference");

#[derive(Deserialize)]
struct Reference {
    queries: Vec<Query>,
}

#[derive(Deserialize)]
struct Query {
    label: String,
    score: f32,
    corners: [f64; 4],
}

impl Query {
    fn region(&self) -> Rect {
        let [left, top, right, bottom] = self.corners;
        Rect { left, top, right, bottom }.intersection(Rect::WHOLE)
    }
}

fn reference() -> (RgbImage, Vec<Query>) {
    let text = std::fs::read(format!("{FOLDER}/detections.json")).unwrap();
    let picture = image::open(format!("{FOLDER}/signs.png")).unwrap().into_rgb8();
    (picture, serde_json::from_slice::<Reference>(&text).unwrap().queries)
}

#[test]
fn every_query_matches_transformers() {
    let ((picture, expected), events) = (reference(), Events::default());
    let files = ModelFiles::locate(DEFAULT_DETECTOR, &events).unwrap();
    let guesses = Detector::load(&files, Precision::Exact).unwrap().guesses(&picture).unwrap();
    assert_eq!(guesses.len(), expected.len());
    for (guess, query) in guesses.iter().zip(&expected) {
        assert_eq!(guess.label.name(), query.label);
        assert!((guess.score - query.score).abs() < 1e-3, "{guess:?} for {}", query.score);
        assert!(guess.region.iou(query.region()) > 0.995, "{guess:?} for {:?}", query.corners);
    }
}

#[test]
fn int8_finds_the_same_things_in_the_same_places() {
    let (picture, mut expected) = reference();
    let detector = Detector::open(DEFAULT_DETECTOR, &Events::default()).unwrap();
    let mut found = detector.detect(&picture).unwrap();
    found.retain(|detection| detection.score >= Detection::SURE);
    found.sort_by_key(|detection| detection.label.name());
    expected.retain(|query| query.score >= Detection::SURE);
    expected.sort_by(|a, b| a.label.cmp(&b.label));
    let labels: Vec<&str> = found.iter().map(|detection| detection.label.name()).collect();
    assert_eq!(labels, ["clock", "stop sign"]);
    for (detection, query) in found.iter().zip(&expected) {
        assert!((detection.score - query.score).abs() < 0.01, "{detection:?}");
        assert!(detection.region.iou(query.region()) > 0.97, "{detection:?}");
    }
    for (width, height) in [(1, 1), (3, 700)] {
        assert!(detector.detect(&RgbImage::new(width, height)).is_ok());
    }
}

#[test]
fn a_label_may_be_plural_and_an_unknown_one_names_the_nearest() {
    assert_eq!(Label::all().count(), 80);
    for (word, label) in
        [("People", "person"), ("buses", "bus"), ("skis", "skis"), ("stop_signs", "stop sign")]
    {
        assert_eq!(Label::parse(word).unwrap().name(), label);
    }
    let nearest = [
        ("persn", "person"),
        ("women", "person"),
        ("van", "car, truck"),
        ("delivery van", "car, truck"),
        ("phone", "cell phone"),
    ];
    // The model's list has `hat` and `door`, which it never learned.
    for (word, label) in nearest.into_iter().chain([("hat", ""), ("door", ""), ("", "")]) {
        let error = Label::parse(word).unwrap_err().to_string();
        assert!(error.contains(&format!("the nearest are: {label}")), "{error}");
    }
}

#[test]
fn pictures_keep_their_shape_within_the_sizes_it_was_trained_on() {
    let sizes = [(3840, 2160), (90, 120), (4000, 100)].map(|(x, y)| Resolution::Low.size_for(x, y));
    assert_eq!(sizes, [(853, 480), (480, 640), (1333, 33)]);
}
