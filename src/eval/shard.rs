//! One machine's share of the work.

use std::collections::HashMap;
use std::str::FromStr;

use super::question::Question;

/// The `number`th of `count` shares, from 1. Machines that see the same work agree on the shares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    pub number: usize,
    pub count: usize,
}

impl Shard {
    /// Every `count`th item, so that a run of long videos is spread over the machines.
    pub fn deal<T>(self, items: Vec<T>) -> Vec<T> {
        items.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }

    /// An equal share that keeps a video's questions together, so that one machine indexes it.
    pub fn share_of(self, questions: Vec<Question>) -> Vec<Question> {
        let mut first_asked = HashMap::new();
        let mut ordered: Vec<(usize, Question)> = (0..)
            .zip(questions)
            .map(|(at, question)| {
                (*first_asked.entry(question.video.clone()).or_insert(at), question)
            })
            .collect();
        ordered.sort_by_key(|&(at, _)| at);
        let bound = |number: usize| (number * ordered.len()).div_ceil(self.count);
        let share = bound(self.number - 1)..bound(self.number);
        ordered.drain(share).map(|(_, question)| question).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    /// `0/N` is `N/N`, so tasks that are counted from 0 cover the work as those from 1 do.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let whole = |text: &str| text.trim().parse::<u32>().ok().map(|number| number as usize);
        match text.split_once('/').and_then(|(number, count)| whole(number).zip(whole(count))) {
            Some((0, count @ 1..)) => Ok(Self { number: count, count }),
            Some((number @ 1.., count)) if number <= count => Ok(Self { number, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/8"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_the_work_once_whether_counted_from_0_or_1() {
        for (count, first) in [(1, 0), (3, 0), (3, 1), (12, 1)] {
            let mut dealt: Vec<u8> = (first..first + count)
                .map(|number| format!("{number}/{count}").parse::<Shard>().unwrap())
                .flat_map(|shard| shard.deal((0..10).collect()))
                .collect();
            dealt.sort();
            assert_eq!(dealt, Vec::from_iter(0..10));
        }
        for text in ["4/3", "0/0", "1", "-1/3", "1/", "1/2/3"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_videos_questions_stay_together_as_far_as_equal_shares_allow() {
        let shares = |videos: &str, count: usize| -> Vec<String> {
            let question =
                |video: char| Question { video: video.to_string().into(), ..Question::default() };
            let share =
                |number| Shard { number, count }.share_of(videos.chars().map(question).collect());
            (1..=count)
                .map(|number| {
                    share(number).iter().map(|asked| asked.video.display().to_string()).collect()
                })
                .collect()
        };
        assert_eq!(shares("cabcab", 3), ["cc", "aa", "bb"]);
        assert_eq!(shares("aaaaa", 2), ["aaa", "aa"]);
        assert_eq!(shares("a", 3), ["a", "", ""]);
    }
}
