//! Networks on tract: graphs, weights, int8 layers and their kernels. It knows no model.

mod blocks;
mod convolution;
mod fused;
mod graph;
mod int8;
mod kernels;
mod operator;
mod tensor;
mod weights;

pub use blocks::BlockLayers;
pub use convolution::{Convolution, Then};
pub use fused::Tokens;
pub use graph::{Graph, Network, Precision, Wire, on_all_cores};
pub use kernels::blocks::BlockLayer;
pub use kernels::causal::{KeysAndValues, causal_attention};
pub use kernels::coarse::CoarseVectors;
pub use kernels::rows::{gated_silu, rms_norm};
pub use kernels::windows::{FeatureMap, Window};
pub use operator::Operator;
pub use tensor::values;
pub use weights::Weights;
