use std::ops::Range;

use super::boundary::{self, Boundary};
use super::cuts::Changes;
use crate::index::TransitionKind::{self, Cut, Fade, Gradual};
use crate::media::{Thumbnail, Timeline};
use crate::tracks::pictures::{FrameThumbnail, with_context};

const WIDTH: usize = Thumbnail::WIDTH;
const FRAMES: usize = 200;

/// Blobs of light and colour of its own for each `scene`, moved sideways by `shift` pixels.
fn view(scene: u64, shift: f32) -> Thumbnail {
    let mut random = fastrand::Rng::with_seed(scene);
    let mut plane = |width: usize, height: usize, mean: f32, depth: f32| -> Vec<u8> {
        let waves: Vec<[f32; 3]> =
            (0..12).map(|_| [(); 3].map(|()| random.f32() * 2.0 - 1.0)).collect();
        let scale = (WIDTH / width) as f32;
        let level = |at: usize| {
            let (x, y) = ((at % width) as f32 * scale + shift, (at / width) as f32 * scale);
            let wave = |[u, v, phase]: &[f32; 3]| (0.6 * (u * x + v * y) + 3.0 * phase).sin();
            (mean + depth * waves.iter().map(wave).sum::<f32>()) as u8
        };
        (0..width * height).map(level).collect()
    };
    let tint = [-14.0, 12.0][scene as usize % 2];
    let luma = plane(WIDTH, Thumbnail::HEIGHT, 120.0 + 2.0 * tint, 11.0);
    let chroma =
        [128.0 + tint, 128.0 - tint].map(|mean| plane(WIDTH / 2, Thumbnail::HEIGHT / 2, mean, 2.0));
    Thumbnail { luma, chroma: chroma.concat() }
}

fn blank(level: u8) -> Thumbnail {
    let pixels = WIDTH * Thumbnail::HEIGHT;
    Thumbnail { luma: vec![level; pixels], chroma: vec![128; pixels / 2] }
}

/// `share` gives how much of `b` there is at each fraction of the width.
fn mix(a: &Thumbnail, b: &Thumbnail, share: impl Fn(f32) -> f32) -> Thumbnail {
    let plane = |a: &[u8], b: &[u8], width: usize| -> Vec<u8> {
        let level = |at: usize| {
            let share = share((at % width) as f32 / width as f32).clamp(0.0, 1.0);
            (f32::from(a[at]) * (1.0 - share) + f32::from(b[at]) * share).round() as u8
        };
        (0..a.len()).map(level).collect()
    };
    Thumbnail {
        luma: plane(&a.luma, &b.luma, WIDTH),
        chroma: plane(&a.chroma, &b.chroma, WIDTH / 2),
    }
}

fn progress(frame: usize, frames: &Range<usize>) -> f32 {
    (frame as f32 - frames.start as f32) / frames.len() as f32
}

/// As two chunks that meet at `split` find them.
fn boundaries(split: usize, picture: impl Fn(usize) -> Thumbnail) -> Vec<(TransitionKind, usize)> {
    let timeline = Timeline::synthetic(&[1; FRAMES], FRAMES);
    let of_chunk = |chunk: Range<usize>| {
        let decoded = with_context(&timeline, &chunk)
            .map(|frame| FrameThumbnail { frame, thumbnail: picture(frame) });
        let decoded: Vec<FrameThumbnail> = decoded.collect();
        let all = boundary::find(&timeline, &decoded, Changes::new(&timeline, &decoded).cuts());
        all.into_iter().filter_map(move |boundary| boundary.within(&chunk))
    };
    let mut found: Vec<Boundary> =
        [0..split, split..FRAMES].into_iter().flat_map(of_chunk).collect();
    boundary::join(&mut found);
    found.into_iter().map(|boundary| (boundary.kind, boundary.frame)).collect()
}

#[test]
fn a_dissolve_a_wipe_or_a_fade_ends_a_shot_once_wherever_chunks_meet() {
    for (scene, length, split) in
        [(0, 10, 20), (2, 25, 85), (4, 25, 95), (6, 50, 100), (8, 50, 125)]
    {
        let frames = 80..80 + length;
        let views = |frame: usize| [scene, scene + 1].map(|scene| view(scene, frame as f32 * 0.05));
        let through = |level: u8, share: f32, [a, b]: [Thumbnail; 2]| {
            mix(&blank(level), if share < 0.5 { &a } else { &b }, |_| (2.0 * share - 1.0).abs())
        };
        type Effect<'a> = &'a dyn Fn(f32, [Thumbnail; 2]) -> Thumbnail;
        let effects: [(TransitionKind, Effect<'_>); 4] = [
            (Gradual, &|share, [a, b]| mix(&a, &b, |_| share)),
            (Gradual, &|share, [a, b]| mix(&a, &b, |x| f32::from(x < share))),
            (Fade, &|share, views| through(16, share, views)),
            (Fade, &|share, views| through(235, share, views)),
        ];
        for (nth, (kind, effect)) in effects.into_iter().enumerate() {
            let found = boundaries(split, |frame| effect(progress(frame, &frames), views(frame)));
            let is_right =
                matches!(found[..], [(own, frame)] if own == kind && frames.contains(&frame));
            assert!(is_right, "effect {nth} over {frames:?}: {found:?}");
        }
    }
}

#[test]
fn a_pan_a_change_of_light_a_flash_and_an_opening_fade_end_no_shot() {
    let still = view(0, 0.0);
    for speed in [0.5, 1.5, 3.0] {
        let pan = |frame: usize| view(0, speed * frame.clamp(60, 100) as f32);
        assert_eq!(boundaries(20, pan), [], "a pan of {speed}");
    }
    let dimming = |frame| mix(&still, &blank(16), |_| progress(frame, &(80..105)).min(0.6));
    let flash = |frame| {
        mix(&blank(240), &still, |_| if frame < 80 { 1.0 } else { progress(frame, &(80..92)) })
    };
    let opening = |frame| mix(&blank(16), &still, |_| progress(frame, &(5..30)));
    assert_eq!([boundaries(20, dimming), boundaries(20, flash), boundaries(150, opening)], [[]; 3]);
}

#[test]
fn a_long_black_is_a_shot_of_its_own() {
    let views = [view(0, 0.0), view(1, 0.0)];
    let faded = |frame: usize| match frame {
        ..100 => mix(&views[0], &blank(16), |_| progress(frame, &(50..70))),
        _ => mix(&blank(16), &views[1], |_| progress(frame, &(130..150))),
    };
    assert_eq!(boundaries(20, faded), [(Fade, 70), (Fade, 131)]);
    let cut = |frame: usize| {
        if (70..130).contains(&frame) { blank(16) } else { views[frame / 100].clone() }
    };
    assert_eq!(boundaries(20, cut), [(Cut, 70), (Cut, 130)]);
}

#[test]
fn a_new_caption_is_no_cut_on_a_picture_and_is_one_on_a_slide() {
    let captioned = |background: &Thumbnail, frame: usize| {
        let mut picture = background.clone();
        picture.luma[30 * WIDTH + 8..][..40].fill(if frame < 90 { 20 } else { 140 });
        picture
    };
    assert_eq!(boundaries(20, |frame| captioned(&view(0, 0.0), frame)), []);
    assert_eq!(boundaries(20, |frame| captioned(&blank(200), frame)), [(Cut, 90)]);
}
