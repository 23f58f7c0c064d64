//! Telling whether a recomputed result is the recorded one, and showing how it is not.

use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;

use crate::base::text::clip;

/// A cut may move by a frame or two.
const TIME_TOLERANCE: f64 = 0.1;
/// int8 sums round differently on another processor.
const SCORE_TOLERANCE: f64 = 0.01;
/// What a score's tolerance comes to where the odds are even.
const PROBABILITY_TOLERANCE: f64 = 0.25;
const MOTION_TOLERANCE: f64 = 0.02;

pub fn diff(recorded: &str, now: &str) -> String {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(recorded, now);
    clip(
        diff.unified_diff().context_radius(2).header("recorded", "now").to_string().trim_end(),
        4000,
    )
}

/// A field that only the new result has is no difference: releases add fields.
pub fn agrees(recorded: &Value, now: &Value) -> bool {
    agrees_at("", recorded, now)
}

fn agrees_at(key: &str, recorded: &Value, now: &Value) -> bool {
    match (recorded, now) {
        (Value::Number(recorded), Value::Number(now)) => {
            let tolerance = match key {
                "time" | "start" | "end" => TIME_TOLERANCE,
                "duration" => 2.0 * TIME_TOLERANCE,
                "score" | "" => SCORE_TOLERANCE,
                "probability" => PROBABILITY_TOLERANCE,
                "motion" => MOTION_TOLERANCE,
                _ => 0.0,
            };
            recorded
                .as_f64()
                .zip(now.as_f64())
                .is_some_and(|(recorded, now)| (recorded - now).abs() <= tolerance + 1e-9)
        }
        // Release 0.1 gave a match's cues, and not their whole sentences.
        (Value::String(recorded), Value::String(now)) if key == "context" => {
            now.contains(recorded.trim())
        }
        (Value::Object(fields), Value::Object(_)) => fields.iter().all(|(key, value)| {
            now.get(key).is_some_and(|now| agrees_at(key, value, now))
                || (key == "time" && is_hit_around_its_time(now))
        }),
        (Value::Array(recorded), Value::Array(now)) => {
            recorded.len() == now.len()
                && (0..now.len())
                    .all(|at| agrees_at(key, &recorded[at], &now[at]) || is_tie(recorded, now, at))
        }
        _ => recorded == now,
    }
}

/// A shot's frames can be so alike that any of them is the best. The hit's score is still compared.
fn is_hit_around_its_time(hit: &Value) -> bool {
    let times = ["start", "time", "end"].map(|key| hit[key].as_f64());
    hit["score"].is_number() && times[0].is_some() && times.is_sorted()
}

/// Hits whose scores are too close to call may change places, also with one beyond the last.
fn is_tie(recorded: &[Value], now: &[Value], at: usize) -> bool {
    let is_close = |a: &Value, b: &Value| {
        a["score"].is_number() && agrees_at("score", &a["score"], &b["score"])
    };
    let is_same_hit = |a: &Value, b: &Value| {
        a["video"] == b["video"] && agrees_at("start", &a["start"], &b["start"])
    };
    let (old, new) = (&recorded[at], &now[at]);
    old["start"].is_number()
        && is_close(old, new)
        && match now.iter().find(|other| is_same_hit(old, other)) {
            Some(moved) => agrees(old, moved),
            None => is_close(old, &now[now.len() - 1]),
        }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn results_agree_within_the_tolerances_and_no_further() {
        let hit = |id: u32, start: f64, score: f64| json!({"shot_id": id, "start": start, "score": score});
        let recorded = json!([hit(1, 4.0, 0.101), hit(2, 8.0, 0.1), hit(3, 12.0, 0.05)]);
        assert!(agrees(
            &recorded,
            &json!([hit(1, 4.04, 0.104), hit(2, 8.0, 0.1), hit(3, 12.0, 0.05)])
        ));
        assert!(agrees(
            &recorded,
            &json!([hit(2, 8.0, 0.101), hit(1, 4.0, 0.1), hit(3, 12.0, 0.05)])
        ));
        assert!(!agrees(
            &recorded,
            &json!([hit(1, 4.5, 0.101), hit(2, 8.0, 0.1), hit(3, 12.0, 0.05)])
        ));
        assert!(!agrees(
            &recorded,
            &json!([hit(1, 4.0, 0.12), hit(2, 8.0, 0.1), hit(3, 12.0, 0.05)])
        ));
        assert!(!agrees(
            &recorded,
            &json!([hit(7, 4.0, 0.101), hit(2, 8.0, 0.1), hit(3, 12.0, 0.05)])
        ));
        assert!(!agrees(&recorded, &json!([hit(1, 4.0, 0.101), hit(2, 8.0, 0.1)])));
    }

    #[test]
    fn a_matchs_context_may_have_grown() {
        let found = |context: &str| json!({"context": context});
        assert!(agrees(&found("we paid"), &found("Then we paid him.")));
        assert!(!agrees(&found("we paid"), &found("Then we left.")));
    }

    #[test]
    fn only_a_hits_time_may_move_and_only_inside_it() {
        let hit = |time: f64| json!({"start": 9.0, "end": 12.0, "score": 0.1, "time": time});
        assert!(agrees(&hit(10.0), &hit(11.8)));
        assert!(!agrees(&hit(10.0), &hit(12.5)));
        assert!(!agrees(
            &json!({"time": 10.0, "score": 0.1}),
            &json!({"time": 11.8, "score": 0.1})
        ));
    }
}
