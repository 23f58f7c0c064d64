
// The part of the video that a question is about.

const AN_EDGE = 5; // Seconds at most, for "at the start" and "at the end".
const NEXT_TO = 6; // Seconds at most, for "after" and "before".
const INSTANCES = ["first", "second", "third"];

fn find_part(place, what, reach) {
    let duration = get_video_info().duration;
    let found = switch place {
        "time" => stated_part(what, duration),
        "start" | "end" => edge_part(place, duration),
        "middle" => #{start: duration / 2.0, end: duration / 2.0, confidence: 1.0},
        "first" | "second" | "third" | "last" => instance_part(place, what, duration),
        "after" | "before" | "during" => anchored_part(place, what, duration),
        _ => throw `"${place}" is no place; see the list under find_part`,
    };
    if found.note != () { return found; }
    let before = if place == "after" { 0 } else { reach };
    let after = if place == "before" { 0 } else { reach };
    #{start: max(found.start - before, 0.0), end: min(found.end + after, duration), confidence: found.confidence}
}

fn stated_part(times, duration) {
    let ends = if type_of(times) == "array" { times } else { [times, times] };
    let seconds = ends.map(|time| if time == () { duration } else if time < 0 { max(duration + time, 0.0) } else { float(time) });
    if seconds[0] > duration + 1 {
        return #{note: `The video ends at ${format_time(duration)}, before ${format_time(seconds[0])}.`};
    }
    #{start: min(seconds[0], duration), end: seconds[1], confidence: 1.0}
}

fn edge_part(place, duration) {
    let length = min(AN_EDGE, duration / 5.0);
    // A shot of a few frames is a leader, or what was left of the next.
    let shots = if get_video_info().width == 0 { [] } else { get_shots().filter(|shot| shot.duration >= 0.5) };
    let shot = (if place == "start" { shots.get(0) } else { shots.get(-1) }) ?? #{start: 0.0, end: duration};
    let span = if place == "start" { [shot.start, min(shot.end, shot.start + length)] } else { [max(shot.start, shot.end - length), shot.end] };
    #{start: span[0], end: span[1] - 0.01, confidence: 1.0}
}

