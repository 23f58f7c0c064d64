// Putting questions to models, and reading their replies.
// src/api/table.rs declares the helpers; a function that it does not name is private to this library.

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

fn with_options(question, options) {
    ([question] + options.map(|option, i| `${LETTERS[i]}. ${option}`)).join("\n")
}

fn option_in(reply, options) {
    let letters = options_in(str(reply), options);
    if letters.len() == 1 { letters[0] }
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

// A mark inside a word or after a number, as in it's and 27", opens no quotation.
const QUOTATION = #"(?x) (?:^|[\s(:,]) (?: ["“„«] \s* ([^"“”»]+?) \s* ["“”»]
    | ['‘’] ([^\s'‘’0-9] (?:[^'‘’]|\w['’]\w)+? [^\s'‘’]) ['’] ) (?:\W|$)"#;
// In `the "Acme" van`, the quotation only describes the thing.
const DESCRIBING_QUOTATION = #"(?i)\b(?:the|an?|his|her|their|its) ["“„«'‘]([^"“”»]+?)["“”»'’] (\w+)"#;
const NO_THING = #"(?ix)^(?:is|are|was|were|appears?|occurs?|happens?|shown?|seen|visible|said|comes?|first|last|in|on|at|and|or
    |line|phrase|words?|remark|quote|scene|shot|part|moment)$"#;

fn subject_of(question) {
    let quotation = regex_find(QUOTATION, question);
    let words = quotation?[1] ?? quotation?[2];
    let describes = |found| found[1].contains(words) && regex_find(NO_THING, found[2]) == ();
    if words != () && !regex_find_all(DESCRIBING_QUOTATION, question).any(describes) {
        return words.strip(" ?.");
    }
    let patterns = [
        // A colon brings in the subject only if what is before it names none.
        #"(?i)^(?:count|find|(?:how (?:many|often)|when|count|find)\b(?:[^:]|\d:\d)*?\b(?:(?:this|these|the following)(?: \pL+){0,3}|see)(?: in (?:the|this) video)?|how many(?: \w+)? times|how often|when)\s*:\s*(.+)"#,
        #"(?i)(?:how many (?:\w+ )?times|how often|when) (?:does|do|did|is|are|was|were|can) (?:we see |you see |there )?(.+?)(?: (?:appear|occur|happen|shown|seen|visible|on screen|in view)\w*)?(?: in (?:the|this) video)?(?:\W*$|: .*\bor\b)"#,
        #"(?i)(?:how many|list(?: all)?(?: of)?(?: the)?) (.+?)(?: (?:that |which )?(?:are|is|were|do|does|did|can|appear)\b.*| in (?:the|this) video)?(?:\W*$|: )"#,
        #"(?i)^(?:count|find)\b[^:]*:\s+(.+)"#,
    ];
    let asked = if quotation == () { question } else { question.replace(quotation[0].strip(" (:,?.!"), words) };
    let found = patterns.find_map(|pattern| regex_find(pattern, asked)?[1]);
    (found ?? asked).strip(" ?.")
}
