//! What models and people write: cells, picks among options, numbers and times.
//! An input is a reply, and then its question's options, each after a `|`.

use super::seeds;
use crate::planner::{Stated, stated_in};
use crate::text::numbers::numbers_in;
use crate::text::picks::picks_in;
use crate::{agent, api};

pub fn seeds() -> Vec<Vec<u8>> {
    seeds::written_for("replies")
}

pub fn check(input: &[u8]) -> bool {
    let Ok(input) = str::from_utf8(input) else { return false };
    let mut options: Vec<String> = input.split('|').map(String::from).collect();
    let reply = &options.remove(0);

    let (cells, prose) = (agent::cells(reply), agent::prose(reply));
    for line in cells.iter().chain([&prose]).flat_map(|text| text.lines()) {
        assert!(reply.contains(line), "{line:?} was never written");
    }

    let picks = picks_in(reply, &options);
    assert!(picks.is_sorted_by(|a, b| a.option < b.option), "{picks:?}");
    for pick in &picks {
        assert!(pick.option < options.len() && pick.letter().is_ascii_uppercase(), "{pick:?}");
        assert!(pick.place.is_none_or(|place| reply.is_char_boundary(place)), "{pick:?}");
    }
    if let Some(letter) = api::option_letter(&reply.as_str().into(), &options) {
        let texts = picks.iter().map(|pick| options[pick.option].to_lowercase());
        assert_eq!(Vec::from_iter(texts), [options[letter as usize - 'A' as usize].to_lowercase()]);
    }

    assert!(numbers_in(reply).iter().all(|number| number.is_finite()));
    let (start, end) = match stated_in(reply) {
        None => (0.0, 0.0),
        Some(Stated::Between(start, end)) => (start, end),
        Some(Stated::At(time) | Stated::After(time)) => (time, time),
        Some(Stated::Last(time) | Stated::BeforeTheEnd(time)) => (0.0, time),
    };
    assert!(0.0 <= start && start <= end && end.is_finite(), "from {start} to {end}");
    true
}
