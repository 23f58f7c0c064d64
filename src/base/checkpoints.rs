//! Finished pieces of a long job, kept so that a run which is cut short can go on from them.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

const MAX_PIECE_BYTES: usize = 1 << 30;

/// One job's pieces, each known by where it starts and ends, in the job's own unit.
pub trait Checkpoints: Sync {
    fn load(&self, piece: [u64; 2]) -> Option<&[u8]>;
    fn save(&self, piece: [u64; 2], bytes: Vec<u8>) -> Result<()>;
}

impl dyn Checkpoints + '_ {
    pub fn get<T: DeserializeOwned>(&self, piece: [u64; 2]) -> Option<T> {
        decode(self.load(piece)?)
    }

    pub fn put(&self, piece: [u64; 2], value: &impl Serialize) -> Result<()> {
        self.save(piece, encode(value)?)
    }

    pub fn get_or_make<T: Serialize + DeserializeOwned>(
        &self,
        piece: [u64; 2],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.get(piece) {
            Some(value) => Ok(value),
            None => make().and_then(|value| self.put(piece, &value).map(|()| value)),
        }
    }
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(bincode::serde::encode_to_vec(value, bincode::config::standard())?)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let config = bincode::config::standard().with_limit::<MAX_PIECE_BYTES>();
    Some(bincode::serde::decode_from_slice(bytes, config).ok()?.0)
}
