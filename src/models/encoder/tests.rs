//! The ways of storing an encoder, on the tiny ones in `fixtures/encoders`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::base::Events;
use crate::nn::{Weights, values};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/encoders").join(name)
}

fn open(folder: &Path) -> Result<Encoder> {
    Encoder::open(ModelFiles::locate(folder.to_str().unwrap(), &Events::default())?)
}

/// The tiny SigLIP with weights of `dtype`, dealt out over three shards.
fn sharded(dtype: Dtype) -> TempDir {
    let (source, folder) = (fixture("siglip-other-size"), tempfile::tempdir().unwrap());
    for file in ["config.json", "tokenizer.json", "tokenizer_config.json"] {
        fs::copy(source.join(file), folder.path().join(file)).unwrap();
    }
    let original = Weights::open(&source.join("model.safetensors")).unwrap();
    let bytes = fs::read(source.join("model.safetensors")).unwrap();
    let stored = SafeTensors::deserialize(&bytes).unwrap();
    let narrow = |&value: &f32| match dtype {
        Dtype::F16 => f16::from_f32(value).to_le_bytes().to_vec(),
        Dtype::BF16 => bf16::from_f32(value).to_le_bytes().to_vec(),
        _ => value.to_le_bytes().to_vec(),
    };
    let convert = |name| {
        let tensor = original.tensor(name).unwrap();
        let data: Vec<u8> = values(&tensor).unwrap().iter().flat_map(narrow).collect();
        (name, (tensor.shape().to_vec(), data))
    };
    let tensors: BTreeMap<&str, _> = stored.names().into_iter().map(convert).collect();
    let mut weight_map = BTreeMap::new();
    for shard in 0..3 {
        let file = format!("model-{:05}-of-00003.safetensors", shard + 1);
        let own = tensors.iter().skip(shard).step_by(3).map(|(&name, (shape, data))| {
            weight_map.insert(name, file.clone());
            (name, TensorView::new(dtype, shape.clone(), data).unwrap())
        });
        fs::write(folder.path().join(&file), safetensors::serialize(own, None).unwrap()).unwrap();
    }
    let index = json!({"metadata": {}, "weight_map": weight_map}).to_string();
    fs::write(folder.path().join("model.safetensors.index.json"), index).unwrap();
    folder
}

#[test]
fn shards_of_any_float_type_give_the_single_files_vectors() {
    let vectors = |encoder: &Encoder, fidelity| {
        let side = encoder.picture_side();
        let picture = RgbImage::from_fn(side, side, |x, y| [x as u8 * 3, y as u8 * 3, 99].into());
        let text = encoder.text_encoder(fidelity).unwrap().embed("a red circle").unwrap();
        [encoder.picture_encoder(fidelity).unwrap().embed(&picture).unwrap(), text.pooled]
    };
    let single = open(&fixture("siglip-other-size")).unwrap();
    let own = Fingerprint::of_file(&fixture("siglip-other-size/model.safetensors")).unwrap();
    assert_eq!(single.fingerprint(), own);
    let mut fingerprints = vec![own];
    for (dtype, least) in [(Dtype::F32, 0.99999), (Dtype::F16, 0.999), (Dtype::BF16, 0.99)] {
        let folder = sharded(dtype);
        let encoder = open(folder.path()).unwrap();
        for fidelity in [Fidelity::Exact, Fidelity::Normal] {
            for (a, b) in vectors(&single, fidelity).iter().zip(&vectors(&encoder, fidelity)) {
                assert!(vector::dot(a, b) >= least, "{dtype} {fidelity:?}: {}", vector::dot(a, b));
            }
        }
        assert!(!fingerprints.contains(&encoder.fingerprint()));
        fingerprints.push(encoder.fingerprint());
    }
}

#[test]
fn a_missing_or_damaged_shard_is_named() {
    let folder = sharded(Dtype::F16);
    let shard = folder.path().join("model-00002-of-00003.safetensors");
    let error = || open(folder.path()).err().unwrap().to_string();
    fs::write(&shard, &fs::read(&shard).unwrap()[..999]).unwrap();
    assert!(error().contains("model-00002-of-00003.safetensors are damaged"), "{}", error());
    fs::remove_file(&shard).unwrap();
    assert!(error().contains("has no model-00002-of-00003.safetensors; copy it"), "{}", error());
}

#[test]
fn a_name_gives_the_calibration_that_the_loaded_encoder_has() {
    for (name, expected) in [
        ("clip-one-file", Calibration::CLIP),
        ("siglip-two-files", Calibration::SIGLIP),
        ("siglip-other-size", Calibration::SIGLIP),
    ] {
        assert_eq!(open(&fixture(name)).unwrap().calibration(), expected);
        assert_eq!(Calibration::of(fixture(name).to_str().unwrap()), expected);
    }
    assert_eq!(Calibration::of(fixture("gone").to_str().unwrap()), Calibration::SIGLIP_2);
    for (name, expected) in
        [(DEFAULT_ENCODER, Calibration::SIGLIP_2), (FORMER_ENCODER, Calibration::SIGLIP)]
    {
        let files = ModelFiles::locate(name, &Events::default()).unwrap();
        assert_eq!(Encoder::open(files).unwrap().calibration(), expected);
    }
}
