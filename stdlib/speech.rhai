// Answering from what is said.

const NO_SPEECH = "The video has no subtitles, and no speech was heard in it.";
const QUOTED_RANGE = 60; // Seconds. What is said in a longer range is too much to quote.
const SPEECH_LEEWAY = 8; // Seconds. A time that someone remembers is seldom that of the very sentence.

const ASKS_WHAT_IS_SAID = #"(?ix)\b(?:says?|said|saying|spoken|talk\w*|discuss\w*|words|sentence|line|quote|transcri\w+
    |sag(?:t|te|en)|gesagt|di(?:t|sent|ce|cen|jo|cono|z|zem|sse|to)|detto|zeg(?:t|gen)|gezegd)\b"#;
const NAMES_A_SUBJECT = #"(?ix)\b(?:about|über|sur|sobre|su|over)\ (?:the|[a-z]{4,}|[dl]\w*|his|her|el|[oa]s?)\b
    |\b(?:who|where|when|why|which|how|wer|wo|qui|qui[eé]n|chi|quem|wie)\b"#;

// It transcribes a video that has sound and no cues.
fn has_cues_to_quote() {
    let info = get_video_info();
    if info.subtitle_source == () && info.has_audio { get_track("speech", 0, 0); }
    summarize_subtitles(1) != ""
}

fn answer_from_speech(question, start, end) {
    if !has_cues_to_quote() { return nothing_quoted(NO_SPEECH); }
    let asked = bare_question(question);
    let length = (end ?? get_video_info().duration) - (start ?? 0);
    let wants_all = has_match(ASKS_WHAT_IS_SAID, question) && !has_match(NAMES_A_SUBJECT, asked);
    if (start ?? end) != () && length <= QUOTED_RANGE && wants_all {
        return all_that_is_said(start ?? 0, (start ?? 0) + length);
    }
    let from = if start != () { start - SPEECH_LEEWAY };
    let to = if end != () { end + SPEECH_LEEWAY };
    let best = best_quote(find_answer(asked, (), from, to));
    if best == () {
        return nothing_quoted(`Nothing that is said${range_in_words(start, end)} answers "${asked}"`);
    }
    quoted(best.answer, best, best.confidence)
}

fn all_that_is_said(start, end) {
    let cues = get_subtitles(start, end);
    if cues.is_empty() { cues = get_subtitles(start - 2, end + 2); }
    if cues.is_empty() { return nothing_quoted(`Nothing is said${range_in_words(start, end)}.`); }
    let text = cues.map(|cue| cue.text).join(" ");
    let confidence = if text.len() <= QUOTE_LENGTH { 0.85 } else { 0.45 };
    quoted(text, #{start: cues[0].start, end: cues[-1].end, text: text}, confidence) + #{note: ()}
}

// A finding, with the `count` of times that the phrase is said.
fn spans_said(phrase) {
    if !has_cues_to_quote() { return nothing_quoted(NO_SPEECH) + #{count: 0}; }
    let search = |pattern| find_times(pattern).map(|found| #{start: found.time, end: found.end, text: found.context});
    let found = find_phrase(phrase, search, |text| find_answer(text));
    phrase_finding(found, `"${phrase}" is not said, in those words or in others like them.`)
}
