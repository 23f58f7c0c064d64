// Answering from what is written on screen. Every answer is text that was read there.

const NO_PICTURE = "The file has no picture, so nothing is written in it.";
const SURE_QUOTE = 0.6; // From this confidence on, nothing slower is tried.
const BRIEF_SCREEN = 100; // Characters. So little is quoted whole.

const ASKS_FOR_TITLE = #"(?ix)\b(?:tit+les?|heading|headline|titel|überschrift|titre|t[ií]tulo|titolo)\b(?:$|[^\ ]|\ [^s])
    |\b(?:film|movie|video|talk|lecture|show|presentation)\ called"#;
const ASKS_TO_READ = #"(?ix)\b(?:says?|read|writ\w+|printed|text|words?|caption|subtitle|sign|label|logo|watermark|brand
    |steht|geschrieben|[ée]crit|escrito|dice|diz|scritto|staat|texte?o?|testo|tekst)\b"#;
const IS_A_SCREEN = #"(?i)\b(?:slides?|screen|terminal|title|heading|text|folie|diapositiv\w|dia)\b"#;
const SIDES = #{
    under: #"(?i)\b(?:under|underneath|below|beneath|unter|sous|debajo|sotto|abaixo|onder)\b"#,
    above: #"(?i)\b(?:above|dessus|encima|sopra|acima|boven)\b"#,
};
// They say how to answer, and not which line is meant.
const READING_WORDS = #"(?x)^(?:what|whats|which|whose|where|when|does|that|this|there|their|they|with|from|have|been|were
    |about|after|before|many|much|give[ns]?|tell|read|says|said|writ\w+|show[ns]?|named?|listed|mentioned|displayed|words?
    |text|lines?|slides?|screen|board|video|next|beside|under|below|above|tit+led?|heading|number|percentage|address)$"#;

