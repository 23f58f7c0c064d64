
// The things that the detector knows, by the names that people give them.

const PEOPLE = `person people someone somebody anyone anybody human head headcount everyone pedestrian visitor customer
    guest player athlete walker passer passerby individual folk figure one`;
// Each is narrower than its labels, so what the detector finds has to be checked.
const NARROWER = #{
    person: `man men woman women lady ladies guy gentleman boy girl child children kid baby adult cyclist runner worker
        student soldier climber dancer skier swimmer rider driver shopper`,
    car: "taxi van suv", truck: "van", dog: "puppy puppies", cat: "kitten", bird: "duck pigeon chicken goose geese",
};
const SYNONYMS = #{
    vehicle: ["car", "truck", "bus", "motorcycle"], lorry: ["truck"], lorries: ["truck"], bike: ["bicycle"],
    motorbike: ["motorcycle"], plane: ["airplane"], aeroplane: ["airplane"], ship: ["boat"], sofa: ["couch"],
    television: ["tv"], phone: ["cell phone"], fridge: ["refrigerator"], mug: ["cup"], glass: ["cup", "wine glass"],
    animal: ["dog", "cat", "bird", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"],
};
const LABELS = `bicycle car motorcycle airplane bus train truck boat bench bird cat dog horse sheep cow elephant bear
    zebra giraffe backpack umbrella handbag suitcase frisbee kite skateboard surfboard bottle cup fork spoon bowl banana
    apple sandwich pizza donut cake chair couch bed toilet tv laptop keyboard microwave refrigerator vase`;
const SAY_NOTHING = `a an the any some all each every this that these those of different separate distinct other many
    more most no total number count there is are two three four five six seven eight nine ten several`;
const OPEN_A_CLAUSE = #"^(in|on|at|with|without|by|near|from|to|into|under|over|behind|who|that|which|and|\w{2,}ing)$"#;

const QUICK_TO_FOLLOW = 12; // Seconds of any footage.
const WORTH_FOLLOWING = 180; // Seconds of activity before a still camera.
const MOST_CHECKS = 16;

fn is_listed(word, list) {
    let listed = regex_find_all(#"\w+"#, list).map(|found| found[0]);
    listed.contains(word)
}

fn labels_for(word) {
    for form in [word, regex_find(#"^(.*?)s?$"#, word)[1], regex_find(#"^(.*?)(es)?$"#, word)[1]].unique() {
        if is_listed(form, PEOPLE) { return #{labels: ["person"], is_exact: true}; }
        if is_listed(form, LABELS) { return #{labels: [form], is_exact: true}; }
        if form in SYNONYMS { return #{labels: SYNONYMS[form], is_exact: true}; }
        let wider = NARROWER.keys().filter(|label| is_listed(form, NARROWER[label]));
        if !wider.is_empty() { return #{labels: wider, is_exact: false}; }
    }
}

// `labels`; whether the subject `is_exact`ly those; and whether it `has_clause`, as "a dog on the sofa" has.
fn detectable(subject) {
    let all = regex_find_all(#"[\w'’]+"#, (subject ?? "people").to_lower()).map(|word| word[0]);
    let words = all.filter(|word| !is_listed(word, SAY_NOTHING) && regex_find(#"^\d+$"#, word) == ());
    let clause = words.index_of(|word| regex_find(OPEN_A_CLAUSE, word) != ());
    let phrase = if clause < 0 { words } else { words.take(clause) };
    let at = phrase.index_of(|word| labels_for(word) != ());
    if at < 0 || phrase[at] == "one" && words.len() > 1 { return (); }
    let kind = labels_for(phrase[at]);
    let rest = words.skip(at + 1).filter(|word| word != "count");
    // After a thing's name may come a colour, as in French, or the name of something else: "the car roof".
    let is_coloured = rest.len() == 1 && is_listed(rest[0], "red orange yellow green blue brown black white grey");
    if at + 1 < phrase.len() && !is_coloured && kind.labels != ["person"] { return (); }
    kind + #{is_exact: kind.is_exact && at == 0 && !is_coloured, has_clause: !rest.is_empty() && !is_coloured}
}

// Whether the camera stands still and things come and go before it.
fn is_watched(part) {
    let busy = get_activity(part.start, part.end).map(|event| event.end - event.start).sum();
    busy > 0 && get_shots(part.start, part.end).len() <= 1 + part.duration / 120.0 && busy < 0.9 * part.duration
}

fn can_follow(part) {
    let is_stored = get_tracks().any(|track| track.name == "objects");
    let busy = get_activity().map(|event| event.end - event.start).sum();
    is_stored || get_video_info().duration <= QUICK_TO_FOLLOW || is_watched(part_between((), ())) && busy <= WORTH_FOLLOWING
}

// A thing with a margin around it.
fn close_up(time, box) {
    let side = |at| {
        let size = min(1.0, max(1.4 * box[at + 2], 0.2));
        [clamp(box[at] + (box[at + 2] - size) / 2.0, 0.0, 1.0 - size), size]
    };
    let across = side.call(0);
    let down = side.call(1);
    crop(get_frame_at(time), [across[0], down[0], across[1], down[1]])
}

// Where a followed thing is largest in the middle half of its stay, and so wholly in view.
fn best_view(thing) {
    let quarter = div(thing.boxes.len(), 4);
    let view = thing.boxes.slice(quarter, thing.boxes.len() - quarter).max_by(|look| look.box[2] * look.box[3]);
    close_up(view.time, view.box)
}

// Those of the detector's things that are the subject. `views` has a frame for each.
fn that_match(subject, things, views) {
    let ranked = score_frames(subject, views).map(|view, i| view + #{at: i}).sort(|view| -view.probability);
    let kept = ranked.take(MOST_CHECKS).filter(|view| sight_of(subject, views[view.at]) > 0);
    kept.sort(|view| view.at).map(|view| things[view.at])
}

// Each thing that the subject names, as the detector follows it.
fn followed(subject, kind, part) {
    let things = track_objects(kind.labels, part.start, part.end);
    if kind.is_exact || things.is_empty() { things } else { that_match(subject, things, things.map(|thing| best_view(thing))) }
}

fn count_in_frame(subject, kind, time) {
    let things = detect_objects(get_frame_at(time), kind.labels);
    let is_wanted = kind.is_exact || things.is_empty() || kind.labels == ["person"] && regex_find(#"(?i)\b(m[ae]n|wom[ae]n|boy|girl|child|kid|lad)"#, subject) == ();
    if is_wanted { things.len() } else { that_match(subject, things, things.map(|thing| close_up(time, thing.box))).len() }
}

// The stretches in which at least `count` of the things are in view, but for those too brief to trust.
fn crowded_spans(things, count) {
    let times = things.flat_map(|thing| [thing.start, thing.end]).unique().sort();
    let steps = times.skip(1).map(|end, i| #{start: times[i], end: end});
    let crowded = steps.filter(|step| things.count(|thing| thing.start <= step.start && thing.end >= step.end) >= count);
    merge_spans(crowded, 0).filter(|span| count == 1 || span.end - span.start >= 0.75)
}
