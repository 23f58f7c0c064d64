//! One of a clip's streams.

use anyhow::{Context, Result};
use ffmpeg_next::format::context::Output;
use ffmpeg_next::{Error, Packet, Rational, encoder};

pub struct OutputStream {
    stream: usize,
    time_base: Rational,
}

impl OutputStream {
    pub fn add(encoder: &encoder::Encoder, output: &mut Output) -> Result<Self> {
        let mut stream = output.add_stream_with(encoder)?;
        stream.set_time_base(encoder.time_base());
        Ok(Self { stream: stream.index(), time_base: encoder.time_base() })
    }

    /// Writes the packets that `encoder` has ready, each after `amend` has seen it.
    pub fn drain(
        &self,
        encoder: &mut encoder::Encoder,
        output: &mut Output,
        mut amend: impl FnMut(&mut Packet),
    ) -> Result<()> {
        let stored_time_base =
            output.stream(self.stream).context("a stream is missing")?.time_base();
        loop {
            let mut packet = Packet::empty();
            match encoder.receive_packet(&mut packet) {
                Err(Error::Eof | Error::Other { errno: ffmpeg_next::error::EAGAIN }) => {
                    return Ok(());
                }
                received => received?,
            }
            amend(&mut packet);
            packet.set_stream(self.stream);
            packet.rescale_ts(self.time_base, stored_time_base);
            packet.write_interleaved(output)?;
        }
    }
}
