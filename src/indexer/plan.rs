//! Which tracks an index should hold, given what is asked and what it held before.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, bail, ensure};

use super::options::{IndexOptions, SubtitleChoice};
use super::subtitle_choice::{SubtitleSearch, Wanted};
use crate::base::Events;
use crate::index::provenance::{SpeechId, SubtitlesId};
use crate::index::{CueChoice, Index, TrackHeader, names};
use crate::media::VideoFacts;
use crate::models::DEFAULT_ENCODER;
use crate::models::speech::{SpeechModel, Vocabulary};
use crate::text::LanguageTag;
use crate::tracks::{
    Activity, Captions, Chapters, Embeddings, Objects, Passages, Producer, Scenes, Shots, Speech,
    Text,
};

/// A stored track that has no producer here stays as it is.
#[derive(Default)]
pub struct Plan {
    /// Each comes after its inputs.
    pub producers: Vec<Arc<dyn Producer>>,
    pub cues_from: CueChoice,
    /// Scripts will not see the subtitles, so a failure to read them is only a warning.
    pub can_do_without_subtitles: bool,
    pub warnings: Vec<String>,
}

/// All that a plan depends on.
pub struct Planner<'a> {
    /// Where the video is, or was.
    pub video: &'a Path,
    pub facts: &'a VideoFacts,
    /// Where the index is, or will be.
    pub index_path: &'a Path,
    /// The index whose choices are kept.
    pub earlier: Option<&'a Index>,
    /// The video is the one that the earlier index was made from.
    pub is_unchanged: bool,
    /// The index will be written in any case, so it may as well gain what is cheap.
    pub is_writing: bool,
    pub options: &'a IndexOptions,
    pub events: &'a Events,
}

