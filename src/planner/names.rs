//! The video or the subfolder that a question about a folder names.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::scope::{VIDEO, across_videos};

const IN: &str = "in|from|under|inside|within|dans|en|em|im|aus|uit";
const FOLDER: &str =
    r"(?:sub-?)?(?:folder|directory)|ordner|dossier|carpeta|cartella|library|collection";
const QUOTES: &str = r#"["“”„«»'‘’`]"#;
const COMMON_EXTENSIONS: [&str; 5] = ["mp4", "mov", "mkv", "avi", "webm"];
const MAX_NAME_WORDS: usize = 60;
const MOST_LISTED: usize = 5;

#[derive(Debug, PartialEq)]
pub struct Named {
    /// The path of the video or the subfolder, if the question names one.
    pub within: Option<String>,
    pub is_one_video: bool,
    /// Without the name, whose words would be taken for something to look for.
    pub question: String,
}

/// What some words may be the name of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    File,
    Folder,
    /// A file, without its extension.
    Stem,
}

/// Every path by the [`key`] of each of its endings: "b/c.mp4" and "c.mp4" for "a/b/c.mp4".
struct Names<'a>(HashMap<String, BTreeSet<(Kind, &'a str)>>);

/// A name, with the words around it that only say that it is one.
struct Mention<'a> {
    kind: Kind,
    path: &'a str,
    range: Range<usize>,
    replacement: String,
}

static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\pL\pM\pN]+"));

/// `folder` is the name of the folder that holds `videos`. It fails on a name that fits none or several of them.
pub fn named_in(question: &str, folder: &str, videos: &[&str]) -> Result<Named> {
    let names = Names::of(videos);
    let (within, is_one_video, question) = match names.first_in(question)? {
        None => (None, false, question.to_owned()),
        Some(Mention { kind, path, range, replacement }) => {
            let rest = [&question[..range.start], &replacement, &question[range.end..]].concat();
            if let Some(other) = names.first_in(&rest)? {
                bail!(
                    "the question names both \"{path}\" and \"{}\"; without an LLM, ask about one at a time",
                    other.path
                );
            }
            (Some(path.to_owned()), kind != Kind::Folder, rest)
        }
    };
    refuse_unknown_file(&question, videos)?;
    let question = without_whole_folder(question, folder)?;
    let question = Vec::from_iter(question.split_whitespace()).join(" ").replace(" ?", "?");
    Ok(Named { within, is_one_video, question })
}

impl<'a> Names<'a> {
    fn of(videos: &[&'a str]) -> Self {
        let mut names = HashMap::<_, BTreeSet<_>>::new();
        let mut add = |kind, spelt: &str, path: &'a str| {
            for start in spelt.match_indices('/').map(|(at, _)| at + 1).chain([0]) {
                names.entry(key(&spelt[start..])).or_default().insert((kind, path));
            }
        };
        for &video in videos {
            add(Kind::File, video, video);
            add(Kind::Stem, video.rsplit_once('.').map_or(video, |(stem, _)| stem), video);
            for (end, _) in video.match_indices('/') {
                add(Kind::Folder, &video[..end], &video[..end]);
            }
        }
        Self(names)
    }

    /// Of names that start together, the longest.
    fn first_in(&self, question: &str) -> Result<Option<Mention<'a>>> {
        let words = Vec::from_iter(WORD.find_iter(question).map(|word| word.range()));
        let stretches = words.iter().enumerate().flat_map(|(nth, first)| {
            words[nth..].iter().take(MAX_NAME_WORDS).rev().map(move |last| first.start..last.end)
        });
        for stretch in stretches {
            let typed = &question[stretch.clone()];
            let namesakes = self.0.get(&key(typed)).into_iter().flatten();
            let mut fitting = Vec::from_iter(
                namesakes.filter_map(|&(kind, path)| mention(question, &stretch, kind, path)),
            );
            let closeness = |own: &Mention<'_>| {
                (key(own.path) == key(typed), own.path.contains(typed), own.kind != Kind::Stem)
            };
            let closest = fitting.iter().map(closeness).max();
            fitting.retain(|own| Some(closeness(own)) == closest);
            let listed = fitting.iter().take(MOST_LISTED).map(|own| format!("\"{}\"", own.path));
            ensure!(
                fitting.len() < 2,
                "\"{typed}\" fits {} names, such as {}; give the whole name in the question",
                fitting.len(),
                Vec::from_iter(listed).join(", ")
            );
            if let Some(only) = fitting.pop() {
                return Ok(Some(only));
            }
        }
        Ok(None)
    }
}

