//! Which of a file's sound tracks the sound pass hears: the best one or, if nobody speaks on that,
//! one on which somebody does.

use std::path::Path;

use anyhow::Result;

use super::sound::{SoundJob, hear};
use crate::base::text::counted;
use crate::index::provenance::SpeechId;
use crate::index::{Track, names};
use crate::media::{SoundTrack, SoundTracks};
use crate::text::LanguageTag;
use crate::tracks::Context;

/// In bytes a second, about a sixth of steady talk. Less may be a game's or a notification's words.
const SPARSE_TEXT: f64 = 2.0;

/// Each job's track.
pub fn listen(video: &Path, jobs: &[SoundJob<'_>], context: Context<'_>) -> Result<Vec<Track>> {
    let Context { video_name, timeline, events, .. } = context;
    if jobs.is_empty() {
        return Ok(Vec::new());
    }
    for job in jobs.iter().filter(|job| job.checkpoints.count() > 0) {
        let (track, parts) = (&job.header.name, counted(job.checkpoints.count(), "part"));
        events.note(format!("resuming {video_name}: `{track}` has {parts} from before"));
    }
    let language = jobs.iter().find_map(|job| job.work.language());
    let is_wanted = |tag: &str| {
        LanguageTag::parse(tag).zip(language).is_some_and(|(own, wanted)| own.code == wanted.code)
    };
    let speech = jobs.iter().position(|job| job.header.name == names::SPEECH);
    let id = speech.and_then(|at| SpeechId::of(jobs[at].header));
    id.iter().for_each(|id| events.note(format!("transcribing {video_name} with {}", id.model)));
    let asked = id.and_then(|id| id.sound_tracks);
    let sound = SoundTracks::of(video)?;
    let (mut chosen, others) = match &asked {
        Some(numbers) => (sound.numbered(numbers)?, Vec::new()),
        None => {
            let mut ranked = sound.ranked(is_wanted, timeline, events)?;
            (vec![ranked.remove(0)], ranked)
        }
    };
    let mut tracks = hear(video, &chosen, jobs, context)?;
    let Some(at) = speech else {
        sound.tell_of_choice(&chosen, &format!("`{}`", jobs[0].header.name), events);
        return Ok(tracks);
    };

    // The opening that an old transcript lacks must come from the same track as the rest.
    let is_opening = jobs[at].header.details.contains_key(SpeechId::UNHEARD);
    for other in others.into_iter().filter(|_| !is_opening) {
        let heard = text_bytes(&tracks[at]);
        let is_sparse = (heard as f64) < SPARSE_TEXT * timeline.duration();
        if heard == 0 || (is_sparse && accompanies(other, chosen[0])) {
            let transcript = hear(video, &[other], &jobs[at..=at], context)?.remove(0);
            if text_bytes(&transcript) > 2 * heard {
                (tracks[at], chosen) = (transcript, vec![other]);
            }
        }
    }
    if tracks[at].table.rows == 0 {
        events.warn(format!("no speech was heard in {video_name}"));
    }
    if asked.is_none() || tracks[at].table.rows == 0 {
        sound.tell_of_choice(&chosen, "the transcript", events);
    }
    let numbers: Vec<usize> = chosen.iter().map(|track| track.number).collect();
    tracks[at].header.details.insert(SpeechId::SOUND_TRACKS.to_owned(), numbers.into());
    Ok(tracks)
}

/// Whether it may be another source of the same recording, and not a dub or a commentary.
fn accompanies(other: &SoundTrack, main: &SoundTrack) -> bool {
    !other.is_aside && (other.language.is_none() || other.language == main.language)
}

fn text_bytes(transcript: &Track) -> usize {
    transcript.table.cues().iter().flatten().map(|cue| cue.text.len()).sum()
}
