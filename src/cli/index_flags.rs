//! The flags that say how an index is built.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use encoding_rs::Encoding;

use super::flags::set;
use crate::base::Events;
use crate::index::Quality;
use crate::indexer::{self, IndexOptions, Policy, SubtitleChoice};
use crate::models::speech::{SpeechModel, Vocabulary};
use crate::query::{Footage, Videos};
use crate::text::LanguageTag;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Index")]
pub struct IndexFlags {
    /// Take subtitles from this SRT, WebVTT or ASS file, not from a sidecar or the container
    #[arg(long, value_name = "FILE")]
    subtitles: Option<PathBuf>,
    /// The encoding of a subtitle file that is not Unicode, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    subtitle_encoding: Option<&'static Encoding>,
    /// Choose the subtitle file or stream in this language, such as de or pt-BR; with --transcribe, the language spoken [default: detected]
    #[arg(long, value_name = "CODE", value_parser = language, conflicts_with = "subtitles")]
    language: Option<LanguageTag>,
    /// Transcribe the speech, and let scripts and searches see that as the subtitles
    #[arg(long, conflicts_with = "subtitles")]
    transcribe: bool,
    /// For the speech track: a size of Whisper (tiny, base, small, ...), its repository or folder, openai/whisper-1, or a name at --transcriber-url [default: small]
    #[arg(long, env = "PROBE_TRANSCRIBER", value_name = "MODEL")]
    transcriber: Option<String>,
    /// An OpenAI-compatible server for --transcribe; its key, if any, goes in PROBE_TRANSCRIBER_KEY
    #[arg(long, env = "PROBE_TRANSCRIBER_URL", value_name = "URL")]
    transcriber_url: Option<String>,
    /// Names that the speech track should spell so, with commas between them
    #[arg(long, env = "PROBE_VOCABULARY", value_name = "NAME,...", value_parser = Vocabulary::parse)]
    vocabulary: Option<Vocabulary>,
    /// Transcribe this sound track, counted from 1, and put it in clips; several are mixed [default: the first on which somebody speaks]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    sound_track: Vec<u16>,
    /// How closely to look: fast, normal or dense [default: normal]
    #[arg(long)]
    quality: Option<Quality>,
    /// A SigLIP repository or folder, or a folder with CLIP or SigLIP as ONNX files [default: google/siglip2-base-patch16-224]
    #[arg(long, env = "PROBE_ENCODER", value_name = "REPO|DIR")]
    encoder: Option<String>,
    /// For screen text: the repository of a PP-OCR detector or recogniser, or a folder with both as ONNX files [default: PaddlePaddle/PP-OCRv6_small_det_onnx]
    #[arg(long, env = "PROBE_OCR", value_name = "REPO|DIR")]
    ocr: Option<String>,
    /// For objects: the repository or folder of a DETR with COCO's labels [default: facebook/detr-resnet-50]
    #[arg(long, env = "PROBE_DETECTOR", value_name = "REPO|DIR")]
    detector: Option<String>,
    /// For captions: a SmolVLM repository or folder [default: HuggingFaceTB/SmolVLM2-500M-Video-Instruct]
    #[arg(long, env = "PROBE_CAPTIONER", value_name = "REPO|DIR")]
    captioner: Option<String>,
}

impl IndexFlags {
    pub fn options(&self) -> IndexOptions {
        let subtitles = match &self.subtitles {
            Some(path) => SubtitleChoice::File(path.clone()),
            None if self.transcribe => SubtitleChoice::Speech,
            None => SubtitleChoice::Automatic,
        };
        IndexOptions {
            subtitles,
            transcriber: SpeechModel::named(set(&self.transcriber), set(&self.transcriber_url)),
            vocabulary: self.vocabulary.clone().unwrap_or_default(),
            sound_tracks: self.sound_tracks(),
            language: self.language.clone(),
            subtitle_encoding: self.subtitle_encoding,
            quality: self.quality,
            encoder: set(&self.encoder).map(str::to_owned),
            detector: set(&self.detector).map(str::to_owned),
            captioner: set(&self.captioner).map(str::to_owned),
            ocr: set(&self.ocr).map(str::to_owned),
            ..IndexOptions::default()
        }
    }

    pub fn subtitle_file(&self) -> Option<&Path> {
        self.subtitles.as_deref()
    }

    pub fn sound_tracks(&self) -> Option<Vec<usize>> {
        let numbers: BTreeSet<usize> = self.sound_track.iter().copied().map(usize::from).collect();
        (!numbers.is_empty()).then(|| numbers.into_iter().collect())
    }

    /// `target` may also be a folder.
    pub fn open_any(&self, target: &Path, events: &Events) -> Result<Videos> {
        Videos::open(target, &self.options(), events)
    }

    pub fn open(&self, video: &Path, events: &Events) -> Result<Arc<Footage>> {
        Ok(Footage::new(indexer::open_or_build(video, &self.options(), Policy::Use, events)?)
            .into())
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| "expected a name such as windows-1252, shift_jis or gb18030".into())
}

fn language(text: &str) -> Result<LanguageTag, String> {
    LanguageTag::parse(text)
        .ok_or_else(|| "expected a language's code or English name, such as de or German".into())
}