fn instance_part(place, subject, duration) {
    if subject == () {
        if place == "first" || place == "last" { return edge_part(if place == "first" { "start" } else { "end" }, duration); }
        return nth_part(place, get_shots(), 0.7) ?? #{note: `The video has no ${place} shot.`};
    }
    let whole = part_between((), ());
    let kind = detectable(subject);
    let seen = if kind != () && is_watched(whole) && can_follow(whole) {
        #{spans: followed(subject, kind, whole), confidence: 0.9}
    } else {
        sightings(subject, whole, true)
    };
    if seen.spans.is_empty() { return #{note: not_seen(subject, whole).note}; }
    nth_part(place, seen.spans, max(seen.confidence, 0.7)) ?? #{note: `I found ${seen.spans.len()} of "${subject}", and so no ${place}.`}
}

fn nth_part(place, spans, confidence) {
    let span = spans.get(INSTANCES.index_of(place));
    if span != () { #{start: span.start, end: max(span.start, span.end - 0.01), confidence: confidence} }
}

// Whether reading all the screen text is done, or quick, or likely to be worth the wait.
fn is_worth_reading() {
    let info = get_video_info();
    if info.width == 0 { return false; }
    if has_text_track() || info.duration <= 30 { return true; }
    let screens = search_in_shots("a presentation slide or a computer screen with text", 200).filter(|hit| hit.probability >= 0.1);
    screens.len() >= 200 || screens.map(|hit| hit.end - hit.start).sum() >= 0.1 * info.duration
}

// When something is first seen, said or written: `start, end, confidence`.
fn locate_anchor(anchor) {
    let quotation = regex_find(#"["“„«]([^"”“»]+)["”“»]?"#, anchor);
    let phrase = (quotation?[1] ?? anchor).strip(" \"'“”‘’„«»");
    let is_quoted = phrase != anchor;
    let names_screen = has_match(IS_A_SCREEN, if is_quoted { anchor.split(phrase).join(" ") } else { anchor });
    let info = get_video_info();
    let first_of = |found| if found.answer != () { #{start: found.evidence[0][0], end: found.evidence[0][1], confidence: found.confidence} };
    let is_sentence = phrase.split(" ").len() >= 4;
    // A word or two that are said may as well be a slide's title.
    if info.subtitle_source != () && (is_sentence || is_quoted && !has_text_track()) {
        let said = find_times(phrase_pattern(phrase, true)).get(0);
        if said != () { return #{start: said.time, end: said.end, confidence: 0.95}; }
    }
    let looks_first = info.width > 0 && (is_sentence || !has_text_track()) && !names_screen;
    let plain = if looks_first { plain_shot_of(phrase) };
    if plain != () { return plain; }
    let candidates = [];
    if info.width > 0 && (names_screen || is_worth_reading()) {
        let title = regex_find(#"["“„«'‘]([^"”“»'’]+)"#, anchor)?[1] ?? regex_find(#"(?i)^(?:the )?(.*?)(?: slide)?$"#, phrase)[1];
        let slide = ();
        if names_screen || is_quoted {
            slide = slides_titled(title).get(0);
        } else {
            // That it is a title is only a guess, which can be dropped where no model reads text.
            try { slide = slides_titled(title).get(0); } catch {}
        }
        if slide != () { return as_span(slide) + #{confidence: 0.95}; }
        if is_quoted { candidates.push(first_of.call(spans_written(title))); }
    }
    if info.width > 0 && candidates.all(|found| (found?.confidence ?? 0) < 0.8) {
        candidates.push(plainest_sighting(phrase));
    }
    if info.has_audio || info.subtitle_source != () {
        if candidates.all(|found| (found?.confidence ?? 0) < SURE) { candidates.push(first_of.call(spans_said(phrase))); }
    }
    candidates = candidates.filter(|found| found != ());
    if !candidates.is_empty() { candidates.max_by(|found| found.confidence) }
}

// In edited footage, search alone often finds the shot.
fn plain_shot_of(subject) {
    let hit = search_in_shots(subject, 5).max_by(|hit| hit.probability);
    let shot = get_shots()[hit.shot_id];
    if hit.probability >= GOOD && shot.duration <= LONG_SHOT && get_video_info().n_shots > 1 {
        #{start: shot.start, end: shot.end, time: hit.time, confidence: hit.probability}
    }
}

fn plainest_sighting(subject) {
    let plain = plain_shot_of(subject);
    if plain != () { return plain; }
    let seen = sightings(subject, part_between((), ()), true);
    if !seen.spans.is_empty() { seen.spans.max_by(|span| span.probability ?? 0) + #{confidence: seen.confidence} }
}

fn anchored_part(place, anchor, duration) {
    let found = locate_anchor(anchor);
    if found == () { return #{note: `I looked for "${anchor.strip("\"")}" in the whole video.`}; }
    let confidence = min(1.0, 0.4 + 0.7 * found.confidence);
    if place == "during" { return #{start: found.start, end: max(found.start, found.end - 0.01), confidence: confidence}; }
    let is_after = place == "after";
    let edge = if is_after { found.end } else { found.start };
    if is_after && edge > duration - 0.5 || !is_after && edge < 0.5 {
        // What fills its shot is an action there, and its best frame the nearest thing to a time.
        if found.time == () || get_video_info().n_shots > 1 {
            return #{note: `Nothing comes ${place} "${anchor.strip("\"")}", which is at ${span_in_words(found)}.`};
        }
        edge = found.time;
        confidence *= 0.7;
    }
    let inside = if is_after { edge + 0.5 } else { edge - 0.5 };
    let shot = if get_video_info().width > 0 { get_shots(inside, inside).get(0) } ?? #{start: 0.0, end: duration};
    let span = if is_after { [max(edge, shot.start), min(shot.end, edge + NEXT_TO)] } else { [max(shot.start, edge - NEXT_TO), min(edge, shot.end)] };
    #{start: span[0], end: max(span[0], span[1] - 0.01), confidence: confidence}
}
