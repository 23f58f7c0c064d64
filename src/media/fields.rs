//! Taking the combs out of an interlaced frame.

use ffmpeg_next::frame;

/// Keeps the field that is shown first. A sample of the other stays where it lies between the two
/// above and below it, as in a still part of the picture, and is otherwise moved to the nearer one.
pub(super) fn deinterlace(source: &frame::Video) -> frame::Video {
    let mut frame = source.clone();
    let is_wide = source.format().descriptor().is_some_and(|format| format.name().ends_with("le"));
    let first_row = if source.is_top_first() { 1 } else { 0 };
    for plane in 0..frame.planes().min(source.planes()) {
        let stride = frame.stride(plane);
        match bytemuck::try_cast_slice_mut::<u8, u16>(frame.data_mut(plane)) {
            Ok(samples) if is_wide => clamp_rows(samples, stride / 2, first_row),
            _ => clamp_rows(frame.data_mut(plane), stride, first_row),
        }
    }
    frame
}

fn clamp_rows<T: Ord + Copy>(samples: &mut [T], stride: usize, first_row: usize) {
    for row in (first_row..samples.len() / stride).step_by(2) {
        let (before, rest) = samples.split_at_mut(row * stride);
        let (own, after) = rest.split_at_mut(stride);
        let (above, below) = (before.rchunks(stride).next(), after.get(..stride));
        let Some((above, below)) = above.or(below).zip(below.or(above)) else { return };
        for (sample, (&above, &below)) in own.iter_mut().zip(above.iter().zip(below)) {
            *sample = (*sample).max(above.min(below)).min(above.max(below));
        }
    }
}
