//! The one rule for writing where a user points: never over an input, never over a file of another
//! kind or another video's, and the old file stays until the new one is whole.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::atomic::AtomicFile;

/// Enough of a file to tell its kind by.
const OPENING_BYTES: u64 = 16 << 10;

/// A file that is about to be written.
pub struct Output<'a> {
    pub path: &'a Path,
    /// As in "is no recording".
    pub kind: &'a str,
    /// The files that it is made from.
    pub inputs: &'a [&'a Path],
    /// The video that it is about, for a kind that names one.
    pub video: Option<VideoId>,
}

/// What the file that is in the way turns out to be.
pub enum Occupant {
    OtherKind,
    /// It names no video, or is too damaged to.
    SameKind,
    OfVideo(VideoId),
}

/// A video stays the same one when it moves, and when it is edited in place.
pub struct VideoId {
    pub fingerprint: String,
    /// Where it is or may be. The last is for messages.
    pub places: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// Nothing can be lost there: no file, an empty one, a pipe or a device.
    Vacant,
    /// By a file that may be replaced.
    Taken,
}

impl Output<'_> {
    /// Refuses a place where something would be lost. `identify` only sees files with content.
    pub fn check(&self, identify: impl FnOnce(&Path) -> Occupant) -> Result<Place> {
        let (name, kind) = (self.path.display(), self.kind);
        let Ok(found) = fs::metadata(self.path) else { return Ok(Place::Vacant) };
        ensure!(!found.is_dir(), "{name} is a folder; name a file for the {kind}");
        if !found.is_file() {
            return Ok(Place::Vacant);
        }
        if let Some(input) = self.inputs.iter().find(|input| is_same_file(input, self.path)) {
            bail!("the {kind} would overwrite its input {}; choose another name", input.display());
        }
        if found.len() == 0 {
            return Ok(Place::Vacant);
        }
        // A file that cannot be read cannot be told.
        File::open(self.path).with_context(|| format!("cannot read {name}"))?;
        match (identify(self.path), &self.video) {
            (Occupant::OtherKind, _) => {
                bail!("{name} exists and is no {kind} as probe wrote it; choose another name")
            }
            (Occupant::OfVideo(theirs), Some(own)) if !own.is(&theirs) => bail!(
                "{name} is the {kind} of another video, {}; choose another name, or delete it",
                theirs.places.last().map_or(Path::new("?"), PathBuf::as_path).display()
            ),
            _ => Ok(Place::Taken),
        }
    }
}

impl Occupant {
    /// For a kind that names no video, and has `mark` among a file's first bytes.
    pub fn by_mark(path: &Path, mark: &str) -> Self {
        let mut opening = Vec::new();
        match File::open(path).and_then(|file| file.take(OPENING_BYTES).read_to_end(&mut opening)) {
            Ok(_) if String::from_utf8_lossy(&opening).contains(mark) => Self::SameKind,
            _ => Self::OtherKind,
        }
    }
}

impl VideoId {
    fn is(&self, other: &Self) -> bool {
        let is_shared = |own: &PathBuf| other.places.iter().any(|place| is_same_file(own, place));
        self.fingerprint == other.fingerprint || self.places.iter().any(is_shared)
    }
}

/// Through any link, and however the paths are spelled.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(a).is_some_and(|a| Some(a) == identity(b))
}

/// Writes all of `content` to a place that has passed [`Output::check`], or leaves what is there.
pub fn write(path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        // Whoever made an empty file, a pipe or a device may be holding it open.
        if fs::metadata(path).is_ok_and(|found| found.len() == 0 || !found.is_file()) {
            return fs::write(path, content);
        }
        let file = AtomicFile::create(&replaceable(path)?)?;
        file.file().write_all(content)?;
        keep_mode(path, file.file());
        file.commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// The file to rename over, so that a link to it stays a link. A rename would ignore that the
/// file is read-only.
pub fn replaceable(path: &Path) -> io::Result<PathBuf> {
    match fs::metadata(path) {
        Ok(found) if found.permissions().readonly() => Err(io::ErrorKind::PermissionDenied.into()),
        Ok(_) => path.canonicalize(),
        Err(_) => Ok(path.to_owned()),
    }
}

/// A private file stays private when it is replaced, on a file system that has modes.
pub fn keep_mode(old: &Path, new: &File) {
    let _ = fs::metadata(old).and_then(|old| new.set_permissions(old.permissions()));
}

/// The first of `path.label1`, `path.label2` and so on that names nothing, not even a broken link.
pub fn free_name(path: &Path, label: &str) -> PathBuf {
    let mut names = (1..).map(|number| path.with_added_extension(format!("{label}{number}")));
    names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn an_input_is_known_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::write(at("input"), "a").unwrap();
        fs::write(at("twin"), "a").unwrap();
        fs::hard_link(at("input"), at("hard")).unwrap();
        symlink("input", at("soft")).unwrap();
        symlink(".", at("here")).unwrap();
        let check = |name: &str| {
            Output { path: &at(name), kind: "note", inputs: &[&at("input")], video: None }
                .check(|_| Occupant::SameKind)
        };
        for name in ["input", "./input", "hard", "soft", "here/here/input"] {
            assert!(check(name).unwrap_err().to_string().contains("its input"), "{name}");
        }
        assert_eq!([check("twin").unwrap(), check("new").unwrap()], [Place::Taken, Place::Vacant]);
    }

    #[test]
    fn a_replaced_file_keeps_its_link_and_its_mode_and_a_read_only_one_stays() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("file"), folder.path().join("link"));
        fs::write(&file, "old").unwrap();
        symlink("file", &link).unwrap();
        let set_mode = |mode| fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0o600);
        write(&link, b"new").unwrap();
        assert!(link.is_symlink() && file.metadata().unwrap().mode() & 0o777 == 0o600);
        set_mode(0o400);
        assert!(write(&link, b"newer").is_err());
        assert_eq!(fs::read(&file).unwrap(), b"new");
    }
}
