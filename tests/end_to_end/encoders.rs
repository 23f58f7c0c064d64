//! What gets embedded, and by which encoder.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::scratch::{Scratch, VIDEO, fixture};

#[test]
fn a_brief_event_in_a_long_still_shot_is_found_though_few_frames_are_embedded() {
    for quality in ["normal", "fast"] {
        let scratch = Scratch::unindexed().with_variable("PROBE_STAGE_TIMES", "1");
        scratch.copy("indexer/brief-event.mp4", VIDEO);
        let ran = scratch.probe(&["index", VIDEO, "--quality", quality]);
        assert!(ran.succeeded().contains("1 shot,"), "{ran:?}");
        let embedding = ran.stderr.lines().find(|line| line.contains("stage embedding")).unwrap();
        let embedded: usize = embedding.rsplit(' ').next().unwrap().parse().unwrap();
        assert!(embedded <= 15, "one for each chunk, and the ball: {embedding}");
        let hit = scratch.value(r#"search_in_shots("a red ball")[0]"#);
        let [time, score] = ["time", "score"].map(|field| hit[field].as_f64().unwrap());
        assert!((71.0..72.6).contains(&time) && score > 0.04, "{quality}: {hit}");
    }
}

#[test]
fn frames_of_a_still_camera_share_a_vector_until_something_changes() {
    let scratch = Scratch::unindexed();
    scratch.copy("indexer/lamp.mp4", VIDEO);
    let vectors_at = |quality: &str| {
        scratch.probe(&["index", VIDEO, "--quality", quality]).succeeded();
        let rows = scratch.value(r#"get_track("embeddings")"#);
        let rows = rows.as_array().unwrap().iter();
        let is_lit = |row: &Value| (9.0..19.1).contains(&row["time"].as_f64().unwrap());
        rows.map(|row| (row["vector"].to_string(), is_lit(row))).collect::<Vec<_>>()
    };
    let distinct =
        |rows: &[(String, bool)]| rows.iter().map(|row| &row.0).collect::<HashSet<_>>().len();
    let rows = vectors_at("normal");
    assert!(distinct(&rows) < rows.len(), "none of {} is shared", rows.len());
    let (lit, dark): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.1);
    assert!(!lit.is_empty() && lit.iter().all(|own| dark.iter().all(|other| own.0 != other.0)));
    let rows = vectors_at("dense");
    assert_eq!(distinct(&rows), rows.len());
}

#[test]
fn an_index_keeps_to_the_encoder_that_made_it() {
    let scratch = Scratch::new().without_models();
    for name in ["clip-one-file", "siglip-two-files", "siglip-other-size"] {
        let folder = fixture("encoders").join(name).display().to_string();
        let ran = scratch.run("print(get_shots().len());", &["--encoder", &folder]);
        assert_eq!(ran.succeeded(), "7");
        ran.said(&["the index was made with the encoder"]);
        // The weights are random, so only a picture's likeness to itself means anything.
        let alike = "let hit = search_in_shots(get_frame_at(4.04), #{alpha: 0})[0];
                     [hit.shot_id, search_in_shots(`a red circle`, 99).len()]";
        assert_eq!(scratch.value(alike), json!([1, 7]), "{name}");
    }
}
