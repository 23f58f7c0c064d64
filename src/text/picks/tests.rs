use super::*;

/// Each reply with the letters that it picks.
#[track_caller]
fn assert_picks(options: &[&str], cases: &[(&str, &str)]) {
    let options: Vec<String> = options.iter().map(|&option| option.into()).collect();
    let read = |reply| String::from_iter(picks_in(reply, &options).iter().map(Pick::letter));
    let wrong = cases.iter().filter(|(reply, letters)| read(reply) != *letters);
    assert_eq!(Vec::from_iter(wrong.map(|(reply, _)| (*reply, read(reply)))), []);
}

const COLOURS: [&str; 3] = ["red", "green", "blue"];

#[test]
fn a_letter_is_read_however_it_is_given() {
    let replies = [
        "b",
        " B. ",
        "(b)",
        "[B]",
        "**B**",
        "B) green",
        "B: it is not red",
        "Option B",
        "Answer: B",
        "**Answer:** B",
        "The correct option is (B).",
        "I'd go with B because it is grass.",
        "B is correct",
        "I think B",
        "A. Hm. Answer: B",
        "B. green\nRed is the sky.",
    ];
    assert_picks(&COLOURS, &replies.map(|reply| (reply, "B")));
}

#[test]
fn what_a_reply_rejects_is_not_picked() {
    assert_picks(
        &COLOURS,
        &[
            ("not A", ""),
            ("The answer is not A.", ""),
            ("I don't think the answer is A", ""),
            ("A is wrong, so C", "C"),
            ("Option A is wrong; the answer is B.", "B"),
            ("The answer is B. Option A is incorrect.", "B"),
            ("A) is clearly wrong. C fits.", "C"),
            ("A. red is wrong", ""),
            ("Not A, B", "B"),
            ("not A but B", "B"),
            ("B, not A", "B"),
            ("B, A is wrong", "B"),
            ("It can't be A or B, so it's C.", "C"),
            ("Neither A nor B", ""),
            ("A, B and C are all wrong", ""),
            ("A and C are wrong. B.", "B"),
            ("Answer: A. No, wait, A is wrong. It is C.", "C"),
            ("A? No. B.", "B"),
            ("Wrong answer: A", ""),
            ("B rather than C", "B"),
            ("It is not red", ""),
            ("It is green, not red.", "B"),
            ("Red isn't there; I see blue.", "C"),
            ("I cannot tell if it is red", ""),
            ("Es ist nicht red", ""),
        ],
    );
    assert_picks(&["moving", "not moving"], &[("It is not moving.", "B"), ("B. not moving", "B")]);
}

#[test]
fn a_reply_that_wavers_picks_several() {
    assert_picks(
        &COLOURS,
        &[
            ("A or B", "AB"),
            ("Answer: A, C", "AC"),
            ("A. red\nB. green", "AB"),
            ("Red, green and blue", "ABC"),
            ("Option A says red, and the car looks blue", "AC"),
        ],
    );
}

#[test]
fn what_only_looks_like_a_letter_or_an_option_is_none() {
    let replies = [
        "",
        "D",
        "A man is running",
        "Answer: A man",
        "The answer is a mystery",
        "vitamin C",
        "a.m.",
        "B-52",
        "Washington, D.C.",
        "He looks tired",
        "an evergreen",
        "blue-green",
    ];
    assert_picks(&COLOURS, &replies.map(|reply| (reply, "")));
    assert_picks(&["man", "child"], &[("A woman", ""), ("A man is running", "A")]);
    assert_picks(&["red", "dark red"], &[("It is dark red", "B"), ("It is red", "A")]);
    assert_picks(&["a cat", "A. Lincoln"], &[("the cat", "A"), ("It is A. Lincoln", "B")]);
    assert_picks(&["红色", "绿色"], &[("是绿色的", "B"), ("不是红色", "")]);
    assert_picks(
        &["yes", "no"],
        &[
            ("I cannot tell", ""),
            ("No idea", ""),
            ("His eyes are shut", ""),
            ("Yes, there is no doubt", "A"),
            ("No, it is not.", "B"),
            ("no it isn't", "B"),
        ],
    );
}

#[test]
fn numbers_are_compared_by_value() {
    assert_picks(
        &["1", "3", "1,000"],
        &[
            ("There are 12", ""),
            ("1.5 or 0.3, at 1:03", ""),
            ("twenty-one", ""),
            ("3-5", ""),
            ("-3", ""),
            ("more than 3", ""),
            ("3 or more", ""),
            ("There are three.", "B"),
            ("three or 1", "AB"),
            ("1000", "C"),
            ("a thousand times", "C"),
        ],
    );
    assert_picks(
        &["Never", "Once", "2 times", "more than 3"],
        &[("0", "A"), ("1", "B"), ("twice", "C"), ("3", ""), ("None of the above", "")],
    );
}

#[test]
fn a_picks_place_is_in_the_reply_as_it_was_written() {
    let reply = "I see twenty. Answer: B";
    let pick = pick_in(reply, &["2".into(), "20".into()]).unwrap();
    assert_eq!(&reply[pick.place.unwrap()..], "B");
}
