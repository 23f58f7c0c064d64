//! What an operating system or a NAS keeps among a user's files, which no walk of a folder takes.

use std::path::Path;

/// Bins, previews and snapshots whose names do not hide them.
const FOLDERS: &[&str] = &[
    // Synology and Asustor
    "@eaDir",
    "@tmp",
    "@sharebin",
    "@sharesnap",
    "@SynologyDrive",
    "#recycle",
    "#snapshot",
    // QNAP
    "@Recycle",
    "@Recently-Snapshot",
    "@__thumb",
    "@Transcode",
    // NetApp
    "~snapshot",
    // Windows
    "$RECYCLE.BIN",
    "RECYCLER",
    "System Volume Information",
    // macOS, in archives and on shares
    "__MACOSX",
    "Network Trash Folder",
    "Temporary Items",
    // Linux
    "lost+found",
];

/// Whatever is hidden counts, such as `.Trash-1000` and the `._talk.mp4` that macOS leaves.
pub fn is_housekeeping(path: &Path) -> bool {
    path.file_name().is_some_and(|name| {
        name.as_encoded_bytes().starts_with(b".")
            || FOLDERS.iter().any(|known| name.eq_ignore_ascii_case(known))
    })
}
