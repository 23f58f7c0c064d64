//! A file's sound, as the samples that speech recognition takes.
