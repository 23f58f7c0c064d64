//! What the LLM is told. The system prompt holds nothing about the video or the question, so that
//! providers can cache it across runs.

use std::fmt::Write;

use anyhow::Result;

use crate::api::{Cost, FUNCTIONS};
use crate::base::text::clip;
use crate::sandbox::Language;
use crate::session::Session;

const TEMPLATE: &str = include_str!("system.md");

/// Each line is left out if the function that it relies on is.
const METHOD: [(&str, &str); 8] = [
    (
        "final_answer",
        "Go from coarse to fine: find the few moments that matter with cheap calls, and only then look closely.",
    ),
    (
        "find_times",
        "If the question quotes speech, `find_times` gives the times of the cues that hold it.",
    ),
    (
        "search_all",
        "If you cannot tell whether a thing is seen, said or written on screen, `search_all` ranks all three.",
    ),
    (
        "search_in_shots",
        "Search with a short caption of what would be on screen. Every query has a best hit, so go by its `probability`: above 0.5 the thing is likely there, and below 0.02 it is not, or is small. \
         The shots that show a thing usually stand clear of the rest, so ask for enough hits to see the drop. \
         The index has a frame every few seconds, so it can miss something brief inside a long shot.",
    ),
    (
        "search_in_shots",
        "To count, gather candidates, check the doubtful ones, and merge neighbours that are one occurrence; `search_in_shots(hit.keyframe)` \
         finds the same view again. For an order, locate each event by itself and compare the earliest true hit of each.",
    ),
    (
        "track_objects",
        "Count people, vehicles and other common things with `detect_objects` or `track_objects`, not with the VLM. Before a still camera, `get_activity` says when anything happened.",
    ),
    (
        "vlm_query",
        "Ask the VLM one plain question about a few frames; it knows nothing else of the task. `crop` shows it small things.",
    ),
    (
        "final_answer",
        "For multiple choice, answer with the letter. Otherwise answer as briefly as the question allows; a count is a number.",
    ),
];

const RHAI_EXAMPLE: &str = "```rhai\nlet cues = get_subtitles(0, 60);\nfor c in cues.take(3) { print(`${round(c.start, 1)}: ${c.text}`); }\n```";

const RHAI_DIFFERENCES: &str = r##"- `let x = 1;` with semicolons. `if a > 0 && !b { } else { }`, `for x in items { }`, `for i in 0..n { }`, `for (item, i) in items { }`, `fn f(a) { a + 1 }`, `|x| x + 1`.
- Maps are `#{key: 1}`, with string keys; loop over `m.keys()`. Options: `get_frames(0, 9, #{n: 3})`. Nothing is `()`. There are no tuples and no unpacking.
- Strings take double quotes and interpolate only in backticks: `${x}`. A regex goes in a raw string: `#"\d+"#`. For decimals use `round(x, 2)` or `format("{:.2f}", x)`.
- `7 / 2` is an error: write `7 / 2.0` or `div(7, 2)`.
- Arrays and maps are copied by `let`, `for` and calls. Change them in place: `hits[i].ok = true`, `spans[-1].end = t`.
- Arrays: `len push pop first last take slice map filter any all sum min max join contains unique reverse`, `sort(|h| -h.score)`, `a + b`. Strings: `len trim to_lower contains starts_with split replace`. `int(x) float(x) str(x)`."##;

const LUA_EXAMPLE: &str = "```lua\nlocal cues = get_subtitles(0, 60)\nfor _, c in ipairs(cues) do print(string.format(\"%.1f: %s\", c.start, c.text)) end\n```";

const LUA_DIFFERENCES: &str = r#"- The dialect is Luau: `+=`, `continue` and `` `{x}` `` work; `goto`, `os` and `require` do not. Top-level locals last across cells.
- Arrays start at 1, so the best hit is `hits[1]`. Where this page writes `[a, b]`, write `{a, b}`. Options: `get_frames(0, 9, {n = 3})`.
- `end` is a keyword: write `hit.stop`, and `{stop = 9}` for the option.
- An empty table and 0 are true: test `#hits > 0`. Not-equal is `~=`, and `..` joins strings. `print` shows tables.
- Lua's patterns are not regexes; use `regex_find`. Strings also have `trim`, `split`, `contains`, `startswith` and `endswith`."#;

