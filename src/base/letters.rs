//! Kinds of character that matter when text is compared as people read it.

use unicode_normalization::char::is_combining_mark;

/// Soft hyphens, the Arabic stretching stroke, joiners, marks of direction and variation selectors.
pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{61c}' | '\u{640}' | '\u{200d}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
}

/// The marks that people leave out: European accents, and Hebrew and Arabic vowels. Those of the
/// scripts of India and East Asia are parts of their letters.
pub fn is_accent(character: char) -> bool {
    is_combining_mark(character) && character < '\u{700}'
}

/// Thai, Lao, Tibetan, Burmese, Korean (whose spacing varies), Khmer, Japanese and Chinese.
pub fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{109f}' | '\u{1100}'..='\u{11ff}' | '\u{1780}'..='\u{17ff}'
        | '\u{2e80}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}
