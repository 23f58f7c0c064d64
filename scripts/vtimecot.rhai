// VTimeCoT: the VLM reasons over frames with a time bar, which it highlights and cuts. Needs a capable VLM.
//
// Arguments: frames, how many the VLM sees at each step (32); k, segments to highlight (8); steps, T (3).
// After algorithm 1 of the paper. There the model writes Python to call its tools; here it names
// them in JSON. The bar is always drawn, and segments are runs of indexed frames, not 8-second clips.

let duration = get_video_info().duration;
let steps = int(args.steps ?? 3);
let view = [0.0, duration];
let highlights = [];
let history = [];

let tools = #"Reply with one JSON object that has your "thought" and an "action":
{"thought": "...", "action": "highlight", "query": "a short description of a picture"} marks the matching times in yellow on the bar.
{"thought": "...", "action": "cut", "start": 10, "end": 25} replaces the frames with frames from those seconds.
{"thought": "...", "action": "answer", "answer": "...", "spans": [[10, 25]]} ends. Give an option's letter if there are options, and the seconds that show it."#;

fn is_span(pair) {
    type_of(pair) == "array" && pair.len() == 2 && pair.all(|t| type_of(t) in ["i64", "f64"]) && pair[0] < pair[1]
}

for step in 0..=steps {
    let frames = with_progress_bar(get_frames(view[0], view[1], int(args.frames ?? 32)), highlights);
    let prompt = [
        format("These frames cover {:.1f} to {:.1f} s of a video of {:.1f} s. The bar under each shows its time in seconds.", view[0], view[1], duration),
        with_options(question, options),
        tools,
        `This is step ${step + 1}; you must answer by step ${steps + 1}.`,
    ] + history;
    if step == steps { prompt.push("You have no more steps: answer now."); }
    let reply = vlm_query(prompt.join("\n\n"), frames);
    let move = json_in(reply);
    print(`Step ${step + 1}: ${move.action} (${move.thought})`);

    if move.answer != () || step == steps {
        let answer = move.answer ?? reply;
        let spans = if type_of(move.spans) == "array" { move.spans.filter(|pair| is_span(pair)) } else { [] };
        final_answer(option_in(answer, options) ?? answer, if spans.is_empty() { [view] } else { spans });
    }
    let result = if move.action == "highlight" && str(move.query).trim() != "" {
        highlights = find_moments(str(move.query), int(args.k ?? 8));
        `Highlighted, best first: ${highlights.map(|span| [round(span.start, 1), round(span.end, 1)])}.`
    } else if move.action == "cut" && is_span([move.start, move.end]) && move.start < duration && move.end > 0 {
        view = [max(move.start, 0), min(move.end, duration)];
        "The frames are now from that part."
    } else {
        "That was none of the actions."
    };
    history.push(`Your step ${step + 1}: ${to_json(move)}` + "\n" + result);
}
