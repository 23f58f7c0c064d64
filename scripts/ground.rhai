// Finds every span in which something is on screen, and none if it never is. Needs no LLM.
//
// The answer is an array of [start, end] in time order. The evidence is the same, surest first.
// Arguments: subject, what to find (else it is taken from the question).
// After HPP, appendices E.2, E.4 and E.5. The paper checks every candidate with the VLM and
// stops at whole shots; `find_spans` checks the doubtful ones, and also looks inside long shots.

let is_a_question = question.trim().ends_with("?");
let spans = find_spans(args.subject ?? if is_a_question { subject_of(question) } else { question });
final_answer(spans.map(|span| [span.start, span.end]), spans.sorted(|span| -span.probability));
