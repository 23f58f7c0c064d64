// Counts appearances by listing them first, or lists the different things seen. Needs no LLM.
//
// It prints each instance with its span and a description. The answer is their number, or the
// nearest option; to a question that asks for a list, it is the descriptions without repeats.
// Arguments: subject, what to count (else it is taken from the question);
//            gap, the seconds within which a reappearance is the same instance (5).
// After EC-Bench's "enumerate, then count". It counts appearances, not objects in one picture.

let subject = args.subject ?? subject_of(question);
let wants_list = regex_find(#"(?i)^\W*(please )?(list|name|enumerate|what (kinds?|types?|sorts?))\b|\blist (all|the|every)\b"#, question) != ();
let instances = merge_spans(find_spans(subject, true), if wants_list { -1 } else { float(args.gap ?? 5) });

let prompt = if wants_list { `Which of the ${subject} is this? Answer in one or two words.` } else { "Describe the picture in one short sentence." };
let descriptions = instances.map(|span| vlm_query(prompt, get_frame_at(span.time)).lines().get(0) ?? "");
for (span, i) in instances {
    print(`${i + 1}. ${format_time(span.start)}-${format_time(span.end)} ${descriptions[i]}`);
}

if wants_list {
    let item = |text| regex_find(#"(?s)^(?:(?:an?|the) )?(.*?)\W*$"#, text.to_lower())[1];
    final_answer(descriptions.map(item).unique(), instances);
}
if options.is_empty() {
    final_answer(instances.len(), instances);
}
let counted = #{answer: instances.len(), evidence: instances.map(|span| [span.start, span.end]), confidence: 1.0};
final_answer(answer_with_option(question, options, counted).answer, instances);
