//! What the LLM is told. The system prompt holds nothing about the video or the question, so that
//! providers can cache it across runs.

use std::fmt::Write;

use anyhow::Result;

use crate::api::{Cost, FUNCTIONS};
use crate::base::text::{clip, counted};
use crate::query::{Folder, Footage, Videos};
use crate::sandbox::Language;
use crate::session::Session;

const TEMPLATE: &str = include_str!("system.md");

/// Each line is left out if the function that it relies on is.
const METHOD: [(&str, &str); 12] = [
    (
        "use_video",
        "In a folder, only `search_all` and the helpers for folders span the videos; `#{per_video: 1}` gives each video's best hit. \
         Any other call is about the `video` of the hits or frames that it is given, or else the one from `use_video`. `subtitles` is empty there.",
    ),
    (
        "final_answer",
        "Use the cheapest sense that knows: speech and screen text for facts, names and numbers, search for when, and frames last.",
    ),
    (
        "answer_by_looking",
        "An `answer_*` helper does a whole job and gives a finding: `answer, evidence, confidence, note`. If one fits, start with it; \
         check it another way only if its confidence is low.",
    ),
    (
        "find_answer",
        "For what is said, read the sentences from `find_answer` or `find_times`, or all of a short transcript. Quote them; never guess.",
    ),
    ("get_chapters", "For a summary, or to find a topic's place, start from `get_chapters`."),
    (
        "read_text",
        "Read writing with `read_text` at a known time, or else `search_screen_text`, not with the VLM.",
    ),
    (
        "search_in_shots",
        "Search with a short caption of what would be on screen. Every query has a best hit, so go by its `probability`, never its `score`, \
         and ask for enough hits to see the drop. Something small or brief may be missed. For an order, locate each event by itself.",
    ),
    (
        "track_objects",
        "Count common things with `detect_objects` or `track_objects`, not with the VLM. Before a still camera, `get_activity` says when anything happened.",
    ),
    (
        "vlm_choose",
        "Show the VLM about three frames in all: each the best frame of a hit, `crop`ped if the thing is small. Ask one plain question; \
         it knows nothing of the task. Use `vlm_choose` for options and for checks.",
    ),
    (
        "final_answer",
        "Check what the question takes for granted. If it is not there, say what you looked for and where: `final_answer((), [], 0, note)`.",
    ),
    (
        "final_answer",
        "With options, always answer with a letter. Otherwise be as brief as the question allows; a count is a number.",
    ),
    ("final_answer", "Give a `confidence`: the chance that you are right."),
];

/// What an LLM seldom needs, or understands from the declaration. Its prompt gives no more of these.
const UNEXPLAINED: &str = "get_transitions get_scenes get_clusters get_shot_detail get_motion get_tracks \
    get_frame_at get_frames get_overview sample sample_shot get_clip with_progress_bar search_in_scenes similarity \
    select_frames cluster_frames search_many narrow_down find_speech vlm_query_batch choose_option answer_heading \
    better_answer answer_with_option find_part subject_of with_options option_in options_in json_in to_json \
    parse_json regex_find_all numbers_in format_time parse_time";

const FOR_FOLDERS: [&str; 4] = ["get_videos", "use_video", "answer_which_videos", "find_videos"];
/// So many of a folder's videos are named in the opening.
const VIDEOS_LISTED: usize = 30;

const COSTS: [(Cost, &str); 3] = [
    (Cost::Free, "Free"),
    (Cost::Search, "Cheap (about a second, or that for each new frame)"),
    (Cost::Model, "Costly (seconds for each frame that the VLM sees)"),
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
    let is_offered = |name: &str| {
        state.setup.functions.iter().any(|signature| signature.name == name)
            && (state.setup.is_in_folder || !FOR_FOLDERS.contains(&name))
    };
    let mut functions = function_list(&is_offered, UNEXPLAINED);
    for custom in &state.custom_functions {
        let _ = writeln!(functions, "Also `{}`: {}\n", custom.signature, custom.summary);
    }
    let (language, example, differences) = dialect(state.setup.language);
    let fields = [
        ("{language}", language),
        ("{example}", example),
        ("{method}", &method(&is_offered, state.setup.language)),
        ("{differences}", differences),
        ("{functions}", &functions),
    ];
    fields.iter().fold(template.unwrap_or(TEMPLATE).to_owned(), |prompt, (field, text)| {
        prompt.replace(field, text)
    })
}

