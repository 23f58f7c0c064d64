// Search, zoom and look: the simplest strategy, and one to copy. Needs no LLM.
//
// It finds one moment, by quoted speech or else by picture, and asks the VLM about one frame of it.
// Arguments: subject, what to look for, if the question does not make it plain.

let subject = args.subject ?? subject_of(question);
let spoken = if regex_find(#"["“]"#, question) == () { [] } else { find_times(subject) };
let moment = spoken.get(0) ?? search_in_shots(subject, 1)[0];
final_answer(choose_option(question, options, zoom(moment, 0, 1)), [moment]);
