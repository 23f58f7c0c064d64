//! In a run over a folder, whatever has a time also says of which video, in its field `video`.

use serde_json::Value;

use super::args::Args;

/// These are only compared with, or drawn on, the video that a call is about.
const ASIDES: [&str; 3] = ["query", "other", "highlights"];

/// The video of a hit, a frame or the like, or of `[start, end, video]`.
pub fn video_of(value: &Value) -> Option<&str> {
    match value.as_array().map(Vec::as_slice) {
        Some([Value::Number(_), Value::Number(_), name]) => name.as_str(),
        _ => value["video"].as_str(),
    }
}

/// The first two of the videos that a call's arguments name.
pub(super) fn videos_in(args: &Args<'_>) -> Vec<String> {
    fn gather(value: &Value, names: &mut Vec<String>) {
        match (video_of(value), value) {
            _ if names.len() == 2 => {}
            (Some(name), _) if names.iter().all(|known| known != name) => names.push(name.into()),
            (None, Value::Array(items)) => items.iter().for_each(|item| gather(item, names)),
            _ => {}
        }
    }
    let given = args.signature.parameters.iter().zip(&args.values);
    let subjects = given.filter(|(parameter, _)| !ASIDES.contains(&parameter.name.as_str()));
    let mut names = Vec::new();
    subjects.map(|(_, value)| value).chain(&args.cues).for_each(|own| gather(own, &mut names));
    names
}

/// Gives `name` to all in `value` that has a time and names no video, and to a finding's evidence.
pub fn name_video(value: &mut Value, name: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| name_video(item, name)),
        Value::Object(fields) if !fields.contains_key("video") => {
            fields.values_mut().for_each(|field| name_video(field, name));
            let cited = fields.get_mut("evidence").and_then(Value::as_array_mut);
            for span in cited.into_iter().flatten().filter_map(Value::as_array_mut) {
                span.extend((span.len() == 2).then(|| name.into()));
            }
            if fields.contains_key("start") || fields.contains_key("time") {
                fields.insert("video".to_owned(), name.into());
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_has_a_time_is_named_unless_it_has_a_name() {
        let mut value = json!([
            {"start": 1, "keyframe": {"time": 2}, "box": [0, 1]},
            {"time": 3, "video": "b"},
            {"answer": [4, 5], "evidence": [[4, 5], [6, 7, "b"]]},
        ]);
        name_video(&mut value, "a");
        let named = json!([
            {"start": 1, "keyframe": {"time": 2, "video": "a"}, "box": [0, 1], "video": "a"},
            {"time": 3, "video": "b"},
            {"answer": [4, 5], "evidence": [[4, 5, "a"], [6, 7, "b"]]},
        ]);
        assert_eq!(value, named);
    }
}
