// Answers a question about the moment when something is said. Needs no LLM.
//
// Arguments: subject, the words (else those that the question quotes).
// After HPP, appendix E.3. It adds two things: a paraphrase is found by meaning, and an option
// that plainly describes the picture is chosen by the encoder, without the VLM.

const FAIR_TEXT = 0.04; // For SigLIP. The built-in copy of this script gets its encoder's own.

let phrase = args.subject ?? subject_of(question);
let said = find_speech(phrase).get(0) ?? throw "the video has no subtitles to find the words in";
print(`${format_time(said.start)} ${said.text}`);

let frames = zoom(said, 0, 3);
let ranked = options.map(|option| #{option: option, score: similarity(frames, option)}).sort(|x| -x.score);
if ranked.len() > 1 && ranked[0].score >= FAIR_TEXT && ranked[0].score >= 1.5 * ranked[1].score {
    final_answer(ranked[0].option, [said]);
}
final_answer(choose_option(question, options, frames), [said]);
