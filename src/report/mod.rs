//! HTML from recordings, results and indexes.
