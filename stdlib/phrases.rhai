// Finding where a phrase is said or written, however it is spelled.

const IS_UNSPACED = #"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"#;
const ON_THE_SUBJECT = 0.35; // The least relevance.

fn phrase_pattern(phrase, is_forgiving) {
    let words = words_in(phrase);
    if has_match(IS_UNSPACED, phrase) { return words.join(#"\W*"#); }
    if !is_forgiving { return #"\b"# + words.join(#"[\s[:punct:]’]+"#) + #"\b"#; }
    let inflected = words.map(|word| {
        let stem = regex_find(#"^(\pL{3,}?)(?:ing|ed|ies|es|s|e|y)?$"#, word)?[1];
        if stem == () { return word; }
        // A compound may be written as one word or two.
        let letters = stem.split("").filter(|letter| letter != "");
        let endings = if stem.len() > 3 { `${letters[-1]}?(?:ing|ed|ies|ied|es|en|s|e|y|n)` } else { "e?s" };
        let own = word.slice(stem.len());
        letters.join(if stem.len() > 5 { "[ -]?" } else { "" }) + if stem.len() > 3 || own in ["", "s"] {
            `(?:${endings})?`
        } else {
            `${own}[sd]?`
        }
    });
    #"\b"# + inflected.join(#"[\s[:punct:]’]*"#) + #"\b"#
}

// The `matches` and a `confidence`, from ever looser readings of the phrase. `search` takes a regex and `ask` stands
// for find_answer; both give rows with `start, end, text`.
fn find_phrase(phrase, search, ask) {
    if words_in(phrase).is_empty() { return #{matches: []}; }
    for (confidence, i) in [0.95, 0.85] {
        let matches = search.call(phrase_pattern(phrase, i > 0));
        if !matches.is_empty() { return #{matches: matches, confidence: confidence}; }
    }
    let near = ask.call(phrase).sort(|quote| -quote.relevance);
    if near.is_empty() { return #{matches: []}; }
    let respelled = search.call(phrase_pattern(near[0].question, true));
    if !respelled.is_empty() { return #{matches: respelled, confidence: 0.7}; }
    let least = max(ON_THE_SUBJECT, 0.8 * near[0].relevance);
    #{matches: near.filter(|quote| quote.relevance >= least), confidence: 0.7 * near[0].relevance}
}

fn phrase_finding(found, absence) {
    let matches = found.matches.sorted(|line| line.start);
    if matches.is_empty() { return nothing_quoted(absence) + #{count: 0}; }
    let lines = matches.take(10).map(|line| `${format_time(line.start)} "${shortened(line.text)}"`).unique();
    #{
        answer: shortened(lines.join("; ")),
        evidence: merge_spans(matches.map(|line| [line.start, line.end]), 0).map(|span| [span.start, span.end]),
        confidence: round(found.confidence, 2),
        note: if found.confidence < 0.9 { "These very words were not found; the lines given are the nearest." },
        count: matches.len(),
    }
}
