// Answers a question about one moment: narrow it down, then look closely. Needs no LLM.
//
// Arguments: subject, what the moment looks like (else it is taken from the question);
//            frames, how many the VLM sees (3).
// After HPP, appendix E.1. There an LLM words the searches and weighs the VLM's replies;
// here the subject is the search, and the frames vote.

let subject = args.subject ?? subject_of(question);
let frames = narrow_down(subject, int(args.frames ?? 3));
print(`Looking at ${frames.map(|frame| format_time(frame.time)).join(", ")}`);

// A preamble that names the scene has done its job, and would only distract a small model.
let parts = regex_find(#"(?s)^([^"“]*)["“].*?["”]\s*[:,]\s*(.+)"#, question);
let has_preamble = parts != () && regex_find(#"(?i)\b(wh(at|ich|o|ose|y|ere)|how)\b|^\W*(is|are|was|were|do|does|did|can)\b"#, parts[1]) == ();
let asked = if has_preamble { parts[2] } else { question };
let around = |frame| {
    let shot = get_shots(frame.time, frame.time)[0];
    [max(shot.start, frame.time - 10), min(shot.end, frame.time + 10)]
};
final_answer(choose_option(asked, options, frames), merge_spans(frames.map(around), 0));
