//! Times as people write them, and as scripts see them.

use anyhow::{Result, bail};

/// Rounds to the microsecond, so that a difference of two times prints as `4.6`, not `4.6000000001`.
pub fn tidy(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

/// `1:02:03`, or `2:03` within the first hour. Fractions are dropped, as a player's clock does.
pub fn format(seconds: f64) -> String {
    let whole = tidy(seconds.abs()) as u64;
    let sign = if seconds < 0.0 && whole > 0 { "-" } else { "" };
    match (whole / 3600, whole / 60 % 60, whole % 60) {
        (0, minutes, seconds) => format!("{sign}{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{sign}{hours}:{minutes:02}:{seconds:02}"),
    }
}

/// Reads `90`, `1.5s`, `1:30`, `1:02:03.5` or a subtitle file's `01:02:03,500`.
pub fn parse(text: &str) -> Result<f64> {
    let Some(seconds) = parse_fields(text.trim()) else {
        bail!("{text:?} is not a time; write seconds (83.5), M:SS (1:23.5) or H:MM:SS (1:02:03)");
    };
    Ok(seconds)
}

fn parse_fields(text: &str) -> Option<f64> {
    let fields: Vec<&str> = text.strip_suffix('s').unwrap_or(text).split(':').collect();
    // On its own, "1,500" could be a thousand and a half.
    if fields.len() > 3 || (fields.len() == 1 && text.contains(',')) {
        return None;
    }
    let mut total = 0.0;
    for (position, field) in fields.iter().enumerate() {
        let is_last = position + 1 == fields.len();
        let allowed = |c: char| c.is_ascii_digit() || (is_last && matches!(c, '.' | ','));
        let value: f64 = field.replace(',', ".").parse().ok()?;
        if !field.chars().all(allowed) || (position > 0 && value >= 60.0) {
            return None;
        }
        total = total * 60.0 + value;
    }
    Some(tidy(total)).filter(|total| total.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_like_a_player() {
        assert_eq!(format(3723.9), "1:02:03");
        assert_eq!(format(59.999_999_9), "1:00");
        assert_eq!(format(5.0), "0:05");
        assert_eq!(format(-65.0), "-1:05");
    }

    #[test]
    fn reads_the_usual_spellings() {
        for (text, seconds) in [
            ("90", 90.0),
            (" 1.5s ", 1.5),
            ("1:30", 90.0),
            ("90:00", 5400.0),
            ("1:02:03.5", 3723.5),
            ("01:02:03,500", 3723.5),
        ] {
            assert_eq!(parse(text).unwrap(), seconds, "{text}");
        }
    }

    #[test]
    fn refuses_what_it_could_only_guess() {
        for text in ["", "soon", "1:75", "1,500", "-3", "1.5:00", "1:2:3:4", "nan", "1e3"] {
            assert!(parse(text).is_err(), "{text}");
        }
        assert!(parse(&"9".repeat(305)).is_err());
    }
}
