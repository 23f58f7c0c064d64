//! Folders, searches across them, clips and shards.
