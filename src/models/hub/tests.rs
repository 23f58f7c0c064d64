use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use sha2::{Digest, Sha256};

use super::*;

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
    let hub =
        Hub { endpoint, cache: cache.to_owned(), token: Some("secret".into()), is_offline: false };
    (ModelFiles { name: "owner/tiny".into(), hub: Some(hub), events: Events::default() }, requests)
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
