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
let asked = regex_find(#"(?s)["”]\s*[:,]\s*(.+)"#, question)?[1] ?? question;
let around = |frame| {
    let shot = get_shots(frame.time, frame.time)[0];
    [max(shot.start, frame.time - 10), min(shot.end, frame.time + 10)]
};
final_answer(choose_option(asked, options, frames), merge_spans(frames.map(around), 0));
