//! Finding the cells in an LLM's reply. Nothing else is ever searched for code.

use crate::models::chat::without_thinking;

/// Models label Rhai as whatever it looks like. A cell in the wrong language is run too, for its hints.
const CODE_LABELS: [&str; 11] =
    ["rhai", "lua", "luau", "repl", "code", "rust", "rs", "js", "javascript", "python", "py"];

/// The closed fenced blocks that are labelled as code or, if there are none, that have no label.
pub fn cells(reply: &str) -> Vec<String> {
    let (_, blocks) = split(reply);
    let is_code = |label: &str| CODE_LABELS.contains(&label);
    let any_labelled = blocks.iter().any(|(label, _)| is_code(label));
    let wanted = blocks
        .into_iter()
        .filter(|(label, _)| if any_labelled { is_code(label) } else { label.is_empty() });
    wanted.map(|(_, code)| code).collect()
}

/// What the reply says around its closed fenced blocks.
pub fn prose(reply: &str) -> String {
    split(reply).0.trim().to_owned()
}

/// The text outside the closed blocks, and each block's label and content.
fn split(reply: &str) -> (String, Vec<(String, String)>) {
    let (mut prose, mut blocks) = (String::new(), Vec::new());
    let mut open: Option<(usize, String, String)> = None;
    for line in without_thinking(reply).lines() {
        let backticks = line.trim_start().chars().take_while(|&c| c == '`').count();
        let rest = line.trim_start()[backticks..].trim();
        open = match open {
            None if backticks >= 3 && !rest.contains('`') => Some((
                backticks,
                rest.split_whitespace().next().unwrap_or_default().to_lowercase(),
                String::new(),
            )),
            None => {
                prose.extend([line, "\n"]);
                None
            }
            Some((fence, label, code)) if backticks >= fence && rest.is_empty() => {
                blocks.push((label, code));
                None
            }
            Some((fence, label, code)) => Some((fence, label, code + line + "\n")),
        };
    }
    prose.extend(open.map(|(_, _, unclosed)| unclosed));
    (prose, blocks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_closed_code_blocks_are_cells() {
        assert_eq!(
            cells("First:\n  ```Rhai\na\n```\n```text\nb\n```\n```\nc\n```\n```lua\nd\n```"),
            ["a\n", "d\n"]
        );
        assert_eq!(cells("```\na\n```\n```rhai\nunclosed"), ["a\n"]);
        assert_eq!(cells("````rhai\nprint(\"\n```\n\");\n````"), ["print(\"\n```\n\");\n"]);
        assert_eq!(cells("<think>\n```rhai\ndraft\n```\n</think>I call final_answer(1)"), [""; 0]);
    }
}
