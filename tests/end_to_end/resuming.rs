//! Indexing that is interrupted, or done twice at once.
