//! Upright boxes in a picture.

use serde::Serialize;

/// In fractions of the picture, from the top left. It is written as `[x, y, width, height]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(into = "[f64; 4]")]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub const WHOLE: Self = Self { left: 0.0, top: 0.0, right: 1.0, bottom: 1.0 };

    pub fn width(self) -> f64 {
        (self.right - self.left).max(0.0)
    }

    pub fn height(self) -> f64 {
        (self.bottom - self.top).max(0.0)
    }

    pub fn area(self) -> f64 {
        self.width() * self.height()
    }

    pub fn middle(self) -> [f64; 2] {
        [self.left.midpoint(self.right), self.top.midpoint(self.bottom)]
    }

    pub fn shifted(self, [x, y]: [f64; 2]) -> Self {
        Self {
            left: self.left + x,
            top: self.top + y,
            right: self.right + x,
            bottom: self.bottom + y,
        }
    }

    /// By `share` of its size on each side.
    pub fn widened(self, share: f64) -> Self {
        let (x, y) = (share * self.width(), share * self.height());
        Self {
            left: self.left - x,
            top: self.top - y,
            right: self.right + x,
            bottom: self.bottom + y,
        }
    }

    /// Intersection over union.
    pub fn iou(self, other: Self) -> f64 {
        let shared = self.intersection(other).area();
        shared / (self.area() + other.area() - shared).max(f64::MIN_POSITIVE)
    }

    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// It has no area if they are apart.
    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }
}

impl From<[f64; 4]> for Rect {
    fn from([x, y, width, height]: [f64; 4]) -> Self {
        Self { left: x, top: y, right: x + width, bottom: y + height }
    }
}

/// To four decimals, which is under a pixel of any video. The edges are rounded, so none leaves the picture.
impl From<Rect> for [f64; 4] {
    fn from(rect: Rect) -> Self {
        let edges = [rect.left, rect.top, rect.right, rect.bottom];
        let [left, top, right, bottom] = edges.map(|edge| (edge * 1e4).round());
        [left, top, (right - left).max(0.0), (bottom - top).max(0.0)].map(|part| part / 1e4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_box_ends_inside_the_picture() {
        let corner = Rect { left: 1.0 / 32.0, top: 29.0 / 32.0, ..Rect::WHOLE };
        assert_eq!(<[f64; 4]>::from(corner), [0.0313, 0.9063, 0.9687, 0.0937]);
    }
}