/// `None` if the words around `stretch` do not show it to be a name, as in "a dog in the kitchen".
fn mention<'a>(
    question: &str,
    stretch: &Range<usize>,
    kind: Kind,
    path: &'a str,
) -> Option<Mention<'a>> {
    static LEAD: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"(?:\b(?<in>{IN})\s+)? (?<the>\b(?:the|my|our)\s+)? (?:\b(?:video|clip|file|recording|(?<folder>{FOLDER}))\s+)?
            (?<called>\b(?:called|named)\s+)? (?<quote>{QUOTES})? (?<parents>\S*/)? [^\s\pL\pN]* $"
        ))
    });
    static TRAIL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"^ [)\]]* (?<slash>/)? {QUOTES}? (?:\s+(?:(?<video>video|clip|file|recording)|(?<folder>{FOLDER}))\b)?"
        ))
    });
    static ENDS_WITH_VIDEOS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"\b(?:{VIDEO}|these|ones)(?:\s+are)?(?:\s+there)?\s+$"))
    });
    static STARTS_WITH_VIDEOS: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^\s+(?:{VIDEO})\b")));

    let lead = LEAD.captures(&question[..stretch.start])?;
    let trail = TRAIL.captures(&question[stretch.end..])?;
    let (leads, trails) = (|part| lead.name(part).is_some(), |part| trail.name(part).is_some());
    let mut range = stretch.start - lead[0].len()..stretch.end + trail[0].len();
    let (before, after) = (&question[..range.start], &question[range.end..]);
    let typed = &question[stretch.clone()];
    // "my-cat.mp4" and "art/cat.mp4" are not "home/cat.mp4", nor is "art/dog.mp4" the folder "art".
    let continues =
        |rest: &str| WORD.is_match(rest.split(char::is_whitespace).next().unwrap_or(""));
    if before.ends_with(char::is_alphanumeric)
        || leads("parents") && key(typed) != key(path)
        || kind != Kind::File && continues(after)
    {
        return None;
    }
    let opens = leads("in") && !WORD.is_match(before) && after.starts_with([',', ':']);
    let is_across = || across_videos(question, false).is_some();
    let is_name = match kind {
        Kind::File => true,
        Kind::Stem => {
            let is_no_word =
                typed.contains(char::is_alphabetic) && typed.contains(char::is_numeric);
            let is_marked =
                leads("called") || leads("in") && leads("quote") || leads("the") && trails("video");
            is_no_word && leads("in") || (opens || is_no_word || is_marked) && !is_across()
        }
        Kind::Folder => {
            opens
                || leads("folder")
                || trails("folder")
                || trails("slash")
                || leads("in") && ENDS_WITH_VIDEOS.is_match(before)
                || STARTS_WITH_VIDEOS.is_match(after)
        }
    };
    let link = lead.name("in").map_or("", |link| link.as_str());
    let replacement = match kind {
        _ if opens => {
            range.end += 1;
            String::new()
        }
        Kind::Folder if STARTS_WITH_VIDEOS.is_match(after) => {
            format!("{link} {}", lead.name("the").map_or("", |the| the.as_str()))
        }
        Kind::Folder if leads("in") => String::new(),
        _ => format!("{link} the video"),
    };
    is_name.then_some(Mention { kind, path, range, replacement })
}

