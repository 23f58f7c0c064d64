//! Writing part of a video as a clip that plays by itself.
