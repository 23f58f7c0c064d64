// MASR: captions a few frames, then focuses on other clips until the LLM is confident. Needs an LLM.
//
// Arguments: samples, frames to cluster (those in the index); clusters (8); rounds, N (3);
//            kc, clips that the LLM selects (3); kv, frames that vote (10); kf, clips to focus on (2);
//            wn, windows (3), w seconds apart (6), of s frames (3), r seconds apart (2).
// After algorithm 1 of the paper. It samples the indexed frames and not one a second, gives each
// window one caption, and lets the LLM also word the phrase that fine focusing searches for.

let duration = get_video_info().duration;
let setting = |name, fallback| float(args[name] ?? fallback);
let either_side = |count| range(-div(int(count), 2), div(int(count), 2) + 1).collect();
let sampled = if "samples" in args { get_frames(0, duration, int(args.samples)) } else { score_frames(question).map(|f| get_frame_at(f.time)) };

// Clustering: the centres cut the video into clips.
let focus = cluster_frames(sampled, int(setting("clusters", 8))).map(|frame| frame.time);
let cuts = ([0.0] + focus + [duration]).unique();
let clips = cuts.skip(1).map(|end, i| #{id: i, start: cuts[i], end: end});

// Dilated temporal expansion: the frames of each window around a time.
fn windows(time) {
    let window = |k| either_side(setting("s", 3)).map(|i| time + k * setting("w", 6) + i * setting("r", 2));
    let inside = either_side(setting("wn", 3)).map(|k| window.call(k).filter(|t| t >= 0 && t <= duration));
    inside.filter(|times| !times.is_empty())
}

// Fine focusing: the Kv frames most like the phrase vote for their clips.
fn refocus(chosen, phrase) {
    let frames = chosen.flat_map(|clip| sampled.filter(|f| f.time >= clip.start && f.time < clip.end) + zoom(clip, 0, 1));
    let voters = score_frames(phrase, frames.unique()).sort(|f| -f.score).take(int(setting("kv", 10)));
    let ballots = chosen.map(|clip| voters.filter(|f| f.time >= clip.start && f.time < clip.end));
    ballots.filter(|votes| !votes.is_empty()).sort(|votes| -votes.len()).take(int(setting("kf", 2))).map(|votes| votes[0].time)
}

let captions = [];
let verdict = #{};
let rounds = int(setting("rounds", 3));
for round in 1..=rounds {
    let fresh = focus.flat_map(|time| windows(time)).unique().filter(|times| !captions.any(|c| c.times == times));
    let prompt = `Describe what is shown in a sentence or two, with any detail that bears on: ${question}`;
    let replies = vlm_query_batch(fresh.map(|times| [prompt, times.map(|t| get_frame_at(t))]));
    captions += fresh.map(|times, i| #{times: times, text: replies[i]});
    let line = |c| format("{:.1f}-{:.1f} s: {}", c.times[0], c.times[-1], c.text)
        + get_subtitles(c.times[0], c.times[-1]).map(|cue| ` (said: ${cue.text})`).join("");
    let context = `Captions of parts of a video of ${int(duration)} s:` + "\n" + captions.sort(|c| c.times[0]).map(line).join("\n")
        + "\n\n" + with_options(question, options) + "\n\n";

    verdict = json_in(llm_query(context + #"Reply with JSON: {"answer": your best answer (an option's letter, if there are options), "confidence": 1 if the captions do not tell, 2 if they partly do, 3 if they settle it}"#));
    print(`Round ${round}: ${verdict.answer} (confidence ${verdict.confidence})`);
    if str(verdict.confidence) == "3" || round == rounds { break; }

    // Coarse selection.
    let listed = clips.map(|clip| format("clip {}: {:.1f}-{:.1f} s", clip.id, clip.start, clip.end)).join("\n");
    let selection = json_in(llm_query(context + listed + "\n\n" + `Which ${int(setting("kc", 3))} clips most likely hold what is missing? `
        + #"Reply with JSON: {"clips": [their numbers], "look_for": a short description of the picture to find}"#));
    let ids = [selection.clips].flatten().map(|id| str(id)).take(int(setting("kc", 3)));
    let chosen = clips.filter(|clip| str(clip.id) in ids);
    focus = refocus(if chosen.is_empty() { clips } else { chosen }, str(selection.look_for ?? question));
}
let answer = verdict.answer ?? throw "the LLM's reply held no answer";
final_answer(option_in(answer, options) ?? answer, focus.map(|time| get_frame_at(time)));
