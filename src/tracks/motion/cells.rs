//! A set of a thumbnail's pixels. Each stands for a cell of the picture.

use crate::base::Rect;
use crate::media::Thumbnail;

pub const WIDTH: usize = Thumbnail::WIDTH;
pub const HEIGHT: usize = Thumbnail::HEIGHT;
/// The fewest touching cells that make a thing: a five-hundredth of the picture.
const SMALLEST_THING: usize = 5;

/// A bit for each cell of each row, the leftmost lowest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cells(pub [u64; HEIGHT]);

const _: () = assert!(WIDTH == u64::BITS as usize);

impl Cells {
    pub const NONE: Self = Self([0; HEIGHT]);

    pub fn such_that(mut holds: impl FnMut(usize, usize) -> bool) -> Self {
        Self(std::array::from_fn(|y| {
            (0..WIDTH).fold(0, |row, x| row | u64::from(holds(x, y)) << x)
        }))
    }

    /// Those whose middles lie in the box.
    pub fn inside(rect: Rect) -> Self {
        Self::such_that(|x, y| {
            (rect.left..rect.right).contains(&((x as f64 + 0.5) / WIDTH as f64))
                && (rect.top..rect.bottom).contains(&((y as f64 + 0.5) / HEIGHT as f64))
        })
    }

    pub fn holds(&self, x: usize, y: usize) -> bool {
        self.0[y] >> x & 1 == 1
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|row| row.count_ones() as usize).sum()
    }

    /// Of the picture.
    pub fn share(&self) -> f64 {
        self.count() as f64 / (WIDTH * HEIGHT) as f64
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|y| self.0[y] | other.0[y]))
    }

    pub fn intersection(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|y| self.0[y] & other.0[y]))
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|y| self.0[y] & !other.0[y]))
    }

    /// With the eight neighbours of each.
    pub fn dilated(&self) -> Self {
        let wide = self.0.map(|row| row | row << 1 | row >> 1);
        Self(std::array::from_fn(|y| {
            wide[y.saturating_sub(1)] | wide[y] | wide[(y + 1).min(HEIGHT - 1)]
        }))
    }

    pub fn bounds(&self) -> Option<Rect> {
        let columns = self.0.iter().fold(0, |all, row| all | row);
        Some(Rect {
            left: f64::from(columns.trailing_zeros()) / WIDTH as f64,
            top: self.0.iter().position(|&row| row != 0)? as f64 / HEIGHT as f64,
            right: 1.0 - f64::from(columns.leading_zeros()) / WIDTH as f64,
            bottom: (self.0.iter().rposition(|&row| row != 0)? + 1) as f64 / HEIGHT as f64,
        })
    }

    /// The connected components.
    pub fn blobs(mut self) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let y = self.0.iter().position(|&row| row != 0)?;
            let (mut blob, mut grown) = (Self::NONE, Self::NONE);
            grown.0[y] = 1 << self.0[y].trailing_zeros();
            while grown != blob {
                blob = grown;
                grown = blob.dilated().intersection(&self);
            }
            self = self.without(&blob);
            Some(blob)
        })
    }

    /// Without the specks.
    pub fn things(self) -> Self {
        let things = self.blobs().filter(|blob| blob.count() >= SMALLEST_THING);
        things.fold(Self::NONE, |all, thing| all.union(&thing))
    }
}
