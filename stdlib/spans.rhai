
// Where something is on screen. A probability alone cannot tell: what is small or oddly named gets a
// low one. So search proposes, and the VLM decides what is in doubt.

const GOOD = 0.5;
const PLAIN = 0.85; // The VLM need not be asked.
const HOPELESS = 0.005;
const UNRELATED = 0.004; // About the most that a picture of something quite different gets.

const LONG_SHOT = 12; // Seconds. In a longer shot, things come and go.
const MOST_SPANS = 200;
const CLOSER_LOOKS = 3; // So many long shots get more frames than the index has.

fn as_span(item) {
    if type_of(item) == "array" {
        return #{start: item[0], end: item[1]} + if type_of(item.get(2)) == "string" { #{video: item[2]} } else { #{} };
    }
    if type_of(item) != "map" { return #{start: item, end: item}; }
    item + #{start: item.start ?? item.time, end: item.end ?? item.stop ?? item.time}
}

fn merge_spans(spans, gap) {
    let merged = [];
    for span in spans.map(|item| as_span(item)).sort(|span| [str(span.video), span.start]) {
        if merged.is_empty() || span.video != merged[-1].video || span.start - merged[-1].end > gap {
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
    odds_of(hit.probability) - odds_of(UNRELATED)
}

fn seems_to_show(subject, time) {
    sight_of(subject, get_frame_at(time)) > 0
}

fn clearly_shows(subject, time) {
    sight_of(subject, get_frame_at(time)) > 1
}

fn belief_at(subject, point) {
    belief_in(subject, #{frame: get_frame_at(point.time), probability: point.probability})
}

fn find_spans(subject, is_present) {
    search_spans(subject, part_between((), ()), is_present).spans
}

// `spans`, and the `confidence` that they are right.
fn search_spans(subject, part, is_present) {
    let shots = get_shots();
    let hits = search_in_shots(subject, 200, part.start, part.end, #{window: LONG_SHOT}).sort(|hit| -hit.probability);
    if hits.is_empty() { return #{spans: [], confidence: 0.5}; }
    let contenders = hits.filter(|hit| strength(hit) >= min(strength(hits[0]), 0.3 * strength(hits[0])));
    // In a short video each shot is worth a closer look, if the index's one frame of it shows nothing.
    let is_unclear = part.duration <= SHORT_PART && hits[0].probability < GOOD;
    let is_long = |hit| shots[hit.shot_id].duration > LONG_SHOT || shots.len() == 1 || is_unclear;
    let candidates = contenders.filter(|hit| !is_long.call(hit));
    for (id, rank) in contenders.filter(is_long).map(|hit| hit.shot_id).unique() {
        let inside = part_between(max(shots[id].start, part.start), min(shots[id].end, part.end));
        candidates += stretches_in(inside, subject, rank < CLOSER_LOOKS);
    }
    candidates.sort(|span| -span.probability);
    let belief = if candidates.is_empty() { -9.0 } else if candidates[0].probability >= PLAIN { 3.0 } else { belief_at(subject, candidates[0]) };
    if belief < if is_present { -1.5 } else { -0.5 } { return #{spans: [], confidence: chance_of(-belief)}; }
    let found = candidates.take(1);
    for span in candidates.skip(1).take(MOST_SPANS) {
        if is_another(subject, span, found) { found.push(span); }
    }
    let spans = found.map(|span| #{start: span.start, end: span.end, score: span.score, probability: span.probability, time: span.time});
    // Edges inside a shot are far less certain than cuts.
    #{spans: merge_spans(spans, 0), confidence: chance_of(belief) * if "middle" in found[0] { 0.55 } else { 0.92 }}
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
        return share >= 0.9 || times.all(|time| clearly_shows(subject, time));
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
    let curve = score_frames(subject, shot.start, shot.end).filter(|point| point.time >= shot.start && point.time <= shot.end);
    if looks_closer || curve.is_empty() {
        curve += score_frames(subject, get_frames(shot.start, shot.end, clamp(ceil(shot.duration), if shot.duration > 4 { 8 } else { 4 }, 48)));
    }
    curve.sort(|point| point.time);
    let peak = curve.max_by(|point| point.probability);
    if peak.probability < HOPELESS { return []; }
    let low = curve.map(|point| strength(point)).min();
    let level = low + 0.55 * (strength(peak) - low);
    let dim = curve.filter(|point| strength(point) < level).sort(|point| point.probability);
    // What stays in view scores unevenly too.
    if low >= 0.4 * strength(peak) || dim.is_empty() || clearly_shows(subject, dim[div(dim.len(), 2)].time) {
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
