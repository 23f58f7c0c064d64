use super::*;
use crate::text::Cue;

const TALK: [&str; 5] =
    ["The pilot forgot", "the\nladder.", "Don’t, I said!", "It costs $5 (or so", "the pilot left"];

/// The first cue, the last cue and the text of each match.
fn find_in(lines: &[&str], pattern: &str) -> Vec<(usize, usize, String)> {
    let cue = |text: &&str| Cue { start: 0.0, end: 0.0, text: (*text).into() };
    let transcript = Transcript::new(lines.iter().map(cue).collect());
    let found = transcript.find(&compile(pattern).unwrap(), || Ok(())).unwrap();
    found.iter().map(|found| (*found.cues.start(), *found.cues.end(), found.text.into())).collect()
}

fn find(pattern: &str) -> Vec<(usize, usize, String)> {
    find_in(&TALK, pattern)
}

/// `/` parts the cues.
fn texts(cues: &str, pattern: &str) -> Vec<String> {
    let lines: Vec<&str> = cues.split('/').collect();
    find_in(&lines, pattern).into_iter().map(|(_, _, text)| text).collect()
}

#[test]
fn matches_run_across_lines_and_cues() {
    assert_eq!(find("FORGOT the ladder"), [(0, 1, "forgot the ladder".into())]);
    assert_eq!(find(r"pilot \w+"), [(0, 0, "pilot forgot".into()), (4, 4, "pilot left".into())]);
    assert_eq!(find_in(&["你好", "今天天", "气很好"], "天气"), [(1, 2, "天 气".into())]);
}

#[test]
fn a_greedy_pattern_takes_no_more_cues_than_it_needs() {
    assert_eq!(find("pilot.*the"), [(0, 1, "pilot forgot the".into())]);
    assert_eq!(find("forgot$"), [(0, 0, "forgot".into())]);
}

#[test]
fn a_phrase_is_found_however_it_is_typed() {
    for (cues, typed, found) in [
        ("It costs $5 (or so", "$5 (or", "$5 (or"),
        ("It costs $5 (or so", "costs $5, or so", "costs $5 (or so"),
        ("Don’t, I said!", "don't I said?", "Don’t, I said"),
        ("„Halt“ – rief/sie", "\"halt\" rief sie", "Halt“ – rief sie"),
        ("don't", "don´t", "don't"),
        ("♪ here comes ♪/♪ the sun ♪", "comes  the sun", "comes ♪ ♪ the sun"),
        ("cafe\u{301} noir", "CAFÉ noir", "café noir"),
        ("café noir", "cafe\u{301} noir", "café noir"),
        ("die Straße", "STRASSE", "Straße"),
        ("İstanbul'da ılık", "istanbul'da ILIK", "İstanbul'da ılık"),
        ("the ﬁrst\u{a0}hy\u{ad}phen", "first hyphen", "ﬁrst\u{a0}hy\u{ad}phen"),
        ("今日は、いい/天気ですね。", "今日はいい天気", "今日は、いい 天気"),
        ("我用ｉＰｈｏｎｅ拍的", "用 iphone 拍", "用ｉＰｈｏｎｅ拍"),
        ("ｶﾞｲﾄﾞです", "ガイド", "ｶﾞｲﾄﾞ"),
        ("สวัสดี/ครับ", "สวัสดีครับ", "สวัสดี ครับ"),
        ("यह सच है।/हाँ", "सच है, हाँ", "सच है। हाँ"),
        ("\u{200f}نعم،/شكرا", "نعم شكرا", "نعم، شكرا"),
        ("早上/好", "晚安|早上好", "早上 好"),
        ("Привет, мир", "привет мир", "Привет, мир"),
    ] {
        assert_eq!(texts(cues, typed), [found], "{typed}");
    }
}

#[test]
fn other_spellings_count_only_where_the_typed_one_is_nowhere() {
    for (cues, typed, found) in [
        ("un café", "cafe", "café"),
        ("I don’t know", "dont know", "don’t know"),
        ("1,000 e-mails", "1000 emails", "1,000 e-mails"),
        ("שָׁלוֹם", "שלום", "שָׁלוֹם"),
        ("we'll be well", "well", "well"),
        ("sí, si quieres", "sí", "sí"),
        ("sí, si quieres", "si", "si"),
    ] {
        assert_eq!(texts(cues, typed), [found], "{typed}");
    }
}

#[test]
fn a_sentence_is_not_misread_as_a_regex_nor_a_regex_as_a_sentence() {
    assert_eq!(texts("What? Where?/Who?", "who?"), ["Who?"]);
    assert_eq!(texts("much is/[Music]", "[music]"), ["[Music]"]);
    assert_eq!(texts("a dog/two dogs", "dogs?"), ["dog", "dogs"]);
    assert_eq!(texts("grey or gray", "gr[ae]y"), ["grey", "gray"]);
    assert_eq!(texts("red hat/blue car", "(red|blue) car"), ["blue car"]);
    for (cues, typed) in
        [("d 2", r"\d{2}"), ("a b", "x*"), ("a b", "^b"), ("한국", "하"), ("ガ", "カ")]
    {
        assert_eq!(texts(cues, typed), [""; 0], "{typed}");
    }
}

#[test]
fn a_matchs_context_is_whole_sentences() {
    let context = |lines: &[(f64, &str)], pattern: &str| {
        let cue = |&(start, text): &(f64, &str)| Cue { start, end: start + 2.0, text: text.into() };
        let transcript = Transcript::new(lines.iter().map(cue).collect());
        transcript.find(&compile(pattern).unwrap(), || Ok(())).unwrap()[0].context.to_owned()
    };
    let talk = [
        (0.0, "Hello. We paid Dr."),
        (2.0, "Lee 3.5 million, which"),
        (4.0, "was cheap! Then we"),
        (9.0, "left."),
        (11.0, "Bye."),
    ];
    assert_eq!(context(&talk, "million"), "We paid Dr. Lee 3.5 million, which was cheap!");
    assert!(context(&talk, "then").ends_with("cheap! Then we"), "a pause ends a sentence");
    assert_eq!([context(&talk, "left"), context(&talk, "bye")], ["left.", "Bye."]);
    assert_eq!(
        context(&[(0.0, "好。我们"), (2.0, "付了钱"), (4.0, "吗？是")], "钱"),
        "我们 付了钱 吗？"
    );

    let mut unpunctuated = vec![(0.0, "and so on and so on"); 99];
    unpunctuated[50].1 = "the one cue";
    assert_eq!(context(&unpunctuated, "one cue"), "the one cue");
    let long = format!("{0}The word. {0}", "Not this one. ".repeat(500));
    let found = context(&[(0.0, &long)], "word");
    assert!(found.starts_with("Not") && found.ends_with('.') && found.contains("The word."));
    assert!(found.len() < 1000);
}
