// Answers a question about the moment when something is said. Needs no LLM.
//
// Arguments: subject, the words (else those that the question quotes).
// After HPP, appendix E.3. It adds two things: a paraphrase is found by meaning, and an option
// that plainly describes the picture is chosen by the encoder, without the VLM.

let phrase = args.subject ?? subject_of(question);
let said = find_speech(phrase).get(0) ?? throw "the video has no subtitles to find the words in";
print(`${format_time(said.start)} ${said.text}`);

let frames = zoom(said, 0, 3);
let likelihood = |option| score_frames(option, frames).map(|frame| frame.probability).max();
let ranked = options.map(|option| #{option: option, probability: likelihood.call(option)}).sort(|x| -x.probability);
if ranked.len() > 1 && ranked[0].probability >= 0.1 && ranked[0].probability >= 3.0 * ranked[1].probability {
    final_answer(ranked[0].option, [said]);
}
final_answer(choose_option(question, options, frames), [said]);
