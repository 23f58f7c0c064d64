//! The encoders that probe chooses by itself.

pub const DEFAULT_ENCODER: &str = "google/siglip2-base-patch16-224";
/// The default of release 0.1, whose indexes keep it.
pub const FORMER_ENCODER: &str = "google/siglip-base-patch16-224";
