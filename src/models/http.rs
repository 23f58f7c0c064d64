//! One HTTP configuration for the hub and the chat providers.

use std::time::{Duration, SystemTime};

use anyhow::Result;
use ureq::config::ConfigBuilder;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

use super::proxy;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// Trusts the system's certificates and keeps the bodies of error replies. It follows no redirect,
/// since another host may need another proxy and must get no key.
pub fn config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("probe/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .max_redirects(0)
        .proxy(proxy)
}

pub fn proxy_for(url: &str) -> Result<Option<Proxy>> {
    proxy::for_url(url, variable)
}

/// " through the proxy HOST:PORT" or nothing, for messages.
pub fn route(proxy: Option<&Proxy>) -> String {
    let words = |proxy: &Proxy| format!(" through the proxy {}:{}", proxy.host(), proxy.port());
    proxy.map(words).unwrap_or_default()
}

pub fn header<'a, B>(response: &'a Response<B>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Whether the same request may pass later.
pub fn is_transient(status: u64) -> bool {
    matches!(status, 408 | 409 | 429 | 500..)
}

/// How long the headers ask a client to wait.
pub fn retry_after<B>(response: &Response<B>) -> Option<Duration> {
    let seconds = |name, unit: f64| {
        Duration::try_from_secs_f64(header(response, name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = || {
        httpdate::parse_http_date(header(response, "retry-after")?)
            .ok()?
            .duration_since(SystemTime::now())
            .ok()
    };
    seconds("retry-after-ms", 1e-3).or_else(|| seconds("retry-after", 1.0)).or_else(date)
}

/// A variable that is set to nothing counts as not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
