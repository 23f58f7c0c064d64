//! Networks on tract: graphs, weights, int8 layers and their kernels. It knows no model.

mod blocks;
mod convolution;
mod fused;
mod graph;
mod int8;
mod kernels;
mod operator;
mod tensor;
mod trunk;
mod weights;

pub use blocks::BlockLayers;
pub use convolution::{Convolution, Then};
pub use fused::{Merging, Tokens};
pub use graph::{Graph, Network, Precision, Wire, on_all_cores};
pub use int8::int8_layer;
pub use kernels::blocks::BlockLayer;
pub use kernels::causal::{KeysAndValues, causal_attention};
pub use kernels::coarse::CoarseVectors;
pub use kernels::exponential::gelu;
pub use kernels::int8::Int8Layer;
pub use kernels::maps::{FeatureMap, Spares};
pub use kernels::memory::Memory;
pub use kernels::rows::{exact_gelu, gated_silu, layer_norm, relu, rms_norm, softmax};
pub use kernels::windows::Window;
pub use tensor::values;
pub use trunk::Trunk;
pub use weights::Weights;
