//! What the decoder made of the prompts' pictures, kept for the next question about them.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::llama::KvCache;
use crate::base::cache::lock;

/// 168 MB with the default model. The latest prefix is kept whatever its length.
const MAX_TOKENS: usize = 2048;

/// The oldest comes first.
#[derive(Default)]
pub struct Prefixes(Mutex<VecDeque<(String, KvCache)>>);

impl Prefixes {
    /// It is taken out, so that reading on from it needs no copy.
    pub fn take(&self, key: &str) -> Option<KvCache> {
        let mut known = lock(&self.0);
        let at = known.iter().position(|(own, _)| own == key)?;
        known.remove(at).map(|(_, cache)| cache)
    }

    pub fn keep(&self, key: String, cache: KvCache) {
        let mut known = lock(&self.0);
        known.push_back((key, cache));
        while known.len() > 1
            && known.iter().map(|(_, cache)| cache.length()).sum::<usize>() > MAX_TOKENS
        {
            known.pop_front();
        }
    }
}
