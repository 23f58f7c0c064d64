//! Reaching a server through a proxy. `src/models/proxy.rs` tests which one is chosen.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::mock::Mock;
use crate::scratch::Scratch;

type Handshake = fn(&mut TcpStream) -> io::Result<()>;

/// A proxy that leads only to `mock`: its address, and a message for each connection.
fn proxy(mock: &Mock, handshake: Handshake) -> (String, Receiver<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, uses)) = (listener.local_addr().unwrap(), mpsc::channel());
    let target = mock.url.replace("http://", "");
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            handshake(&mut client).unwrap();
            sender.send(()).unwrap();
            let server = TcpStream::connect(&target).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    (address.to_string(), uses)
}

fn connect(client: &mut TcpStream) -> io::Result<()> {
    BufReader::new(&*client).lines().map_while(Result::ok).find(String::is_empty);
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")
}

fn socks(client: &mut TcpStream) -> io::Result<()> {
    // Each message has a head that ends in a length, that many bytes, and a tail.
    for (head, tail, reply) in [(2, 0, &[5, 0][..]), (5, 2, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
        let mut bytes = vec![0; head];
        client.read_exact(&mut bytes)?;
        client.read_exact(&mut vec![0; usize::from(bytes[head - 1]) + tail])?;
        client.write_all(reply)?;
    }
    Ok(())
}

#[test]
fn http_and_socks_proxies_carry_a_request_unless_its_host_is_excepted() {
    let mock = Mock::scripted(&["Hello"]);
    // The same loopback, spelt so that it is not passed over as this machine.
    let url = mock.url.replace("127.0.0.1", "127.1");
    for (scheme, handshake) in [("http", connect as Handshake), ("socks5h", socks)] {
        let (address, uses) = proxy(&mock, handshake);
        for (exceptions, connections) in [("other.test", 1), ("other.test,127.1", 0)] {
            let scratch = Scratch::new()
                .with_variable("http_proxy", &format!("{scheme}://{address}"))
                .with_variable("no_proxy", exceptions);
            let ran = scratch.run(r#"print(llm_query("Hi"));"#, &["--llm", "m", "--llm-url", &url]);
            assert_eq!((ran.succeeded(), uses.try_iter().count()), ("Hello", connections));
        }
    }
}
