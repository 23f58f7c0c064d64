//! From a model's name to the server that has it.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use crate::models::http::{proxy_for, variable};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// OpenAI itself, whose reasoning models refuse `max_tokens`.
    OpenAi,
    /// Servers that imitate it, some of which refuse anything beyond the basic fields.
    Compatible,
    Anthropic,
    Ollama,
}

struct Provider {
    prefix: &'static str,
    dialect: Dialect,
    url: &'static str,
    url_variable: &'static str,
    key_variables: &'static [&'static str],
}

const PROVIDERS: [Provider; 5] = [
    Provider {
        prefix: "openai/",
        dialect: Dialect::OpenAi,
        url: "https://api.openai.com/v1",
        url_variable: "OPENAI_BASE_URL",
        key_variables: &["OPENAI_API_KEY"],
    },
    Provider {
        prefix: "anthropic/",
        dialect: Dialect::Anthropic,
        url: "https://api.anthropic.com",
        url_variable: "ANTHROPIC_BASE_URL",
        key_variables: &["ANTHROPIC_API_KEY"],
    },
    Provider {
        prefix: "gemini/",
        dialect: Dialect::Compatible,
        url: "https://generativelanguage.googleapis.com/v1beta/openai",
        url_variable: "GEMINI_BASE_URL",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    },
    Provider {
        prefix: "openrouter/",
        dialect: Dialect::Compatible,
        url: "https://openrouter.ai/api/v1",
        url_variable: "OPENROUTER_BASE_URL",
        key_variables: &["OPENROUTER_API_KEY"],
    },
    Provider {
        prefix: "ollama/",
        dialect: Dialect::Ollama,
        url: "http://127.0.0.1:11434",
        url_variable: "OLLAMA_HOST",
        key_variables: &[],
    },
];

/// A model and how to reach it. It has no `Debug`, so that its key cannot end up in a message.
#[derive(Clone)]
pub struct Endpoint {
    /// As the user wrote it.
    pub name: String,
    /// The longest wait for one reply.
    pub timeout: Duration,
    /// The context to ask for, where the client gets to choose.
    pub context_tokens: u64,
    /// The most that a reply may take, thinking included.
    pub max_reply_tokens: u64,
    pub(super) model: String,
    pub(super) dialect: Dialect,
    pub(super) url: String,
    pub(super) proxy: Option<ureq::Proxy>,
    pub(super) key: Option<String>,
    pub(super) key_variable: String,
}

impl Endpoint {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
    pub const DEFAULT_CONTEXT_TOKENS: u64 = 32_768;
    /// OpenAI advises at least 25,000 for a model that reasons.
    pub const DEFAULT_MAX_REPLY_TOKENS: u64 = 32_768;

    /// An OpenAI-compatible server. It gets only the key in `key_variable`, never a provider's.
    pub fn at_url(name: &str, url: &str, key_variable: &str) -> Result<Self> {
        let uri = url.parse::<ureq::http::Uri>().ok();
        let is_web =
            uri.as_ref().is_some_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        ensure!(is_web, "{url:?} is not a server's URL; write it as in http://127.0.0.1:8000/v1");
        let base = url.trim_end_matches('/').trim_end_matches("/chat/completions");
        let has_path = uri.as_ref().is_some_and(|uri| uri.path() != "/");
        let is_openai = uri.as_ref().is_some_and(|uri| uri.host() == Some("api.openai.com"));
        Ok(Self {
            name: name.to_owned(),
            timeout: Self::DEFAULT_TIMEOUT,
            context_tokens: Self::DEFAULT_CONTEXT_TOKENS,
            max_reply_tokens: Self::DEFAULT_MAX_REPLY_TOKENS,
            model: name.to_owned(),
            dialect: if is_openai { Dialect::OpenAi } else { Dialect::Compatible },
            url: if has_path { base.to_owned() } else { format!("{base}/v1") },
            proxy: proxy_for(url)?,
            key: variable(key_variable),
            key_variable: key_variable.to_owned(),
        })
    }

    /// A model such as `openai/gpt-5-mini`, or `None` if the name starts with no provider.
    pub fn of_provider(name: &str) -> Result<Option<Self>> {
        let Some(provider) = PROVIDERS.iter().find(|provider| name.starts_with(provider.prefix))
        else {
            return Ok(None);
        };
        let key = provider.key_variables.iter().find_map(|name| variable(name));
        let key_variable = provider.key_variables.first().copied().unwrap_or_default();
        if key.is_none() && !key_variable.is_empty() {
            bail!("the model {name} needs a key; set {key_variable}");
        }
        let url = match variable(provider.url_variable) {
            Some(url) if url.contains("://") => url,
            // Ollama's variable is usually a bare host.
            Some(host) if host.contains(':') => format!("http://{host}"),
            Some(host) => format!("http://{host}:11434"),
            None => provider.url.to_owned(),
        };
        Ok(Some(Self {
            name: name.to_owned(),
            timeout: Self::DEFAULT_TIMEOUT,
            context_tokens: Self::DEFAULT_CONTEXT_TOKENS,
            max_reply_tokens: Self::DEFAULT_MAX_REPLY_TOKENS,
            model: name[provider.prefix.len()..].to_owned(),
            dialect: provider.dialect,
            url: url.trim_end_matches('/').to_owned(),
            proxy: proxy_for(&url)?,
            key,
            key_variable: key_variable.to_owned(),
        }))
    }

    /// "openai/, anthropic/, ...", for messages.
    pub fn provider_prefixes() -> String {
        PROVIDERS.map(|provider| provider.prefix).join(", ")
    }

    /// Servers quote a wrong key back, and messages end up in recordings.
    pub(super) fn redact(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, "[key]"))
    }
}
