//! Transcription.