/// The API and the language, for an agent that has a loop of its own.
pub fn reference(language: Language, is_offered: &dyn Fn(&str) -> bool) -> String {
    let method = method(is_offered, language);
    let (language, _, differences) = dialect(language);
    format!(
        "# Functions\n\nTimes are seconds and ids start at 0. Optional parameters are positional, or come in one trailing map. \
         A frame is a reference with a `time`. The global `subtitles` holds all cues.\n\n\
         {}# Method\n\n{method}\n\n# {language} is not Python\n\n{differences}",
        function_list(is_offered, ""),
    )
}

fn function_list(is_offered: &dyn Fn(&str) -> bool, unexplained: &str) -> String {
    let mut functions = String::new();
    for (cost, heading) in COSTS {
        let (bare, explained): (Vec<_>, Vec<_>) = FUNCTIONS
            .iter()
            .filter(|function| function.cost == cost && is_offered(&function.signature.name))
            .partition(|function| {
                unexplained.split(' ').any(|name| name == function.signature.name)
            });
        let mut lines: Vec<String> = explained
            .iter()
            .map(|function| format!("- `{}`: {}\n", function.signature, function.summary))
            .collect();
        if !bare.is_empty() {
            let declarations = bare.iter().map(|function| format!("`{}`", function.signature));
            lines.push(format!("- Also {}\n", Vec::from_iter(declarations).join(", ")));
        }
        if !lines.is_empty() {
            let _ = writeln!(functions, "{heading}:\n{}", lines.concat());
        }
    }
    functions
}

fn method(is_offered: &dyn Fn(&str) -> bool, language: Language) -> String {
    let lines = METHOD.iter().filter(|(needs, _)| is_offered(needs));
    let method = lines.map(|(_, line)| format!("- {line}")).collect::<Vec<_>>().join("\n");
    match language {
        Language::Rhai => method,
        Language::Lua => method.replace("(), []", "nil, {}"),
    }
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
    let mut text = match &state.videos {
        Videos::One(footage) => describe_video(footage)?,
        Videos::Folder(folder) => describe_folder(folder),
    };
    if state.videos.only().is_none_or(|footage| footage.has_pictures())
        && state.models.is_vlm_embedded()
        && state.setup.functions.iter().any(|signature| signature.name == "vlm_query")
    {
        text.push_str(
            "`vlm_query` answers about each frame separately, in lines like `[12.5s] A cup.`, unless `together`. This VLM tends to \
             accept a question's premise, to miscount and to misread digits: prefer short questions, such as \"What is the man holding?\"\n",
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

fn describe_video(footage: &Footage) -> Result<String> {
    let (info, cues) = (footage.info()?, footage.cue_count()?);
    Ok(match footage.has_pictures() {
        true => format!(
            "The video is {} s long and {}x{}, with {} shots, {} scenes and {cues} subtitle cues.\n",
            info["duration"], info["width"], info["height"], info["n_shots"], info["n_scenes"]
        ),
        false => format!(
            "The file has only sound: {} s, with {cues} subtitle cues. Only the functions for speech and subtitles work.\n",
            info["duration"]
        ),
    })
}

fn describe_folder(folder: &Folder) -> String {
    let (count, listed) = (folder.videos().len(), folder.videos().take(VIDEOS_LISTED));
    let subtitled = folder.videos().filter(|(_, entry)| entry.has_subtitles).count();
    let listed = listed.map(|(name, entry)| format!("{name:?} ({:.0} s)", entry.duration));
    format!(
        "The question is about a folder of {}, {subtitled} with subtitles: {}{}. Name the video in your answer.\n",
        counted(count, "video"),
        Vec::from_iter(listed).join(", "),
        if count > VIDEOS_LISTED { " and more" } else { "" }
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::Function;

    #[test]
    fn the_prompt_names_real_functions_and_stays_short() {
        for name in METHOD.iter().map(|(needs, _)| *needs).chain(UNEXPLAINED.split(' ')) {
            assert!(Function::named(name).is_some(), "{name}");
        }
        let is_offered = &|name: &str| !FOR_FOLDERS.contains(&name);
        let (functions, method) =
            (function_list(is_offered, UNEXPLAINED), method(is_offered, Language::Rhai));
        let length = [TEMPLATE, RHAI_DIFFERENCES, &functions, &method].concat().len();
        assert!(length < 12_000, "{length} bytes");
    }
}
