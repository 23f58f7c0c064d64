
// Whether a frame shows something. Search knows what a picture is of, and overlooks what is small in it. The VLM sees
// more, and is easily led. Together they do better than either.

const VLM_SAY = 1.0;
const SEARCH_SAY = 0.4;
const SHORT_PART = 20; // Seconds. The index has too few frames to choose from in so short a part.

fn yes_odds(question, frame) {
    odds_of(vlm_choose(question, ["yes", "no"], frame).probabilities[0])
}

// Log odds. `view` has a `frame` and its search `probability`.
fn belief_in(subject, view) {
    VLM_SAY * yes_odds(`Does this picture show ${subject}?`, view.frame) + SEARCH_SAY * (odds_of(view.probability) + 2.5)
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

// The best of five overlapping parts of a frame, for what is too small to be seen in the whole.
fn closer_view(subject, view) {
    let corners = [[0, 0], [0.45, 0], [0, 0.45], [0.45, 0.45], [0.225, 0.225]];
    let parts = corners.map(|corner| crop(view.frame, corner + [0.55, 0.55]));
    score_frames(subject, parts).map(|part, i| part + #{frame: parts[i]}).max_by(|part| part.probability)
}

// The views that were looked at, each with its `belief`, the most believable first. It stops at one that is plain.
fn look_for(subject, part, count) {
    let views = best_views(subject, part, count);
    let seen = [];
    for view in views {
        seen.push(view + #{belief: belief_in(subject, view)});
        if seen[-1].belief >= 1.0 { return [seen[-1]] + views.filter(|other| other.time != view.time); }
    }
    let closer = closer_view(subject, views[0]);
    if closer.probability > views[0].probability {
        seen.push(closer + #{belief: belief_in(subject, closer) - 0.5});
    }
    seen.sort(|view| -view.belief)
}
