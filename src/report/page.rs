//! What every page has: the policy, the style, the script and the player.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use crate::base::text::abbreviate;

pub const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/run.css"),
    include_str!("style/lists.css")
);
pub const SCRIPT: &str = concat!(
    include_str!("script/common.js"),
    include_str!("script/player.js"),
    include_str!("script/dock.js"),
    include_str!("script/words.js"),
    include_str!("script/filters.js"),
    include_str!("script/address.js"),
    include_str!("script/page.js")
);

pub fn page(title: &str, body: &Markup) -> String {
    let policy = format!(
        "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; \
         media-src 'self' file: blob:; style-src 'unsafe-inline'; script-src 'sha256-{}'",
        BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (abbreviate(title, 80)) " · probe" }
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body {
                main { (body) }
                footer { "Made by probe " (env!("CARGO_PKG_VERSION")) }
                (player())
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    text_of(page)
}

/// The markup as it is sent or saved.
pub fn text_of(markup: Markup) -> String {
    markup.into_string().chars().map(visible).collect()
}

pub fn player() -> Markup {
    html! {
        aside #player hidden tabindex="-1" aria-label="Player" {
            header {
                span.name {}
                button.close type="button" aria-label="Close the player" { "✕" }
            }
            video controls playsinline preload="auto" {}
            p.notice hidden {}
            label.choose hidden { "Choose the file " input type="file" accept="video/*,audio/*,.mkv"; }
        }
    }
}

/// A control character as its sign, so that it can be seen and reorders nothing.
fn visible(character: char) -> char {
    match character {
        '\n' | '\t' | '\r' => character,
        '\0'..' ' => char::from_u32(0x2400 + u32::from(character)).unwrap_or('\u{fffd}'),
        '\u{7f}'..='\u{9f}' | '\u{202d}' | '\u{202e}' => '\u{fffd}',
        _ => character,
    }
}
