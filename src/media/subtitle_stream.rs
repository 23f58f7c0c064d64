//! Subtitles that are stored inside the container.

use std::path::Path;

use anyhow::{Context, Result};
use ffmpeg_next::codec::Id;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::subtitle::Rect;
use ffmpeg_next::{Subtitle, codec, media};

use super::container::{next_packet, open_input};
use super::ffi;

const PICTURE_CODECS: [Id; 5] =
    [Id::DVD_SUBTITLE, Id::DVB_SUBTITLE, Id::HDMV_PGS_SUBTITLE, Id::XSUB, Id::DVB_TELETEXT];

pub struct SubtitleStream {
    pub index: usize,
    /// As the container spells it.
    pub language: Option<String>,
    /// It holds only the foreign lines.
    pub is_forced: bool,
    /// The codec, if the stream holds pictures of text and not the text.
    pub picture_codec: Option<&'static str>,
}

pub struct SubtitleEvent {
    /// Seconds on the container's clock.
    pub start: f64,
    pub end: f64,
    /// With ASS markup, which FFmpeg turns every text format into.
    pub text: String,
}

impl SubtitleStream {
    /// A file's streams in the order that suits a full transcript: the default first, forced last.
    pub fn list(path: &Path) -> Result<Vec<Self>> {
        let input = open_input(path)?;
        let mut streams: Vec<_> = input
            .streams()
            .filter(|stream| stream.parameters().medium() == media::Type::Subtitle)
            .collect();
        streams.sort_by_key(|stream| !stream.disposition().contains(Disposition::DEFAULT));
        let described = streams.iter().map(|stream| {
            let (codec, tags) = (stream.parameters().id(), stream.metadata());
            let title = tags.get("title").unwrap_or_default().to_lowercase();
            Self {
                index: stream.index(),
                language: tags.get("language").map(str::to_owned),
                is_forced: stream.disposition().contains(Disposition::FORCED)
                    || title.contains("forced"),
                picture_codec: PICTURE_CODECS.contains(&codec).then(|| codec.name()),
            }
        });
        let mut described: Vec<Self> = described.collect();
        described.sort_by_key(|stream| stream.is_forced);
        Ok(described)
    }
}

/// The events of a text stream, and how many more did not decode.
pub fn read_subtitle_stream(path: &Path, index: usize) -> Result<(Vec<SubtitleEvent>, usize)> {
    let mut input = open_input(path)?;
    let undecodable = || format!("cannot decode subtitle stream {index} of {}", path.display());
    let stream = input.stream(index).with_context(undecodable)?;
    let time_base = f64::from(stream.time_base());
    let mut decoder = codec::Context::from_parameters(stream.parameters())?.decoder();
    decoder.set_packet_time_base(stream.time_base());
    let mut decoder = decoder.subtitle().with_context(undecodable)?;
    ffi::read_only_stream(&mut input, index);

    let (mut events, mut undecodable) = (Vec::new(), 0);
    // A read error ends the pictures at the same place, and is reported there.
    while let Ok(Some(packet)) = next_packet(&mut input, index) {
        let mut subtitle = Subtitle::new();
        match (decoder.decode(&packet, &mut subtitle), packet.pts()) {
            (Ok(_), Some(pts)) => {
                let start = pts as f64 * time_base;
                let end = start + packet.duration() as f64 * time_base;
                let texts = subtitle.rects().filter_map(|rect| text_of(&rect));
                events.extend(texts.map(|text| SubtitleEvent { start, end, text }));
            }
            _ => undecodable += 1,
        }
        ffi::free_subtitle(subtitle);
    }
    Ok((events, undecodable))
}

fn text_of(rect: &Rect<'_>) -> Option<String> {
    match rect {
        Rect::Ass(line) => text_of_event(line.get()).map(str::to_owned),
        Rect::Text(text) => Some(text.get().to_owned()),
        Rect::None(_) | Rect::Bitmap(_) => None,
    }
}

/// The text follows the order, layer, style, speaker, margins and effect. FFmpeg 4 gives a whole
/// line of an ASS file, which has a start and an end and no order.
fn text_of_event(line: &str) -> Option<&str> {
    let fields = if line.starts_with("Dialogue:") { 10 } else { 9 };
    Some(line.splitn(fields, ',').nth(fields - 1)?.trim_end_matches(['\r', '\n']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_events_text_is_the_same_from_every_ffmpeg() {
        let old = "Dialogue: 0,0:00:00.50,0:00:01.50,Default,,0,0,0,,Well, hello.\r\n";
        let new = "0,0,Default,,0,0,0,,Well, hello.";
        assert_eq!([old, new].map(text_of_event), [Some("Well, hello."); 2]);
    }
}
