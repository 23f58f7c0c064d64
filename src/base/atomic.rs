//! Writing a file so that it stands under its name whole, or not at all.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// A temporary file beside its destination. Dropping it leaves the destination as it was.
pub struct AtomicFile {
    temporary: NamedTempFile,
    destination: PathBuf,
}

impl AtomicFile {
    pub fn create(destination: &Path) -> io::Result<Self> {
        let destination = std::path::absolute(destination)?;
        let temporary = tempfile::Builder::new()
            .prefix(".probe-")
            // The usual mode, less the umask; a temporary file's default would be private.
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(destination.parent().unwrap_or(&destination))
            // The temporary name would only puzzle the user.
            .map_err(|error| io::Error::from(error.kind()))?;
        Ok(Self { temporary, destination })
    }

    pub fn file(&self) -> &File {
        self.temporary.as_file()
    }

    /// For a writer that opens the file by itself.
    pub fn temporary_path(&self) -> &Path {
        self.temporary.path()
    }

    pub fn commit(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.temporary.persist(&self.destination)?;
        Ok(())
    }

    /// Fails if the destination exists, so that of several writers only the first succeeds.
    pub fn commit_if_absent(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.temporary.persist_noclobber(&self.destination)?;
        Ok(())
    }
}
