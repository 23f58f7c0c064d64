// Puts events in the order in which they first appear. Needs no LLM.
//
// The events come from options such as "a -> b -> c", from a question that numbers them as
// "(1) a; (2) b" for options such as "2 -> 1", or from a list after the question's colon.
// Arguments: events, an array of descriptions; or subject, such a list as text.
// After HPP, appendix E.6, which takes each event's best hit; this takes its earliest true one.

// A separator inside quotation marks, a time or a number such as 1,000 parts nothing.
fn pieces(text, separator) {
    let piece = #"(?:\B"[^"]*"|“[^”]*”|\d(?::\d\d)+|\d(?:,\d{3})+\b|[^"# + separator + "])+";
    regex_find_all(piece, text).map(|found| found[0])
}

fn parts(text) {
    let text = text.replace("->", "→");
    let separator = ["→", ";"].find(|separator| pieces(text, separator).len() > 1) ?? ",";
    let bare = |part| regex_find(#"(?s)^(?:(?:and|or|then) )*(.*)"#, part.strip(" .?-"))[1];
    let unquoted = |part| regex_find(#"^["“]([^"”]*)["”]$"#, part)?[1] ?? part;
    pieces(text, separator).map(bare).map(unquoted).filter(|part| part != "")
}

let numbered = #{};
for found in regex_find_all(#"\((\w)\)\s*([^;(\n]+)"#, question) {
    numbered[found[1]] = found[2].strip(" .,?");
}
let orders = options.map(|option| parts(option).map(|part| numbered[part.strip("()")] ?? part));
let events = args.events ?? orders.flatten().unique();
if events.is_empty() {
    events = if numbered.len() > 0 { numbered.values() } else { parts(args.subject ?? pieces(question, ":").get(-1) ?? "") };
}
if events.len() < 2 {
    throw "name the events in the options, as `a -> b`, or with --argjson events='[\"a\", \"b\"]'";
}

let located = order_events(events);
for event in located {
    print(`${format_time(event.start)} ${event.event}`);
}
let sequence = located.map(|event| event.event);
if options.is_empty() {
    final_answer(sequence, located);
}

// The option with the fewest pairs the wrong way round, since one event may be misplaced.
fn disorder(order) {
    let places = order.map(|event| sequence.index_of(event));
    places.map(|place, i| places.take(i).count(|earlier| earlier > place)).sum()
}
final_answer(options[(0..options.len()).collect().min_by(|i| disorder(orders[i]))], located);
