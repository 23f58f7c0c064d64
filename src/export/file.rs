//! Writing an export where the user points.
//!
//! An SRT or a CSV has no room for a mark that probe made it. So each export leaves a receipt, named
//! after its content, and only a file that has one is replaced. One that was edited since is safe.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::overwrite::{self, Occupant, Output, VideoId};
use crate::base::text::read_bounded;
use crate::base::{Fingerprint, folders};
use crate::query::Footage;

const MAX_BYTES: u64 = 1 << 30;

pub struct ExportFile<'a> {
    path: &'a Path,
    /// The fingerprint and the place of the video that it is of, if it is of one.
    video: Option<(String, PathBuf)>,
}

impl<'a> ExportFile<'a> {
    /// Refuses a place where something would be lost.
    pub fn reserve(path: &'a Path, inputs: &[&Path], footage: Option<&Footage>) -> Result<Self> {
        let video = footage.map(|own| {
            let known = &own.index().metadata().video;
            let place = own.video_path().and_then(|video| std::path::absolute(video).ok());
            (known.fingerprint.to_string(), place.unwrap_or(known.absolute_path.clone().into()))
        });
        let id = |(fingerprint, place)| VideoId { fingerprint, places: vec![place] };
        let identify = |path: &Path| match receipt_of(path).and_then(|own| fs::read(own).ok()) {
            Some(receipt) => serde_json::from_slice(&receipt)
                .map_or(Occupant::SameKind, |own| Occupant::OfVideo(id(own))),
            None => Occupant::OtherKind,
        };
        Output { path, kind: "export", inputs, video: video.clone().map(id) }.check(identify)?;
        Ok(Self { path, video })
    }

    /// The folder that it will be in, which is made if need be.
    pub fn home(&self) -> Result<PathBuf> {
        let home = std::path::absolute(self.path)?.parent().map(Path::to_owned).unwrap_or_default();
        fs::create_dir_all(&home)
            .with_context(|| format!("cannot create the folder of {}", self.path.display()))?;
        Ok(home)
    }

    pub fn write(&self, content: &str) -> Result<()> {
        self.home()?;
        overwrite::write(self.path, content.as_bytes())?;
        // Without a receipt, the next export only has to go elsewhere.
        if let Some(receipt) = receipt_for(content.as_bytes()) {
            let _ = receipt.parent().map(fs::create_dir_all);
            let _ = fs::write(receipt, serde_json::to_vec(&self.video).unwrap_or_default());
        }
        Ok(())
    }
}

fn receipt_of(path: &Path) -> Option<PathBuf> {
    receipt_for(&read_bounded(path, MAX_BYTES).ok()?)
}

fn receipt_for(content: &[u8]) -> Option<PathBuf> {
    Some(folders::state()?.join("exports").join(Fingerprint::of_bytes(content).to_string()))
}