// How a kind of value is asked for, and what it looks like.
const WRITTEN_KINDS = [
    [#"(?i)\b(?:e-?mail|correo|courriel)"#, #"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"#],
    [#"(?i)\b(?:url|link|lien|enlace|web ?(?:site|seite|address|page))"#,
     #"(?i)(?:https?://|www\.)\S+|(?:^|\s)[a-z0-9.-]+\.(?:com|org|net|edu|gov|io)\b\S*"#],
    [#"(?i)phone n|t[eé]l[eé](?:fon|phon)|number to call"#, #"\+?\(?[0-9](?:[ ().-]{0,2}[0-9]){6,}"#],
    [#"(?i)%|percent|prozent|pourcent|porcent"#, #"[0-9][0-9.,]* ?%"#],
    [#"(?i)\b(?:price|costs?|preis|kostet|prix|precio|prezzo|preço|prijs)\b"#, #"[$€£¥] ?[0-9][0-9.,]*|[0-9][0-9.,]* ?[$€£]"#],
    [#"(?i)\b(?:(?:what|which) (?:\w+ )?(?:file|script)|file ?name|datei|fichier|archivo)\b"#, #"[\w/-]{2,}\.[a-z]{1,4}\b"#],
    [#"(?i)(?:error|exit|status|fehler) ?(?:code|number)|code d'erreur|c[oó]di\w+ d\w erro"#, #"\b[A-Z]{0,4}-?[0-9]{3,}\b"#],
    [ASKS_FOR_YEAR, #"\b(?:1[5-9]|20)[0-9]{2}\b"#],
];

fn answer_from_text(question, start, end, about) {
    if get_video_info().width == 0 { return nothing_quoted(NO_PICTURE); }
    let carrier = if (about ?? "").trim() != "" && !has_match(IS_A_SCREEN, about) { about };
    let views = if carrier != () { views_of_carrier(carrier, start, end) } else { [] };
    // Reading a thing that is plainly in view spares reading the whole video.
    let looks_first = (views.get(0)?.probability ?? 0) >= 0.25 && !has_text_track();
    let ways = [|| answer_on_screens(question, screens_between(start, end), carrier != ())];
    if !views.is_empty() { ways.insert(if looks_first { 0 } else { 1 }, || answer_on_carrier(question, carrier, views)); }
    let place = if carrier == () { "on screen" } else { `on screen or on "${carrier}"` };
    let best = nothing_quoted(`Nothing that was read ${place}${range_in_words(start, end)} answers "${question}"`);
    for way in ways {
        best = likeliest_finding([best, way.call()]);
        if best.confidence >= SURE_QUOTE { break; }
    }
    best
}

// The earlier wins a tie. Some may be nothing.
fn likeliest_finding(findings) {
    findings.filter(|found| found != ()).sort(|found| -found.confidence).get(0)
}

// The two moments that are likeliest to show it: `time, probability`.
fn views_of_carrier(carrier, start, end) {
    let from = max(start ?? 0, 0);
    let to = max(end ?? get_video_info().duration, from);
    let curve = if to - from > READ_AT_ONCE {
        score_frames(carrier, from, to)
    } else {
        score_frames(carrier, get_frames(from, to, clamp(ceil(to - from), 1, 10)))
    };
    let ranked = curve.sort(|point| -point.probability);
    ranked.take(1) + ranked.filter(|point| abs(point.time - ranked[0].time) >= 0.5).take(1)
}

fn answer_on_carrier(question, carrier, views) {
    let best = ();
    for view in views {
        let screen = screen_at(view.time);
        if screen.lines.is_empty() || view.probability < 0.25 && !seems_to_show(carrier, view.time) { continue; }
        let trust = if view.probability >= 0.02 { 1.0 } else { 0.6 };
        let found = answer_on_screens(question, [screen], false);
        if found != () { best = likeliest_finding([best, found + #{confidence: round(trust * found.confidence, 2)}]); }
        if (best?.confidence ?? 0) >= SURE_QUOTE { break; }
    }
    best
}

// A finding, or nothing. Only the question's own words can lead to an answer if it `names_a_thing` that may be absent.
fn answer_on_screens(question, screens, names_a_thing) {
    if screens.is_empty() { return; }
    let quotes = ask_screens(bare_question(question), screens);
    let respelled = quotes.get(0)?.question ?? question;
    let cited = regex_find(#"["“„«]([^"”“»]+)["”“»]"#, respelled)?[1];
    if cited != () && (anchor_of(cited, screens)?.share ?? 1.0 - key_stems(cited).len()) < 0.5 { return; }
    let anchor = anchor_of(respelled, screens);
    let kind = WRITTEN_KINDS.find(|kind| has_match(kind[0], question));
    let by_form = if kind != () { value_of_kind(kind[1], anchor, screens) };
    if by_form != () { return by_form; }
    if has_match(ASKS_FOR_TITLE, question) { return title_asked_for(anchor, screens); }
    let read = best_quote(quotes);
    let by_reader = if read != () { quoted(read.answer, read, read.confidence) };
    let by_layout = if anchor != () && kind == () { value_at_anchor(respelled, anchor) };
    let best = likeliest_finding([by_layout, by_reader]);
    let is_directed = SIDES.values().any(|side| has_match(side, question));
    if is_directed && by_layout != () { return by_layout; }
    if (best?.confidence ?? 0) >= SURE_QUOTE || names_a_thing && anchor == () { return best; }
    likeliest_finding([best, answer_by_sight(question, screens, anchor)])
}

fn key_stems(text) {
    let words = words_in(text).filter(|word| word.len() > 3 || has_match("[0-9]", word));
    let stem = |word| if has_match("[0-9]", word) { word } else { regex_find("^(.{4,6}?)(?:s|ed|ing)?$", word)?[1] };
    words.filter(|word| !has_match(READING_WORDS, word)).map(|word| stem.call(word) ?? word.slice(0, 6)).unique()
}

// The `line` and `screen` with most of the question's rarer words, the `share` of them that it has, and a `confidence`.
fn anchor_of(question, screens) {
    let stems = key_stems(question);
    let holders = #{};
    for (screen, at) in screens {
        for line in screen.lines {
            let text = line.text.to_lower();
            let own = stems.filter(|stem| text.contains(stem));
            if own.is_empty() { continue; }
            own = own.filter(|stem| has_match(#"(?:^|[^a-z0-9])"# + stem, text));
            if !own.is_empty() { holders[text] = #{line: line, at: at, stems: own}; }
        }
    }
    let lines = holders.values();
    if lines.is_empty() { return; }
    let weights = #{};
    for stem in stems { weights[stem] = stem.len() / (1.0 + lines.count(|line| stem in line.stems)); }
    lines = lines.map(|line| line + #{score: line.stems.map(|stem| weights[stem]).sum()});
    lines.sort(|line| 1e-6 * line.line.start - line.score);
    let best = lines[0];
    let share = best.stems.len() / float(stems.len());
    // A line that is still being written is no rival of the finished one.
    let rivals = lines.skip(1).filter(|other| other.score > 0.9 * best.score);
    let later = rivals.filter(|other| abs(other.line.box[1] - best.line.box[1]) < 0.03 && other.line.start >= best.line.end
        && other.line.text.starts_with(best.line.text.slice(0, 5)));
    if !later.is_empty() { best = later.max_by(|other| other.line.end - other.line.start); }
    let confidence = if share >= 0.5 { 0.75 } else { 0.45 };
    let is_alone = rivals.len() == later.len();
    #{line: best.line, screen: screens[best.at], share: share, confidence: confidence * if is_alone { 1.0 } else { 0.55 }}
}

// The match of `pattern` that is nearest to the anchor in reading order, or the only one.
fn value_of_kind(pattern, anchor, screens) {
    let holding = |lines| lines.filter(|line| has_match(pattern, line.text));
    let finding = |line, confidence| quoted(regex_find(pattern, line.text)[0].trim(), line, confidence);
    let near = if anchor != () { holding.call(anchor.screen.lines) } else { [] };
    if !near.is_empty() {
        let distance = |line| {
            let down = if share_row(line, anchor.line) { 0.0 } else { line.box[1] - anchor.line.box[1] };
            let across = if share_column(line, anchor.line) { 0.0 } else { abs(line.box[0] - anchor.line.box[0]) };
            max(down, -3 * down) + 0.1 * across + 0.01 * abs(line.start - anchor.line.start)
        };
        let least = if near.len() == 1 { 0.65 } else { 0.0 };
        return finding.call(near.min_by(distance), max(anchor.confidence + 0.1, least));
    }
    let with_one = screens.filter(|screen| has_match(pattern, text_of_lines(screen.lines)));
    let lines = holding.call(with_one.take(50).flat_map(|screen| screen.lines));
    if lines.is_empty() { return; }
    let values = lines.map(|line| words_in(regex_find(pattern, line.text)[0]).join(""));
    // Readings of one value differ, so the commonest is taken.
    let commonest = values.max_by(|value| 100 * values.count(|other| other == value) + value.len());
    let share = values.count(|value| commonest.contains(value)) / float(values.len());
    finding.call(lines[values.index_of(commonest)], max(0.8 * share, NOT_STATED))
}

fn title_asked_for(anchor, screens) {
    let is_anchored = (anchor?.confidence ?? 0) >= 0.45;
    let headings = (if is_anchored { [anchor.screen] } else { screens }).map(|screen| heading_of(screen));
    headings = headings.filter(|heading| heading != ());
    if headings.is_empty() { return; }
    let best = headings.max_by(|heading| heading.confidence * heading.size);
    let rivals = headings.count(|other| !best.text.contains(other.text) && other.size > 0.7 * best.size);
    quoted(best.text, best, best.confidence * if rivals == 0 { 0.9 } else { 0.45 })
}

// The rest of the anchor's line or, if the question has all its words, what stands beside or under it.
fn value_at_anchor(question, anchor) {
    let asked = words_in(question).map(|word| word.slice(0, 5));
    let is_asked = |text| words_in(text).all(|word| word.slice(0, 5) in asked);
    let side = SIDES.keys().find(|side| has_match(SIDES[side], question));
    let line = anchor.line;
    if side == () && !is_asked.call(line.text) {
        let labelled = regex_find(#"^([^:]+):\s+(\S.*)$"#, line.text);
        if labelled != () && is_asked.call(labelled[1]) { return quoted(labelled[2], line, anchor.confidence + 0.1); }
        // To share words with a question is not yet to answer it.
        return quoted(line.text, line, 0.6 * anchor.confidence);
    }
    let beside = if side == () { neighbours(line, anchor.screen, "beside").take(1) } else { [] };
    let lines = if beside.is_empty() { neighbours(line, anchor.screen, side ?? "under") } else { beside };
    if lines.is_empty() { lines = neighbours(line, anchor.screen, "above").take(if side == () { 1 } else { 0 }); }
    if lines.is_empty() { return; }
    // A heading has all its bullets under it.
    let is_heading = side != "above" && heading_of(anchor.screen)?.text == line.text;
    let value = lines.take(if is_heading { 8 } else { 1 });
    quoted(value.map(|own| own.text).join("; "), joined_lines([line] + value), anchor.confidence * 0.9)
}

// For a question whose words do not tell which line is meant. The VLM proposes, and only what was read is quoted.
fn answer_by_sight(question, screens, anchor) {
    let is_narrow = screens.len() <= 3;
    let screen = if is_narrow {
        screens.max_by(|screen| text_of_lines(screen.lines).len() * (screen.end - screen.start + 0.1))
    } else {
        anchor?.screen ?? likeliest_screen(question, screens)
    };
    let all = joined_lines(screen.lines);
    let asks_to_read = has_match(ASKS_TO_READ, question);
    if is_narrow && asks_to_read && all.text.len() <= BRIEF_SCREEN && screen.lines.len() <= 3 {
        return quoted(all.text, all, 0.75);
    }
    let reply = vlm_query(`${question} Answer with the text in the picture.`, get_frame_at(screen.time), 32);
    let asked = words_in(question);
    let proposed = words_in(reply).filter(|word| !(word in asked));
    let backing = |line| words_in(line.text).filter(|word| word in proposed).join("").len();
    let is_backed = |line| backing.call(line) >= max(2, 0.4 * words_in(line.text).join("").len());
    let lines = screen.lines.filter(is_backed).sort(|line| -backing.call(line)).unique();
    if !lines.is_empty() {
        let chosen = joined_lines(screen.lines.filter(|line| line in lines.take(2)).take(2));
        return quoted(chosen.text, chosen, if is_narrow { 0.6 } else { 0.3 });
    }
    if is_narrow && asks_to_read { quoted(all.text, all, if all.text.len() <= QUOTE_LENGTH { 0.45 } else { 0.25 }) }
}

fn likeliest_screen(question, screens) {
    let curve = score_frames(question, screens[0].start, screens[-1].end);
    let time = curve.max_by(|point| point.probability)?.time ?? screens[0].time;
    screens.min_by(|screen| max(screen.start - time, time - screen.end))
}
