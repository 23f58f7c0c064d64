//! Finding the words that answer a question.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::args::{Args, one_or_many};
use super::call::Call;
use super::values::rounded;
use crate::query::Quote;

const MAX_QUESTION_BYTES: usize = 2_000;
const MAX_PASSAGE_BYTES: usize = 10_000_000;

pub fn find_answer(call: &mut Call<'_>, args: &Args<'_>) -> Result<Value> {
    let question = args.text("question")?;
    ensure!(
        !question.trim().is_empty() && question.len() <= MAX_QUESTION_BYTES,
        "`question` must have from 1 to {MAX_QUESTION_BYTES} bytes"
    );
    let (finder, embedder) = (&call.models.answer_finder, &call.models.embedder);
    if args.get("passages").is_null() {
        let quotes =
            finder.in_speech(question, call.footage()?, args.range()?.into(), embedder, call)?;
        let row =
            |quote: &Quote| row(quote, json!({"start": quote.span.start, "end": quote.span.end}));
        return Ok(quotes.iter().map(row).collect());
    }
    ensure!(
        args.get("start").is_null() && args.get("end").is_null(),
        "`start` and `end` select from the subtitles, and do not go with `passages`"
    );
    let passages: Vec<&str> = args.read("passages", "strings, or maps with `text`", |given| {
        one_or_many(given).iter().map(|item| item.as_str().or(item["text"].as_str())).collect()
    })?;
    ensure!(
        passages.iter().map(|text| text.len()).sum::<usize>() <= MAX_PASSAGE_BYTES,
        "`passages` are past the limit of {MAX_PASSAGE_BYTES} bytes"
    );
    let quotes = finder.in_passages(question, &passages, embedder, call)?;
    Ok(quotes.iter().map(|quote| row(quote, json!({"passage": quote.passage}))).collect())
}

fn row(quote: &Quote, mut place: Value) -> Value {
    place["text"] = quote.text.as_str().into();
    place["words"] = quote.words.as_deref().into();
    place["probability"] = rounded(quote.probability).into();
    place["relevance"] = rounded(quote.relevance).into();
    place["question"] = quote.question.as_str().into();
    place
}