impl Planner<'_> {
    pub fn plan(&self) -> Result<Plan> {
        self.check_names()?;
        let cues_from = self.earlier.map(|index| index.metadata().cues_from).unwrap_or_default();
        let mut plan = Plan { cues_from, ..Plan::default() };
        let speech = self.speech(&mut plan)?;
        self.add_subtitles(&mut plan)?;
        plan.producers.extend(speech.map(|speech| Arc::new(speech) as _));
        self.add_passages(&mut plan);
        if self.facts.width > 0 {
            self.add_pictures(&mut plan);
        } else if self
            .options
            .with
            .iter()
            .any(|name| [names::ACTIVITY, names::OBJECTS].contains(&name.as_str()))
        {
            plan.warnings
                .push(format!("{} has no pictures to find things in", self.video.display()));
        }
        self.add_text(&mut plan);
        self.add_captions(&mut plan);
        self.add_chapters(&mut plan);
        plan.producers.extend(self.options.producers.iter().cloned());
        Ok(plan)
    }

    fn stored(&self, track: &str) -> Option<&TrackHeader> {
        Some(&self.earlier?.listed(track)?.header)
    }

    fn check_names(&self) -> Result<()> {
        let IndexOptions { with, drop, .. } = self.options;
        let is_known = |name: &str| names::BUILT_IN.contains(&name) || self.stored(name).is_some();
        let with =
            with.iter().filter(|name| ![IndexOptions::ALL, names::FRAMES].contains(&name.as_str()));
        match with.chain(drop).find(|name| !is_known(name)) {
            Some(name) => Err(unknown_track(name, self.earlier)),
            None => Ok(()),
        }
    }

    fn add_pictures(&self, plan: &mut Plan) {
        let used = self.earlier.and_then(Index::encoder);
        let quality = self.options.quality.or(used.map(|used| used.quality)).unwrap_or_default();
        let encoder = self.options.encoder.as_ref().or(used.map(|used| &used.name));
        let encoder = encoder.map_or(DEFAULT_ENCODER, String::as_str).to_owned();
        plan.producers.push(Arc::new(Shots { quality }));
        plan.producers.push(Arc::new(Embeddings { encoder, quality, events: self.events.clone() }));
        plan.producers.push(Arc::new(Scenes));
        // A video is not read again only because its index is from before this track.
        let is_new = self.earlier.is_none() || !self.is_unchanged;
        if is_new
            || self.stored(names::ACTIVITY).is_some()
            || self.options.asks_for(names::ACTIVITY)
        {
            plan.producers.push(Arc::new(Activity { quality }));
        }
        if self.options.asks_for(names::OBJECTS) {
            let (detector, size) =
                (self.options.detector.clone(), (self.facts.width, self.facts.height));
            plan.producers.push(Arc::new(Objects { detector, quality, size }));
        }
    }

    fn add_text(&self, plan: &mut Plan) {
        let (options, size) = (self.options, (self.facts.width, self.facts.height));
        if size.0 > 0 && options.asks_for(names::TEXT) {
            let text =
                Text::new(options.ocr.as_deref(), self.stored(names::TEXT), size, self.events);
            plan.producers.push(Arc::new(text));
        } else if options.with.iter().any(|name| name == names::TEXT) {
            plan.warnings.push(format!("{} has no pictures to read text in", self.video.display()));
        }
    }

    fn add_captions(&self, plan: &mut Plan) {
        if self.facts.width > 0 && self.options.asks_for(names::CAPTIONS) {
            plan.producers.push(Arc::new(Captions { captioner: self.options.captioner.clone() }));
        } else if self.options.with.iter().any(|name| name == names::CAPTIONS) {
            plan.warnings.push(format!("{} has no pictures to caption", self.video.display()));
        }
    }

    fn add_chapters(&self, plan: &mut Plan) {
        if self.options.asks_for(names::CHAPTERS) {
            let chapters = Chapters::new(self.cue_track(plan), |name| self.will_exist(name, plan));
            plan.producers.push(Arc::new(chapters));
        }
    }

    fn will_exist(&self, track: &str, plan: &Plan) -> bool {
        let is_kept = self.is_unchanged && !self.options.drop.iter().any(|own| own == track);
        plan.producers.iter().any(|producer| producer.name() == track)
            || (is_kept && self.stored(track).is_some())
    }

    /// The one that scripts will see as the subtitles.
    fn cue_track(&self, plan: &Plan) -> Option<&'static str> {
        plan.cues_from.tracks().iter().copied().find(|name| self.will_exist(name, plan))
    }

    fn add_passages(&self, plan: &mut Plan) {
        if let Some(cues) = self.cue_track(plan).filter(|_| self.options.asks_for(names::PASSAGES))
        {
            plan.producers.push(Arc::new(Passages { cues }));
        }
    }

    fn speech(&self, plan: &mut Plan) -> Result<Option<Speech>> {
        let (options, stored) = (self.options, self.stored(names::SPEECH));
        let (made_by, is_asked) = (stored.and_then(SpeechId::of), options.asks_for(names::SPEECH));
        // A server is never sent anything unless the user names it.
        let local = made_by
            .as_ref()
            .filter(|id| !id.is_remote)
            .map(|id| SpeechModel::Local(id.model.clone()));
        let was_seen = self.earlier.and_then(Index::cue_track).map(|track| &track.header) == stored;
        let is_renewed = !self.is_unchanged
            && was_seen
            && local.is_some()
            && !options.drop.iter().any(|name| name == names::SPEECH);
        if !self.facts.has_audio || !(is_asked || is_renewed) {
            if is_asked && !options.with.iter().any(|name| name == IndexOptions::ALL) {
                plan.warnings.push(format!("{} has no sound to transcribe", self.video.display()));
            }
            if !self.is_unchanged && plan.cues_from == CueChoice::Speech {
                plan.cues_from = CueChoice::Subtitles;
            }
            return Ok(None);
        }
        if matches!(options.subtitles, SubtitleChoice::Speech) {
            plan.cues_from = CueChoice::Speech;
        }
        let named = options.transcriber.clone().filter(|_| is_asked);
        let asked_before =
            made_by.as_ref().and_then(|id| LanguageTag::parse(id.language.as_ref()?));
        let vocabulary = match made_by.as_ref().and_then(|id| id.vocabulary.as_ref()) {
            Some(list) if !is_asked || options.vocabulary.list().is_none() => {
                Vocabulary::parse(list)?
            }
            _ if is_asked => options.vocabulary.clone(),
            _ => Vocabulary::default(),
        };
        let sound_tracks = (options.sound_tracks.clone().filter(|_| is_asked))
            .or_else(|| made_by.as_ref()?.sound_tracks.clone());
        let mut speech = Speech {
            insists_on_model: named.is_some(),
            model: named.or(local).unwrap_or_default(),
            language: if is_asked { options.language.clone() } else { asked_before },
            vocabulary,
            sound_tracks,
            replaces_empty: false,
            to_complete: None,
        };
        let is_same_model = made_by.is_some_and(|id| {
            id.model == speech.model.name() && id.is_remote == speech.model.is_remote()
        });
        let listed = self.earlier.and_then(|index| index.listed(names::SPEECH));
        speech.replaces_empty =
            is_same_model && self.video.exists() && listed.is_some_and(|track| track.rows == 0);
        if let Some((index, header)) = self.earlier.zip(stored)
            && header.details.contains_key(SpeechId::UNHEARD)
            && self.is_unchanged
            && is_same_model
            && self.video.exists()
            && speech.objection(header)?.is_none()
        {
            let cues = index.table(names::SPEECH).ok().and_then(|table| table.cues());
            speech.to_complete = cues.map(|cues| (header.clone(), cues));
        }
        Ok(Some(speech))
    }

    fn add_subtitles(&self, plan: &mut Plan) -> Result<()> {
        let options = self.options;
        let search = SubtitleSearch {
            video: self.video,
            index_path: self.index_path,
            stored: self.stored(names::SUBTITLES).and_then(SubtitlesId::of),
            is_unchanged: self.is_unchanged,
            tries_streams: self.is_writing || options.asks_for(names::SUBTITLES),
            options,
        };
        let chosen = match (&options.subtitles, &options.language) {
            (SubtitleChoice::None, _) => {
                plan.cues_from = CueChoice::Neither;
                return Ok(());
            }
            (SubtitleChoice::File(path), _) => Some(search.named(path)?),
            (_, Some(language)) if self.chooses_subtitles(language) => {
                search.in_language(language, &mut plan.warnings)?
            }
            _ => None,
        };
        if chosen.is_some() {
            plan.cues_from = CueChoice::Subtitles;
        }
        let is_asked = options.asks_for(names::SUBTITLES);
        plan.can_do_without_subtitles = plan.cues_from != CueChoice::Subtitles && !is_asked;
        let wanted = match (chosen, plan.cues_from) {
            (Some(chosen), _) => chosen,
            (None, CueChoice::Subtitles) => search.as_before()?,
            _ if options.with.iter().any(|name| name == names::SUBTITLES) => search.as_before()?,
            (None, CueChoice::Speech) if self.is_writing || is_asked => {
                search.as_before().unwrap_or(Wanted::Nothing(None))
            }
            _ => return Ok(()),
        };
        match wanted {
            Wanted::Read(subtitles) if plan.cues_from == CueChoice::Subtitles => {
                plan.producers.push(Arc::new(subtitles))
            }
            Wanted::Read(subtitles) => plan.producers.push(Arc::new(subtitles.without_remark())),
            Wanted::Nothing(remark) => {
                plan.warnings.extend(remark.filter(|_| plan.cues_from == CueChoice::Subtitles))
            }
        }
        Ok(())
    }

    /// Whether `language` is meant for the subtitles, and not for a transcript.
    fn chooses_subtitles(&self, language: &LanguageTag) -> bool {
        let seen = self.earlier.and_then(Index::cue_track).filter(|_| self.is_unchanged);
        let heard = seen.and_then(|track| track.header.detail::<String>(SpeechId::LANGUAGE));
        let is_transcribing = self.facts.has_audio && self.options.asks_for(names::SPEECH);
        !is_transcribing && heard.as_deref() != Some(language.code)
    }
}

