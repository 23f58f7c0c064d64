use super::looks::{self, Look};
use super::tracker::follow;
use crate::models::{Detection, Label};

/// A tenth of the picture wide, with its left side at `x`.
fn seen(label: &str, score: f32, x: f64) -> Detection {
    Detection { label: Label::parse(label).unwrap(), score, region: [x, 0.4, 0.1, 0.3].into() }
}

/// Two looks a second.
fn looks_of(count: u32, found: impl Fn(u32) -> Vec<Detection>) -> Vec<Look> {
    let look =
        |nth: u32| Look { time: f64::from(nth) / 2.0, follows_cut: false, found: found(nth) };
    (0..count).map(look).collect()
}

/// Each thing's label, start and end, after the looks have waited in a table.
fn followed(looks: &[Look]) -> Vec<(&'static str, f64, f64)> {
    let looks = looks::unpack(&looks::pack(looks).unwrap()).unwrap();
    let things = follow(&looks, looks[looks.len() - 1].time + 0.5);
    let summary = |thing: &super::tracker::Thing| {
        (thing.label.name(), thing.sightings[0].start, thing.sightings.last().unwrap().end)
    };
    things.iter().map(summary).collect()
}

#[test]
fn two_who_cross_keep_their_identities_though_one_is_hidden() {
    let looks = looks_of(10, |nth| {
        let step = 0.09 * f64::from(nth);
        let mut found = vec![seen("person", 0.99, step), seen("person", 0.99, 0.85 - step)];
        found.truncate(if (4..6).contains(&nth) { 1 } else { 2 });
        found
    });
    let things = follow(&looks, 5.0);
    let goes_right = |thing: &super::tracker::Thing| {
        thing.sightings.is_sorted_by_key(|sighting| sighting.detection.region.left)
    };
    assert_eq!(things.iter().map(goes_right).collect::<Vec<_>>(), [true, false]);
    assert_eq!(followed(&looks), [("person", 0.0, 5.0); 2]);
}

#[test]
fn faint_detections_carry_a_track_on_and_neither_they_nor_a_glimpse_begin_one() {
    let looks = looks_of(12, |nth| {
        let mut found =
            vec![seen("dog", if nth < 2 { 0.95 } else { 0.4 }, 0.1), seen("cat", 0.6, 0.5)];
        found.extend((nth == 5).then(|| seen("bird", 0.99, 0.8)));
        found
    });
    assert_eq!(followed(&looks), [("dog", 0.0, 6.0)]);
}

#[test]
fn a_later_visitor_in_the_same_place_is_another_but_a_hidden_chair_is_not() {
    let looks = looks_of(20, |nth| match nth {
        3..17 => Vec::new(),
        _ => vec![seen("person", 0.99, 0.1), seen("chair", 0.95, 0.6)],
    });
    assert_eq!(
        followed(&looks),
        [("person", 0.0, 1.5), ("chair", 0.0, 10.0), ("person", 8.5, 10.0)]
    );
}

#[test]
fn a_car_that_creeps_out_is_not_the_one_that_comes_in_there_later() {
    let places = [0.09, 0.05, 0.01, 0.0];
    let looks = looks_of(20, |nth| match nth as usize {
        nth @ ..4 => vec![seen("car", 0.99, places[nth])],
        nth @ 16.. => vec![seen("car", 0.99, places[19 - nth])],
        _ => Vec::new(),
    });
    assert_eq!(followed(&looks), [("car", 0.0, 2.0), ("car", 8.0, 10.0)]);
}

#[test]
fn no_track_crosses_a_cut() {
    let mut looks = looks_of(6, |_| vec![seen("person", 0.99, 0.4)]);
    looks[3].follows_cut = true;
    assert_eq!(followed(&looks), [("person", 0.0, 1.5), ("person", 1.5, 3.0)]);
}

#[test]
fn a_thing_has_one_label_however_the_detector_wavers() {
    let named = |labels: [&str; 6], speed: f64| {
        followed(&looks_of(6, |nth| vec![seen(labels[nth as usize], 0.95, speed * f64::from(nth))]))
    };
    let wavering = ["car", "bus", "cell phone", "cell phone", "cell phone", "car"];
    assert_eq!(named(wavering, 0.065), [("car", 0.0, 3.0)]);
    assert_eq!(named(wavering, 0.0), [("cell phone", 0.0, 3.0)]);
    assert_eq!(named(["car", "bus", "bus", "bus", "bus", "bus"], 0.065), [("bus", 0.0, 3.0)]);
}
