
// Whether a frame shows something. Search knows what a picture is of, and overlooks what is small in it. The VLM sees
// more, and is easily led. Together they do better than either.

// The weights are rounded from a logistic regression on 74 model-labelled things in eight clips, half of them absent.
const YES_WEIGHT = 1.5;
const CONTROL_WEIGHT = -0.7;
const SEARCH_WEIGHT = 0.5;
const DETECTOR_WEIGHT = 2.0; // Not fitted.
const SHORT_PART = 20; // Seconds. The index has too few frames to choose from in so short a part.

fn yes_odds(question, frame) {
    odds_of(vlm_choose(question, ["yes", "no"], frame).probabilities[0])
}

fn indefinite(subject) {
    let bare = regex_find(#"(?is)^(?:(?:the|this|that|these|those|his|her|its|their|any|some) )?(.*)"#, subject)[1];
    if has_match(#"(?i)^(?:an? |(?:some|any)\w|two |three )"#, bare) { return bare; }
    if has_match("^[aeiou]", bare) { `an ${bare}` } else { `a ${bare}` }
}

// Log odds by the VLM alone. Of some frames it says yes to anything, which a question about something unlikely shows.
fn sight_of(subject, frame) {
    let odds = yes_odds(`Is there ${indefinite(subject)} in the image?`, frame);
    if abs(odds) > 4 { return odds; }
    YES_WEIGHT * odds + CONTROL_WEIGHT * yes_odds("Is there a kangaroo in the image?", frame) - 1.7
}

// Log odds. `view` has a `frame` and its search `probability`.
fn belief_in(subject, view) {
    with_detector(subject, view.frame, sight_of(subject, view.frame) + SEARCH_WEIGHT * (odds_of(view.probability) + 1.5))
}

// The detector settles a doubtful `belief` in a thing that it knows.
fn with_detector(subject, frame, belief) {
    let kind = detectable(subject);
    // The detector misses people in the dark or from close by, where the VLM seldom errs.
    if kind == () || kind.labels == ["person"] || abs(belief) > 2 { return belief; }
    if detect_objects(frame, kind.labels).is_empty() { return belief - DETECTOR_WEIGHT; }
    belief + if kind.is_exact && !kind.has_clause { DETECTOR_WEIGHT } else { 0.0 }
}

// The frames that are likeliest to show it, from different moments, best first: `frame, time, probability`.
fn best_views(subject, part, count) {
    let curve = score_frames(subject, part.start, part.end).filter(|point| point.time >= part.start && point.time <= part.end);
    if curve.len() < 24 && curve.count(|point| point.probability >= GOOD) < count {
        curve += score_frames(subject, get_frames(part.start, part.end, clamp(ceil(2 * part.duration), 1, 16)));
    }
    let apart = min(part.duration / (2.0 * count), 3.0);
    let views = [];
    for point in curve.sort(|point| -point.probability) {
        if views.len() == count { break; }
        if views.all(|view| abs(view.time - point.time) > apart) { views.push(point + #{frame: get_frame_at(point.time)}); }
    }
    views
}

// The views that may show it, the most believable first, which has a `belief`. It stops at one that is plain.
fn look_for(subject, part, count) {
    let views = best_views(subject, part, count);
    let seen = [];
    for view in views {
        let belief = belief_in(subject, view);
        if belief >= 0 { return [view + #{belief: belief}] + views.skip(seen.len() + 1); }
        seen.push(view + #{belief: belief});
        if belief < -3 { break; }
    }
    seen.sort(|view| -view.belief)
}
