//! Asking the vision-language model about frames.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::args::{Args, describe};
use super::call::Call;
use super::frames::frames_in;
use super::ledger::{Ledger, Manner, ModelCall, ModelRole};
use super::models::Models;
use crate::base::text::abbreviate;
use crate::models::chat::{Choice, Message, Picture, Prompt, Reply, Role};
use crate::query::{Supervisor, Videos};

const MAX_FRAMES_A_QUERY: usize = 64;
const MAX_BATCH: usize = 256;
/// The most that SmolVLM was trained with.
const MAX_TILES: usize = 4;
pub(super) const MAX_PROMPT_BYTES: usize = 1 << 20;

pub fn vlm_query(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let query = query(call.models, args.text("prompt")?, args.get("frames"), args)?;
    Ok(ask_all(call, vec![query])?.remove(0).text.into())
}

pub fn vlm_query_batch(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let items = args.read("queries", "an array of [prompt, frames]", Value::as_array)?;
    ensure!(
        items.len() <= MAX_BATCH,
        "the batch has {} queries, past the limit of {MAX_BATCH}",
        items.len()
    );
    let read = |item: &Value| match item.as_array().map(Vec::as_slice) {
        Some([Value::String(prompt), frames]) => query(call.models, prompt, frames, args),
        _ => anyhow::bail!("each query must be [prompt, frames], not {}", describe(item)),
    };
    let queries = items.iter().map(read).collect::<Result<_>>()?;
    Ok(ask_all(call, queries)?.into_iter().map(|reply| reply.text).collect())
}

pub fn vlm_choose(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let option = |option: &Value| match option {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(option.to_string()),
        _ => None,
    };
    let options: Vec<String> = args.read("options", "an array of strings", |options| {
        options.as_array()?.iter().map(option).collect()
    })?;
    ensure!(
        (1..=Choice::MAX_OPTIONS).contains(&options.len()),
        "it takes 1 to {} options, not {}",
        Choice::MAX_OPTIONS,
        options.len()
    );
    let manner = Manner { options, ..Manner::default() };
    let query = model_call(call.models, args.text("question")?, args.get("frames"), manner)?;
    let reply = ask_all(call, vec![query])?.remove(0);
    let letter = reply.likeliest().map(Choice::letter);
    if letter.is_none() {
        call.warn(format!("the VLM picked no option; it said {:?}", abbreviate(&reply.text, 80)));
    }
    Ok(json!({"letter": letter, "probabilities": reply.probabilities, "reply": reply.text}))
}

fn query(models: &Models, prompt: &str, frames: &Value, args: &Args<'_>) -> Result<ModelCall> {
    let tiles = args.count("tiles", MAX_TILES)? as u32;
    let manner = Manner {
        together: args.read("together", "true or false", Value::as_bool)?,
        tiles: (tiles > 1).then_some(tiles),
        options: Vec::new(),
    };
    let mut query = model_call(models, prompt, frames, manner)?;
    if !args.get("max_tokens").is_null() {
        let limit = models.vlm.capacity().max_tokens as usize;
        query.max_tokens = args.count("max_tokens", limit)?.max(1) as u64;
    }
    Ok(query)
}

fn model_call(models: &Models, prompt: &str, frames: &Value, manner: Manner) -> Result<ModelCall> {
    let frames = frames_in(frames)?;
    ensure!(!frames.is_empty(), "there are no frames to look at");
    ensure!(
        frames.len() <= MAX_FRAMES_A_QUERY,
        "{} frames are past the limit of {MAX_FRAMES_A_QUERY} a query",
        frames.len()
    );
    let bytes = prompt.len() + manner.options.iter().map(String::len).sum::<usize>();
    ensure!(bytes <= MAX_PROMPT_BYTES, "the prompt is past the limit of 1 MiB");
    let max_tokens = models.vlm.capacity().default_tokens;
    let plain =
        ModelCall::new(ModelRole::Vlm, models.vlm_name(), prompt.into(), frames, max_tokens);
    Ok(ModelCall { manner, ..plain })
}

