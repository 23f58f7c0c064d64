//! Listening, and which function answers at which address.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow};
use axum::body::Body;
use axum::extract::rejection::BytesRejection;
use axum::extract::{DefaultBodyLimit, Query, Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Router, middleware};
use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::Semaphore;
use tower_http::services::ServeFile;

use super::listing::{self, Listing};
use super::reply::{OrStatus, json, json_error};
use super::site::{Config, Site};
use super::{actions, downloads, guard, media, pages, search};
use crate::media::encode_jpeg;
use crate::report::PICTURE_SIDE;

/// That of an example picture.
const MAX_BODY_BYTES: usize = 32 << 20;

/// Each kind of work has its own few threads, so that none waits for another kind and memory is
/// bounded. A request that is given up while it waits costs nothing.
static QUICK: LazyLock<Semaphore> = LazyLock::new(|| threads(4));
static SEARCHES: LazyLock<Semaphore> = LazyLock::new(|| threads(1));
static FRAMES: LazyLock<Semaphore> = LazyLock::new(|| threads(1));
static PIECES: LazyLock<Semaphore> = LazyLock::new(|| threads(1));
static CLIPS: Semaphore = Semaphore::const_new(2);

fn threads(per_core: usize) -> Semaphore {
    Semaphore::new(per_core * rayon::current_num_threads().clamp(2, 8))
}

pub struct Server {
    listener: TcpListener,
    site: Arc<Site>,
}

#[derive(Deserialize)]
struct Id {
    id: String,
}

impl Server {
    pub fn bind(config: Config) -> Result<Self> {
        let port = config.port;
        let site = Site::open(config)?.into();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| match error.kind() {
            ErrorKind::AddrInUse => anyhow!(
                "port {port} is in use, perhaps by another `probe serve`; choose another with --port, or 0 for any"
            ),
            _ => anyhow!("cannot listen on port {port}: {error}"),
        })?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, site })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// It runs until the process ends. Indexes are saved as they grow, so that may be at any time.
    pub fn run(self) -> Result<()> {
        self.site.indexing.start(Arc::clone(&self.site.models))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            axum::serve(listener, routes().with_state(self.site)).await.context("the server failed")
        })
    }
}

fn routes() -> Router<Arc<Site>> {
    let asset = |kind, text: &'static LazyLock<String>| {
        get(move || async move { ([(header::CONTENT_TYPE, kind)], text.as_str()) })
    };
    let question =
        |site: &Site, Id { id }| Ok(json(&site.questions.find(&id, &site.catalog.folder.root)?));
    let example = |site: &Site, Id { id }| {
        Ok(media::jpeg(encode_jpeg(&*search::example(site, &id)?, PICTURE_SIDE, 80)?.into()))
    };
    Router::new()
        .route("/", read(&QUICK, pages::library))
        .route("/search", read(&SEARCHES, pages::results))
        .route("/video", read(&QUICK, pages::video))
        .route("/answer", read(&QUICK, |site, Id { id }| pages::answer(site, &id)))
        .route("/picks", read(&QUICK, pages::picks))
        .route("/probe.css", asset("text/css; charset=utf-8", &pages::STYLE))
        .route("/probe.js", asset("text/javascript; charset=utf-8", &pages::SCRIPT))
        .route("/api/videos", read(&QUICK, |site, asked| Ok(json(&Listing::of(site, &asked)?))))
        .route(
            "/api/video",
            read(&QUICK, |site, asked| Ok(json(&listing::describe(site, &asked)?))),
        )
        .route(
            "/api/search",
            read(&SEARCHES, |site, asked| Ok(json(&search::search(site, &asked)?))),
        )
        .route("/api/answer", read(&QUICK, question))
        .route("/api/export", read(&QUICK, downloads::export))
        .route(
            "/api/ask",
            change(|site, body| Ok(json!({"id": actions::ask(site, parse(body)?)?}))),
        )
        .route(
            "/api/index",
            change(|site, body| actions::index(site, parse(body)?).map(|()| json!({}))),
        )
        .route(
            "/api/example",
            change(|site, body| Ok(json!({"example": search::keep_example(site, body)?}))),
        )
        .route(
            "/api/stop",
            change(|site, body| {
                let Id { id } = parse(body)?;
                site.questions.stop(&id);
                Ok(json!(site.questions.find(&id, &site.catalog.folder.root)?))
            }),
        )
        .route("/media/frame", read(&FRAMES, media::frame))
        .route("/media/example", read(&FRAMES, example))
        .route("/media/source", read(&QUICK, |site, asked| Ok(json(&media::source(site, asked)?))))
        .route("/media/piece", read(&PIECES, media::piece))
        .route("/media/file", get(file))
        .route("/media/clip", get(clip))
        .fallback(|State(site): State<Arc<Site>>, uri: Uri| async move {
            respond(
                &site,
                &uri,
                Err("there is nothing at this address").or_status(StatusCode::NOT_FOUND),
            )
        })
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(guard::guard))
}

