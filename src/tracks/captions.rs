//! The `captions` track: a sentence by the embedded VLM about each scene's key frame.

use std::sync::LazyLock;

use anyhow::{Context as _, Result};
use regex::Regex;

use super::producer::{Context, Needs, Producer, Started, StillSource, Work};
use crate::base::Events;
use crate::base::checkpoints::Checkpoints;
use crate::base::text::{capitalised, counted};
use crate::index::{Contents, Recipe, Shape, Table, TrackHeader, names, structure};
use crate::models::chat::{ChatModel, Message, Picture, Prompt, Reply, Role};
use crate::models::{EMBEDDED_VLM, EmbeddedVlm, ModelFiles};
use crate::text::Cue;
use crate::text::sentences::sentences;

const VERSION: u32 = 1;
const PROMPT: &str = "Describe this image in one short sentence.";
const MAX_TOKENS: u64 = 32;
/// Each takes seconds.
const MAX_CAPTIONS: usize = 24;

pub struct Captions {
    /// A repository or a folder. Without one, whichever made a stored track will do.
    pub captioner: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
struct Scene {
    start: f64,
    end: f64,
    key_frame: usize,
}

impl Captions {
    fn model(&self) -> Result<String> {
        let name = self.captioner.as_deref().unwrap_or(EMBEDDED_VLM);
        Ok(ModelFiles::locate(name, &Events::default())?.name().to_owned())
    }
}

impl Producer for Captions {
    fn name(&self) -> &str {
        names::CAPTIONS
    }

    fn needs(&self) -> Needs {
        Needs::Stills
    }

