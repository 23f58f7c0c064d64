//! The part that each word plays in a question.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// What makes it this kind of question: "how many", "what colour is".
    Frame,
    /// What to look for.
    Subject,
    /// The event that "after", "before" or "when" refers to.
    Anchor,
    /// Times and chatter, which would only distract a model that sees one picture.
    Aside,
}

impl Tag {
    pub const ALL: [Self; 4] = [Self::Frame, Self::Subject, Self::Anchor, Self::Aside];
}

/// In log odds. Without it, a doubtful word would split a phrase.
const COST_OF_A_CHANGE: f32 = 1.0;

/// The likeliest tags, by Viterbi's algorithm, from each word's probabilities in the order of `Tag::ALL`.
pub fn likeliest(probabilities: &[Vec<f32>]) -> Vec<Tag> {
    let mut paths = Tag::ALL.map(|_| (0.0_f32, Vec::new()));
    for word in probabilities {
        paths = Tag::ALL.map(|tag| {
            let merit = |(merit, path): &(f32, Vec<Tag>)| match path.last() {
                Some(&last) if last != tag => merit - COST_OF_A_CHANGE,
                _ => *merit,
            };
            let best =
                paths.iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).unwrap_or(&paths[0]);
            (merit(best) + word[tag as usize].max(1e-6).ln(), [&best.1[..], &[tag]].concat())
        });
    }
    paths.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1
}

/// The runs of words that have this tag.
pub fn runs(tags: &[Tag], wanted: Tag) -> Vec<Range<usize>> {
    let mut start = 0;
    let run = |run: &[Tag]| {
        start += run.len();
        (run[0] == wanted).then_some(start - run.len()..start)
    };
    tags.chunk_by(|a, b| a == b).filter_map(run).collect()
}

/// The runs of words in quotation marks. An apostrophe opens none.
pub fn quotations(words: &[&str]) -> Vec<Range<usize>> {
    const OPENING: [char; 6] = ['"', '“', '„', '«', '\'', '‘'];
    const CLOSING: [char; 6] = ['"', '”', '“', '»', '\'', '’'];
    let (mut found, mut open) = (Vec::new(), None);
    for (at, word) in words.iter().enumerate() {
        let rest = match (open, word.trim_start_matches('(').strip_prefix(OPENING)) {
            (None, Some(rest)) => {
                open = Some(at);
                rest
            }
            _ => word,
        };
        if rest.trim_end_matches(['.', ',', ':', ';', '?', '!', ')']).ends_with(CLOSING) {
            found.extend(open.take().map(|start| start..at + 1));
        }
    }
    found
}
