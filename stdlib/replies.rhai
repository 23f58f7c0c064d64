// Putting questions to models, and reading their replies.
// src/api/table.rs declares the helpers; a function that it does not name is private to this library.

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn with_options(question, options) {
    ([question] + options.map(|option, i| `${LETTERS[i]}. ${option}`)).join("\n")
}

fn option_in(reply, options) {
    let text = str(reply).trim();
    let plain = |words| words.to_lower().strip(" .");
    let named = options.index_of(|option| plain.call(option) == plain.call(text));
    if named >= 0 && text.len() > 1 {
        return str(LETTERS[named]);
    }
    // A letter must stand apart: "A man is running" picks nothing.
    for pattern in [#"(?i:answer|option)(?i: is)?[\s:*("]*([A-Z])\b"#, #"^[(*]*([A-Za-z])(?:[).:*]|$)"#] {
        let found = regex_find(pattern, text);
        if found != () && LETTERS.index_of(found[1].to_upper()) < options.len() {
            return found[1].to_upper();
        }
    }
    let mentioned = (0..options.len()).filter(|i| text.to_lower().contains(plain.call(options[i])));
    if mentioned.len() == 1 { str(LETTERS[mentioned[0]]) }
}

// The index of the option that holds `number` or is nearest to it, or () if no option states a number.
fn nearest_option(number, options) {
    let distances = options.map(|option| distance_to_option(number, option));
    let numeric = (0..options.len()).filter(|i| distances[i] != ());
    if !numeric.is_empty() { numeric.min_by(|i| distances[i]) }
}

// How far `number` is from an option such as "twice", "3-5" or "more than 4".
fn distance_to_option(number, option) {
    const JUST_PAST = 1e-6;
    let says = |pattern| regex_find("(?i)" + pattern, option) != ();
    let numbers = if says.call(#"\bnone of\b"#) { [] } else { numbers_in(option) };
    if numbers.is_empty() {
        return if says.call(#"^\W*no\b"#) { abs(float(number)) };
    }
    let short = float(numbers.min() - number);
    let over = float(number - numbers.max());
    let distance = if says.call(#"\b(at least|not? (less|fewer) than|(or|and) (more|above|over))\b|\d\+|>=|≥"#) {
        short
    } else if says.call(#"\b(at most|up to|not? more than|(or|and) (less|fewer|below|under))\b|<=|≤"#) {
        over
    } else {
        let is_above = says.call(#"\b(more|greater|longer) than\b|^\W*(over|above)\b|>"#);
        let is_below = says.call(#"\b(less|fewer|shorter) than\b|^\W*(under|below)\b|<"#);
        let edge = if is_above || is_below { JUST_PAST } else { 0.0 };
        edge + if is_above == is_below { max(short, over) } else if is_above { short } else { over }
    };
    max(distance, 0.0)
}

fn json_in(reply) {
    let value = #{};
    // A model may write no JSON, or broken JSON. Its caller then sees no fields.
    try { value = parse_json(regex_find(#"(?s)\{.*\}"#, reply)[0]); } catch {}
    value
}

fn subject_of(question) {
    let patterns = [
        #"["“]([^"”]+)["”]"#,
        #"(?:^|\s)['‘’]([^'‘’]{3,})['’](?:\W|$)"#,
        #"(?i)^(?:how (?:many|often)|when|count|find)[^:]*:\s*(.+)"#,
        #"(?i)(?:how many (?:\w+ )?times|how often|when) (?:does|do|did|is|are|was|were|can) (?:we see |you see |there )?(.+?)(?: (?:appear|occur|happen|shown|seen|visible|on screen|in view)\w*)?(?: in (?:the|this) video)?\W*$"#,
        #"(?i)(?:how many|list(?: all)?(?: of)?(?: the)?) (.+?)(?: (?:that |which )?(?:are|is|were|do|does|did|can|appear)\b.*| in (?:the|this) video)?\W*$"#,
    ];
    let found = patterns.find_map(|pattern| regex_find(pattern, question)?[1]);
    (found ?? question).strip(" ?.")
}
