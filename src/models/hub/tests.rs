use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::*;
use crate::models::Patience;

/// The length of a header, the header, and one tensor of 16 bytes.
const CONTENT: &str = concat!(
    "\x37\0\0\0\0\0\0\0",
    r#"{"w":{"dtype":"U8","shape":[16],"data_offsets":[0,16]}}"#,
    "a very tiny mind"
);

/// A hub that describes `CONTENT` and serves `served`, hanging up halfway through the first download.
/// It is written on a bare socket because an HTTP library will not send less than it promised.
fn hub(served: &'static str, cache: &Path) -> (ModelFiles, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let requests = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&requests);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty());
            let request = lines.collect::<Vec<_>>().join("\n");
            let (status, length, body) = match request.split_once("range: bytes=") {
                _ if request.starts_with("HEAD") => (200, served.len(), ""),
                Some((_, range)) => {
                    let rest = &served[range.split('-').next().unwrap().parse().unwrap()..];
                    (206, rest.len(), rest)
                }
                None => (200, served.len(), &served[..10]),
            };
            log.lock().unwrap().push(request);
            let etag = Sha256::digest(CONTENT);
            let headers = format!(
                "x-repo-commit: c0ffee\r\netag: \"{etag:x}\"\r\ncontent-length: {length}\r\nconnection: close"
            );
            write!(stream, "HTTP/1.1 {status} OK\r\n{headers}\r\n\r\n{body}").unwrap();
        }
    });
    (files_at(endpoint, cache), requests)
}

fn files_at(endpoint: String, cache: &Path) -> ModelFiles {
    let (token, timeout) = (Some("secret".into()), Duration::from_secs(120));
    let hub = Hub { endpoint, cache: cache.to_owned(), token, is_offline: false, timeout };
    ModelFiles { name: "owner/tiny".into(), hub: Some(hub), events: Events::default() }
}

#[test]
fn a_broken_download_resumes_into_the_standard_cache_and_is_then_free() {
    let cache = tempfile::tempdir().unwrap();
    let (files, requests) = hub(CONTENT, cache.path());
    let path = files.get("model.safetensors").unwrap();
    assert_eq!(path, cache.path().join("models--owner--tiny/snapshots/c0ffee/model.safetensors"));
    assert_eq!(fs::read_to_string(&path).unwrap(), CONTENT);
    assert_eq!(files.get("model.safetensors").unwrap(), path);

    let requests = requests.lock().unwrap();
    assert_eq!(requests.len(), 3);
    assert!(requests[0].starts_with("HEAD /owner/tiny/resolve/main/model.safetensors"));
    assert!(
        requests[2].contains("range: bytes=10-")
            && requests[2].contains("authorization: Bearer secret")
    );
}

#[test]
fn a_download_with_the_wrong_digest_is_not_kept() {
    let cache = tempfile::tempdir().unwrap();
    let (files, _) = hub(CONTENT.replace("tiny", "TINY").leak(), cache.path());
    assert!(
        format!("{:#}", files.get("model.safetensors").unwrap_err()).contains("arrived damaged")
    );
    assert_eq!(fs::read_dir(cache.path().join("models--owner--tiny/blobs")).unwrap().count(), 0);
}

#[test]
fn a_cached_file_that_lost_its_end_is_completed() {
    let cache = tempfile::tempdir().unwrap();
    let (mut files, requests) = hub(CONTENT, cache.path());
    let path = files.get("model.safetensors").unwrap();
    fs::write(&path, &CONTENT[..70]).unwrap();
    assert_eq!(fs::read_to_string(files.get("model.safetensors").unwrap()).unwrap(), CONTENT);
    assert!(requests.lock().unwrap().last().unwrap().contains("range: bytes=70-"));

    fs::write(&path, &CONTENT[..70]).unwrap();
    files.hub.as_mut().unwrap().is_offline = true;
    assert!(files.get("model.safetensors").unwrap_err().to_string().contains("cut short"));
}

#[test]
fn a_damaged_start_from_an_earlier_run_is_fetched_again() {
    let cache = tempfile::tempdir().unwrap();
    let blobs = cache.path().join("models--owner--tiny/blobs");
    fs::create_dir_all(&blobs).unwrap();
    fs::write(blobs.join(format!("{:x}.incomplete", Sha256::digest(CONTENT))), [0; 20]).unwrap();
    let (files, _) = hub(CONTENT, cache.path());
    assert_eq!(fs::read_to_string(files.get("model.safetensors").unwrap()).unwrap(), CONTENT);
}

type Response = tiny_http::Response<std::io::Cursor<Vec<u8>>>;

fn response(status: u16, body: &str, headers: &[(&str, &str)]) -> Response {
    let plain =
        Response::from_string(body).with_chunked_threshold(usize::MAX).with_status_code(status);
    headers.iter().fold(plain, |response, &(name, value)| {
        response.with_header(tiny_http::Header::from_bytes(name, value).unwrap())
    })
}

