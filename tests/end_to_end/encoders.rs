//! What gets embedded, and by which encoder.

use serde_json::json;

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
