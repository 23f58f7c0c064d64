//! Asking the hub for one URL: through its redirects, and again after a passing fault.

use std::time::Duration;

use anyhow::{Result, bail};
use ureq::http::{Method, Request, Response};
use ureq::{Agent, Body};

use super::settings::Hub;
use crate::base::Events;
use crate::models::http::{self, header};
use crate::models::patience::Retries;

const MAX_REDIRECTS: usize = 10;

/// The hub has no such file, or none for this user.
#[derive(Debug, thiserror::Error)]
#[error(
    "{url} answers {status}; check the model's name, and set HF_TOKEN if it is private or gated"
)]
pub struct Unavailable {
    url: String,
    status: u16,
}

/// Another attempt may succeed.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Passing {
    pub message: String,
    pub retry_after: Option<Duration>,
}

pub struct Connection<'a> {
    pub hub: &'a Hub,
    pub url: &'a str,
    pub events: &'a Events,
}

impl Connection<'_> {
    /// The hub's own answer carries a file's facts, so redirects are followed only while they stay there.
    pub fn head(&self) -> Result<Response<Body>> {
        let mut retries = Retries::default();
        loop {
            match self.follow(Method::HEAD, 0) {
                Err(error) => self.wait_after(error, &mut retries)?,
                response => return response,
            }
        }
    }

    /// One attempt at the file from the byte `start`.
    pub fn get(&self, start: u64) -> Result<Response<Body>> {
        self.follow(Method::GET, start)
    }

    /// Gives `error` back unless it is time for another attempt.
    pub fn wait_after(&self, error: anyhow::Error, retries: &mut Retries) -> Result<()> {
        let Passing { message, retry_after } = error.downcast()?;
        let waited = retries.wait_after(&message, retry_after, self.events);
        waited.map_err(|reason| reason.context(message))
    }

    fn follow(&self, method: Method, start: u64) -> Result<Response<Body>> {
        let mut url = self.url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let response = self.send(&method, &url, start)?;
            let location = header(&response, "location");
            let Some(location) = location.filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            let is_relative = location.starts_with('/') && !location.starts_with("//");
            url = match location.strip_prefix("//") {
                Some(rest) => format!("{}://{rest}", url.split(':').next().unwrap_or_default()),
                None if is_relative => format!("{}{location}", origin(&url)),
                None => location.to_owned(),
            };
            if method == Method::HEAD && !is_relative {
                return Ok(response);
            }
        }
        bail!("{} redirects without end", self.url)
    }

    fn send(&self, method: &Method, url: &str, start: u64) -> Result<Response<Body>> {
        let mut request =
            Request::builder().method(method).uri(url).header("accept-encoding", "identity");
        if let Some(token) = self.hub.token.as_ref().filter(|_| origin(url) == origin(self.url)) {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        if start > 0 {
            request = request.header("range", format!("bytes={start}-"));
        }
        let proxy = http::proxy_for(url)?;
        let route = http::route(proxy.as_ref());
        // ureq times a whole body, not a silence, so a stall is found by taking the file in stretches.
        let timeout = Some(self.hub.timeout);
        let agent: Agent = http::config(proxy)
            .timeout_recv_response(timeout)
            .timeout_recv_body(timeout)
            .build()
            .into();
        // A redirect's query may hold a signature.
        let url = url.split('?').next().unwrap_or(url).to_owned();
        let response = agent.run(request.body(())?).map_err(|error| Passing {
            message: format!(
                "{url} cannot be reached{route} ({error}); check the network and HTTPS_PROXY, or give a folder that holds the model"
            ),
            retry_after: None,
        })?;
        match response.status().as_u16() {
            ..=399 => Ok(response),
            status @ (401 | 403 | 404) => Err(Unavailable { url, status }.into()),
            status if http::is_transient(status.into()) => {
                let message = format!("{url} answers {status}");
                Err(Passing { message, retry_after: http::retry_after(&response) }.into())
            }
            status => bail!("{url} answers {status}"),
        }
    }
}

/// The scheme, the host and the port.
fn origin(url: &str) -> &str {
    url.match_indices('/').nth(2).map_or(url, |(end, _)| &url[..end])
}