impl Plan {
    /// Refuses a program's producers that could not all be met.
    pub fn check_order(&self, stored: Option<&Index>) -> Result<()> {
        for (at, producer) in self.producers.iter().enumerate() {
            let (name, is_named) = (producer.name(), |all: &[Arc<dyn Producer>], name: &str| {
                all.iter().any(|other| other.name() == name)
            });
            ensure!(
                !is_named(&self.producers[..at], name),
                "two producers make the track `{name}`"
            );
            for input in producer.inputs() {
                if is_named(&self.producers[at..], input) {
                    bail!(
                        "the track `{name}` needs `{input}`, so that producer must come before it"
                    );
                }
                let is_stored = stored.is_some_and(|index| index.listed(input).is_some());
                if !is_stored
                    && !names::BUILT_IN.contains(&input)
                    && !is_named(&self.producers, input)
                {
                    return Err(unknown_track(input, stored));
                }
            }
        }
        Ok(())
    }
}

/// The error for a name that is neither built in nor in the index.
pub fn unknown_track(name: &str, index: Option<&Index>) -> Error {
    let stored = index.into_iter().flat_map(Index::tracks).map(|track| track.header.name.as_str());
    let others = stored.filter(|name| !names::BUILT_IN.contains(name));
    let known: Vec<&str> = names::BUILT_IN.into_iter().chain(others).collect();
    let name = crate::base::text::abbreviate(name, 60);
    anyhow!("there is no track named {name:?}; the known ones are {}", known.join(", "))
}
