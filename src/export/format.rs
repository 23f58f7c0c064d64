//! The formats, and which of them suit what.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use super::listing::{Listing, Sort};
use super::{captions, edl, otio, records};
use crate::base::Events;

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Srt,
    #[value(alias = "webvtt")]
    Vtt,
    #[value(alias = "text")]
    Txt,
    Csv,
    Json,
    Edl,
    Otio,
    #[value(alias = "ffmeta", alias = "ini")]
    Ffmetadata,
    /// The lines that video sites take for chapters
    Youtube,
    /// A page of pictures, which `report` draws.
    #[value(alias = "htm", hide = true)]
    Html,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, true).ok()
    }

    pub fn name(self) -> String {
        self.to_possible_value().map(|own| own.get_name().to_owned()).unwrap_or_default()
    }

    pub fn suiting(sort: Sort) -> &'static [Self] {
        use Format::*;
        match sort {
            Sort::Speech | Sort::Spans => &[Srt, Vtt, Txt, Csv, Json, Edl, Otio],
            Sort::Chapters => &[Srt, Vtt, Txt, Csv, Json, Edl, Otio, Ffmetadata, Youtube],
            Sort::Numbers => &[Csv, Json],
            Sort::Moments => &[Txt, Csv, Json, Edl, Otio, Html],
        }
    }

    /// The one that is `given`, or else that of the file's extension. `what` names the rows.
    pub fn choose(
        given: Option<Self>,
        file: Option<&Path>,
        sort: Sort,
        what: &str,
    ) -> Result<Self> {
        let suiting = Self::suiting(sort);
        let names = Vec::from_iter(suiting.iter().map(|format| format.name())).join(", ");
        let format = match (given, file) {
            (Some(format), _) => format,
            (None, Some(file)) => (file.extension().and_then(|own| Self::named(own.to_str()?)))
                .with_context(|| {
                    format!(
                        "the name {} tells no format; for {what} there are {names}",
                        file.display()
                    )
                })?,
            (None, None) => bail!("give -o FILE, or --format to print {what} as one of {names}"),
        };
        ensure!(
            suiting.contains(&format),
            "{} does not suit {what}; these do: {names}",
            format.name()
        );
        Ok(format)
    }

    pub fn write(self, listing: &Listing, events: &Events) -> Result<String> {
        Ok(match self {
            Self::Srt => captions::srt(listing),
            Self::Vtt => captions::vtt(listing),
            Self::Youtube => captions::chapter_lines(listing, events),
            Self::Txt if listing.sort == Sort::Chapters => captions::chapter_lines(listing, events),
            Self::Txt => captions::plain(listing),
            Self::Ffmetadata => captions::ffmetadata(listing),
            Self::Csv => records::csv(listing, events)?,
            Self::Json => records::json(listing, events)?,
            Self::Edl => edl::write(listing, events),
            Self::Otio => otio::write(listing, events)?,
            Self::Html => bail!("only a search's hits make a page"),
        })
    }
}
