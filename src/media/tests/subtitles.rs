use super::*;

#[test]
fn a_stream_gives_its_text_and_nothing_of_its_other_fields() {
    let (events, lost) = read_subtitle_stream(&fixture("numbered/subtitle-stream.mkv"), 1).unwrap();
    let first = &events[0];
    assert_eq!((first.text.as_str(), lost), ("Welcome to the tour.", 0));
    assert!((first.end - first.start - 2.0).abs() < 1e-6);
    assert!(events[2].text.starts_with("to paint, said "), "{}", events[2].text);
}
