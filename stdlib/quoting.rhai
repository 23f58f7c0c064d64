// What answering from speech and from screen text share. docs/quoting.md describes both.

const NOT_STATED = 0.2; // Under this probability, a sentence is no answer.
const WORDS_SUFFICE = 0.6; // From this one, the words that answer are given without their sentence.
const QUOTE_LENGTH = 240; // Characters.

fn nothing_quoted(note) {
    #{answer: (), evidence: [], confidence: 0.0, note: note}
}

// `source` has the `start`, `end` and `text` of the line that holds the answer.
fn quoted(answer, source, confidence) {
    let note = `At ${format_time(source.start)}: "${shortened(source.text)}"`;
    #{answer: shortened(answer), evidence: [[source.start, source.end]], confidence: round(min(confidence, 0.95), 2), note: note}
}

fn shortened(text) {
    let flat = text.split().join(" ");
    if flat.len() <= QUOTE_LENGTH { return flat; }
    let head = flat.slice(0, QUOTE_LENGTH);
    (regex_find(#"^.{100,}\s"#, head)?[0] ?? head).trim() + "…"
}

fn has_match(pattern, text) {
    regex_find(pattern, text) != ()
}

fn without_matches(pattern, text) {
    for found in regex_find_all(pattern, text) { text = text.replace(found[0], " "); }
    text.split().join(" ")
}

fn words_in(text) {
    regex_find_all(#"[\pL\pN]+"#, text.to_lower()).map(|found| found[0])
}

fn range_in_words(start, end) {
    if start == () && end == () { return ""; }
    let from = format_time(max(start ?? 0, 0));
    if end == () { return ` after ${from}`; }
    if format_time(max(end, 0)) == from { ` at ${from}` } else { ` between ${from} and ${format_time(max(end, 0))}` }
}

// The reader takes a question about a speaker, a slide or a time that its passage never names for one with no answer.
const QUESTION_PADDING = [
    #"(?i)^(?:(?:hey|hi|ok|okay|so|um|and|sorry|please|quick question|remind me|(?:can|could) you|tell me)\b\W*)+"#,
    #"(?i)\b(?:please|pls|plz|thanks|exactly|again)\b"#,
    #"(?i)\b(?:according to|going by|based on) (?:\w+ )?\w+,?"#,
    #"(?i)\b(?:in|on|of|from|during) th(?:e|is) (?:video|clip|recording|talk|call|audio|screen|(?:\w+ )?slide)\b"#,
    #"(?i)\b(?:at the (?:start|beginning|end)|(?:at|around) \d+(?::\d\d)+)\b"#,
];

fn bare_question(question) {
    // Of a chatty question, the clause that asks is kept, unless it leans on what came before.
    let clause = regex_find(#"(?i)^.*[,.!;] +((?:what|who|whose|where|when|why|which|how)\b.{12,})$"#, question)?[1];
    let bare = if clause == () || has_match(#"(?i)\b(?:it|its|that|one)\b"#, clause) { question } else { clause };
    for pattern in QUESTION_PADDING { bare = without_matches(pattern, bare); }
    bare = bare.strip(" ,.?!¿");
    if bare.len() < 3 { question } else { bare.slice(0, 1).to_upper() + bare.slice(1) + "?" }
}

const ASKS_FOR_YEAR = #"(?ix)\b(?:(?:what|which)\ year|welche[ms]\ jahr|quelle\ ann[ée]e|qu[eé]\ a[nñ]o
    |(?:che|quale)\ anno|welk\ jaar)"#;
const ASKS_FOR_AMOUNT = #"(?ix)\b(?:how\ (?:many|much|old|tall|high|far|heavy|deep|wide|fast|big|long)|number\ of
    |percent\w*|wie\ ?(?:viel\w*|hoch|alt|lange?|weit|tief|schwer)|combien|quel\ [aâ]ge|cu[aá]nt[oa]s?|quant[oaie]s?
    |hoeveel|hoe\ (?:oud|hoog|lang|ver)|prozent|pourcentage|porcenta[jg]em?)\b"#;

const NO_UNIT = #"(?ix)^(?:and|or|but|so|of|in|on|at|to|for|from|by|with|the|an?|is|was|are|were|that|which|this|last
    |we|i|it|und|oder|im|von|et|ou|de|du|en|y|e|o|di|van|op)$"#;

// The end of a number whose digits are on the line above.
const ONLY_A_SCALE = #"(?i)^(?:hundred|thousand|[mb]illion)\b"#;

// Each with its unit: `text`, `is_year`, and `context`, which has a few words on each side.
fn figures_in(text) {
    let words = text.split();
    let numbers = numbers_in(text);
    // A word is part of a number if the sentence has other numbers without it. "Never" and "no" read as 0.
    let is_spelled = |i| numbers != [0] && numbers_in((words.take(i) + ["x"] + words.skip(i + 1)).join(" ")) != numbers;
    let is_figure = words.map(|word, i| has_match(#"^[(>~$€£]*[0-9]"#, word) || is_spelled.call(i));
    let is_closed = |i| i + 1 == words.len() || words[i] != words[i].strip(",;:.!?");
    let figures = [];
    let first = 0;
    for i in 0..words.len() {
        if !is_figure[i] { first = i + 1; }
        if !is_figure[i] || !is_closed.call(i) && is_figure[i + 1] { continue; }
        let bare = words.slice(first, i + 1).join(" ").strip(",;:.!?()");
        let is_year = has_match(#"^(?:1[5-9]|20)[0-9]{2}$"#, bare);
        let has_unit = !is_closed.call(i) && !is_year && !has_match("[%€$£]", bare) && !has_match(NO_UNIT, words[i + 1]);
        figures.push(#{
            text: if has_unit { `${bare} ${words[i + 1].strip(",;:.!?()")}` } else { bare },
            is_year: is_year,
            context: words.slice(clamp(figures.get(-1)?.next ?? 0, first - 5, first), i + 4).join(" "),
            next: i + 2,
        });
        first = i + 1;
    }
    figures
}

// The `answer` and `confidence` that one of find_answer's rows gives.
fn answer_in_quote(quote) {
    let wants_year = has_match(ASKS_FOR_YEAR, quote.question);
    if !wants_year && !has_match(ASKS_FOR_AMOUNT, quote.question) {
        let words_suffice = quote.words != () && quote.probability >= WORDS_SUFFICE;
        return #{answer: if words_suffice { quote.words } else { quote.text }, confidence: quote.probability};
    }
    let asked = words_in(quote.question);
    let is_new = |figure| !words_in(figure.text).all(|word| word in asked) && !has_match(ONLY_A_SCALE, figure.text);
    let all = figures_in(quote.text).filter(is_new);
    let marked = figures_in(quote.words ?? "").filter(is_new).map(|figure| words_in(figure.text)[0]);
    let figures = all.filter(|figure| words_in(figure.text)[0] in marked);
    if figures.is_empty() { figures = all.filter(|figure| figure.is_year == wants_year); }
    if figures.is_empty() {
        // An amount such as "a few" or "all night" counts only if the reader marked it.
        let share = if quote.words == () || has_match(ONLY_A_SCALE, quote.words) { 0.2 } else { 0.7 };
        return #{answer: quote.words ?? quote.text, confidence: share * quote.probability};
    }
    if figures.len() == 1 { return #{answer: figures[0].text, confidence: quote.probability}; }
    let ranked = find_answer(quote.question, figures.map(|figure| figure.context)).sort(|row| -row.relevance);
    let share = ranked[0].relevance / max(ranked[0].relevance + ranked[1].relevance, 0.0001);
    #{answer: figures[ranked[0].passage].text, confidence: share * quote.probability}
}

// The best of find_answer's rows, with its `answer` and `confidence`, or nothing if none answers.
fn best_quote(quotes) {
    let answers = quotes.filter(|quote| quote.probability >= NOT_STATED).map(|quote| quote + answer_in_quote(quote));
    answers.filter(|quote| quote.confidence >= NOT_STATED).sort(|quote| -quote.confidence).get(0)
}
