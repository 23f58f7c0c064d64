//! SMPTE timecode: a frame's number as `HH:MM:SS:FF`.

/// How frames are labelled.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Counting {
    /// Frames a second, such as 30000/1001.
    pub rate: f64,
    /// Labels are skipped to keep up with the clock. Only 29.97 and its multiples can do that.
    pub drops_frames: bool,
}

impl Counting {
    /// It drops frames where the rate allows.
    pub fn at(rate: f64) -> Self {
        let (plain, whole) = (Self { rate, drops_frames: false }, rate.round());
        let is_ntsc = whole % 30.0 == 0.0 && (rate * 1.001 - whole).abs() < 1e-6;
        Self { drops_frames: is_ntsc, ..plain }
    }

    /// The frames in a second of timecode.
    pub fn nominal(self) -> u64 {
        (self.rate.round() as u64).max(1)
    }

    /// The labels that are skipped as a minute begins, unless it is a tenth one.
    fn dropped(self) -> u64 {
        if self.drops_frames { self.nominal() / 15 } else { 0 }
    }

    /// Hours, minutes, seconds and frames. After a day they start again.
    pub fn fields(self, frame: u64) -> [u64; 4] {
        let (nominal, dropped) = (self.nominal(), self.dropped());
        let (minute, ten_minutes) = (60 * nominal - dropped, 600 * nominal - 9 * dropped);
        let minutes_begun = (frame % ten_minutes).saturating_sub(dropped) / minute;
        let label = frame + dropped * (9 * (frame / ten_minutes) + minutes_begun);
        let seconds = label / nominal;
        [seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, label % nominal]
    }

    pub fn frame_of(self, [hours, minutes, seconds, frames]: [u64; 4]) -> u64 {
        let minutes = 60 * hours + minutes;
        (60 * minutes + seconds) * self.nominal() + frames
            - self.dropped() * (minutes - minutes / 10)
    }

    pub fn label(self, frame: u64) -> String {
        let [hours, minutes, seconds, frames] = self.fields(frame);
        let mark = if self.drops_frames { ';' } else { ':' };
        format!("{hours:02}:{minutes:02}:{seconds:02}{mark}{frames:02}")
    }

    /// A label's frame, with the counting that its last mark stands for.
    pub fn parse(rate: f64, label: &str) -> Option<(Self, u64)> {
        let drops_frames = Self::at(rate).drops_frames && label.contains([';', '.', ',']);
        let counting = Self { rate, drops_frames };
        let numbers = label.trim().split([':', ';', '.', ',']).map(|field| field.parse().ok());
        let fields: [u8; 4] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let fields = fields.map(u64::from);
        let frame = counting.frame_of(fields);
        (counting.fields(frame) == fields).then_some((counting, frame))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NTSC: f64 = 30_000.0 / 1001.0;

    #[test]
    fn drop_frame_labels_skip_two_at_each_minute_but_the_tenth() {
        let labels = [1799, 1800, 17_981, 17_982, 107_892].map(|at| Counting::at(NTSC).label(at));
        assert_eq!(
            labels,
            ["00:00:59;29", "00:01:00;02", "00:09:59;29", "00:10:00;00", "01:00:00;00"]
        );
        assert_eq!(Counting::at(2.0 * NTSC).label(3600), "00:01:00;04");
        assert_eq!(Counting::at(24_000.0 / 1001.0).label(86_400), "01:00:00:00");
    }

    #[test]
    fn every_label_reads_back_and_one_that_no_frame_has_is_refused() {
        for rate in [24_000.0 / 1001.0, 25.0, NTSC, 2.0 * NTSC] {
            let counting = Counting::at(rate);
            for frame in (0..2_000_000).step_by(599) {
                assert_eq!(Counting::parse(rate, &counting.label(frame)), Some((counting, frame)));
            }
        }
        assert_eq!(Counting::parse(NTSC, "00:01:00:00").map(|(_, frame)| frame), Some(1800));
        for label in ["00:01:00;00", "00:00:00:30", "25:00:00:00", "1:00", "soon"] {
            assert_eq!(Counting::parse(NTSC, label), None, "{label}");
        }
    }
}
