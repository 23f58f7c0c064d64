//! Telling a model's reply from the thinking that it writes first, whose drafts are not meant.

/// Qwen, DeepSeek and GLM; Claude when prompted; Gemma through Gemini's API; Kimi; Magistral; Seed;
/// Gemma 4; gpt-oss.
const MARKS: [(&str, &str); 8] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<seed:think>", "</seed:think>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
];

/// What follows the last thought, which is nothing if that was never closed. The opening mark may
/// be missing, since many chat templates put it in the prompt.
pub fn without_thinking(reply: &str) -> &str {
    let end_of_thought = |&(opening, closing): &(&str, &str)| {
        let mut marks = reply.rmatch_indices(closing).map(|(at, _)| (at, at + closing.len()));
        let is_meant =
            |&(start, end): &(usize, usize)| !is_mentioned(&reply[..start], &reply[end..], opening);
        marks.find(is_meant).map(|(_, end)| end)
    };
    let rest = MARKS.iter().filter_map(end_of_thought).max();
    let rest = rest.map_or(reply, |end| reply[end..].trim_start());
    match MARKS.iter().any(|(opening, _)| rest.trim_start().starts_with(opening)) {
        true => "",
        false => rest,
    }
}

/// Whether the closing mark between these is in a quotation, or in a sentence about both marks.
fn is_mentioned(before: &str, after: &str, opening: &str) -> bool {
    // Only so much is read, or many marks on one line would take quadratic time.
    const REACH: usize = 200;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(REACH))..];
    let after = &after[..after.floor_char_boundary(REACH)];
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.split('\n').next().unwrap_or_default();
    let is_inside =
        |quote: char| [before, after].iter().all(|side| side.matches(quote).count() % 2 == 1);
    let is_named = before.find(opening).is_some_and(|at| !before[..at].trim().is_empty());
    is_inside('"') || is_inside('`') || (is_named && !after.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thoughts_are_dropped_with_or_without_their_opening() {
        for reply in [
            "<think>No?</think>Yes",
            " <think>\nNo?\n</think>\n\nYes",
            "No?\n```rhai\nunclosed\n</think>\nYes",
            "It is 27\" wide.</think>Yes",
            "<think>I must end with \"</think>\" and go on.</think> Yes",
            "<think>a</think><think>b</think>Yes",
            "◁think▷No?◁/think▷Yes",
            "[THINK]No?[/THINK]Yes",
            "<|channel|>analysis<|message|>No?<|end|><|start|>assistant<|channel|>final<|message|>Yes",
        ] {
            assert_eq!(without_thinking(reply), "Yes", "{reply}");
        }
        for reply in ["<think>Yes, or", "<think>Yes</think>\n", "a</think><think>b"] {
            assert_eq!(without_thinking(reply), "", "{reply}");
        }
    }

    #[test]
    fn a_reply_may_speak_of_the_marks() {
        for reply in [
            "```rhai\nfinal_answer(\"the slide ends in </think>, I see\");\n```",
            "The slide shows `</think>`.",
            "It explains <think> and </think> tags.",
        ] {
            assert_eq!(without_thinking(reply), reply);
            assert_eq!(without_thinking(&format!("Hm.\n</think>\n{reply}")), reply);
        }
    }
}
