
// A finding is an answer with its evidence, the chance that it is right, and a note for the user.

const SURE = 0.5;
const WORTH_SAYING = 0.3; // Anything less does not overrule "it is not there".

fn finding_of(answer, spans, confidence) {
    let evidence = spans.map(|item| as_span(item)).map(|span| [span.start, span.end]);
    #{answer: answer, evidence: evidence, confidence: round(confidence, 2), note: ()}
}

fn no_finding(note) {
    #{answer: (), evidence: [], confidence: 0.0, note: note}
}

fn not_seen(subject, part) {
    no_finding(`I looked for "${subject}" in the pictures ${part_in_words(part)}.`)
}

fn odds_of(probability) {
    let bounded = min(max(probability, 0.0001), 0.9999);
    ln(bounded / (1.0 - bounded))
}

fn chance_of(log_odds) {
    1.0 / (1.0 + exp(-1.0 * log_odds))
}

// A range with both its ends, inside the video.
fn part_between(start, end) {
    let duration = get_video_info().duration;
    let part = #{start: clamp(float(start ?? 0), 0.0, duration), end: clamp(float(end ?? duration), 0.0, duration)};
    part + #{duration: part.end - part.start, is_whole: part.end - part.start >= duration}
}

fn span_in_words(span) {
    let ends = [format_time(span.start), format_time(span.end)];
    ends.unique().join("-")
}

fn part_in_words(part) {
    if part.is_whole { "of the whole video" } else { `at ${span_in_words(part)}` }
}

fn better_answer(first, second, weight) {
    let second = second + #{confidence: round(second.confidence * weight, 2)};
    if first.answer == () && second.answer == () {
        return no_finding([first.note, second.note].filter(|note| note != ()).unique().join(" "));
    }
    let to_beat = if first.answer == () { WORTH_SAYING } else { first.confidence };
    if second.answer != () && second.confidence > to_beat { second } else { first }
}

// The place among the options of the one that a finding names, if it names one.
fn option_named(found, options) {
    if found.answer == () { return (); }
    if options.contains(found.answer) { return options.index_of(found.answer); }
    if type_of(found.answer) != "string" { return nearest_option(found.answer, options); }
    let is_inside = |time| found.evidence.any(|span| span[0] - 1 <= time && time <= span[1] + 1);
    let timed = (0..options.len()).filter(|i| {
        let time = regex_find(#"\d+(?::\d\d)+"#, options[i]);
        time != () && is_inside.call(parse_time(time[0]))
    });
    if timed.len() == 1 { return timed[0]; }
    let words_of = |text| regex_find_all(#"\w+"#, text.to_lower()).map(|word| word[0]);
    let said = words_of.call(found.answer);
    let shares = options.map(|option| {
        let words = words_of.call(option);
        words.count(|word| said.contains(word)) / max(words.len(), 1).to_float()
    });
    let best = shares.max();
    if best > 0.5 && shares.count(|share| share == best) == 1 { shares.index_of(best) }
}

fn answer_with_option(question, options, found) {
    let named = option_named(found, options);
    if named != () && (found.confidence >= SURE || options.contains(found.answer) || get_video_info().width == 0) {
        return found + #{answer: options[named]};
    }
    if get_video_info().width == 0 {
        let heard = options.map(|option| spans_said(option));
        let best = (0..options.len()).collect().max_by(|i| heard[i].confidence);
        let confidence = max(0.4 * heard[best].confidence, 1.0 / options.len());
        return finding_of(options[best], heard[best].evidence, confidence) + #{note: found.note};
    }
    let span = found.evidence.get(0) ?? [];
    let quoted = if named == () && type_of(found.answer) == "string" { `${found.answer}${"\n"}` } else { "" };
    let chances = weigh_options(quoted + question, (), options, part_between(span.get(0), span.get(1)));
    if named != () {
        chances.probabilities = chances.probabilities.map(|p| p * (1.0 - found.confidence));
        chances.probabilities[named] += found.confidence;
    }
    likeliest_option(options, chances)
}
