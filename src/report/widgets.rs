//! Small pieces that all the pages use.

use maud::{Markup, html};
use serde_json::Value;

use crate::base::clock;
use crate::base::text::escaped_for_url;
use crate::query::Span;

/// Of any one text on a page, in characters.
pub const MAX_TEXT: usize = 4000;

/// `1:02.5`: a tenth of a second tells neighbouring frames apart.
pub fn time(seconds: f64) -> String {
    let tenths = (seconds * 10.0).round();
    match tenths.abs() as u64 % 10 {
        0 => clock::format(tenths / 10.0),
        last => format!("{}.{last}", clock::format(tenths / 10.0)),
    }
}

pub fn times(Span { start, end }: Span) -> String {
    if start == end { time(start) } else { format!("{} – {}", time(start), time(end)) }
}

/// A click on it plays the span, or shows the moment.
pub fn playing(span: Span, class: &str, content: &Markup) -> Markup {
    html! { button type="button" class=(class) data-start=(span.start) data-end=(span.end) { (content) } }
}

/// In a run over a folder, the times in `content` play the video of that name.
pub fn of_video(name: Option<&str>, content: Markup) -> Markup {
    let Some(name) = name else { return content };
    html! { span.of-video data-of=(escaped_for_url(name.as_bytes())) { (content) } }
}

pub fn time_link(span: Span) -> Markup {
    playing(span, "time", &html! { (times(span)) })
}

/// How long something took.
pub fn took(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        ..100.0 => format!("{seconds:.1} s"),
        ..6000.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// `12,345`.
pub fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A string as it is, and anything else as JSON.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // A count that was stored as 2.0 reads as 2.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned(),
        other => other.to_string(),
    }
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// One tile of a `dl.figures`.
pub fn figure(label: &str, value: impl AsRef<str>, remark: impl AsRef<str>) -> Markup {
    html! { div { dt { (label) } dd { (value.as_ref()) } dd.remark { (remark.as_ref()) } } }
}

/// A bar that is `share` full, with a whisker over the `interval`.
pub fn bar(share: f64, interval: Option<(f64, f64)>) -> Markup {
    let part = |share: f64| percent(share.clamp(0.0, 1.0));
    html! {
        span.bar aria-hidden="true" {
            i style={ "width:" (part(share)) } {}
            @if let Some((low, high)) = interval {
                b style={ "left:" (part(low)) ";width:" (part(high - low)) } {}
            }
        }
    }
}

pub fn left_out(what: &str) -> Markup {
    html! { p.left-out { "Left out to keep the page small: " (what) "." } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_numbers_read_as_people_write_them() {
        assert_eq!(
            [time(3723.0), time(18.4), time(59.99), time(0.7)],
            ["1:02:03", "0:18.4", "1:00", "0:00.7"]
        );
        assert_eq!([grouped(999), grouped(1_002_030)], ["999", "1,002,030"]);
    }
}
