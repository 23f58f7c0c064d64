//! Many videos at once: walking a folder, and searching across its indexes.