fn refuse_unknown_file(question: &str, videos: &[&str]) -> Result<()> {
    static FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\S+\.(\w+)"));
    for file in FILE.captures_iter(question) {
        let own = videos.iter().filter_map(|video| Some(video.rsplit_once('.')?.1));
        ensure!(
            !own.chain(COMMON_EXTENSIONS).any(|known| known.eq_ignore_ascii_case(&file[1])),
            "the question names \"{}\", which is not among the folder's indexed videos",
            &file[0]
        );
    }
    Ok(())
}

/// Drops "in this folder". A limit on the videos that the planner would pass over is refused.
fn without_whole_folder(mut question: String, folder: &str) -> Result<String> {
    static PLACES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let within = format!(r"\b(?:{IN})\s+(?:(?:the|this|my|our)\s+)?");
        let verb = r"(?:show|contain|feature|include|mention|discuss|talk)s?|has|have|with|that";
        [
            format!(r"^(?<place>{within}(?<name>[^,]*?)\s*\b(?:{FOLDER}),)"),
            format!(
                r"\b(?:{VIDEO})\s+(?<place>{within}(?<name>.*?)\s*(?:{FOLDER})?)\s+(?:{verb})\b"
            ),
            format!(r"(?<place>{within}(?<name>\S*?)\s*\b(?:{FOLDER}))\W*$"),
        ]
        .map(|place| pattern(&place))
    });
    // "In the snow" is something to see, and "in Winter trip" is not.
    static SETTING: LazyLock<Regex> = LazyLock::new(|| pattern(r"^in\s(?-i:[\p{Ll}\s]+)$"));
    // Of one video, "what is in the red folder?" asks about a thing.
    let is_across = across_videos(&question, false).is_some();
    for place in &PLACES[..if is_across { PLACES.len() } else { 1 }] {
        let Some(found) = place.captures(&question) else { continue };
        let name = key(&found["name"]);
        let is_whole = ["", "here", "there", &key(folder)].contains(&name.as_str());
        if name.starts_with("which") {
            continue;
        }
        let range = found.name("place").map(|place| place.range()).unwrap_or_default();
        if !is_whole
            && SETTING.is_match(&found["place"])
            && found["place"].ends_with(&found["name"])
        {
            // The planner reads only what follows the verb.
            let rest = question[range.end..].trim_end_matches(['?', '.', '!']);
            return Ok(format!("{}{rest} {}?", &question[..range.start], &found["place"]));
        }
        ensure!(
            is_whole,
            "no subfolder with an indexed video is called \"{}\"; without an LLM, a question can be limited only to a subfolder or a video",
            &found["name"]
        );
        question.replace_range(range, "");
    }
    Ok(question)
}

/// Names are typed in any case, and with spaces for underscores.
fn key(name: &str) -> String {
    let folded: String = name.to_lowercase().nfc().collect();
    Vec::from_iter(WORD.find_iter(&folded).map(|word| word.as_str())).join(" ")
}

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?ix){source}")).expect("a valid pattern")
}

#[cfg(test)]
mod tests {
    use super::*;

    const VIDEOS: [&str; 9] = [
        "Home/day one.mp4",
        "Home/Sunday morning.mp4",
        "Summer trip/day one.mp4",
        "Summer trip/kitchen/cafe\u{301} (2).mov",
        "art/cat.mp4",
        "cat.mp4",
        "IMG_0042.MTS",
        "show.mp4",
        "School/project #2.mkv",
    ];

    fn named(question: &str) -> Result<Named> {
        named_in(question, "Footage", &VIDEOS)
    }