/// A GET, whose parameters are `P`'s fields.
fn read<P: DeserializeOwned + Send + 'static>(
    threads: &'static Semaphore,
    work: fn(&Site, P) -> Result<Response>,
) -> MethodRouter<Arc<Site>> {
    get(move |State(site): State<Arc<Site>>, uri: Uri| async move {
        respond(&site, &uri, with_parameters(&site, &uri, threads, work).await)
    })
}

/// A POST.
fn change(work: fn(&Site, &[u8]) -> Result<serde_json::Value>) -> MethodRouter<Arc<Site>> {
    post(move |State(site): State<Arc<Site>>, body: Result<Bytes, BytesRejection>| async move {
        let too_large = |_| format!("that is past the limit of {} MiB", MAX_BODY_BYTES >> 20);
        let body = body.map_err(too_large).or_status(StatusCode::PAYLOAD_TOO_LARGE);
        let result = blocking(&QUICK, move || work(&site, &body?)).await;
        result.map_or_else(|error| json_error(&error), |value| json(&value))
    })
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).context("the JSON is wrong").or_status(StatusCode::BAD_REQUEST)
}

async fn with_parameters<P: DeserializeOwned + Send + 'static, T: Send + 'static>(
    site: &Arc<Site>,
    uri: &Uri,
    threads: &'static Semaphore,
    work: fn(&Site, P) -> Result<T>,
) -> Result<T> {
    let Query(parameters) = Query::try_from_uri(uri)
        .map_err(|own| own.body_text())
        .or_status(StatusCode::BAD_REQUEST)?;
    let site = Arc::clone(site);
    blocking(threads, move || work(&site, parameters)).await
}

async fn blocking<T: Send + 'static>(
    threads: &'static Semaphore,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let permit = threads.acquire().await?;
    tokio::task::spawn_blocking(move || (work(), permit).0).await?
}

/// An error is a page where a page was asked for.
fn respond(site: &Site, uri: &Uri, result: Result<Response>) -> Response {
    result.unwrap_or_else(|error| match guard::is_page(uri.path()) {
        true => pages::error(site, &error),
        false => json_error(&error),
    })
}

async fn file(State(site): State<Arc<Site>>, uri: Uri, request: Request) -> Response {
    let sent =
        async { send(&with_parameters(&site, &uri, &QUICK, media::file).await?, request).await };
    respond(&site, &uri, sent.await)
}

async fn clip(State(site): State<Arc<Site>>, uri: Uri) -> Response {
    let sent = async {
        // The file is open by the time that its folder goes.
        let (path, _folder) = with_parameters(&site, &uri, &CLIPS, downloads::clip).await?;
        let name = downloads::attachment(&path.file_name().unwrap_or_default().to_string_lossy());
        Ok(([name], send(&path, Request::default()).await?).into_response())
    };
    respond(&site, &uri, sent.await)
}

/// The range of the file that `request` asks for.
async fn send(path: &Path, request: Request) -> Result<Response> {
    Ok(ServeFile::new(path).try_call(request).await?.map(Body::new))
}
