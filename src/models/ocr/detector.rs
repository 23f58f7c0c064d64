//! Finding text with a DBNet, which marks the core of each line. The core is then grown to the line.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use image::{Rgb, RgbImage, imageops};
use rten_imageproc::{BoundingRect, PointF, Rect, RetrievalMode, RotatedRect, find_contours};
use rten_tensor::NdTensorView;

use super::network::{Colours, Network};
use super::outline::min_area_rect;
use crate::media::resize;
use crate::nn::values;

// The publisher's `NormalizeImage` and `DBPostProcess` for PP-OCRv6.
const COLOURS: Colours = Colours { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };
const PIXEL_THRESHOLD: f32 = 0.2;
const BOX_THRESHOLD: f32 = 0.45;
const UNCLIP_RATIO: f32 = 1.4;
const MAX_CANDIDATES: usize = 3000;

const THINNEST_CORE: f32 = 2.0;
/// The network halves a side five times.
const STRIDE: u32 = 32;
/// A line that fills its picture is not found, so a thin picture gets a border.
const SHORTEST_SIDE: u32 = 96;

pub struct Detector(Network);

impl Detector {
    pub fn load(path: &Path) -> Result<Self> {
        Ok(Self(Network::load(path, "")?.0))
    }

    /// In the picture's own pixels.
    pub fn detect(
        &self,
        picture: &RgbImage,
        rows: Range<u32>,
        scale: f32,
    ) -> Result<Vec<RotatedRect>> {
        let row_bytes = 3 * picture.width() as usize;
        let mut band = RgbImage::new(picture.width(), rows.len() as u32);
        band.copy_from_slice(
            &picture.as_raw()[rows.start as usize * row_bytes..rows.end as usize * row_bytes],
        );
        let scaled = |side: u32| ((side as f32 * scale).round() as u32).max(1);
        let (canvas, left, top) =
            framed(resize(&band, scaled(band.width()), scaled(band.height()))?);
        let (width, height) = (canvas.width() as usize, canvas.height() as usize);
        let map = self.0.run(&canvas, canvas.width(), &COLOURS)?;
        ensure!(
            map.shape() == [1, 1, height, width],
            "{} is no text detector: it does not give a probability for each pixel",
            self.0.path().display()
        );
        let grown = cores(values(&map)?, width, height).into_iter().map(|core| {
            let margin = core.area() * UNCLIP_RATIO / (core.width() + core.height());
            let x = (core.center().x + 0.5 - left as f32) / scale;
            let y = (core.center().y + 0.5 - top as f32) / scale + rows.start as f32;
            let (width, height) = (core.width() + margin, core.height() + margin);
            RotatedRect::new(PointF::from_yx(y, x), core.up_axis(), width / scale, height / scale)
        });
        Ok(grown.collect())
    }
}

/// The picture on a canvas of a size that the network takes, and where on it it lies.
fn framed(picture: RgbImage) -> (RgbImage, u32, u32) {
    let side = |own: u32| own.max(SHORTEST_SIDE).next_multiple_of(STRIDE);
    let (width, height) = (side(picture.width()), side(picture.height()));
    if picture.dimensions() == (width, height) {
        return (picture, 0, 0);
    }
    let paper = |channel: usize| {
        let edges = [0, picture.height() - 1].into_iter();
        let pixels = edges.flat_map(|y| (0..picture.width()).map(move |x| (x, y)));
        let mut levels: Vec<u8> = pixels.map(|at| picture[at][channel]).collect();
        *levels.select_nth_unstable(picture.width() as usize).1
    };
    let mut canvas = RgbImage::from_pixel(width, height, Rgb([0, 1, 2].map(paper)));
    let (left, top) = ((width - picture.width()) / 2, (height - picture.height()) / 2);
    imageops::replace(&mut canvas, &picture, left.into(), top.into());
    (canvas, left, top)
}

/// The tightest rectangle around each likely patch of the map.
fn cores(map: &[f32], width: usize, height: usize) -> Vec<RotatedRect> {
    let mask: Vec<bool> = map.iter().map(|&probability| probability > PIXEL_THRESHOLD).collect();
    let mask = NdTensorView::from_data([height, width], &mask[..]);
    let mean_in = |core: &RotatedRect| {
        let around = core.bounding_rect().integral_bounding_rect().adjust_tlbr(0, 0, 1, 1);
        let [top, left, bottom, right] =
            around.intersection(Rect::from_hw(height as i32, width as i32)).tlbr();
        // So that pixels on the outline count.
        let core = core.expanded(0.5, 0.5);
        let pixels = (top..bottom).flat_map(|y| (left..right).map(move |x| (y, x)));
        let inside = pixels.filter(|&(y, x)| core.contains(PointF::from_yx(y as f32, x as f32)));
        let (sum, count) = inside.fold((0.0, 0.0), |(sum, count), (y, x)| {
            (sum + map[y as usize * width + x as usize], count + 1.0)
        });
        sum / f32::max(count, 1.0)
    };
    let contours = find_contours(mask, RetrievalMode::External);
    let rectangles = contours.iter().take(MAX_CANDIDATES).filter_map(min_area_rect);
    let is_thick = |core: &RotatedRect| core.width().min(core.height()) >= THINNEST_CORE;
    rectangles.filter(|core| is_thick(core) && mean_in(core) >= BOX_THRESHOLD).collect()
}
