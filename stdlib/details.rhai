
// Questions that the VLM answers, once the frames are found.

const PREMISE = -0.9; // Log odds. Below this, what a question takes for granted is not there.
const LONGEST_REPLY = 40; // Tokens.

// One or two frames to put a question to, and none if the subject is not there.
fn views_of(subject, question, part) {
    if subject == () {
        if part.duration > SHORT_PART { return best_views(question, part, 2); }
        let times = [0.5, 0.75].map(|share| part.start + share * part.duration).unique();
        return times.map(|time| #{time: time, frame: get_frame_at(time)});
    }
    let views = look_for(subject, part, 2);
    // A question that says where to look is seldom wrong about what is there.
    let least = PREMISE - if part.is_whole { 0 } else if part.duration > A_MOMENT { 1 } else { 2.5 };
    if views[0].belief < least { return []; }
    views.filter(|view| view.probability >= 0.3 * views[0].probability && (view.belief ?? 0) >= least).take(2)
}

fn first_sentence(reply) {
    regex_find(#"(?s)^\s*(.*?)(?:[.!](?:\s|$)|\n|$)"#, reply)[1]
}

// The share of the shorter reply's own words that the other has too.
fn agreement(question, replies) {
    let words_of = |text| regex_find_all(#"\w+"#, text.to_lower()).map(|word| word[0]);
    let given = words_of.call(question + " a an the is are of in on and it image picture");
    let own = replies.map(|reply| words_of.call(reply).filter(|word| !given.contains(word))).sort(|words| words.len());
    if own[0].is_empty() { 0.0 } else { own[0].count(|word| own[1].contains(word)) / own[0].len().to_float() }
}

// `probabilities` in the options' order, and the `times` of the frames that gave them.
fn weigh_options(question, subject, options, part) {
    let is_one_scene = get_shots(part.start, part.end).len() <= 3;
    let frames = if is_one_scene && part.duration > A_MOMENT {
        get_frames(part.start, part.end, if part.is_whole { 4 } else { 2 })
    } else {
        let views = best_views(subject ?? question, part, 2);
        views.filter(|view| view.probability >= 0.3 * views[0].probability).sort(|view| view.time).map(|view| view.frame)
    };
    let by_vlm = vlm_choose(question, options, frames).probabilities;
    let by_search = options.map(|option| {
        score_frames(`${question} ${option}`, frames).map(|frame| odds_of(frame.probability)).sum() / frames.len()
    });
    // The two err differently. Each is too sure of itself, so their sum is halved.
    let weights = by_vlm.map(|probability, i| exp((ln(probability + 0.00001) + by_search[i]) / 2.0));
    #{probabilities: weights.map(|weight| weight / weights.sum()), times: frames.map(|frame| frame.time)}
}

fn likeliest_option(options, chances) {
    let best = chances.probabilities.max();
    finding_of(options[chances.probabilities.index_of(best)], chances.times, 0.9 * best)
}

fn answer_by_looking(question, subject, options, start, end) {
    let part = part_between(start, end);
    if !(options ?? []).is_empty() {
        let found = likeliest_option(options, weigh_options(question, subject, options, part));
        let is_unfounded = subject != () && part.duration > SHORT_PART && get_video_info().n_shots > 1
            && best_views(subject, part, 1)[0].probability < HOPELESS;
        return if is_unfounded { found + #{confidence: 1.0 / options.len(), note: not_seen(subject, part).note} } else { found };
    }
    let views = views_of(subject, question, part);
    if views.is_empty() { return not_seen(subject, part); }
    let asked = question.strip(" ,?.") + "?";
    let brief = vlm_query(asked + " Answer briefly.", views[0].frame, LONGEST_REPLY);
    let replies = [brief, vlm_query(asked, views[-1].frame, LONGEST_REPLY)].map(|reply| first_sentence(reply));
    if replies[0] == "" { return no_finding(`The VLM said nothing about the frame at ${format_time(views[0].time)}.`); }
    let premise = if subject == () { 0.8 } else { 0.6 + 0.4 * chance_of(views[0].belief) };
    finding_of(replies[0], [views[0].time], premise * (0.35 + 0.55 * agreement(question, replies)))
}
