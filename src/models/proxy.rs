//! Which proxy a URL is reached through, by the variables that curl and Python read.

use std::net::IpAddr;

use anyhow::{Result, anyhow};
use ipnet::IpNet;
use ureq::Proxy;
use ureq::http::Uri;

/// A proxy's own loopback is another machine's.
const ALWAYS_DIRECT: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// `variable` reads the environment. A proxy that cannot be understood is an error, since going
/// round it may be just what its user wants to prevent.
pub fn for_url(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>> {
    let setting = |name: &str| {
        [name.to_owned(), name.to_uppercase()]
            .into_iter()
            .find_map(|name| Some((variable(&name)?, name)))
    };
    // The request itself reports a bad URL.
    let Ok(uri) = url.parse::<Uri>() else { return Ok(None) };
    let own = format!("{}_proxy", uri.scheme_str().unwrap_or_default());
    let Some((address, name)) = setting(&own).or_else(|| setting("all_proxy")) else {
        return Ok(None);
    };
    let exceptions = setting("no_proxy").map(|(list, _)| list).unwrap_or_default();
    if is_excepted(&uri, &exceptions) {
        return Ok(None);
    }
    // The address may hold a password, so it is not quoted.
    let unreadable = |_| {
        anyhow!("{name} is not a proxy's URL, such as http://proxy:3128 or socks5h://proxy:1080")
    };
    Proxy::new(&address).map(Some).map_err(unreadable)
}

fn is_excepted(uri: &Uri, exceptions: &str) -> bool {
    let plain = |name: &str| name.trim_matches(['[', ']', '*', '.']).to_lowercase();
    let host = plain(uri.host().unwrap_or_default());
    let own_port = uri.port().map(|port| format!(":{port}")).unwrap_or_default();
    let covers = |entry: &str| {
        let name = plain(entry.strip_suffix(&own_port).unwrap_or(entry));
        match host.parse::<IpAddr>() {
            Ok(address) => {
                name.parse() == Ok(address)
                    || name.parse().is_ok_and(|network: IpNet| network.contains(&address))
            }
            Err(_) => host == name || host.ends_with(&format!(".{name}")),
        }
    };
    exceptions.split([',', ' ']).chain(ALWAYS_DIRECT).any(|entry| entry == "*" || covers(entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The host of the proxy for `url`, under `variables` such as "A=1; B=2".
    fn host(url: &str, variables: &str) -> Result<Option<String>> {
        let variable = |name: &str| {
            let mut all = variables.split("; ").filter_map(|pair| pair.split_once('='));
            all.find(|(own, _)| *own == name).map(|(_, value)| value.to_owned())
        };
        Ok(for_url(url, variable)?.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn a_schemes_own_variable_comes_before_the_one_for_all() {
        for (url, variables, expected) in [
            ("http://a.test", "HTTPS_PROXY=http://s:1", None),
            ("https://a.test", "HTTP_PROXY=http://h:1", None),
            ("https://a.test", "ALL_PROXY=socks5://all:1; HTTPS_PROXY=s:1", Some("s")),
            ("http://a.test", "ALL_PROXY=socks5://all:1; HTTPS_PROXY=s:1", Some("all")),
            ("http://a.test", "HTTP_PROXY=upper:1; http_proxy=http://u:p@lower:1", Some("lower")),
            ("http://localhost:8000/v1", "HTTP_PROXY=h:1", None),
            ("http://[::1]:8000/v1", "HTTP_PROXY=h:1", None),
        ] {
            assert_eq!(host(url, variables).unwrap().as_deref(), expected, "{url}: {variables}");
        }
        let error = host("http://a.test", "ALL_PROXY=gopher://u:secret@h").unwrap_err().to_string();
        assert!(error.starts_with("ALL_PROXY is not") && !error.contains("secret"), "{error}");
    }

    #[test]
    fn exceptions_cover_subdomains_and_networks() {
        for (server, exceptions, is_direct) in [
            ("gpu.lab.test", "lab.test", true),
            ("gpu.lab.test", "other.test, .LAB.test", true),
            ("gpu.lab.test", "*.lab.test", true),
            ("notlab.test", "lab.test,", false),
            ("gpu.lab.test:8000", "lab.test:8000", true),
            ("gpu.lab.test:8001", "lab.test:8000", false),
            ("192.0.2.7", "2.7", false),
            ("192.0.2.7:8000", "192.0.2.0/24", true),
            ("192.0.2.7", "192.0.2.128/25", false),
            ("192.0.2.7", "*", true),
            ("[2001:db8::1]", "2001:db8::/32", true),
        ] {
            let found =
                host(&format!("http://{server}"), &format!("ALL_PROXY=p:1; NO_PROXY={exceptions}"));
            assert_eq!(found.unwrap().is_none(), is_direct, "{server} under {exceptions}");
        }
    }
}
