//! Subtitles that are stored inside the container.

use anyhow::{Context, Result};
use ffmpeg_next::codec::Id;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::subtitle::Rect;
use ffmpeg_next::{Stream, Subtitle, codec, media};

use super::container::{VideoFile, next_packet, open_input};
use super::ffi;

const PICTURE_CODECS: [Id; 5] =
    [Id::DVD_SUBTITLE, Id::DVB_SUBTITLE, Id::HDMV_PGS_SUBTITLE, Id::XSUB, Id::DVB_TELETEXT];

pub enum SubtitleStream {
    Absent,
    /// The only subtitles are pictures of text, in the named codec.
    Pictures(&'static str),
    Text {
        index: usize,
        events: Vec<SubtitleEvent>,
        undecodable: usize,
    },
}

pub struct SubtitleEvent {
    /// Seconds on the container's clock.
    pub start: f64,
    pub end: f64,
    /// With ASS markup, which FFmpeg turns every text format into.
    pub text: String,
}

/// Reads the text stream that a player would pick for a full transcript.
pub fn read_subtitle_stream(video: &VideoFile) -> Result<SubtitleStream> {
    let mut input = open_input(&video.path)?;
    let (pictures, texts): (Vec<Stream<'_>>, Vec<Stream<'_>>) = input
        .streams()
        .filter(|stream| stream.parameters().medium() == media::Type::Subtitle)
        .partition(|stream| PICTURE_CODECS.contains(&stream.parameters().id()));
    // A forced stream holds only the foreign lines.
    let preference = |stream: &&Stream<'_>| {
        let marked = |flag| stream.disposition().contains(flag);
        (marked(Disposition::FORCED), !marked(Disposition::DEFAULT))
    };
    let Some(stream) = texts.iter().min_by_key(preference) else {
        let codec = pictures.first().map(|stream| stream.parameters().id().name());
        return Ok(codec.map_or(SubtitleStream::Absent, SubtitleStream::Pictures));
    };

    let (index, tick) = (stream.index(), f64::from(stream.time_base()));
    let mut decoder = codec::Context::from_parameters(stream.parameters())?.decoder();
    decoder.set_packet_time_base(stream.time_base());
    let mut decoder = decoder.subtitle().with_context(|| {
        format!("cannot decode subtitle stream {index} of {}", video.path.display())
    })?;
    ffi::read_only_stream(&mut input, index);

    let (mut events, mut undecodable) = (Vec::new(), 0);
    // A read error ends the pictures at the same place, and is reported there.
    while let Ok(Some(packet)) = next_packet(&mut input, index) {
        let mut subtitle = Subtitle::new();
        match (decoder.decode(&packet, &mut subtitle), packet.pts()) {
            (Ok(_), Some(pts)) => {
                let start = pts as f64 * tick;
                let end = start + packet.duration() as f64 * tick;
                let texts = subtitle.rects().filter_map(|rect| text_of(&rect));
                events.extend(texts.map(|text| SubtitleEvent { start, end, text }));
            }
            _ => undecodable += 1,
        }
        ffi::free_subtitle(subtitle);
    }
    Ok(SubtitleStream::Text { index, events, undecodable })
}

fn text_of(rect: &Rect<'_>) -> Option<String> {
    match rect {
        // The text is the ninth field, after the order, layer, style, speaker, margins and effect.
        Rect::Ass(line) => line.get().splitn(9, ',').nth(8).map(str::to_owned),
        Rect::Text(text) => Some(text.get().to_owned()),
        Rect::None(_) | Rect::Bitmap(_) => None,
    }
}