    #[test]
    fn a_named_video_is_found_and_its_name_is_taken_out() {
        for (question, video, rest) in [
            ("What is in Summer trip/day one.mp4?", 2, "What is in the video?"),
            ("In Sunday morning, when does he leave?", 1, "when does he leave?"),
            ("In the video \"sunday morning.mp4\": who?", 1, "who?"),
            ("Who is in the Sunday morning clip?", 1, "Who is in the video?"),
            ("Does café (2).mov show a dog?", 3, "Does the video show a dog?"),
            ("Summarise footage/art/cat.mp4", 4, "Summarise the video"),
            ("Who feeds the cat in cat.mp4?", 5, "Who feeds the cat in the video?"),
            ("How many clips are in img 0042?", 6, "How many clips are in the video?"),
            ("What is project #2.mkv about?", 8, "What is the video about?"),
        ] {
            let within = Some(VIDEOS[video].to_owned());
            let expected = Named { within, is_one_video: true, question: rest.to_owned() };
            assert_eq!(named(question).unwrap(), expected, "{question}");
        }
    }

    #[test]
    fn a_named_subfolder_is_found_and_its_name_is_taken_out() {
        let kitchen = "Summer trip/kitchen";
        for (question, within, rest) in [
            (
                "Which videos in the School folder show a bird?",
                "School",
                "Which videos show a bird?",
            ),
            ("Which clips from summer trip have a dog?", "Summer trip", "Which clips have a dog?"),
            ("Which of my school videos show a cat?", "School", "Which of my videos show a cat?"),
            ("How many videos are in Home?", "Home", "How many videos are?"),
            ("Is there a kettle in the folder kitchen?", kitchen, "Is there a kettle?"),
            ("Which videos show a pan in kitchen/?", kitchen, "Which videos show a pan?"),
            ("In art, what colour is the cat?", "art", "what colour is the cat?"),
        ] {
            let within = Some(within.to_owned());
            let expected = Named { within, is_one_video: false, question: rest.to_owned() };
            assert_eq!(named(question).unwrap(), expected, "{question}");
        }
    }

    #[test]
    fn everyday_words_are_no_names() {
        let whole = |question: &str| Named {
            within: None,
            is_one_video: false,
            question: question.to_owned(),
        };
        for question in [
            "Which videos show a cat in the kitchen?",
            "Does the video show art?",
            "Where is the cat on Sunday morning?",
            "Find videos in which children have a ball",
            "What is in the red folder?",
            "Who mentions example.com?",
        ] {
            assert_eq!(named(question).unwrap(), whole(question));
        }
        let setting = named("Which videos in the snow show a dog?").unwrap();
        assert_eq!(setting, whole("Which videos show a dog in the snow?"));
        for question in [
            "Which videos in this folder show a dog?",
            "Which videos in footage show a dog?",
            "Which videos show a dog in my library?",
        ] {
            assert_eq!(named(question).unwrap(), whole("Which videos show a dog?"), "{question}");
        }
    }

    #[test]
    fn a_name_that_fits_none_or_several_is_refused() {
        for (question, cause) in [
            ("In holiday.mp4, what colour is the car?", "names \"holiday.mp4\""),
            ("Who is in my-cat.mp4?", "names \"my-cat.mp4\""),
            ("Who is in old/day one.mp4?", "which is not among"),
            ("Who is in IMG_0043.mts?", "names \"IMG_0043.mts\""),
            ("Who is in day one.mp4?", "\"Home/day one.mp4\", \"Summer trip/day one.mp4\""),
            ("Is cat.mp4 darker than show.mp4?", "both \"cat.mp4\" and \"show.mp4\""),
            ("Which videos in Winter trip show a dog?", "called \"Winter trip\""),
            ("Which videos from last year have a dog?", "called \"last year\""),
            ("Which videos show a dog in the Scool folder?", "called \"Scool\""),
            ("In the Scool folder, who sings?", "called \"Scool\""),
        ] {
            let error = named(question).expect_err(question).to_string();
            assert!(error.contains(cause), "{question}: {error}");
        }
    }
}