    fn inputs(&self) -> Vec<&str> {
        vec![names::SCENES]
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let is_other = self.captioner.is_some() && stored.recipe.model != Some(self.model()?);
        Ok(is_other.then(|| "the captions are by another model".to_owned()))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let model = self.model()?;
        let recipe = Recipe::new(VERSION, Some(&model));
        let header = TrackHeader::new(names::CAPTIONS, Shape::Spans, recipe);
        let vlm = EmbeddedVlm::new(model, context.events);
        Ok(Started {
            header: TrackHeader { costly: true, ..header },
            work: Work::Stills(Box::new(move |contents, stills, checkpoints| {
                let scenes = scenes(contents).context("the scenes and the shots do not fit")?;
                caption(&spread(scenes, MAX_CAPTIONS), &vlm, stills, checkpoints, context)
            })),
        })
    }
}

fn caption(
    scenes: &[Scene],
    vlm: &dyn ChatModel,
    stills: &StillSource<'_>,
    checkpoints: &dyn Checkpoints,
    Context { video_name, timeline, events, stopwatch }: Context<'_>,
) -> Result<Table> {
    let piece = |scene: &Scene| [scene.key_frame as u64, scene.key_frame as u64 + 1];
    let saved = scenes.iter().filter(|scene| checkpoints.load(piece(scene)).is_some()).count();
    if saved > 0 {
        let parts = counted(saved, "part");
        events.note(format!("resuming {video_name}: `captions` has {parts} from before"));
    }
    let describe = |frame: usize| {
        let pictures = &[Picture {
            key: frame.to_string(),
            time: timeline.time_of(frame),
            tiles: 1,
            decode: Box::new(move || stills(frame)),
        }];
        let messages = &[Message::new(Role::User, PROMPT)];
        let prompt = Prompt { messages, pictures, max_tokens: MAX_TOKENS, may_cut: true };
        Ok(first_sentence(&stopwatch.time("captioning", || vlm.reply(prompt))?))
    };
    let (task, total) = (format!("captioning {video_name}"), scenes.len() as u64);
    let mut captions = Vec::new();
    for (done, scene) in (0..).zip(scenes) {
        events.check_cancelled()?;
        events.progress(&task, done, total);
        let text: String = checkpoints.get_or_make(piece(scene), || describe(scene.key_frame))?;
        captions.extend((!text.is_empty()).then_some(Cue {
            start: scene.start,
            end: scene.end,
            text,
        }));
    }
    events.progress(&task, total, total);
    Table::of_cues(&captions)
}

fn scenes(contents: &Contents<'_>) -> Option<Vec<Scene>> {
    let table = |name| Some(&contents.track(name)?.table);
    let samples = structure::frames(table(names::EMBEDDINGS)?, &contents.timeline)?;
    let shots = structure::shots(table(names::SHOTS)?, samples, &contents.timeline)?;
    let (starts, ends) = table(names::SCENES)?.bounds()?;
    let scene = |(id, scene): (usize, &structure::Scene)| Scene {
        start: starts[id],
        end: ends[id],
        key_frame: samples[shots[scene.key_shot as usize].key_sample as usize] as usize,
    };
    let scenes = structure::scenes(table(names::SCENES)?, shots.len())?;
    Some(scenes.iter().enumerate().map(scene).collect())
}

/// At most `count`: the longest in each equal part of the video, and then the longest of the rest.
fn spread(mut scenes: Vec<Scene>, count: usize) -> Vec<Scene> {
    let part_length = scenes.last().map_or(0.0, |last| last.end) / count as f64;
    scenes.sort_by(|a, b| (b.end - b.start).total_cmp(&(a.end - a.start)));
    let mut is_taken = vec![false; count];
    let (mut chosen, rest): (Vec<Scene>, Vec<Scene>) = scenes.into_iter().partition(|scene| {
        let part = (scene.start.midpoint(scene.end) / part_length) as usize;
        !std::mem::replace(&mut is_taken[part.min(count - 1)], true)
    });
    chosen.extend(rest.into_iter().take(count - chosen.len()));
    chosen.sort_by(|a, b| a.start.total_cmp(&b.start));
    chosen
}

/// Without an opening such as "The image shows", and without a clause that was cut off.
fn first_sentence(reply: &Reply) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let picture = "th(?:e|is) (?:image|picture|photo|video)";
        let pattern = format!(
            "(?i)^(?:in {picture},? (?:(?:we|i) can see |there (?:is|are) )?\
             |{picture} (?:shows|depicts|features|displays|contains) )"
        );
        Regex::new(&pattern).expect("a valid pattern")
    });
    let text = OPENING.replace(reply.text.trim(), "").into_owned();
    let all = sentences(&[Cue { start: 0.0, end: 0.0, text }]);
    let Some(Cue { text, .. }) = all.first() else { return String::new() };
    let text = match reply.is_truncated && all.len() == 1 && !text.ends_with('.') {
        true => match text.rsplit_once(", ") {
            Some((clauses, _)) => format!("{clauses}."),
            None => format!("{}…", text.rsplit_once(' ').map_or(&text[..], |(words, _)| words)),
        },
        false => text.clone(),
    };
    capitalised(&text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::models::chat::Tokens;

    #[test]
    fn many_scenes_are_thinned_over_the_whole_video() {
        let starts = [0.0, 20.0, 45.0, 50.0, 51.0, 54.0, 56.0, 60.0];
        let scene = |ends: &[f64]| Scene { start: ends[0], end: ends[1], key_frame: 0 };
        let scenes = Vec::from_iter(starts.windows(2).map(scene));
        let chosen = |count| Vec::from_iter(spread(scenes.clone(), count).iter().map(|s| s.start));
        assert_eq!(chosen(3), [0.0, 20.0, 45.0]);
        assert_eq!(chosen(6), [0.0, 20.0, 45.0, 51.0, 54.0, 56.0]);
        assert_eq!(chosen(24), starts[..7]);
    }

    #[test]
    fn a_reply_is_cut_to_one_whole_sentence() {
        for (reply, is_truncated, expected) in [
            ("The image shows a red circle. It is round", true, "A red circle."),
            ("In this picture we can see two dogs.", false, "Two dogs."),
            ("A man at a desk, with a lamp and", true, "A man at a desk."),
            ("A slide that says Budg", true, "A slide that says…"),
            (" ", false, ""),
        ] {
            let reply = Reply::new(reply, Tokens::default(), is_truncated);
            assert_eq!(first_sentence(&reply), expected);
        }
    }
}
