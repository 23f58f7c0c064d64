//! The 80 kinds of thing that COCO labels.

use anyhow::{Result, bail};

use crate::base::text::abbreviate;

/// By class. The model's own list also names those left blank here, but it never learned them.
#[rustfmt::skip]
const NAMES: [&str; Label::CLASSES] = [
    "", "person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat",
    "traffic light", "fire hydrant", "", "stop sign", "parking meter", "bench", "bird", "cat", "dog", "horse",
    "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "", "backpack", "umbrella", "",
    "", "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard", "sports ball", "kite", "baseball bat",
    "baseball glove", "skateboard", "surfboard", "tennis racket", "bottle", "", "wine glass", "cup", "fork", "knife",
    "spoon", "bowl", "banana", "apple", "sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza",
    "donut", "cake", "chair", "couch", "potted plant", "bed", "", "dining table", "", "",
    "toilet", "", "tv", "laptop", "mouse", "remote", "keyboard", "cell phone", "microwave", "oven",
    "toaster", "sink", "refrigerator", "", "book", "clock", "vase", "scissors", "teddy bear", "hair drier",
    "toothbrush",
];

/// Everyday words, and the labels nearest to them in meaning. They are only suggested: a count of
/// people is no count of women.
#[rustfmt::skip]
const RELATED: &[(&[&str], &[&str])] = &[
    (&["man", "men", "woman", "women", "child", "children", "kid", "boy", "girl", "baby", "human", "pedestrian", "visitor", "player", "face"], &["person"]),
    (&["vehicle", "van", "lorry", "taxi", "automobile", "suv"], &["car", "truck", "bus"]),
    (&["bike", "motorbike", "scooter", "cyclist"], &["bicycle", "motorcycle"]),
    (&["animal", "pet", "puppy", "kitten"], &["dog", "cat", "bird"]),
    (&["bag", "luggage"], &["backpack", "handbag", "suitcase"]),
    (&["television", "monitor", "screen", "computer"], &["tv", "laptop"]),
    (&["smartphone", "mobile"], &["cell phone"]),
    (&["plane", "aeroplane", "aircraft"], &["airplane"]),
    (&["ship"], &["boat"]), (&["sofa"], &["couch"]), (&["desk"], &["dining table"]),
    (&["fridge"], &["refrigerator"]), (&["mug"], &["cup"]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(u8);

impl Label {
    pub(super) const CLASSES: usize = 91;
    pub const PERSON: Self = Self(1);
    pub const CAR: Self = Self(3);

    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..Self::CLASSES as u8).map(Self).filter(|label| !label.name().is_empty())
    }

    pub(super) fn class(self) -> usize {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        NAMES[self.class()]
    }

    /// A person or an animal.
    pub fn is_alive(self) -> bool {
        matches!(self.0, 1 | 16..=25)
    }

    pub fn is_vehicle(self) -> bool {
        matches!(self.0, 2..=9)
    }

    /// In any case, singular or plural. The error names the nearest labels.
    pub fn parse(text: &str) -> Result<Self> {
        let word = abbreviate(text.trim(), 60).to_lowercase().replace(['_', '-'], " ");
        let singular = match word.as_str() {
            "people" => "person",
            "knives" => "knife",
            "mice" => "mouse",
            word => word,
        };
        let forms = [Some(singular), singular.strip_suffix('s'), singular.strip_suffix("es")];
        let is_meant = |name: &str| forms.contains(&Some(name));
        if let Some(label) = Self::all().find(|label| is_meant(label.name())) {
            return Ok(label);
        }
        let similarity = |name: &str| {
            let shares_word = name
                .split(' ')
                .any(|part| is_meant(part) || word.split(' ').any(|own| own == part));
            strsim::jaro_winkler(name, &word) + f64::from(shares_word)
        };
        let mut alike: Vec<&str> = Self::all().map(Self::name).collect();
        alike.sort_by(|a, b| similarity(b).total_cmp(&similarity(a)));
        let related = RELATED.iter().find(|(words, _)| {
            words.iter().any(|own| is_meant(own) || word.rsplit(' ').next() == Some(*own))
        });
        bail!(
            "the detector has no label {word:?}; the nearest are: {}. It knows only COCO's 80 kinds of thing; \
             for any other, search for it or ask the VLM",
            related.map_or(&alike[..3], |(_, labels)| labels).join(", ")
        )
    }
}
