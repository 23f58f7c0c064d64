// The baseline: evenly spaced frames and the subtitles, straight to the VLM. Needs no LLM.
//
// Arguments: frames (8); lines, how many lines of subtitles, spread over the video (12).
// The papers give their VLM the whole transcript. A VLM that sees one frame at a time answers
// about each, and then the most common choice wins.

let frames = get_frames(0, get_video_info().duration, int(args.frames ?? 8));
let digest = summarize_subtitles(int(args.lines ?? 12));
let prompt = if digest == "" { "" } else { "Subtitles:\n" + digest + "\n\n" };
prompt += with_options(question, options);
if options.is_empty() {
    final_answer(vlm_query(prompt, frames), frames);
}

let reply = vlm_query(prompt + "\nAnswer with the letter.", frames);
let each = regex_find_all(#"(?m)^(?:\[[0-9.]+s\])+ (.*)"#, reply).map(|line| line[1]);
let votes = (if each.is_empty() { [reply] } else { each }).map(|text| option_in(text, options)).filter(|vote| vote != ());
final_answer(if !votes.is_empty() { votes.max_by(|letter| votes.count(|vote| vote == letter)) }, frames);
