//! Asking the LLM from inside a script.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::args::Args;
use super::call::Call;
use super::ledger::{ModelCall, ModelRole};
use super::vlm::{MAX_PROMPT_BYTES, cut_off_warning};
use crate::models::chat::{ChatModel, Message, Prompt, Role};
use crate::query::Supervisor;

/// Where the script sets no limit. A reply that needs more gets it.
const FIRST_LIMIT: u64 = 4096;

#[derive(Serialize, Deserialize)]
struct Turn {
    role: Role,
    content: String,
}

pub fn llm_query(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let expected =
        "a string, or an array of maps with `role` (system, user or assistant) and `content`";
    let turns = args.read("prompt", expected, |prompt| match prompt {
        Value::String(text) => Some(vec![Turn { role: Role::User, content: text.clone() }]),
        turns => Vec::deserialize(turns).ok().filter(|turns: &Vec<Turn>| !turns.is_empty()),
    })?;
    let bytes: usize = turns.iter().map(|turn| turn.content.len()).sum();
    ensure!(bytes <= MAX_PROMPT_BYTES, "the prompt is past the limit of 1 MiB");
    let missing =
        "no LLM is set; choose one with --llm PROVIDER/MODEL, or --llm MODEL --llm-url URL";
    let model = call.models.llm_name().unwrap_or_default();
    let may_cut = !args.get("max_tokens").is_null();
    let max_tokens =
        if may_cut { args.count("max_tokens", 100_000)?.max(1) as u64 } else { FIRST_LIMIT };
    let mut query = ModelCall::new(ModelRole::Llm, model, json!(turns), Vec::new(), max_tokens);

    call.ledger.check()?;
    call.ledger.reuse(&mut query);
    if !query.reused {
        let llm = call.models.llm.as_ref().context(missing)?;
        let messages: Vec<Message> =
            turns.into_iter().map(|turn| Message::new(turn.role, turn.content)).collect();
        let prompt = Prompt { messages: &messages, pictures: &[], max_tokens, may_cut };
        query.reply = <dyn Supervisor>::wait(call, || llm.reply(prompt))?;
    }
    call.ledger.charge(&query);
    let reply = query.reply.clone();
    call.trace.model_calls.push(query);
    reply.check_answered("the LLM")?;
    if reply.is_truncated {
        call.warn(cut_off_warning("the LLM", max_tokens));
    }
    Ok(reply.text.trim().into())
}
