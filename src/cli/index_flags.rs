//! The flags that say how an index is built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use encoding_rs::Encoding;

use super::flags::set;
use crate::api::Footage;
use crate::base::Events;
use crate::index::Quality;
use crate::indexer::{self, IndexOptions, Policy, SubtitleChoice};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Index")]
pub struct IndexFlags {
    /// Take subtitles from this SRT, WebVTT or ASS file, not from a sidecar or the container
    #[arg(long, value_name = "FILE")]
    subtitles: Option<PathBuf>,
    /// The encoding of a subtitle file that is not Unicode, such as windows-1252
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    subtitle_encoding: Option<&'static Encoding>,
    /// How many frames to embed [default: normal]
    #[arg(long)]
    quality: Option<Quality>,
    /// A SigLIP model on Hugging Face, or a folder with one [default: google/siglip-base-patch16-224]
    #[arg(long, env = "PROBE_ENCODER", value_name = "REPO|DIR")]
    encoder: Option<String>,
}

impl IndexFlags {
    pub fn options(&self) -> IndexOptions {
        IndexOptions {
            output: None,
            subtitles: self
                .subtitles
                .clone()
                .map_or(SubtitleChoice::Automatic, SubtitleChoice::File),
            subtitle_encoding: self.subtitle_encoding,
            quality: self.quality,
            encoder: set(&self.encoder).map(str::to_owned),
        }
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
