//! Keeping other web sites out, though they run in the same browser.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use super::reply::{OrStatus, json_error};

const POLICY: &str = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'; \
    form-action 'self'; connect-src 'self'; script-src 'self'; img-src 'self' data:; \
    media-src 'self' blob:; style-src 'self' 'unsafe-inline'";

pub async fn guard(request: Request, next: Next) -> Response {
    let verdict = check(request.method(), request.uri().path(), request.headers());
    let mut response = match verdict.or_status(StatusCode::FORBIDDEN) {
        Ok(()) => next.run(request).await,
        Err(error) => json_error(&error),
    };
    for (name, value) in [
        ("content-security-policy", POLICY),
        ("cross-origin-resource-policy", "same-origin"),
        ("cross-origin-opener-policy", "same-origin"),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "no-cache"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

pub fn is_page(path: &str) -> bool {
    !["/api/", "/media/"].iter().any(|start| path.starts_with(start))
}

fn check(method: &Method, path: &str, headers: &HeaderMap) -> Result<(), &'static str> {
    let field = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = field(header::HOST.as_str()).unwrap_or_default().to_ascii_lowercase();
    // A site can point its own name at 127.0.0.1. Any port will do, since a tunnel changes it.
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    if !["127.0.0.1", "localhost", "[::1]"].contains(&name.map_or(&*host, |(name, _)| name)) {
        return Err("this server answers only to 127.0.0.1 and localhost");
    }
    // A link from elsewhere may open a page, which that site cannot read.
    let opens_a_page =
        method == Method::GET && field("sec-fetch-dest") == Some("document") && is_page(path);
    let is_foreign = field("origin").is_some_and(|origin| origin != format!("http://{host}"))
        || field("sec-fetch-site").is_some_and(|site| !["same-origin", "none"].contains(&site));
    match is_foreign && !opens_a_page {
        true => Err("this server takes no requests from other sites"),
        false => Ok(()),
    }
}
