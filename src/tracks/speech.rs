//! The `speech` track: a transcript of the sound.

use anyhow::Result;

use super::producer::{Context, Needs, Producer, SoundSource, SoundWork, Started, Work};
use crate::base::checkpoints::Checkpoints;
use crate::index::provenance::SpeechId;
use crate::index::{Contents, Table, TrackHeader, names};
use crate::media::audio::SAMPLE_RATE;
use crate::models::speech::{self, Hints, SpeechModel, Vocabulary};
use crate::text::{Cue, LanguageTag};

const VERSION: u32 = 1;
/// How far past what was missed an opening may be heard, so that it ends between two words.
const OPENING_OVERLAP: f64 = 5.0;

pub struct Speech {
    pub model: SpeechModel,
    /// The user named the model, so another's transcript will not do.
    pub insists_on_model: bool,
    /// Without one, it is detected.
    pub language: Option<LanguageTag>,
    pub vocabulary: Vocabulary,
    /// Their numbers. Without them, the sound pass chooses.
    pub sound_tracks: Option<Vec<usize>>,
    /// The stored transcript has no words. If it names no sound track, it missed any on the others.
    pub replaces_empty: bool,
    /// A transcript by the same model that lacks its first seconds. Only those are heard.
    pub to_complete: Option<(TrackHeader, Vec<Cue>)>,
}

impl Producer for Speech {
    fn name(&self) -> &str {
        names::SPEECH
    }

    fn needs(&self) -> Needs {
        Needs::Sound
    }

    fn aids(&self) -> Vec<&str> {
        if self.model.is_remote() { Vec::new() } else { vec![names::TEXT] }
    }

    fn objection(&self, stored: &TrackHeader) -> Result<Option<String>> {
        let is_own =
            |id: SpeechId| id.model == self.model.name() && id.is_remote == self.model.is_remote();
        let heard: Option<String> = stored.detail(SpeechId::LANGUAGE);
        let (names, told) =
            (self.vocabulary.list(), SpeechId::of(stored).and_then(|id| id.vocabulary));
        let objection = if self.insists_on_model && !SpeechId::of(stored).is_some_and(is_own) {
            Some("the transcript is by another model")
        } else if self.language.as_ref().is_some_and(|asked| heard.as_deref() != Some(asked.code)) {
            Some("the transcript is in another language")
        } else if names.is_some() && names != told {
            Some("the transcript was made without this vocabulary")
        } else if self.sound_tracks.is_some()
            && self.sound_tracks != stored.detail(SpeechId::SOUND_TRACKS)
        {
            Some("the transcript is not known to be of this sound track")
        } else if self.replaces_empty && !stored.details.contains_key(SpeechId::SOUND_TRACKS) {
            Some("the transcript is empty, and not all of the sound was tried")
        } else {
            let lacks_opening =
                self.to_complete.is_some() && stored.details.contains_key(SpeechId::UNHEARD);
            lacks_opening.then_some("the transcript lacks the sound before the first picture")
        };
        Ok(objection.map(str::to_owned))
    }

    fn start<'a>(&'a self, context: Context<'a>) -> Result<Started<'a>> {
        let id = SpeechId {
            model: self.model.name().to_owned(),
            is_remote: self.model.is_remote(),
            language: self.language.as_ref().map(|language| language.code.to_owned()),
            vocabulary: self.vocabulary.list(),
            sound_tracks: self.sound_tracks.clone(),
        };
        let header = self
            .to_complete
            .as_ref()
            .map_or_else(|| id.header(VERSION), |(header, _)| header.clone());
        let work = Transcription { speech: self, screen: Vec::new(), context };
        Ok(Started { header, work: Work::Sound(Box::new(work)) })
    }
}

struct Transcription<'a> {
    speech: &'a Speech,
    /// The lines of screen text.
    screen: Vec<Cue>,
    context: Context<'a>,
}

impl SoundWork for Transcription<'_> {
    fn activity(&self) -> &str {
        "transcribing"
    }

    fn language(&self) -> Option<&LanguageTag> {
        self.speech.language.as_ref()
    }

    fn consult(&mut self, contents: &Contents<'_>) {
        let lines = contents.track(names::TEXT).and_then(|track| track.table.cues());
        self.screen = lines.unwrap_or_default();
    }

    fn listen(
        &self,
        sound: &mut SoundSource<'_>,
        checkpoints: &dyn Checkpoints,
        header: &mut TrackHeader,
    ) -> Result<Table> {
        let (Speech { model, language, vocabulary, to_complete, .. }, events) =
            (self.speech, self.context.events);
        let later_cues = to_complete.as_ref().map_or(&[][..], |(_, cues)| cues);
        let end = header.detail::<f64>(SpeechId::UNHEARD).map_or(f64::MAX, |unheard| {
            later_cues.first().map_or(f64::MAX, |cue| cue.start).min(unheard + OPENING_OVERLAP)
        });
        let mut left = (end * SAMPLE_RATE as f64) as usize;
        let read = |count: usize| {
            let samples = sound(count.min(left));
            left -= samples.len();
            samples
        };
        let hints = Hints { vocabulary, screen: &self.screen };
        let heard = speech::transcribe(read, model, language.as_ref(), hints, checkpoints, events)?;

        let mut cues = [&heard.cues, later_cues].concat();
        cues.sort_by(|a, b| a.start.total_cmp(&b.start));
        header.details.remove(SpeechId::UNHEARD);
        let language = heard.language.map(|language| language.code);
        header.details.entry(SpeechId::LANGUAGE).or_insert(language.into());
        Table::of_cues(&cues)
    }
}
