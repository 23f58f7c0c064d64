//! Damaged indexes and recordings, limits, and files that point elsewhere.
