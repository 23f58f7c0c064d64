//! One of the pictures in which motion is looked for.

use crate::media::Thumbnail;

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub frame: usize,
    pub time: f64,
    pub thumbnail: &'a Thumbnail,
}