pub fn system(session: &Session, template: Option<&str>) -> String {
    let state = &session.state;
    let is_offered =
        |name: &str| state.setup.functions.iter().any(|signature| signature.name == name);
    let mut functions = function_list(&is_offered);
    for custom in &state.custom_functions {
        let _ = writeln!(functions, "Also `{}`: {}\n", custom.signature, custom.summary);
    }
    let (language, example, differences) = dialect(state.setup.language);
    let fields = [
        ("{language}", language),
        ("{example}", example),
        ("{method}", &method(&is_offered)),
        ("{differences}", differences),
        ("{functions}", &functions),
    ];
    fields.iter().fold(template.unwrap_or(TEMPLATE).to_owned(), |prompt, (field, text)| {
        prompt.replace(field, text)
    })
}

/// The API and the language, for an agent that has a loop of its own.
pub fn reference(language: Language, is_offered: &dyn Fn(&str) -> bool) -> String {
    let (language, _, differences) = dialect(language);
    format!(
        "# Functions\n\nTimes are seconds and ids start at 0. Optional parameters are positional, or come in one trailing map. \
         A frame is a reference with a `time`. The global `subtitles` holds all cues.\n\n\
         {}# Method\n\n{}\n\n# {language} is not Python\n\n{differences}",
        function_list(is_offered),
        method(is_offered)
    )
}

fn function_list(is_offered: &dyn Fn(&str) -> bool) -> String {
    let mut functions = String::new();
    for (cost, heading) in [(Cost::Free, "Free"), (Cost::Search, "Cheap"), (Cost::Model, "Costly")]
    {
        let offered = FUNCTIONS
            .iter()
            .filter(|function| function.cost == cost && is_offered(&function.signature.name));
        let lines: Vec<String> = offered
            .map(|function| format!("- `{}`: {}\n", function.signature, function.summary))
            .collect();
        if !lines.is_empty() {
            let _ = writeln!(functions, "{heading}:\n{}", lines.concat());
        }
    }
    functions
}

fn method(is_offered: &dyn Fn(&str) -> bool) -> String {
    let lines = METHOD.iter().filter(|(needs, _)| is_offered(needs));
    lines.map(|(_, line)| format!("- {line}")).collect::<Vec<_>>().join("\n")
}

/// The language's name, a cell in it, and how it differs from Python.
fn dialect(language: Language) -> (&'static str, &'static str, &'static str) {
    match language {
        Language::Rhai => ("Rhai", RHAI_EXAMPLE, RHAI_DIFFERENCES),
        Language::Lua => ("Lua", LUA_EXAMPLE, LUA_DIFFERENCES),
    }
}

/// The video's facts and the question.
pub fn opening(session: &Session, max_turns: u32) -> Result<String> {
    let state = &session.state;
    let (info, cues) = (state.footage.info()?, state.footage.cue_count()?);
    let mut text = format!(
        "The video is {} s long and {}x{}, with {} shots, {} scenes and {cues} subtitle cues.\n",
        info["duration"], info["width"], info["height"], info["n_shots"], info["n_scenes"]
    );
    if info["width"] == 0 {
        text = format!(
            "The file has only sound: {} s, with {cues} subtitle cues. Only the subtitle functions work.\n",
            info["duration"]
        );
    } else if state.models.is_vlm_embedded()
        && state.setup.functions.iter().any(|signature| signature.name == "vlm_query")
    {
        text.push_str(
            "The VLM is very small. It answers about each frame separately, in lines like `[12.5s] A cup.` if there are several, at a \
             few seconds a frame. It tends to accept a question's premise, to miscount, to misread digits, and to ramble until it is cut off: prefer short open ones, \
             such as \"What is the man holding?\"\n",
        );
    }
    for library in &session.libraries {
        write!(
            text,
            "\nThese helpers are loaded already:\n{}\n",
            super::feedback::fenced(&clip(&library.source, 4000))
        )?;
    }
    if !state.task.args.is_empty() {
        writeln!(text, "`args` is {}.", clip(&serde_json::to_string(&state.task.args)?, 1000))?;
    }
    let calls = state
        .ledger
        .vlm_calls_left()
        .map(|calls| format!(" and {calls} VLM calls"))
        .unwrap_or_default();
    write!(text, "You have {max_turns} turns{calls}.\n\nQuestion: {}\n", state.task.question)?;
    for (letter, option) in ('A'..).zip(&state.task.options) {
        writeln!(text, "{letter}. {option}")?;
    }
    Ok(text)
}
