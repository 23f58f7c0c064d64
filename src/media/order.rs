//! What the codec says of the display order, for files whose timestamps do not show it.

use ffmpeg_next::codec::Id;
use ffmpeg_next::{Packet, Stream};

use super::ffi::OrderParser;

/// In MPEG-4, each picture starts with this, and then with two bits for its type.
const PICTURE_START: [u8; 4] = [0, 0, 1, 0xb6];
const B_PICTURE: u8 = 2;

pub(super) enum DisplayOrder {
    /// H.264 and HEVC number their pictures: these are the latest keyframe's and packet's numbers.
    Numbered {
        parser: OrderParser,
        key: i32,
        previous: i32,
        is_reordered: bool,
    },
    /// DivX and Xvid pack a B-frame into the packet before it, and leave an empty frame in the
    /// place where that packet's own is shown. FFmpeg's timestamps do not allow for it.
    Mpeg4 {
        is_packed: bool,
        is_key_waiting: bool,
    },
    /// FFmpeg works out the timestamps of MPEG-1 and MPEG-2 from the types of their pictures.
    Stamped,
    Unknown,
}

impl DisplayOrder {
    pub fn new(stream: &Stream<'_>) -> Self {
        match OrderParser::new(stream) {
            Some(parser) => {
                Self::Numbered { parser, key: i32::MIN, previous: i32::MIN, is_reordered: false }
            }
            None if stream.parameters().id() == Id::MPEG4 => {
                Self::Mpeg4 { is_packed: false, is_key_waiting: false }
            }
            None if matches!(stream.parameters().id(), Id::MPEG1VIDEO | Id::MPEG2VIDEO) => {
                Self::Stamped
            }
            None => Self::Unknown,
        }
    }

    /// Takes each packet in turn, and tells whether its picture is shown before the keyframe that it
    /// follows, as the first frames of an open group of pictures are.
    pub fn is_leading(&mut self, packet: &Packet) -> bool {
        match self {
            Self::Numbered { parser, key, previous, is_reordered } => {
                let order = parser.order_of(packet);
                match packet.is_key() {
                    true => *key = order,
                    false => *is_reordered |= order < *previous,
                }
                *previous = order;
                order < *key
            }
            Self::Mpeg4 { is_packed, is_key_waiting } => {
                let starts = packet.data().unwrap_or_default().windows(5);
                let mut types = starts.filter(|at| at[..4] == PICTURE_START).map(|at| at[4] >> 6);
                let (first, holds_two) = (types.next(), types.next().is_some());
                *is_packed |= holds_two;
                let is_leading = *is_key_waiting;
                *is_key_waiting = match is_leading {
                    true => first == Some(B_PICTURE),
                    false => packet.is_key() && holds_two,
                };
                is_leading
            }
            Self::Stamped | Self::Unknown => false,
        }
    }

    pub fn is_packed(&self) -> bool {
        matches!(self, Self::Mpeg4 { is_packed: true, .. })
    }

    /// False if every picture so far is known to be stored in the order in which it is shown.
    pub fn may_differ(&self) -> bool {
        match self {
            Self::Numbered { is_reordered, .. } => *is_reordered,
            Self::Mpeg4 { is_packed, .. } => *is_packed,
            Self::Stamped => false,
            Self::Unknown => true,
        }
    }
}
