
// When, whether, and in what order.

fn refuse_how(how, choices) {
    throw `"${how}" is not one of ${choices.map(|choice| `"${choice}"`).join(", ")}`;
}

// Every stretch that shows the subject, by the detector where that knows it and is quick, and else by search.
fn sightings(subject, part, is_present) {
    let kind = detectable(subject);
    if kind != () && can_follow(part) && (!kind.has_clause || is_watched(part)) {
        let things = followed(subject ?? "a person", kind, part);
        if !things.is_empty() || kind.is_exact && is_watched(part) {
            return #{spans: merge_spans(things.map(|thing| [thing.start, thing.end]), 1), confidence: if kind.is_exact && !kind.has_clause { 0.9 } else { 0.7 }};
        }
    }
    search_spans(subject ?? "a person", part, is_present)
}

fn within_part(found, part) {
    if found.answer == () || part.is_whole { return found; }
    let inside = found.evidence.filter(|span| span[1] >= part.start && span[0] <= part.end);
    if inside.is_empty() { return no_finding(`It is there only outside ${span_in_words(part)}.`); }
    found + #{evidence: inside, count: if inside == found.evidence { found.count } else { inside.len() }}
}

fn gaps_between(spans, part) {
    let starts = [part.start] + spans.map(|span| span.end);
    let ends = spans.map(|span| span.start) + [part.end];
    starts.map(|start, i| #{start: start, end: ends[i]}).filter(|gap| gap.end - gap.start >= 1)
}

fn is_always_there(subject, part) {
    get_frames(part.start, part.end, 3).all(|frame| seems_to_show(subject, frame.time))
}

fn answer_when(subject, how, start, end) {
    let part = part_between(start, end);
    let timed = |spans, confidence| finding_of(spans.map(|span| span_in_words(span)).join(", "), spans, confidence);
    switch how {
        "said" => within_part(spans_said(subject), part),
        "written" => within_part(spans_written(subject), part),
        "named" => {
            let found = if is_worth_reading() { spans_written(subject) } else { no_finding(()) };
            if get_video_info().subtitle_source != () { found = better_answer(found, spans_said(subject), 1); }
            within_part(found, part)
        }
        "seen" => {
            let seen = sightings(subject, part, false);
            if seen.spans.is_empty() { return not_seen(subject, part); }
            // To search, an action looks much like the rest of its shot. All of the video is then no answer.
            let fills_video = seen.spans[0].end - seen.spans[0].start > 0.9 * get_video_info().duration;
            if fills_video && (detectable(subject)?.has_clause ?? true) {
                return timed.call(find_moments(subject, 1), 0.3) + #{note: "Something like it is in view throughout. This is the likeliest moment."};
            }
            timed.call(seen.spans, seen.confidence)
        }
        "absent" => {
            // "When is the room empty?" names what is always there, and not who is missing from it.
            for name in if detectable(subject) == () { [subject, ()] } else { [subject] } {
                let seen = sightings(name, part, true);
                let gaps = gaps_between(seen.spans, part);
                let is_scenery = name != () && detectable(name) == () && is_watched(part) && (seen.spans.is_empty() || is_always_there(name, part));
                if !gaps.is_empty() && !is_scenery { return timed.call(gaps, seen.confidence); }
            }
            no_finding(`"${subject ?? "Someone"}" is in view all the time.`)
        }
        _ => refuse_how(how, ["seen", "absent", "said", "written", "named"]),
    }
}

fn yes_or_no(log_odds, evidence) {
    finding_of(if log_odds >= 0 { "yes" } else { "no" }, evidence, 0.92 * chance_of(abs(log_odds)) - 0.08)
}

fn answer_whether(subject, how, question, start, end) {
    let part = part_between(start, end);
    switch how {
        "seen" => is_ever_seen(subject, question, part),
        "so" => is_it_so(subject, question ?? throw "there is no question to put", part),
        "said" | "written" => {
            let found = within_part(if how == "said" { spans_said(subject) } else { spans_written(subject) }, part);
            if found.answer != () { return found + #{answer: "yes", note: found.answer}; }
            // A word is there or it is not. A claim may have been made in other words.
            finding_of("no", [], if subject.split(" ").len() <= 3 { 0.8 } else { 0.4 }) + #{note: found.note}
        }
        _ => refuse_how(how, ["seen", "so", "said", "written"]),
    }
}

fn is_ever_seen(subject, question, part) {
    let kind = detectable(subject);
    let wanted = numbers_in(subject).get(0) ?? 1;
    if kind != () && wanted > 1 {
        let most = most_at_once(subject, kind, part);
        return most + #{answer: if most.answer >= wanted { "yes" } else { "no" }, note: `The most at once is ${most.answer}.`};
    }
    let no = |found| found + #{evidence: [], note: not_seen(subject, part).note};
    let is_plain = kind != () && kind.is_exact && !kind.has_clause;
    if is_plain {
        for view in best_views(subject, part, 2) {
            if !detect_objects(view.frame, kind.labels).is_empty() { return finding_of("yes", [view.time], 0.93); }
        }
        if part.duration > 2 && is_watched(part) && can_follow(part) {
            let things = followed(subject, kind, part);
            return if things.is_empty() { no.call(finding_of("no", [], 0.9)) } else { finding_of("yes", things, 0.85) };
        }
    }
    let view = look_for(subject, part, 2)[0];
    // The VLM says yes to a long description of which only a part is there.
    let log_odds = view.belief - if words_in(subject).len() > 3 { 1.0 } else { 0.0 };
    if question != () && abs(log_odds) < 2 { log_odds += 0.5 * yes_odds(question, view.frame); }
    let found = yes_or_no(log_odds, [view.time]);
    if log_odds >= 0 { found } else { no.call(found) }
}

fn is_it_so(subject, question, part) {
    let views = views_of(subject, question, part);
    if views.is_empty() { return not_seen(subject, part); }
    let odds = views.map(|view| yes_odds(question, view.frame));
    yes_or_no(odds.sum() / odds.len(), views.map(|view| view.time))
}

fn steps_of(option) {
    let separator = ["->", "→", ";", ", then ", " then ", ","].find(|separator| option.contains(separator)) ?? ";";
    option.split(separator).map(|step| step.strip(" .?-")).filter(|step| step != "")
}

// "A red car or a white one" are two cars.
fn alternatives(things) {
    let pieces = things.flat_map(|thing| regex_find_all(#"(?i)(.+?)(?:,| or | vs\.? |;|->|→|$)"#, thing));
    let named = pieces.map(|piece| piece[1].strip(" .?")).filter(|piece| piece != "");
    let noun = (named.get(0) ?? "").split(" ")[-1];
    named.map(|thing| if thing.ends_with(" one") { thing.slice(0, thing.len() - 3) + noun } else { thing })
}

// `event, start, end, confidence`, or nothing.
fn appearance_of(event, which) {
    let pick = |spans| if which == "last" { spans[-1] } else { spans[0] };
    let seen = if get_video_info().width > 0 { sightings(event, part_between((), ()), true) };
    if seen != () && !seen.spans.is_empty() && (seen.confidence >= SURE || get_video_info().subtitle_source == ()) {
        return pick.call(seen.spans) + #{event: event, confidence: seen.confidence};
    }
    let named = answer_when(event, if seen == () { "said" } else { "named" }, (), ());
    if named.answer != () && named.confidence >= SURE { return as_span(pick.call(named.evidence)) + #{event: event, confidence: named.confidence}; }
    if seen != () && !seen.spans.is_empty() { pick.call(seen.spans) + #{event: event, confidence: seen.confidence} }
}

// Actions in one shot fill it alike. Each is then placed where it leads the other by most.
fn by_contrast(pair) {
    let part = part_between(min(pair[0].start, pair[1].start), max(pair[0].end, pair[1].end));
    let frames = get_frames(part.start, part.end, clamp(ceil(2 * part.duration), 4, 24));
    let curves = pair.map(|one| score_frames(one.event, frames).map(|frame| odds_of(frame.probability)));
    let leads = frames.map(|frame, i| #{time: frame.time, lead: curves[0][i] - curves[1][i]});
    let times = [leads.max_by(|point| point.lead).time, leads.min_by(|point| point.lead).time];
    pair.map(|one, i| one + #{start: times[i], end: times[i], confidence: min(one.confidence, 0.45)})
}

fn count_inversions(places) {
    let inversions = 0;
    for (place, i) in places { inversions += places.take(i).count(|earlier| earlier > place); }
    inversions
}

fn answer_order(things, which, options) {
    if which != "first" && which != "last" { refuse_how(which, ["first", "last"]); }
    let options = options ?? [];
    let orders = options.map(|option| steps_of(option));
    let is_named = !orders.is_empty() && orders.flatten().all(|step| step.len() > 2);
    let events = if is_named { orders.flatten().unique() } else { alternatives(things) };
    if events.len() < 2 { return no_finding("I could not tell which things to put in order."); }

    let is_sequence = events.len() > 2 && (options.is_empty() && which == "first" || orders.any(|order| order.len() > 1));
    let located = events.map(|event| appearance_of(event, if is_sequence { "first" } else { which }));
    let missing = events.filter(|event, i| located[i] == ());
    if !missing.is_empty() && (options.is_empty() || get_video_info().width == 0) {
        return no_finding(`I looked for "${missing[0]}" in the whole video.`);
    }
    let likeliest = |event| search_in_shots(event, 1)[0] + #{event: event, confidence: 0.3};
    located = located.map(|found, i| found ?? likeliest.call(events[i]));
    if located.len() == 2 && abs(located[0].start - located[1].start) < 0.5 && get_video_info().width > 0 { located = by_contrast(located); }
    located.sort(|found| if which == "last" && !is_sequence { found.end } else { found.start });

    let sequence = located.map(|found| found.event);
    let answer = if is_sequence { sequence.join(", then ") } else if which == "first" { sequence[0] } else { sequence[-1] };
    let most = 0.92;
    if orders.any(|order| order.len() > 1) {
        // Options such as "2 -> 1" count the things in the question's order.
        let named = |step| if is_named { step } else { events.get(int(numbers_in(step).get(0) ?? 0) - 1) };
        let places = orders.map(|order| order.map(|step| sequence.index_of(named.call(step))));
        let misfits = places.map(|order| count_inversions(order));
        answer = options[misfits.index_of(misfits.min())];
        // An order that is none of the options shows that an appearance was missed.
        if misfits.min() > 0 { most = 0.45; }
    }
    let note = located.map(|found| `${format_time(found.start)} ${found.event}`).join("; ");
    finding_of(answer, located, min(most, 0.25 + 0.75 * located.map(|found| found.confidence).min())) + #{note: note}
}
