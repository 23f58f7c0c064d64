
// Where something is on screen. A probability alone cannot tell: what is small or oddly named gets a
// low one. So search proposes, and the VLM decides what is in doubt.

const GOOD = 0.5;
const LIKELY = 0.25;
const HOPELESS = 0.02;
const UNRELATED = 0.004; // About the most that a picture of something quite different gets.
const STEEP_RISE = 5; // In log odds. A small thing is never likely, but its shot is far less so without it.

const LONG_SHOT = 12; // Seconds. In a longer shot, things come and go.
const CLOSER_LOOKS = 3; // So many long shots get more frames than the index has.

fn as_span(item) {
    if type_of(item) == "array" { return #{start: item[0], end: item[1]}; }
    if type_of(item) != "map" { return #{start: item, end: item}; }
    item + #{start: item.start ?? item.time, end: item.end ?? item.stop ?? item.time}
}

fn merge_spans(spans, gap) {
    let merged = [];
    for span in spans.map(|item| as_span(item)).sort(|span| span.start) {
        if merged.is_empty() || span.start - merged[-1].end > gap {
            merged.push(span);
        } else {
            let last = merged[-1];
            let fields = if (span.score ?? -1) > (last.score ?? -1) { span } else { last };
            merged[-1] = fields + #{start: last.start, end: max(last.end, span.end)};
            if "duration" in fields { merged[-1].duration = round(merged[-1].end - last.start, 6); }
        }
    }
    merged
}

// How far the log odds are above an unrelated picture's. Probabilities near 0 or 1 hide what these show.
fn strength(hit) {
    let log_odds = |p| ln(p / (1.0 - p));
    log_odds.call(min(max(hit.probability, 0.0001), 0.9999)) - log_odds.call(UNRELATED)
}

// A small VLM is slow to say yes to the first question, and quick to say it to the second.
fn clearly_shows(subject, time) {
    is_yes(vlm_query(`Does this picture show ${subject}? Answer yes or no.`, get_frame_at(time)))
}

fn seems_to_show(subject, time) {
    is_yes(vlm_query(`Is there ${subject} in the image? Answer yes or no.`, get_frame_at(time)))
}

fn is_believable(subject, best, is_present) {
    let is_likely = best.probability >= LIKELY || (best.rise ?? 0) >= STEEP_RISE;
    best.probability >= GOOD || best.probability >= HOPELESS && (
        is_present && is_likely
        || clearly_shows(subject, best.time)
        || (is_present || is_likely) && seems_to_show(subject, best.time))
}

fn find_spans(subject, is_present) {
    let shots = get_shots();
    let hits = search_in_shots(subject, #{n: 200, window: LONG_SHOT}).sort(|hit| -hit.probability);
    let contenders = hits.filter(|hit| strength(hit) >= min(strength(hits[0]), 0.3 * strength(hits[0])));
    let is_long = |hit| shots[hit.shot_id].duration > LONG_SHOT;
    let candidates = contenders.filter(|hit| !is_long.call(hit));
    for (id, rank) in contenders.filter(is_long).map(|hit| hit.shot_id).unique() {
        candidates += stretches_in(shots[id], subject, rank < CLOSER_LOOKS);
    }
    candidates.sort(|span| -span.probability);
    if candidates.is_empty() || !is_believable(subject, candidates[0], is_present) {
        return [];
    }
    let found = candidates.take(1);
    for span in candidates.skip(1) {
        if is_another(subject, span, found) { found.push(span); }
    }
    merge_spans(found.map(|span| #{start: span.start, end: span.end, score: span.score, probability: span.probability, time: span.time}), 0)
}

// The weaker a span is beside the best, the more it must look like one that was accepted.
fn is_another(subject, span, found) {
    let share = strength(span) / strength(found[0]);
    if share < 0.3 { return false; }
    // Inside one shot every frame looks like every other, so only the VLM can tell.
    if "middle" in span {
        // About a near miss it tosses a coin, so a weak span must pass on more frames.
        let quarter = (span.end - span.start) / 4.0;
        let times = if share >= 0.7 { [span.middle] } else { [span.middle, span.start + quarter, span.end - quarter] };
        return share >= 0.9 || times.all(|time| clearly_shows(subject, time)) && seems_to_show(subject, span.middle);
    }
    let accepted = found.take(32).map(|other| get_frame_at(other.time));
    if score_frames(accepted, [get_frame_at(span.time)])[0].probability >= GOOD {
        share >= 0.65 || seems_to_show(subject, span.time)
    } else {
        share >= 0.7 && clearly_shows(subject, span.time)
    }
}

// The parts of a long shot in which the subject is likely.
fn stretches_in(shot, subject, looks_closer) {
    let curve = score_frames(subject, shot.start, shot.end);
    if looks_closer {
        curve += score_frames(subject, zoom(shot, 0, min(int(shot.duration), 64)));
    }
    curve.sort(|point| point.time);
    let peak = curve.max_by(|point| point.probability);
    if peak.probability < HOPELESS { return []; }
    let low = curve.map(|point| strength(point)).min();
    let level = low + 0.55 * (strength(peak) - low);
    let dim = curve.filter(|point| strength(point) < level).sort(|point| point.probability);
    // What stays in view scores unevenly too.
    if low >= 0.4 * strength(peak) || seems_to_show(subject, dim[div(dim.len(), 2)].time) && clearly_shows(subject, dim[div(dim.len(), 2)].time) {
        return [#{start: shot.start, end: shot.end, score: peak.score, probability: peak.probability, time: peak.time, middle: peak.time}];
    }

    let stretches = [];
    let run = [];
    for (point, i) in curve {
        if strength(point) >= level { run.push(point); }
        if run.is_empty() || i + 1 < curve.len() && strength(curve[i + 1]) >= level { continue; }
        let before = i - run.len();
        let best = run.max_by(|point| point.probability);
        stretches.push(#{
            start: if before < 0 { shot.start } else { edge(subject, level, run[0].time, curve[before].time) },
            end: if i + 1 == curve.len() { shot.end } else { edge(subject, level, point.time, curve[i + 1].time) },
            score: best.score,
            probability: best.probability,
            rise: strength(best) - low,
            time: best.time,
            middle: run[div(run.len(), 2)].time,
        });
        run = [];
    }
    merge_spans(stretches, 2)
}

// Where the strength crosses `level`, by bisection.
fn edge(subject, level, inside, outside) {
    while abs(inside - outside) > 0.6 {
        let middle = (inside + outside) / 2.0;
        if strength(score_frames(subject, [get_frame_at(middle)])[0]) >= level { inside = middle; } else { outside = middle; }
    }
    round((inside + outside) / 2.0, 2)
}
