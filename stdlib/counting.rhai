
// How many.

const A_MOMENT = 2; // Seconds.
const ONE_APPEARANCE = 1; // Seconds out of view within which it is still the same.

// Where no subject stands out, the planner gives the whole question.
const ABOUT_COUNTING = #"(?i)\b(?:how many|number of|count|(?:is|are|were) there|there (?:is|are)|in (?:view|total|all))\b|\?"#;

fn answer_how_many(subject, how, start, end) {
    let part = part_between(start, end);
    if subject != () && (how == "at once" || how == "in all") {
        subject = without_matches(ABOUT_COUNTING, subject);
        if subject == "" { subject = (); }
    }
    let kind = detectable(subject);
    switch how {
        "said" => {
            let found = within_part(spans_said(subject), part);
            if found.answer == () { finding_of(0, [], 0.7) + #{note: found.note} } else { found + #{answer: found.count, note: found.answer} }
        }
        "times" => {
            let seen = sightings(subject, part, false);
            let spans = merge_spans(seen.spans, ONE_APPEARANCE);
            if spans.is_empty() { return not_seen(subject, part); }
            // Search cannot tell how often an action is repeated while the view stays the same.
            let is_unbroken = spans.len() == 1 && spans[0].end - spans[0].start > 0.8 * part.duration;
            finding_of(spans.len(), spans, seen.confidence * if is_unbroken { 0.5 } else { 0.9 })
        }
        "in all" if kind != () && part.duration > A_MOMENT && (is_watched(part) || get_shots(part.start, part.end).len() == 1 && part.duration > SHORT_PART) => {
            let things = followed(subject ?? "a person", kind, part);
            // In a crowd, people who cross are split or swapped.
            let is_sparse = crowded_spans(things, 3).is_empty() && is_watched(part);
            finding_of(things.len(), things, if !is_sparse { 0.25 } else if kind.is_exact { 0.85 } else { 0.55 })
                + #{note: "What leaves the picture and comes back counts twice."}
        }
        "at once" | "in all" => {
            let found = if kind == () { count_by_looking(subject, part) } else { most_at_once(subject, kind, part) };
            if how == "at once" || found.answer == () || get_shots(part.start, part.end).len() == 1 { return found; }
            found + #{confidence: min(found.confidence, 0.35), note: "That is the most in view at once. Other shots may show others."}
        }
        _ => refuse_how(how, ["at once", "in all", "times", "said"]),
    }
}

fn most_at_once(subject, kind, part) {
    let name = subject ?? "people";
    if part.duration > SHORT_PART && is_watched(part) && can_follow(part) {
        let things = followed(name, kind, part);
        let most = 0;
        while !crowded_spans(things, most + 1).is_empty() { most += 1; }
        return finding_of(most, if most > 0 { crowded_spans(things, most) } else { [] }, if most < 4 { 0.8 } else { 0.4 });
    }
    let is_moment = part.duration <= A_MOMENT;
    let middle = (part.start + part.end) / 2.0;
    let times = if is_moment {
        [0, -0.2, 0.2].map(|by| clamp(middle + by, 0.0, get_video_info().duration))
    } else {
        best_views(name, part, 4).map(|view| view.time)
    };
    let counts = times.map(|time| count_in_frame(name, kind, time));
    let count = if is_moment { counts.sorted()[1] } else { counts.max() };
    if count == 0 && look_for(name, part, 1)[0].belief > 1 { return count_by_looking(name, part); }
    let agreeing = times.filter(|time, i| counts[i] == count);
    let confidence = (0.3 + 0.6 * agreeing.len() / times.len()) * if count > 8 { 0.5 } else if count > 4 { 0.8 } else { 1.0 };
    finding_of(count, agreeing.take(1), confidence * if kind.is_exact && !kind.has_clause { 1.0 } else { 0.8 })
}

fn count_by_looking(subject, part) {
    let views = views_of(subject, (), part);
    if views.is_empty() { return not_seen(subject, part); }
    let asked = `How many ${subject} are there? Answer with a number.`;
    let counts = views.map(|view| numbers_in(vlm_query(asked, view.frame, 12)).get(0));
    if counts[0] == () { return no_finding(`I could not count "${subject}" at ${format_time(views[0].time)}.`); }
    let is_plain = counts[0] <= 3 && counts.unique().len() == 1;
    finding_of(int(counts[0]), [views[0].time], if is_plain { 0.45 } else { 0.25 })
}