fn file(body: &str) -> Response {
    response(
        200,
        body,
        &[("x-repo-commit", "c0ffee"), ("etag", &format!("{:x}", Sha256::digest(body)))],
    )
}

/// A server's URL and its count of requests. `respond` gets each with its number, from 0.
fn serve(
    respond: impl Fn(usize, &tiny_http::Request) -> Response + Send + 'static,
) -> (String, Arc<AtomicUsize>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    let requests = Arc::new(AtomicUsize::new(0));
    let count = Arc::clone(&requests);
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let response = respond(count.fetch_add(1, Ordering::Relaxed), &request);
            request.respond(response).unwrap();
        }
    });
    (url, requests)
}

/// A hub that has these files, and counts its requests.
fn hub_with(served: Vec<(&'static str, String)>, cache: &Path) -> (ModelFiles, Arc<AtomicUsize>) {
    let (endpoint, requests) = serve(move |_, request| {
        let found = served.iter().find(|(name, _)| request.url().ends_with(name));
        found.map_or_else(|| response(404, "", &[]), |(_, body)| file(body))
    });
    (files_at(endpoint, cache), requests)
}

/// The index of two shards, and the shards, each with four floats whose bytes are all alike.
fn sharded() -> Vec<(&'static str, String)> {
    let shard = |name: &str, byte: &str| {
        let header = format!(r#"{{"{name}":{{"dtype":"F32","shape":[4],"data_offsets":[0,16]}}}}"#);
        format!("{}\0\0\0\0\0\0\0{header}{}", header.len() as u8 as char, byte.repeat(16))
    };
    let index = r#"{"metadata": {"total_size": 32},
        "weight_map": {"v": "1-of-2.safetensors", "w": "2-of-2.safetensors"}}"#;
    vec![
        (SHARD_INDEX_FILE, index.into()),
        ("1-of-2.safetensors", shard("v", "@")),
        ("2-of-2.safetensors", shard("w", "A")),
    ]
}

#[test]
fn shards_are_downloaded_where_there_is_no_single_file_and_are_then_free() {
    let cache = tempfile::tempdir().unwrap();
    let (files, requests) = hub_with(sharded(), cache.path());
    let weights = files.weights().unwrap();
    for (name, byte) in [("v", b'@'), ("w", b'A')] {
        let tensor = weights.tensor(name).unwrap();
        assert_eq!(crate::nn::values(&tensor).unwrap(), [f32::from_le_bytes([byte; 4]); 4]);
    }
    let before = requests.load(Ordering::Relaxed);
    assert_eq!(files.weights().unwrap().fingerprint().unwrap(), weights.fingerprint().unwrap());
    assert_eq!(requests.load(Ordering::Relaxed), before);
}

#[test]
fn weights_that_the_hub_lacks_are_named() {
    let astray = r#"{"weight_map": {"w": "../w.safetensors"}}"#;
    for (served, complaint) in [
        (sharded()[..2].to_vec(), "2-of-2.safetensors answers 404"),
        (Vec::new(), "model.safetensors answers 404"),
        (vec![(SHARD_INDEX_FILE, astray.into())], "is not the name of a safetensors file"),
        (vec![(SHARD_INDEX_FILE, r#"{"weight_map": {}}"#.into())], "it lists no shard"),
    ] {
        let cache = tempfile::tempdir().unwrap();
        let error = format!("{:#}", hub_with(served, cache.path()).0.weights().err().unwrap());
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn the_size_of_a_large_file_is_told_before_its_download_starts() {
    let cache = tempfile::tempdir().unwrap();
    let served = vec![("small.txt", "x".into()), ("large.txt", "x".repeat(12_000_000))];
    let (files, requests) = hub_with(served, cache.path());
    let notes = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&notes);
    let events = Events::new(move |event| {
        if let crate::base::Event::Note(text) = event {
            heard.lock().unwrap().push((requests.load(Ordering::Relaxed), text.to_owned()));
        }
    });
    let files = ModelFiles { events, ..files };
    for file in ["small.txt", "large.txt", "large.txt"] {
        files.get(file).unwrap();
    }
    let place = cache.path().display();
    let told = format!("downloading owner/tiny (large.txt): 12 MB, to be kept in {place}");
    assert_eq!(*notes.lock().unwrap(), [(3, told)]);
}

#[test]
fn a_busy_hub_is_asked_again_unless_the_run_cannot_wait() {
    let cache = tempfile::tempdir().unwrap();
    let (endpoint, requests) = serve(|number, _| match number {
        0 | 2 => response(503, "", &[("retry-after", "0")]),
        1 | 3 => file("words"),
        _ => response(429, "", &[("retry-after", "100")]),
    });
    let files = files_at(endpoint, cache.path());
    assert_eq!(fs::read_to_string(files.get("a.txt").unwrap()).unwrap(), "words");

    let deadline = Some(Instant::now() + Duration::from_secs(90));
    let interrupted = Arc::new(true.into());
    for (patience, cause) in [
        (Patience { deadline, ..Patience::default() }, "--max-seconds"),
        (Patience { interrupted, deadline: None }, "interrupted"),
    ] {
        let error = format!("{:#}", patience.during(|| files.get("b.txt")).unwrap_err());
        assert!(error.contains("answers 429") && error.contains(cause), "{error}");
    }
    assert_eq!(requests.load(Ordering::Relaxed), 6);
}

#[test]
fn redirects_are_followed_and_only_the_hub_gets_the_token() {
    let has_token = |request: &tiny_http::Request| {
        request.headers().iter().any(|header| header.field.equiv("authorization"))
    };
    let (store, _) =
        serve(move |_, request| file(if has_token(request) { "leak" } else { "words" }));
    let (endpoint, _) = serve(move |_, request| {
        let etag = format!("{:x}", Sha256::digest("words"));
        let facts = [("x-repo-commit", "c0ffee"), ("x-linked-etag", &etag), ("location", &store)];
        match request.url() {
            _ if !has_token(request) => response(401, "", &[]),
            "/renamed" => response(302, "", &facts),
            _ => response(307, "", &[("location", "/renamed")]),
        }
    });
    let cache = tempfile::tempdir().unwrap();
    let path = files_at(endpoint, cache.path()).get("a.txt").unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), "words");
}

#[test]
fn a_download_waits_for_the_lock_file_that_python_takes() {
    let cache = tempfile::tempdir().unwrap();
    let locks = cache.path().join(".locks/models--owner--tiny");
    fs::create_dir_all(&locks).unwrap();
    let lock = fs::File::create(locks.join(format!("{:x}.lock", Sha256::digest("words")))).unwrap();
    lock.lock().unwrap();
    let (files, requests) = hub_with(vec![("a.txt", "words".into())], cache.path());
    let (sender, requests_when_told) = std::sync::mpsc::channel();
    let events = Events::new(move |_| {
        sender.send(requests.load(Ordering::Relaxed)).unwrap();
        lock.unlock().unwrap();
    });
    ModelFiles { events, ..files }.get("a.txt").unwrap();
    assert_eq!(Vec::from_iter(requests_when_told.try_iter()), [1]);
}

#[test]
fn a_machine_that_the_lock_does_not_stop_spoils_nothing() {
    for (written, finishes) in [("wor", false), ("words", true)] {
        let cache = tempfile::tempdir().unwrap();
        let name = format!("models--owner--tiny/blobs/{:x}", Sha256::digest("words"));
        let blob = cache.path().join(name);
        let (endpoint, requests) = serve(move |number, _| {
            if number == 1 {
                let partial = blob.with_extension("incomplete");
                fs::write(&partial, written).unwrap();
                if finishes {
                    fs::rename(partial, &blob).unwrap();
                }
            }
            file("words")
        });
        let path = files_at(endpoint, cache.path()).get("a.txt").unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "words");
        assert_eq!(requests.load(Ordering::Relaxed), 2);
    }
}

#[test]
fn the_variables_are_read_as_huggingface_hub_reads_them() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("key"), "saved\n").unwrap();
    let hub = |variables: &[(&str, &str)]| {
        let variable = |name: &str| Some(variables.iter().find(|own| own.0 == name)?.1.to_owned());
        Hub::from_variables(variable, Some(home.path().to_owned())).unwrap()
    };
    for (variables, cache) in [
        (&[][..], ".cache/huggingface/hub"),
        (&[("HF_HOME", "~/hf")], "hf/hub"),
        (&[("XDG_CACHE_HOME", "~/c")], "c/huggingface/hub"),
        (&[("HF_HUB_CACHE", "$DISK/${WHO}/$UNSET"), ("DISK", "/d"), ("WHO", "me")], "/d/me/$UNSET"),
        (&[("HUGGINGFACE_HUB_CACHE", "~/old"), ("HF_HOME", "/h")], "old"),
    ] {
        assert_eq!(hub(variables).cache, home.path().join(cache));
    }
    let saved = ("HF_TOKEN_PATH", "~/key");
    assert_eq!(hub(&[saved]).token.unwrap(), "saved");
    assert_eq!(hub(&[saved, ("HUGGING_FACE_HUB_TOKEN", "old")]).token.unwrap(), "old");
    assert_eq!(hub(&[saved, ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")]).token, None);
    assert!(hub(&[("TRANSFORMERS_OFFLINE", "TRUE")]).is_offline);
    assert_eq!(hub(&[("HF_HUB_ETAG_TIMEOUT", "900")]).timeout.as_secs(), 900);
}
