//! Videos as people really have them.
