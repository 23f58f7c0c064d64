use super::*;

fn assert_reads(cases: &[(&str, &[f64])]) {
    let read = |&(text, _): &(&'_ str, _)| (text.to_owned(), numbers_in(text));
    let wrong = cases.iter().filter(|(text, numbers)| numbers_in(text) != *numbers);
    assert_eq!(wrong.map(read).collect::<Vec<_>>(), []);
}

#[test]
fn words_are_read() {
    assert_reads(&[
        ("Three.", &[3.0]),
        ("twenty-one or twenty two", &[21.0, 22.0]),
        ("a hundred and five", &[105.0]),
        ("one, two, three", &[1.0, 2.0, 3.0]),
        ("between twenty and thirty", &[20.0, 30.0]),
        ("Once or twice", &[1.0, 2.0]),
        ("once", &[1.0]),
        ("Never", &[0.0]),
        ("no one", &[0.0]),
        ("a dozen, two dozen, half a dozen", &[12.0, 24.0, 6.0]),
        ("one point five million", &[1.5e6]),
        ("two million three hundred thousand", &[2.3e6]),
        ("a thirty second clip", &[30.0]),
    ]);
}

#[test]
fn digits_are_read_with_their_separators_and_scales() {
    assert_reads(&[
        ("1,200", &[1200.0]),
        ("$1,234,567.50", &[1_234_567.5]),
        ("1.234.567,5", &[1_234_567.5]),
        ("12 000 or 1'200", &[12000.0, 1200.0]),
        ("1.200 and 0.125", &[1.2, 0.125]),
        ("es sind 1.200 und 3,5", &[1200.0, 3.5]),
        ("7 million, 1.1 billion, 2 hundred thousand", &[7e6, 1.1e9, 2e5]),
        ("[1,2,3] 4,5", &[1.0, 2.0, 3.0, 4.0, 5.0]),
        ("3-5, 6 - 8, -2", &[3.0, 5.0, 6.0, 8.0, -2.0]),
        ("5km, 有3个", &[5.0, 3.0]),
    ]);
}

#[test]
fn what_only_looks_like_a_number_is_none() {
    assert_reads(&[
        ("someone often went to the tent", &[]),
        ("the second time, the 3rd mp4 at 1:05", &[]),
        ("hundreds of them, and that one", &[]),
        ("Once the door opens, 4 come at once", &[4.0]),
        ("three, and none of them red", &[3.0]),
        ("an elf is due at five o'clock", &[5.0]),
        ("Wann kommt ein Hund?", &[]),
        ("", &[]),
    ]);
}

#[test]
fn a_text_is_rewritten_in_its_own_language() {
    for (text, rewritten) in [
        ("What happens two minutes in?", "What happens 2 minutes in?"),
        ("the two-minute mark, or 01:05", "the 2-minute mark, or 01:05"),
        ("two and a half minutes", "2.5 minutes"),
        ("after a minute, or half an hour", "after 1 minute, or 0.5 hour"),
        ("a second dog", "a second dog"),
        ("zwei Minuten", "2 Minuten"),
        (
            "Was ist nach einer Minute und einundzwanzig Sekunden?",
            "Was ist nach 1 Minute und 21 Sekunden?",
        ),
        ("à quatre-vingt-dix secondes", "à 90 secondes"),
        ("once minutos", "11 minutos"),
        ("dopo due minuti", "dopo 2 minuti"),
        ("aos três minutos", "aos 3 minutos"),
        ("na twee minuten", "na 2 minuten"),
    ] {
        assert_eq!(with_digits(text), rewritten);
    }
}
