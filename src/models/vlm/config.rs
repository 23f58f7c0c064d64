//! The decoder's part of `config.json`, as any release of `transformers` writes it.

use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub struct LlamaConfig {
    pub hidden_size: usize,
    pub max_position_embeddings: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub num_key_value_heads: usize,
    pub head_dim: usize,
    pub rms_norm_eps: f32,
    pub rope_theta: f32,
}

/// The file leaves out whatever equals Llama's default.
#[derive(Deserialize)]
struct Written {
    hidden_size: Option<usize>,
    max_position_embeddings: Option<usize>,
    intermediate_size: Option<usize>,
    num_hidden_layers: Option<usize>,
    num_attention_heads: Option<usize>,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    rms_norm_eps: Option<f32>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    /// From version 5, in place of the two above.
    rope_parameters: Option<Rope>,
}

#[derive(Default, Deserialize)]
struct Rope {
    rope_theta: Option<f32>,
    rope_type: Option<String>,
    /// The former name of `rope_type`.
    r#type: Option<String>,
}

impl TryFrom<Written> for LlamaConfig {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let rope = written.rope_parameters.or(written.rope_scaling).unwrap_or_default();
        if let Some(kind) = rope.rope_type.or(rope.r#type).filter(|kind| kind != "default") {
            return Err(format!("its positions are scaled ({kind})"));
        }
        let hidden_size = written.hidden_size.unwrap_or(4096);
        let heads = written.num_attention_heads.unwrap_or(32);
        Ok(Self {
            hidden_size,
            max_position_embeddings: written.max_position_embeddings.unwrap_or(2048),
            intermediate_size: written.intermediate_size.unwrap_or(11_008),
            num_hidden_layers: written.num_hidden_layers.unwrap_or(32),
            num_attention_heads: heads,
            num_key_value_heads: written.num_key_value_heads.unwrap_or(heads),
            head_dim: written.head_dim.unwrap_or(hidden_size / heads.max(1)),
            rms_norm_eps: written.rms_norm_eps.unwrap_or(1e-6),
            rope_theta: rope.rope_theta.or(written.rope_theta).unwrap_or(10_000.0),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn the_layouts_of_transformers_4_and_5_are_read_alike() {
        let old = json!({"hidden_size": 2048, "rope_theta": 273_768, "rope_scaling": null});
        let new = json!({
            "hidden_size": 2048, "num_attention_heads": 32, "num_key_value_heads": 32, "head_dim": 64,
            "rope_parameters": {"rope_theta": 273_768, "rope_type": "default"},
        });
        let [old, new] = [old, new].map(|config| from_value::<LlamaConfig>(config).unwrap());
        assert_eq!((new.rope_theta, &old), (273_768.0, &new));

        for scaled in [
            json!({"rope_scaling": {"type": "yarn"}}),
            json!({"rope_parameters": {"rope_type": "yarn"}}),
        ] {
            assert!(from_value::<LlamaConfig>(scaled).unwrap_err().to_string().contains("yarn"));
        }
    }
}
