// SVAgent: a storyline guides a hypothesis, which text and vision must both confirm. Needs an LLM.
//
// Arguments: frames, sampled first and suggested each round (8); k, frames each DPP selects (8);
//            overlap, the share of them that must coincide (0.3); rounds, T (3).
// After algorithm 1 of the paper, in the form that its text gives: shared / k must pass the
// threshold, and the decision is then made on the union. The DPPs choose among the indexed frames,
// not one a second. Only the vision agent sees frames; the others read captions.

let duration = get_video_info().duration;
let count = int(args.frames ?? 8);
let k = int(args.k ?? 8);
let rounds = int(args.rounds ?? 3);
let task = with_options(question, options);
let decision_form = #"Reply with JSON: {"answer": the answer (an option's letter, if there are options), "evidence": what shows it, "times": [the seconds that matter most]}"#;

let captions = #{};
fn captioned(frames) {
    let fresh = frames.filter(|frame| str(frame.time) !in captions);
    for (reply, i) in vlm_query_batch(fresh.map(|frame| ["Describe the picture in a sentence or two.", frame])) {
        let time = fresh[i].time;
        captions[str(time)] = reply + get_subtitles(time - 2, time + 2).map(|cue| ` (said: ${cue.text})`).join("");
    }
    frames.map(|frame| format("{:.1f} s: {}", frame.time, captions[str(frame.time)])).join("\n")
}

fn say(parts) { llm_query(parts.join("\n\n")) }
fn choice(decision) { option_in(decision.answer, options) ?? str(decision.answer).to_lower().strip(" .") }

let storyline = "(none yet)";
let failures = [];
let frames = get_frames(0, duration, count);
for round in 1..=rounds {
    if round > 1 {
        let suggested = json_in(say([task, `Storyline: ${storyline}`, "Earlier attempts:\n" + failures.join("\n"),
            `The video lasts ${int(duration)} s. These seconds have been seen: ${captions.keys().map(|t| int(t)).sort()}.`,
            `Suggest up to ${count} others, where it is unexplored or the answer is likely. ` + #"Reply with JSON: {"times": [seconds]}"#]));
        let times = [suggested.times].flatten().filter(|t| type_of(t) in ["i64", "f64"] && t >= 0 && t <= duration).take(count);
        frames = if times.is_empty() { get_frames(0, duration, count + round - 1) } else { times.sort().map(|t| get_frame_at(t)) };
    }
    let seen = "Captions:\n" + captioned(frames);
    storyline = say([task, `Storyline so far: ${storyline}`, seen,
        "Write the video's storyline anew, briefly and with times, keeping what bears on the question. Do not answer it."]);
    let hypothesis = json_in(say([task, `Storyline: ${storyline}`, seen,
        #"Guess the answer. Reply with JSON: {"answer": the guess, "evidence": a short caption of a picture that would prove it}"#]));

    let by_question = select_frames(question, k);
    let by_evidence = select_frames(str(hypothesis.evidence ?? question), k);
    let overlap = by_question.count(|frame| frame in by_evidence) / float(by_question.len());
    print(`Round ${round}: hypothesis ${hypothesis.answer}, overlap ${round(overlap, 2)}`);
    if overlap <= float(args.overlap ?? 0.3) && round < rounds {
        failures.push(`The evidence "${hypothesis.evidence}" for ${hypothesis.answer} led to other frames than the question does.`);
        continue;
    }

    let union = (by_question + by_evidence).unique().sort(|frame| frame.time);
    let by_text = json_in(say([task, `Storyline: ${storyline}`, "Captions:\n" + captioned(union), decision_form]));
    let sighted = vlm_query([task, `Storyline: ${storyline}`, decision_form].join("\n\n"), union);
    let by_vision = #{answer: sighted} + json_in(sighted);
    print(`Text says ${choice(by_text)}, and vision ${choice(by_vision)}`);
    if choice(by_text) == choice(by_vision) || round == rounds {
        let meta = json_in(say([task, `Storyline: ${storyline}`, `From captions: ${to_json(by_text)}`, `From frames: ${to_json(by_vision)}`,
            "Check whether the two lines of evidence support each other, and decide by the stronger.", decision_form]));
        let answer = meta.answer ?? by_text.answer ?? throw "the LLM's reply held no answer";
        final_answer(option_in(answer, options) ?? answer, union);
    }
    failures.push(`Captions gave ${to_json(by_text)}, but the frames gave ${to_json(by_vision)}.`);
}