/// The replies in order. If one query fails, those that were answered are still charged and recorded.
fn ask_all(call: &mut Call<'_>, mut queries: Vec<ModelCall>) -> Result<Vec<Reply>> {
    call.ledger.check_vlm_calls(queries.len())?;
    for frame in queries.iter_mut().flat_map(|query| &mut query.frames) {
        frame.video = call.videos.folder().and(frame.video.take().or(call.trace.video.clone()));
    }
    queries.iter_mut().for_each(|query| call.ledger.reuse(query));
    let unanswered: Vec<&ModelCall> = queries.iter().filter(|query| !query.reused).collect();
    let asker = Asker { videos: call.videos, models: call.models, ledger: call.ledger };
    let started = std::time::Instant::now();
    let mut replies = asker.ask_concurrently(&unanswered).into_iter();
    if !unanswered.is_empty() {
        call.trace.waited += started.elapsed();
    }

    let (mut answered, mut failure) = (Vec::new(), None);
    for mut query in queries {
        if !query.reused {
            match replies.next().flatten() {
                Some(Ok(reply)) => query.reply = reply,
                failed => {
                    failure = failure.or(failed.and_then(Result::err));
                    continue;
                }
            }
        }
        // The embedded model is cut short as a matter of course, and may have nothing to say.
        if !call.models.is_vlm_embedded() {
            failure = failure.or(query.reply.check_answered("the VLM").err());
            if query.reply.is_truncated && !query.reply.text.is_empty() {
                call.warn(cut_off_warning("the VLM", query.max_tokens));
            }
        }
        call.ledger.charge(&query);
        answered.push(query.reply.clone());
        call.trace.model_calls.push(query);
    }
    failure.map_or(Ok(answered), Err)
}

pub(super) fn cut_off_warning(who: &str, max_tokens: u64) -> String {
    format!("{who}'s reply was cut off at {max_tokens} tokens; raise `max_tokens`")
}

struct Asker<'a> {
    videos: &'a Videos,
    models: &'a Models,
    ledger: &'a Ledger,
}

impl Asker<'_> {
    /// `None` for the queries that were not started, because an earlier one failed.
    fn ask_concurrently(&self, queries: &[&ModelCall]) -> Vec<Option<Result<Reply>>> {
        let threads = self.models.vlm.capacity().concurrency;
        let next = AtomicUsize::new(0);
        let results: Vec<std::sync::OnceLock<Result<Reply>>> =
            queries.iter().map(|_| Default::default()).collect();
        let work = || {
            for at in std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&at| at < queries.len())
            {
                if results[at].get_or_init(|| self.ask(queries[at])).is_err() {
                    next.store(queries.len(), Ordering::Relaxed);
                }
            }
        };
        thread::scope(|scope| {
            (0..threads.min(queries.len()))
                .for_each(|_| drop(scope.spawn(|| self.ledger.patience().during(work))))
        });
        results.into_iter().map(std::sync::OnceLock::into_inner).collect()
    }

    fn ask(&self, query: &ModelCall) -> Result<Reply> {
        let prompt = query.prompt.as_str().context("a VLM's prompt is text")?;
        let go_on = || self.ledger.check_time();
        let mut pictures = Vec::new();
        for frame in &query.frames {
            let footage = self.videos.footage(frame.video.as_deref())?;
            // A missing video should not cost a download to discover.
            footage.check_video()?;
            pictures.push(Picture {
                key: footage.picture_key(frame)?,
                time: frame.time,
                tiles: query.manner.tiles.unwrap_or(1),
                // One prompt may have many frames to encode.
                decode: Box::new(|| go_on().and_then(|()| self.videos.picture(frame))),
            });
        }
        let Manner { options, together, .. } = query.manner.clone();
        if !options.is_empty() {
            let choice = Choice { question: prompt.to_owned(), options };
            return self.models.vlm.choose_by_pictures(&choice, &pictures, go_on);
        }
        let messages = &[Message::new(Role::User, prompt)];
        let max_tokens = query.max_tokens;
        let may_cut = max_tokens != self.models.vlm.capacity().default_tokens;
        let prompt = Prompt { messages, pictures: &pictures, max_tokens, may_cut };
        self.models.vlm.reply_about_pictures(prompt, together, go_on)
    }
}
