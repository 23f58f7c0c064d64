//! The one declaration of the script API. The bindings of both languages, the LLM's prompt and the
//! reference page all come from it.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::answer::{self, Answer};
use super::args::Args;
use super::call::Call;
use super::signature::Signature;
use super::{
    appearance, frames, llm, objects, quotes, screen_text, search, structure, tracks, transcript,
    utility, videos, vlm,
};
use crate::query::SearchOptions;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    /// Reads the index at most.
    Free,
    /// Runs an encoder.
    Search,
    /// Calls a language model.
    Model,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// Depends on its arguments alone, so the worker runs it and no recording holds it.
    Pure(fn(&Args<'_>) -> Result<Value>),
    Probe(fn(&mut Call<'_>, &Args<'_>) -> Result<Value>),
    /// A probe that also accepts cues before its own arguments, as the paper writes it.
    Subtitles(fn(&mut Call<'_>, &Args<'_>) -> Result<Value>),
    /// Written in Rhai, in `stdlib/`.
    Helper,
    Final(fn(&Args<'_>) -> Result<Answer>),
}

/// What an experiment can take away.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Ability {
    Search,
    Structure,
    Vlm,
}

impl Ability {
    /// Whether a function gives this ability, or is a helper that needs it.
    pub fn covers(self, function: &Function) -> bool {
        let name = function.signature.name.as_str();
        let locates = ["find_spans", "order_events", "find_part", "find_videos"].contains(&name)
            || name.starts_with("answer_");
        match self {
            Self::Search => function.cost == Cost::Search || locates,
            Self::Vlm => function.cost == Cost::Model && name != "llm_query",
            Self::Structure => {
                let segments =
                    ["get_shots", "get_scenes", "get_clusters", "get_shot_detail", "get_motion"];
                locates
                    || segments.contains(&name)
                    || [
                        "get_track",
                        "get_chapters",
                        "get_transitions",
                        "get_activity",
                        "sample",
                        "sample_shot",
                        "search_in_scenes",
                        "narrow_down",
                    ]
                    .contains(&name)
            }
        }
    }
}

pub struct Function {
    pub signature: Signature,
    pub cost: Cost,
    /// What it returns, in few enough words for a prompt.
    pub summary: &'static str,
    pub body: Body,
}

/// The declaration, the body, the summary, and what the reference page adds to it.
type Row = (&'static str, Body, &'static str, &'static str);

#[rustfmt::skip]
const TABLE: &[(&str, Cost, &[Row])] = &[
    ("Structure", Cost::Free, &[
        ("get_video_info()", Body::Probe(structure::get_video_info),
         "`duration, fps, width, height, n_shots, n_scenes, n_clusters, has_audio, subtitle_source`",
         "The size is as displayed, and `fps` is the mean. `subtitle_source` is a file name, `stream N`, `speech (MODEL, LANGUAGE)` or nothing."),
        ("get_shots(start?, end?)", Body::Probe(structure::get_shots),
         "shots, from one transition to the next: `shot_id, scene_id, start, end, duration, keyframe, motion`",
         "Shots tile the video; a range selects those that overlap it. `motion` runs from 0 to 1, as in `get_motion`."),
        ("get_transitions(start?, end?)", Body::Probe(structure::get_transitions),
         "how each shot ends: `kind` (`\"cut\"`, `\"fade\"` or `\"gradual\"`), `start, end`",
         "A fade goes through black or white, and `\"gradual\"` is a dissolve or a wipe. The next shot starts inside the transition."),
        ("get_scenes()", Body::Probe(structure::get_scenes),
         "runs of similar shots: `scene_id, cluster_id, start, end, duration, shot_ids, keyframe`", ""),
        ("get_clusters()", Body::Probe(structure::get_clusters),
         "similar scenes from anywhere: `cluster_id, scene_ids, duration, keyframes`", ""),
        ("get_shot_detail(shot_id)", Body::Probe(structure::get_shot_detail),
         "the shot, with its embedded `frames` and its `subtitles`", ""),
        ("get_motion(start?, end?, step=1)", Body::Probe(structure::get_motion),
         "`time, motion` (0 to 1) for each `step` seconds",
         "It comes from packet sizes, keyframes left out: 0.5 means that the change costs four keyframes' bytes a second. \
          It is 0 in a video that has only keyframes."),
    ]),
    ("Folders", Cost::Free, &[
        ("get_videos()", Body::Probe(videos::get_videos),
         "the folder's videos: `name, duration, width, height, has_audio, has_subtitles`",
         "A `name` is the path below the folder. A run over one video lists that one. See [Scripts over a folder](folders.md#scripts-over-a-folder)."),
        ("use_video(name?)", Body::Probe(videos::use_video),
         "the name of the video that later calls are about. It takes a name, a row of `get_videos` or a hit",
         "With no argument it changes nothing. A call that is given hits or frames is about their `video` instead."),
    ]),
    ("Tracks", Cost::Free, &[
        ("get_tracks()", Body::Probe(tracks::get_tracks),
         "what the index holds: `name, shape, rows, model`", "`shape` is `\"spans\"`, `\"series\"` or `\"vectors\"`."),
        ("get_track(name, start?, end?)", Body::Probe(tracks::get_track),
         "a track's rows: spans have `start, end`, a series `time, value`, vectors `time, vector`. A missing `\"speech\"` is transcribed first, which is slow",
         "A row also has whichever of `text, label, score, box, id` it was given. A range selects the rows that overlap it. \
          See [Tracks](tracks.md)."),
        ("get_chapters()", Body::Probe(tracks::get_chapters),
         "the video's parts: `start, end, title`. Its first use is slow",
         "They tile the video. A title is quoted from a slide, the speech or a caption. See [Chapters](chapters.md)."),
    ]),
    ("Activity", Cost::Free, &[
        ("get_activity(start?, end?, box?)", Body::Probe(objects::get_activity),
         "events before a still camera, each from a thing's coming to its going: `start, end, box, score`",
         "A range and a `box` select the events that overlap them. `score` is the largest share of the picture that changed at once. \
          There are none while the camera moves. See [Activity and objects](objects.md)."),
    ]),
    ("Subtitles", Cost::Free, &[
        ("get_subtitles(start?, end?)", Body::Subtitles(transcript::get_subtitles),
         "cues: `start, end, text`", "A range selects those that overlap it."),
        ("search_subtitles(pattern)", Body::Subtitles(transcript::search_subtitles),
         "the cues that match a phrase or regex, ignoring case, also across cues",
         "Text that is no valid regex is matched literally. A plain phrase, or several joined by a bar, matches in any script \
          whatever its punctuation and Unicode form; if it is nowhere, accents and punctuation inside words are overlooked too. \
          `[music]` and `who?` are phrases. A regex takes as few cues as it can, and ends within about 300 bytes of its first."),
        ("find_times(pattern)", Body::Subtitles(transcript::find_times),
         "`time, end, text, context` for each match of a phrase or regex",
         "`text` is what matched; the times are those of the cues that hold it, and `context` is their text, widened to whole sentences."),
        ("summarize_subtitles(max_lines=50)", Body::Subtitles(transcript::summarize_subtitles),
         "a string: a timed digest of the whole transcript", "Each line opens an equal share of the cues. No model is used."),
    ]),
    ("Screen text", Cost::Free, &[
        ("get_screen_text(start?, end?)", Body::Probe(screen_text::get_screen_text),
         "lines written on screen, each once for as long as it stays: `start, end, text, box`. The first use of this or the next reads the video, which is slow",
         "A range selects those that overlap it. A ticking clock is one line, with the `label` `\"clock\"`. See [Screen text](screen-text.md)."),
        ("search_screen_text(pattern)", Body::Probe(screen_text::search_screen_text),
         "those that match a phrase or regex; `exact` is false if a misread letter was forgiven",
         "It matches as `search_subtitles` does, also across lines that are on screen together. A letter is forgiven, with a warning, \
          only if a phrase of five characters or more is nowhere as typed. One digit never stands for another."),
    ]),
    ("Frames", Cost::Free, &[
        ("get_frame_at(time)", Body::Probe(frames::get_frame_at),
         "the frame on screen then", "A time outside the video gives the nearest end, and a warning."),
        ("get_frames(start, end, n=10)", Body::Probe(frames::get_frames),
         "evenly spaced frames", "The range is clamped to the video."),
        ("get_overview(n=10)", Body::Probe(frames::get_overview),
         "keyframes that span the video", "One for each equal part; a part with no keyframe gives its middle."),
        ("sample(level, ids?, n?)", Body::Probe(frames::sample),
         "keyframes of `\"shots\"`, `\"scenes\"` or `\"clusters\"`",
         "`ids` is an array, and `n` thins the result evenly. A cluster gives one keyframe, or all of them if `ids` names it."),
        ("sample_shot(shot_id, n=8)", Body::Probe(frames::sample_shot), "frames inside one shot", ""),
        ("zoom(target, context=0, n=5)", Body::Probe(frames::zoom),
         "frames over a hit, shot, scene, cue, time or `[start, end]`, widened by `context` seconds; `zoom(hit, 0, 1)` holds the hit's best frame",
         "A time with no context means its shot, up to 15 s each way. One frame of a time is the frame at that time."),
        ("crop(frames, box)", Body::Probe(frames::crop),
         "part of each frame; `box` is `[x, y, w, h]` in fractions from the top left",
         "It is cut at the source's resolution. One frame gives one frame, and a crop of a crop is relative to it."),
        ("get_clip(start, end)", Body::Probe(frames::get_clip), "a clip, which `vlm_query` sees as 8 frames", ""),
        ("with_progress_bar(frames, highlights?)", Body::Probe(frames::with_progress_bar),
         "the frames with a time bar drawn beneath, and spans highlighted on it",
         "The bar covers the whole video. The frame's time is marked in red and written in seconds; highlights are yellow."),
        ("tile(frames)", Body::Probe(frames::tile), "one frame: a contact sheet, labelled with times", "It takes up to 64 frames."),
    ]),
    ("Search", Cost::Search, &[
        ("search_all(query, n=5, by?, per_video?)", Body::Probe(search::search_all),
         "hits from pictures, speech and screen text, likeliest first: `start, end, time, by, probability`, and `text` unless `by` is `\"picture\"`",
         "The other values of `by` are `\"subtitles\"` and `\"text\"`; as an option it searches in that way only. In a folder it spans all the videos, \
          each hit has a `video`, and `per_video` limits the hits of one. Speech is found by its words and by meaning, in some fifty languages. \
          Each also has a `score`. What is absent still gives hits, with a low `probability`. They are those of [`probe search`](folders.md#searching), so a single video's screen text is read first if the index lacks it."),
        ("search_in_shots(query, n=5, start?, end?, alpha?, window={window})", Body::Probe(search::search_in_shots),
         "hits, best first: shots with `score`, `probability` (that it shows the query) and their best frame's `time`. `query` is a description, a frame, or an array of them (the best counts). `alpha` and `window` rarely need changing",
         "`score` is a cosine: `alpha` (0.2) times MaxSim plus the rest times the global score, or 0.8 of the best frame's cosine \
          if that is more, so that a brief event counts. A shot longer than `window` seconds is \
          searched in equal pieces, and a hit's times are its piece's. One longer than 15 s and half of `window` is first cut at its events of \
          `get_activity`, so that each is a hit with its own edges. With a range, only the embedded frames in it count, or the \
          shot's nearest if it has none there. Text past the encoder's length gets a warning."),
        ("search_in_scenes(query, n=5, start?, end?, alpha?, window={window})", Body::Probe(search::search_in_scenes),
         "the same for scenes", "They are scored from their shots' embeddings."),
        ("score_frames(query, start?, end?, frames?)", Body::Probe(appearance::score_frames),
         "`time, shot_id, score, probability` for every embedded frame; `score_frames(query, frames)` scores any frames",
         "Frames that the index lacks are embedded on demand and cached, here and below."),
        ("similarity(frame, other)", Body::Probe(appearance::similarity),
         "the cosine of a frame with a frame or a text", "It matches appearance, not identity."),
        ("find_moments(query, k=8)", Body::Probe(appearance::find_moments),
         "when it happens: `start, end, time, score, probability` of the stretches that match best, best first. It embeds up to 48 more frames",
         "It looks at a frame a second around the index's best frames, and chooses the windows whose frames stand out most from the rest \
          of the video, with a leaning towards 10 s. The last three fields are the best frame's. If the video is gone, the index's frames decide."),
        ("select_frames(query, k, frames?)", Body::Probe(appearance::select_frames),
         "`k` relevant and diverse frames, in time order",
         "They are the greedy MAP of a determinantal point process, over `frames` or else all embedded frames."),
        ("cluster_frames(frames, k)", Body::Probe(appearance::cluster_frames),
         "the central frames of `k` clusters, in time order", "The clusters come from k-means."),
        ("search_in_subtitles(query, n=5)", Body::Subtitles(search::search_in_subtitles),
         "passages of the subtitles by meaning, best first: `start, end, text, score`", "Passages do not overlap. The model knows English."),
        ("find_answer(question, passages?, start?, end?)", Body::Probe(quotes::find_answer),
         "up to 3 sentences of the subtitles, or of `passages` (strings), that may answer, best first: `text`, the `words` in it that answer, \
          `probability`, and `start, end` or the number of the `passage`",
         "A `probability` under 0.2 means that it is not said. `words` is nothing unless the question and the text are in English and some words \
          stand out. `relevance` is the chance that the sentence is on the subject, and `question` is as it was read, with slips mended. \
          See [Quoting](quoting.md)."),
    ]),
    ("Reading frames", Cost::Search, &[
        ("read_text(frames)", Body::Probe(screen_text::read_text),
         "the lines written in any frames or crops, in reading order: `time, text, box, score`",
         "It needs no track. `box` is relative to the frame, so `crop(frame, line.box)` shows the line. `score` is the mean \
          probability of its characters, from 0.5 to 1."),
    ]),
    ("Objects", Cost::Search, &[
        ("detect_objects(frames, labels?)", Body::Probe(objects::detect_objects),
         "the things in frames or crops: `time, label, score, box`. Labels are COCO's 80, such as `\"person\"`, `\"car\"` or `\"dog\"`. Count with it what is in view at once",
         "`labels` is one or an array; one that the detector lacks is an error. Only scores of 0.9 or more are given. \
          `box` is relative to the frame, so `crop(frame, thing.box)` shows the thing."),
        ("track_objects(labels, start?, end?)", Body::Probe(objects::track_objects),
         "one row for each thing followed through a shot: `id, label, start, end, score, time, boxes`. Count with it what passes. Its first use is slow",
         "`boxes` is an array of `time, box`, and `score` and `time` are those of the best. With a range, a thing is given as far as it is \
          seen there. One that leaves and comes back is two. See [Activity and objects](objects.md)."),
    ]),
    ("Models", Cost::Model, &[
        ("vlm_query(prompt, frames, max_tokens?, together=false, tiles=1)", Body::Probe(vlm::vlm_query),
         "a string: the VLM's reply about a frame, an array of frames or a clip. It is one call, however many frames",
         "The embedded model is asked about each frame, and the reply has a line for each, such as `[12.5s] Yes.` With `together` it sees up to 32 in one prompt and gives one reply. \
          `tiles` (up to 4) also shows it each frame in that many tiles along the longer side, to read small things; each tile costs as much as a frame. \
          `max_tokens` cuts the reply short, and is 96 for the embedded model. Without it a server's reply is whole; an empty one is an error."),
        ("vlm_query_batch(queries, max_tokens?, together=false, tiles=1)", Body::Probe(vlm::vlm_query_batch),
         "the replies to `[[prompt, frames], ...]`, in order", "A server gets eight requests at a time."),
        ("vlm_choose(question, options, frames)", Body::Probe(vlm::vlm_choose),
         "the VLM's pick, seeing the frames together: `letter`, `probabilities` in the options' order, and its `reply`. For a check, the options are `[\"yes\", \"no\"]`",
         "It is one call, and a second question about the same frames is cheap. The embedded model takes up to 32 frames. \
          A server that gives no log-probabilities gives its pick 1. If its reply picks nothing, `letter` is nothing and all are 0."),
        ("llm_query(prompt, max_tokens?)", Body::Probe(llm::llm_query),
         "a string: the LLM's reply to a text, with no other context", "`prompt` may also be an array of maps with `role` and `content`. `max_tokens` cuts the reply short; an empty reply is an error."),
    ]),
    ("Helpers that search", Cost::Search, &[
        ("search_many(queries, n=5)", Body::Helper,
         "the hits of several paraphrases, each shot once, best first", "Each hit also has the `query` that scored it best."),
        ("narrow_down(query, n=3)", Body::Helper,
         "the best frames, found from scenes to shots to single frames", ""),
        ("find_speech(phrase)", Body::Helper,
         "`start, end, text` for each time it is said, or else the passage nearest in meaning", ""),
    ]),
    ("Helpers that look", Cost::Model, &[
        ("find_spans(subject, is_present=false)", Body::Helper,
         "`start, end, time, score, probability` for every stretch that shows the subject, in time order, also inside long shots; none if it does not occur. The VLM checks doubtful matches, less strictly if the subject `is_present`",
         "A shot of up to 12 s is taken whole."),
        ("order_events(events)", Body::Helper,
         "`event, start, end` for each description's first appearance, in time order", ""),
        ("check_each(question, targets)", Body::Helper,
         "the targets (hits, shots or spans), each with the VLM's `reply` about its best frame, a bool `yes`, and the `probability` of yes", ""),
        ("choose_option(question, options, frames)", Body::Helper,
         "the letter of the likeliest option by the frames, or the VLM's reply if there are no options",
         "It is one call of `vlm_choose`, with up to 32 of the frames."),
    ]),
    ("Helpers that quote", Cost::Model, &[
        ("answer_from_speech(question, start?, end?)", Body::Helper,
         "`answer, evidence, confidence, note`: the words that answer, from the speech. `answer` is nothing if it is not said",
         "A video with sound and no subtitles is transcribed first. See [Quoting](quoting.md)."),
        ("answer_from_text(question, start?, end?, about?)", Body::Helper,
         "the same from the text on screen. `about` describes what carries the text, such as a sign",
         "A short range is read at once; a long one builds the track."),
        ("answer_heading(start?, end?)", Body::Helper, "the same for the title of the slide or screen there", ""),
        ("answer_summary()", Body::Helper, "the same for a summary: a line for each chapter, with its time, its title and a sentence",
         "The sentence is from the speech, or else from the captions. See [Chapters](chapters.md)."),
    ]),
    ("Helpers that answer from the pictures", Cost::Model, &[
        ("answer_by_looking(question, subject?, options?, start?, end?)", Body::Helper,
         "a finding about a detail, from the best frames of `subject`; its `answer` is nothing if that is not there",
         "A finding is `answer, evidence, confidence, note`, as `final_answer` takes them. See [Asking](ask.md#the-planner)."),
        ("answer_when(subject, how=\"seen\", start?, end?)", Body::Helper,
         "a finding: when it is `\"seen\"`, `\"absent\"`, `\"said\"` or `\"written\"`",
         "`\"named\"` is either of the last two, where that needs no long reading. The answer is the times as text, and the evidence the spans."),
        ("answer_how_many(subject, how=\"at once\", start?, end?)", Body::Helper,
         "a finding: the most `\"at once\"`, how many `\"in all\"`, how many `\"times\"` it is seen, or how often it is `\"said\"`",
         "The detector counts what it knows, and the VLM the rest. With no subject it counts people."),
        ("answer_whether(subject, how=\"seen\", question?, start?, end?)", Body::Helper,
         "a finding: `\"yes\"` or `\"no\"`, for whether it is ever `\"seen\"`, `\"said\"` or `\"written\"`",
         "With `\"so\"`, the `question` is put to the frames that show the subject."),
        ("answer_order(things, which=\"first\", options?)", Body::Helper,
         "a finding: which of two things comes `\"first\"` or `\"last\"`, or the order of more",
         "The options may name the things, or be orders of them such as `a -> b`."),
        ("find_part(place, what?, reach=0)", Body::Helper,
         "`start, end, confidence` of a part of the video, or only a `note` if there is none",
         "`place` is `\"start\"`, `\"middle\"` or `\"end\"`; `\"first\"`, `\"second\"`, `\"third\"` or `\"last\"` of a thing; `\"after\"`, `\"before\"` or \
          `\"during\"` something seen, said or written; or `\"time\"`, with a time or `[start, end]`, from the end if negative. `reach` widens it by so many seconds."),
        ("better_answer(first, second, weight=1)", Body::Helper,
         "the better founded of two findings", "`weight` scales the second's confidence."),
        ("answer_with_option(question, options, finding)", Body::Helper,
         "a finding whose answer is always one of the options", "It is the one that `finding` names, or else the VLM's choice on its evidence."),
    ]),
    ("Helpers for folders", Cost::Model, &[
        ("answer_which_videos(subject, how=\"any\", within?)", Body::Helper,
         "a finding: the `videos` in which it is `\"seen\"`, `\"said\"`, `\"written\"` or `\"any\"` of these, and their `count`",
         "The answer has a name on each line, likeliest first. The VLM checks up to 48 doubtful pictures. `within` keeps it to a subfolder."),
        ("find_videos(question, subject?, how=\"seen\", within?)", Body::Helper,
         "`name, confidence` of up to 3 videos that a question may be about, likeliest first",
         "`within` keeps it to a subfolder or to one video. With `\"said\"`, it goes by speech and screen text."),
    ]),
    ("Helpers for spans and text", Cost::Free, &[
        ("merge_spans(spans, gap=1)", Body::Helper,
         "`start, end` in time order, joined where no more than `gap` seconds apart", "A merged span keeps the other fields of its best-scoring part. Spans of different videos are never joined."),
        ("subject_of(question)", Body::Helper, "the thing that a question asks about, as a search phrase", ""),
        ("with_options(question, options)", Body::Helper, "the question with its lettered options", ""),
        ("option_in(reply, options)", Body::Helper, "the letter that a model's reply picks, or nothing",
         "It reads letters, and options' texts as whole words, with numbers by their value. What the reply rejects, as in `not A` or `A is wrong`, is not picked."),
        ("options_in(reply, options)", Body::Pure(utility::options_in), "the same as an array of letters, for a reply that may pick several", ""),
        ("json_in(reply)", Body::Helper, "the JSON object in a model's reply, or an empty map", ""),
    ]),
    ("Answers and text", Cost::Free, &[
        ("final_answer(value, evidence?, confidence?, note?)", Body::Final(answer::final_answer),
         "nothing: it ends the run. `evidence` is an array of hits, shots, cues, matches, frames or `[start, end]`, and `confidence` runs from 0 to 1",
         "With options, a letter or an option's text becomes the letter. If what was asked about is not there, `value` is nothing and `note` says what was looked for."),
        ("to_json(value)", Body::Pure(utility::to_json), "JSON text", "Keys are sorted. What JSON lacks, such as a closure or NaN, becomes a string."),
        ("parse_json(text)", Body::Pure(utility::parse_json), "the value", "A code fence around the JSON is ignored."),
        ("regex_find(pattern, text)", Body::Pure(utility::regex_find),
         "the first match as an array of the whole match and then its groups, or nothing",
         "Case matters unless the pattern starts with `(?i)`. The syntax is that of Rust's `regex` crate."),
        ("regex_find_all(pattern, text)", Body::Pure(utility::regex_find_all), "an array of such matches", ""),
        ("numbers_in(text)", Body::Pure(utility::numbers_in), "its numbers in order, from digits or words",
         "It reads `1,200`, `7 million`, `twenty-one`, `a dozen`, `twice` and, if there is no other number, `never`. Words may be English, \
          Dutch, French, German, Italian, Portuguese or Spanish. Ordinals and clock times are left out."),
        ("format_time(seconds)", Body::Pure(utility::format_time), "`\"1:02:03\"`, or `\"2:03\"`", ""),
        ("parse_time(text)", Body::Pure(utility::parse_time), "seconds", "It reads `83.5`, `1:23.5` and `1:02:03`."),
    ]),
];

pub static FUNCTIONS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let families =
        TABLE.iter().flat_map(|&(_, cost, rows)| rows.iter().map(move |row| (cost, *row)));
    let function = |(cost, (declaration, body, summary, _)): (_, Row)| {
        let signature =
            with_defaults(declaration).parse().expect("the table's declarations are valid");
        Function { signature, cost, summary, body }
    };
    families.map(function).collect()
});

/// Fills in the defaults that scripts share with the other callers of `query`.
fn with_defaults(declaration: &str) -> String {
    declaration.replace("{window}", &SearchOptions::default().window.to_string())
}

impl Function {
    pub fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.signature.name == name)
    }

    /// Binds the arguments and runs `body` on them. An error then names the function as it is declared.
    pub fn apply<T>(
        &self,
        mut given: Vec<Value>,
        body: impl FnOnce(&Args<'_>) -> Result<T>,
    ) -> Result<T> {
        let takes_cues =
            matches!(self.body, Body::Subtitles(_)) && given.first().is_some_and(Value::is_array);
        let cues = takes_cues.then(|| given.remove(0));
        let signature = &self.signature;
        let result =
            signature.bind(given).and_then(|values| body(&Args { signature, values, cues }));
        result.map_err(|error| anyhow!("{signature}: {error:#}"))
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;

    const MARK: &str = "<!-- The rest is generated from src/api/table.rs by `make docs`. -->\n";

    #[test]
    fn the_reference_page_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/script-api.md");
        let page = std::fs::read_to_string(path).unwrap();
        let mut expected = format!("{}{MARK}", page.split_once(MARK).unwrap().0);
        for (family, _, rows) in TABLE {
            write!(expected, "\n## {family}\n\n| Function | Returns |\n|---|---|\n").unwrap();
            for (declaration, _, summary, details) in *rows {
                let declaration = with_defaults(declaration);
                writeln!(
                    expected,
                    "| `{declaration}` | {} |",
                    format!("{summary}. {details}").trim_end()
                )
                .unwrap();
            }
        }
        if std::env::var_os("PROBE_UPDATE_DOCS").is_some() {
            return std::fs::write(path, expected).unwrap();
        }
        assert!(page == expected, "docs/script-api.md is out of date; run `make docs`");
    }
}
