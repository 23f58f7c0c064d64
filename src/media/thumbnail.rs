//! Frames shrunk for comparing them. Indexing shrinks most frames of a video, and FFmpeg's scaler
//! would take a third as long for that as its decoder does, so the usual formats are averaged here.

use anyhow::Result;
use ffmpeg_next::format::Pixel;
use ffmpeg_next::frame;
use ffmpeg_next::software::scaling::Flags;

use super::picture::Converter;
use super::reader::DecodedFrame;
use crate::base::vector::vectorised;

/// No more of a cell's rows than this are read: enough to catch a line of small text.
const ROWS_PER_CELL: usize = 10;

/// A frame shrunk until noise is gone and the lines of a slide still show.
#[derive(Clone)]
pub struct Thumbnail {
    pub luma: Vec<u8>,
    /// Two planes of half the width and height.
    pub chroma: Vec<u8>,
}

impl Thumbnail {
    pub const WIDTH: usize = 64;
    pub const HEIGHT: usize = 36;

    /// `extra_bits` is how many a sample has beyond eight.
    fn of_planes<T: bytemuck::Pod + Into<u16>>(frame: &frame::Video, extra_bits: u32) -> Self {
        let shrink = |plane: usize| {
            let source = Plane {
                samples: bytemuck::cast_slice::<u8, T>(frame.data(plane)),
                stride: frame.stride(plane) / size_of::<T>(),
                width: frame.plane_width(plane) as usize,
                height: frame.plane_height(plane) as usize,
            };
            let halving = usize::from(plane > 0);
            source.shrink(Self::WIDTH >> halving, Self::HEIGHT >> halving, extra_bits)
        };
        Self { luma: shrink(0), chroma: [shrink(1), shrink(2)].concat() }
    }
}

impl Converter {
    pub fn thumbnail(&mut self, frame: &DecodedFrame) -> Result<Thumbnail> {
        use Pixel::*;
        let (pixels, size) = (&frame.pixels, (Thumbnail::WIDTH as u32, Thumbnail::HEIGHT as u32));
        let is_large = pixels.width() >= size.0 && pixels.height() >= size.1;
        Ok(match pixels.format() {
            YUV420P | YUVJ420P | YUV422P | YUVJ422P | YUV444P | YUVJ444P if is_large => {
                Thumbnail::of_planes::<u8>(pixels, 0)
            }
            YUV420P10LE | YUV422P10LE | YUV444P10LE if is_large => {
                Thumbnail::of_planes::<u16>(pixels, 2)
            }
            _ => {
                let scaled = self.scale(pixels, (YUV420P, size.0, size.1), Flags::AREA)?;
                Thumbnail::of_planes::<u8>(&scaled, 0)
            }
        })
    }
}

struct Plane<'a, T> {
    samples: &'a [T],
    stride: usize,
    width: usize,
    height: usize,
}

impl<T: Copy + Into<u16>> Plane<'_, T> {
    /// The mean of each cell of a grid that is no finer than the plane.
    fn shrink(&self, columns: usize, rows: usize, extra_bits: u32) -> Vec<u8> {
        let mut means = Vec::with_capacity(columns * rows);
        let mut sums = vec![0_u16; self.width];
        let edges = Vec::from_iter((0..=columns).map(|column| column * self.width / columns));
        for row in 0..rows {
            let lines = row * self.height / rows..(row + 1) * self.height / rows;
            let lines = lines.clone().step_by(lines.len().div_ceil(ROWS_PER_CELL));
            sums.fill(0);
            vectorised(
                #[inline(always)]
                || {
                    for line in lines.clone() {
                        let samples = &self.samples[line * self.stride..][..self.width];
                        for (sum, &sample) in sums.iter_mut().zip(samples) {
                            *sum = sum.wrapping_add(sample.into());
                        }
                    }
                },
            );
            let depth = (lines.len() as u32) << extra_bits;
            means.extend(edges.windows(2).map(|edges| {
                let cell = &sums[edges[0]..edges[1]];
                let count = cell.len() as u32 * depth;
                ((cell.iter().map(|&sum| u32::from(sum)).sum::<u32>() + count / 2) / count) as u8
            }));
        }
        means
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_are_averaged_and_padding_is_left_out() {
        let samples: [u16; 10] = [0, 8, 400, 400, 999, 16, 24, 400, 800, 999];
        let plane = Plane { samples: &samples, stride: 5, width: 4, height: 2 };
        assert_eq!(plane.shrink(2, 1, 2), [3, 125]);
    }
}
