//! Keeping a page small, however long the runs in it are.

use std::collections::HashMap;
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ImageFormat, ImageReader};
use maud::{Markup, PreEscaped, html};

use super::widgets::left_out;
use crate::base::Fingerprint;
use crate::base::text::counted;

/// For the turns and pictures of all of a page's runs together.
pub const PAGE_BYTES: usize = 20 << 20;

/// What one run may still add to the page.
#[derive(Default)]
pub struct SizeBudget {
    text: usize,
    pictures: usize,
    /// A picture is in the page once. `script/page.js` copies it to wherever else it is shown.
    numbers: HashMap<u128, usize>,
}

impl SizeBudget {
    pub fn new(bytes: usize) -> Self {
        let mut budget = Self::default();
        budget.renew(bytes);
        budget
    }

    /// For the page's next run.
    pub fn renew(&mut self, bytes: usize) {
        (self.text, self.pictures) = (bytes / 3, bytes - bytes / 3);
    }

    /// Renders `items` while the budget lasts, and then says how many are left out.
    pub fn list<T>(
        &mut self,
        items: &[T],
        noun: &str,
        render: impl Fn(&T, &mut Self) -> Markup,
    ) -> Markup {
        let mut list = String::new();
        for (nth, item) in items.iter().enumerate() {
            if self.text == 0 {
                list += &left_out(&counted(items.len() - nth, noun)).0;
                break;
            }
            list += &self.spend(|budget| render(item, budget)).0;
        }
        PreEscaped(list)
    }

    /// Counts what `render` makes, less the parts of it that it has counted itself.
    fn spend(&mut self, render: impl FnOnce(&mut Self) -> Markup) -> Markup {
        let before = self.text + self.pictures;
        let markup = render(self);
        let counted = before - (self.text + self.pictures);
        self.text = self.text.saturating_sub(markup.0.len().saturating_sub(counted));
        markup
    }

    /// `jpeg` is in base64.
    pub fn picture(&mut self, jpeg: &str, description: &str) -> Option<Markup> {
        let digest = Fingerprint::of_bytes(jpeg.as_bytes()).digest();
        // With its size known, a picture that loads late moves nothing below it.
        let (width, height) = size_of_picture(jpeg).unzip();
        if let Some(number) = self.numbers.get(&digest) {
            return Some(
                html! { img data-copy=(number) width=[width] height=[height] alt=(description); },
            );
        }
        self.pictures = self.pictures.checked_sub(jpeg.len())?;
        let number = self.numbers.len();
        self.numbers.insert(digest, number);
        Some(html! {
            img id={ "picture-" (number) } loading="lazy" width=[width] height=[height] alt=(description)
                src={ "data:image/jpeg;base64," (jpeg) };
        })
    }
}

fn size_of_picture(jpeg: &str) -> Option<(u32, u32)> {
    let bytes = Cursor::new(BASE64_STANDARD.decode(jpeg).ok()?);
    ImageReader::with_format(bytes, ImageFormat::Jpeg).into_dimensions().ok()
}
