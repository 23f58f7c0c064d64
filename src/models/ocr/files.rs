//! Finding a detector and a recogniser, in a folder or on the hub.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::alphabet;
use crate::base::housekeeping::is_housekeeping;
use crate::base::{Events, Fingerprint};
use crate::models::hub::ModelFiles;

/// The detector's repository, which implies the recogniser's.
pub const DEFAULT_OCR: &str = "PaddlePaddle/PP-OCRv6_small_det_onnx";
const NETWORK_FILE: &str = "inference.onnx";

pub struct OcrFiles {
    /// The repository, or the folder's absolute path.
    pub name: String,
    pub(super) detector: PathBuf,
    pub(super) recogniser: PathBuf,
}

impl OcrFiles {
    /// What is not at hand is downloaded.
    pub fn locate(name: &str, events: &Events) -> Result<Self> {
        let name = ModelFiles::locate(name, events)?.name().to_owned();
        let folder = Path::new(&name);
        let (detector, recogniser) = match folder.is_absolute() {
            true => (find(folder, "det", "detector")?, find(folder, "rec", "recogniser")?),
            false => download(&name, events)?,
        };
        Ok(Self { name, detector, recogniser })
    }

    /// The same for the same networks, wherever they lie.
    pub fn fingerprint(&self) -> Result<Fingerprint> {
        let detector = Fingerprint::of_file(&self.detector)?;
        let recogniser = Fingerprint::of_file(&self.recogniser)?;
        Ok(Fingerprint::of_bytes(format!("{detector} {recogniser}").as_bytes()))
    }
}

/// The publisher gives each network a repository. Recognisers for other scripts have no detector
/// of their own, so one that is named gets the usual detector.
fn repositories(name: &str) -> Result<(&str, String)> {
    match name.rsplit_once("_det") {
        Some((family, rest)) => Ok((name, format!("{family}_rec{rest}"))),
        None if name.contains("_rec") => Ok((DEFAULT_OCR, name.to_owned())),
        None => bail!(
            "{name} is no folder, and names neither a detector (`_det`) nor a recogniser (`_rec`) \
             as {DEFAULT_OCR} does"
        ),
    }
}

fn download(name: &str, events: &Events) -> Result<(PathBuf, PathBuf)> {
    let (detector, recogniser) = repositories(name)?;
    let fetch = || {
        let detector = ModelFiles::locate(detector, events)?.get(NETWORK_FILE)?;
        let recogniser = ModelFiles::locate(&recogniser, events)?;
        recogniser.get(alphabet::FILE)?;
        anyhow::Ok((detector, recogniser.get(NETWORK_FILE)?))
    };
    fetch().with_context(|| {
        format!(
            "reading screen text needs a model; to supply it yourself, give --ocr or PROBE_OCR a folder with \
             det/{NETWORK_FILE} from {detector}, and rec/{NETWORK_FILE} and rec/{} from {recogniser}",
            alphabet::FILE
        )
    })
}

/// The one ONNX file that has `mark` in its name or else in its subfolder's.
fn find(folder: &Path, mark: &str, role: &str) -> Result<PathBuf> {
    let entries = WalkDir::new(folder).max_depth(2).follow_links(true).sort_by_file_name();
    let is_own = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_housekeeping(entry.path());
    let paths =
        entries.into_iter().filter_entry(is_own).flatten().map(walkdir::DirEntry::into_path);
    let networks: Vec<PathBuf> = paths
        .filter(|path| path.is_file() && path.extension().is_some_and(|kind| kind == "onnx"))
        .collect();
    let inner = |path: &Path| path.strip_prefix(folder).unwrap_or(path).to_owned();
    let marked = |part: fn(&Path) -> Option<&Path>| -> Vec<&PathBuf> {
        let has_mark = |name: &Path| name.to_string_lossy().to_lowercase().contains(mark);
        networks.iter().filter(|path| part(&inner(path)).is_some_and(has_mark)).collect()
    };
    let mut found = marked(|path| path.file_name().map(Path::new));
    if found.is_empty() {
        found = marked(Path::parent);
    }
    let names: Vec<String> = found.iter().map(|path| inner(path).display().to_string()).collect();
    let (folder, names) = (folder.display(), names.join(", "));
    ensure!(
        found.len() < 2,
        "the OCR folder {folder} has more than one {role} ({names}); leave one"
    );
    found.first().map(|&path| path.clone()).with_context(|| {
        format!(
            "the OCR folder {folder} has no {role}: an ONNX file with `{mark}` in its name or its \
             subfolder's; copy {NETWORK_FILE} from {} to {mark}/ in it",
            DEFAULT_OCR.replace("_det", &format!("_{mark}"))
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn located(files: &[&str]) -> Result<[String; 2]> {
        // The folder's own name has both marks, and does not count.
        let folder = tempfile::tempdir()?;
        let root = folder.path().canonicalize()?.join("detect-recognise");
        for file in files.iter().map(|file| root.join(file)) {
            std::fs::create_dir_all(file.parent().unwrap())?;
            std::fs::write(file, "")?;
        }
        let found = OcrFiles::locate(root.to_str().unwrap(), &Events::default())?;
        let inner = |path: PathBuf| path.strip_prefix(&root).unwrap().display().to_string();
        Ok([found.detector, found.recogniser].map(inner))
    }

    #[test]
    fn networks_are_known_by_their_names_or_their_subfolders() {
        for pair in [
            ["v6_det_small.onnx", "v6_rec_small.onnx"],
            ["Detector.onnx", "Recognizer.onnx"],
            ["v6_det_onnx/inference.onnx", "v6_rec_onnx/inference.onnx"],
        ] {
            assert_eq!(located(&[pair[0], pair[1], "cls.onnx", "rec.txt"]).unwrap(), pair);
        }
        let complaint = |files| located(files).unwrap_err().to_string();
        assert!(complaint(&["det.onnx", "cls.onnx"]).contains("has no recogniser"));
        assert!(complaint(&["a_det.onnx", "b_det.onnx"]).contains("(a_det.onnx, b_det.onnx)"));
    }

    #[test]
    fn one_repository_implies_the_other() {
        assert_eq!(
            repositories("a/v6_det_onnx").unwrap(),
            ("a/v6_det_onnx", "a/v6_rec_onnx".into())
        );
        assert_eq!(repositories("a/greek_rec").unwrap(), (DEFAULT_OCR, "a/greek_rec".into()));
        assert!(repositories("a/b").is_err());
    }
}
