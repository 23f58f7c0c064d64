// Closed questions about frames, which the VLM answers with probabilities.

// The most frames that one question is shown. The embedded model takes no more.
const MAX_FRAMES_SHOWN = 32;

fn is_yes(reply) {
    regex_find(#"(?i)^\W*yes\b"#, reply) != ()
}

fn check_each(question, targets) {
    targets.map(|target| {
        let seen = vlm_choose(question, ["yes", "no"], zoom(target, 0, 1));
        as_span(target) + #{reply: seen.reply, yes: seen.letter == "A", probability: seen.probabilities[0]}
    })
}

fn choose_option(question, options, frames) {
    let frames = [frames].flatten();
    if options.is_empty() {
        return vlm_query(question, frames);
    }
    let count = min(frames.len(), MAX_FRAMES_SHOWN);
    let shown = (0..count).map(|i| frames[div(i * frames.len(), count)]);
    vlm_choose(question, options, shown).letter
}
