//! Speech into timed text: Whisper on this machine, or a transcription server.
