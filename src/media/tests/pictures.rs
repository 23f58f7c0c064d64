use image::RgbImage;

use super::*;

fn picture(name: &str, number: usize) -> RgbImage {
    let opened = Opened::at(&fixture(name)).unwrap();
    let frame = opened.reader(1).read(&opened.timeline, number).unwrap();
    let VideoFacts { width, height, .. } = opened.video.facts;
    Converter::new(&opened.video).picture(&frame, width, height).unwrap()
}

#[test]
fn sizes_are_as_displayed() {
    for (name, size) in [
        ("rotated.mp4", (128, 72)),
        ("wide-pixels.mp4", (128, 72)),
        ("odd-size.webm", (127, 71)),
        ("4k.mp4", (3840, 2160)),
        ("resolution-change.mkv", (128, 72)),
        ("cover-art.mp4", (128, 72)),
        ("cover-track.mkv", (128, 72)),
    ] {
        assert_eq!(picture(&format!("numbered/{name}"), 1).dimensions(), size, "{name}");
    }
}

#[test]
fn colours_come_back_whatever_the_matrix_range_gamut_and_curve() {
    let drawn = [[0xc8, 0x32, 0x32], [0x32, 0xb4, 0x46], [0x28, 0x3c, 0xbe], [0x50, 0x50, 0x50]];
    let names = "bt601.mp4 bt709.mp4 full-range.mp4 full-range-10-bit.mkv wide-gamut.mp4 \
                 hdr-pq.mp4 hdr-hlg.mov";
    for name in names.split(' ') {
        let picture = picture(&format!("colours/{name}"), 0);
        let shown = [16, 48, 80, 112].map(|x| picture[(x, 36)].0);
        let mut pairs = shown.as_flattened().iter().zip(drawn.as_flattened());
        assert!(pairs.all(|(shown, &drawn)| shown.abs_diff(drawn) <= 4), "{name}: {shown:?}");
    }
}

#[test]
fn an_interlaced_frame_shows_its_first_field_on_every_line() {
    let picture = picture("numbered/interlaced.mkv", 1);
    assert!((0..72).all(|y| picture[(8, y)][0] > 215 && picture[(24, y)][0] < 40));
}

/// No old x264 is at hand, so a new one's file claims to be old, and must then decode otherwise.
#[test]
fn the_encoder_s_release_is_heeded_after_a_seek() {
    let mut bytes = std::fs::read(fixture("colours/full-chroma.mp4")).unwrap();
    let mark = b"x264 - core ";
    let at = bytes.windows(mark.len()).position(|own| own == mark).unwrap() + mark.len();
    bytes[at..at + 3].copy_from_slice(b"142");
    let old = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&old, bytes).unwrap();
    assert!(picture(old.path().to_str().unwrap(), 5) != picture("colours/full-chroma.mp4", 5));
}
