
// A summary is a line for each chapter. docs/chapters.md says where its words come from.

const BRIEF_SUMMARY = 290; // Characters, for one or two chapters.
const SUMMARY_LINE = 220; // Characters, for each of more.

fn answer_summary() {
    // The chapters bring the tracks that they need: a transcript, screen text or captions.
    let chapters = get_track("chapters").filter(|chapter| chapter.text != ());
    if chapters.is_empty() {
        return no_finding("I found no speech, headings or captions to summarise.");
    }
    let room = if chapters.len() <= 2 { div(BRIEF_SUMMARY, chapters.len()) } else { SUMMARY_LINE };
    let text = chapters.map(|chapter| summary_line(chapter, room)).join("\n");
    let is_captioned = chapters.any(|chapter| chapter.sentence_by == "caption");
    let note = if is_captioned { "A sentence without quotation marks is a small model's description of one frame." };
    finding_of(text, chapters, if is_captioned { 0.7 } else { 0.8 }) + #{note: note}
}

fn summary_line(chapter, room) {
    let time = format_time(chapter.start);
    if chapter.sentence == () { return `${time} ${chapter.text}`; }
    // A title that only opens its sentence is not said twice.
    let is_opening = chapter.label == "caption" || chapter.sentence.strip(".!?") == chapter.text;
    let head = if is_opening { `${time} ` } else { `${time} ${chapter.text}: ` };
    let sentence = cut_to(chapter.sentence, room - head.len() - 2);
    if chapter.sentence_by == "speech" { `${head}"${sentence}"` } else { head + sentence }
}

// At a space, if one is near the end.
fn cut_to(text, length) {
    if text.len() <= length { return text; }
    let head = text.slice(0, length - 1);
    (regex_find(#"^(.+)\s\S{0,20}$"#, head)?[1] ?? head).strip(" ,;:") + "…"
}
