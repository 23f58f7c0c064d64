//! Finding, choosing and updating subtitles.
