//! A CMX 3600 edit decision list, in which the rows follow one another as cuts.

use std::fmt::Write;
use std::ops::Range;

use super::listing::{Excerpt, Listing, one_line};
use super::timecode::Counting;
use crate::base::Events;

const MOST_EVENTS: usize = 999;
const MOST_TITLE_CHARACTERS: usize = 70;

pub fn write(listing: &Listing, events: &Events) -> String {
    let cuts = listing.cuts(events);
    let leading = cuts.iter().find(|cut| cut.source.has_pictures).or(cuts.first());
    let list = leading.map_or(Counting::at(25.0), |cut| cut.source.counting);
    for source in
        listing.sources.iter().filter(|own| own.has_pictures && own.counting.rate != list.rate)
    {
        events.warn(format!(
            "an EDL has one frame rate, here {:.3}, and {} has {:.3}, so its cuts may be a frame off; \
             .otio keeps each video's own",
            list.rate,
            source.file_name(),
            source.counting.rate
        ));
    }
    if cuts.len() > MOST_EVENTS {
        events.warn(format!(
            "some editors read only {MOST_EVENTS} events of an EDL; .otio has no limit"
        ));
    }

    let title: String = one_line(&listing.title).chars().take(MOST_TITLE_CHARACTERS).collect();
    let mut text = format!("TITLE: {title}\n{}\n", mode(list));
    let (mut record, mut counted) = (list.frame_of([1, 0, 0, 0]), list);
    for (number, cut) in (1..).zip(cuts) {
        let (counting, frames) = source_side(cut, list);
        text.push('\n');
        if std::mem::replace(&mut counted, counting) != counting {
            let _ = writeln!(text, "{}", mode(counting));
        }
        let channels = match (cut.source.has_pictures, cut.source.has_sound) {
            (true, true) => "AA/V",
            (true, false) => "V",
            (false, _) => "AA",
        };
        let end = record + (frames.end - frames.start);
        let labels = [frames.start, frames.end].map(|frame| counting.label(frame));
        if labels[1] < labels[0] {
            events.warn(format!("event {number} runs over midnight, which not every editor reads"));
        }
        let _ = writeln!(
            text,
            "{number:03}  AX       {channels:5} C        {} {} {}\n* FROM CLIP NAME: {}\n* FROM FILE: {}\n* COMMENT: {}",
            labels.join(" "),
            list.label(record),
            list.label(end),
            cut.source.file_name().replace(char::is_control, " "),
            cut.source.path.display().to_string().replace(char::is_control, " "),
            one_line(&cut.text)
        );
        record = end;
    }
    text
}

fn mode(counting: Counting) -> &'static str {
    if counting.drops_frames { "FCM: DROP FRAME" } else { "FCM: NON-DROP FRAME" }
}

/// A video of another rate keeps the hours, minutes and seconds of its own timecode, by which editors
/// find the place.
fn source_side(cut: &Excerpt, list: Counting) -> (Counting, Range<u64>) {
    let (own, frames) = (cut.source.counting, cut.source.frames_of(cut.span));
    if own.rate == list.rate {
        return (own, frames);
    }
    let plain = Counting { drops_frames: false, ..list };
    let [start, end] = [frames.start, frames.end].map(|frame| {
        let [hours, minutes, seconds, part] = own.fields(frame);
        plain.frame_of([hours, minutes, seconds, part * plain.nominal() / own.nominal()])
    });
    (plain, start..end.max(start + 1))
}
