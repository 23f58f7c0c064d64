use std::ops::Range;

use super::*;
use crate::media::{Thumbnail, Timeline};
use crate::tracks::pictures::{FrameThumbnail, with_context};

const WIDTH: usize = Thumbnail::WIDTH;
/// Frames in a chunk, at 25 a second.
const CHUNK: usize = 250;

/// A textured wall, seen from `pan` cells to the right.
fn wall(x: usize, y: usize, pan: f64) -> f64 {
    let (x, y) = (x as f64 + pan, y as f64);
    130.0 + 25.0 * (x * 0.5).sin() + 20.0 * (y * 0.6 + x * 0.13).cos()
}

/// Whether a figure 6 cells wide and 14 high, whose left side is at `left`, covers the cell.
fn covers(left: f64, x: usize, y: usize) -> bool {
    (left..left + 6.0).contains(&(x as f64)) && (12..26).contains(&y)
}

/// It walks in from the left for 2 s, stands at the 30th cell, and walks out to the right for 2 s.
fn visitor(stay: Range<f64>, time: f64) -> f64 {
    30.0 - 18.0 * (stay.start + 2.0 - time).max(0.0) + 17.0 * (time - stay.end + 2.0).max(0.0)
}

/// The events of a noisy video whose levels `level(time, x, y)` gives, made chunk by chunk.
fn events_in(seconds: usize, level: impl Fn(f64, usize, usize) -> f64) -> Vec<Event> {
    let timeline = Timeline::synthetic(&vec![1; seconds * 25], 25);
    let mut noise = fastrand::Rng::with_seed(1);
    let mut piece = |first: usize| {
        let frames = first..(first + CHUNK).min(timeline.frame_count());
        let thumbnail = |frame: usize| {
            let time = timeline.time_of(frame);
            let cell = |at| (level(time, at % WIDTH, at / WIDTH) + 4.0 * noise.f64()) as u8;
            let luma: Vec<u8> = (0..WIDTH * Thumbnail::HEIGHT).map(cell).collect();
            let chroma = vec![128; luma.len() / 2];
            FrameThumbnail { frame, thumbnail: Thumbnail { luma, chroma } }
        };
        let decoded = with_context(&timeline, &frames).filter(|frame| frame % 5 == 0);
        let thumbnails: Vec<FrameThumbnail> = decoded.map(thumbnail).collect();
        pieces::pack(
            join_cuts(Motion::new(&timeline, &thumbnails, frames).changes()),
            Default::default(),
        )
    };
    let pieces: Vec<Table> = (0..timeline.frame_count()).step_by(CHUNK).map(&mut piece).collect();
    events_of(&Table::merge(&pieces).unwrap(), timeline.duration()).unwrap()
}

#[track_caller]
fn assert_spans(events: &[Event], expected: &[(f64, f64)]) {
    let is_near = |(event, (start, end)): (&Event, &(f64, f64))| {
        (event.start - start).abs() <= 0.6 && (event.end - end).abs() <= 0.6
    };
    assert!(
        events.len() == expected.len() && events.iter().zip(expected).all(is_near),
        "{events:?}"
    );
}

#[test]
fn a_visit_lasts_while_the_visitor_stands_still_through_chunks_and_drifting_light() {
    let events = events_in(100, |time, x, y| {
        let is_covered = [5.0..58.0, 63.0..96.0].map(|stay| covers(visitor(stay, time), x, y));
        let level = if is_covered.contains(&true) { 30.0 } else { wall(x, y, 0.0) };
        level * (1.0 + 0.25 * (time / 15.0).sin())
    });
    assert_spans(&events, &[(5.0, 58.0), (63.0, 96.0)]);
    let [_, y, _, height]: [f64; 4] = events[0].region.into();
    assert_eq!((y, height), (0.3333, 0.3889));
}

#[test]
fn a_thing_that_is_there_at_first_and_at_last_does_not_make_its_absence_an_event() {
    let events = events_in(50, |time, x, y| {
        let is_covered = [-9.0..12.0, 35.0..99.0].map(|stay| covers(visitor(stay, time), x, y));
        if is_covered.contains(&true) { 30.0 } else { wall(x, y, 0.0) }
    });
    assert_spans(&events, &[(0.0, 12.0), (35.0, 50.0)]);
}

#[test]
fn a_visit_is_whole_though_the_video_ends_as_the_visitor_leaves() {
    let events =
        events_in(
            30,
            |time, x, y| {
                if covers(visitor(5.0..31.0, time), x, y) { 30.0 } else { wall(x, y, 0.0) }
            },
        );
    assert_spans(&events, &[(5.0, 30.0)]);
}

#[test]
fn what_is_left_for_good_does_not_swallow_later_visits() {
    let events = events_in(60, |time, x, y| {
        let is_parcel = time >= 8.0 && (50..54).contains(&x) && (28..32).contains(&y);
        if is_parcel || covers(visitor(25.0..45.0, time), x, y) { 30.0 } else { wall(x, y, 0.0) }
    });
    assert_spans(&events, &[(8.0, 9.0), (25.0, 45.0)]);
}

#[test]
fn noise_light_and_a_clock_are_no_events() {
    let events = events_in(130, |time, x, y| {
        let digits = [time / 600.0, time / 60.0, time % 60.0 / 10.0, time % 10.0];
        let exposure = if time < 70.0 { 1.0 } else { 0.7 };
        match digits.get(x / 3).filter(|_| y < 3) {
            Some(&digit) => ((digit as usize * 83 + x * 31 + y * 57) % 200) as f64,
            None => wall(x, y, 0.0) * exposure + 15.0 * (time / 6.0).sin(),
        }
    });
    assert_spans(&events, &[]);
}

#[test]
fn a_moving_camera_and_a_cut_are_no_events() {
    for cells_a_second in [0.3, 1.0, 12.0] {
        let there_and_back =
            |time: f64| (time - 5.0).clamp(0.0, 12.0) - (time - 25.0).clamp(0.0, 12.0);
        let events = events_in(45, |time, x, y| wall(x, y, cells_a_second * there_and_back(time)));
        assert_spans(&events, &[]);
    }
    let cutaway = |time: f64| if (12.0..19.0).contains(&time) { 207.0 } else { 0.0 };
    assert_spans(&events_in(30, |time, x, y| wall(x, y, cutaway(time))), &[]);
}

#[test]
fn something_that_passes_close_to_the_lens_is_an_event() {
    let events = events_in(20, |time, x, y| {
        let left = 60.0 * (time - 5.0) - 50.0;
        if (left..left + 50.0).contains(&(x as f64)) { 20.0 } else { wall(x, y, 0.0) }
    });
    assert_spans(&events, &[(5.0, 7.0)]);
}
