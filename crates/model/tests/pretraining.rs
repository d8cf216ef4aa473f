//! Replaced token detection against transformers. tests/parity/pretraining.py makes the expected values.
#![cfg(feature = "train")]

use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::Tensor;
use imrad_model::checkpoint::{Config, HeadConfig};
use imrad_model::pretraining::{Electra, Masked};
use imrad_model::{Device, Loader, Precision, file, pretrained};

#[derive(serde::Deserialize)]
struct Expected {
    ids: Vec<u32>,
    lengths: Vec<usize>,
    places: Vec<u32>,
    draws: Vec<f32>,
    losses: [f32; 2],
    counts: [usize; 4],
    embedding_gradient: Vec<f32>,
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../tests/fixtures/tiny-electra/{name}")).unwrap()
}

fn model() -> Electra {
    let encoder = pretrained::config(&fixture("config.json")).unwrap();
    let mut tensors = pretrained::import(file::read(&fixture("model.safetensors")[..]).unwrap(), &encoder);
    let generator = file::read(&fixture("generator.safetensors")[..]).unwrap();
    let body = pretrained::import(generator.clone(), &encoder)
        .0
        .into_iter()
        .map(|(name, stored)| (name.replace("encoder", "generator"), stored));
    let head = generator.0.into_iter().map(|(name, stored)| {
        (name.replace("_predictions", "").replace("_lm_head", "").replace("LayerNorm", "norm"), stored)
    });
    tensors.0.extend(body.chain(head));
    let loader = Loader::new(tensors, &Device::flex().autodiff());
    let head = HeadConfig::Detection { generator_width: 1.0 / 3.0 };
    Electra::from_parts(&loader, &loader, &Config { encoder, head, language: None, columns: None }).unwrap()
}

/// The token embeddings, which are a model's first parameter.
struct First(Option<Tensor<2>>);

impl ModuleVisitor for First {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.0.get_or_insert_with(|| Tensor::from_dispatch(param.val().into_dispatch()));
    }
}

#[test]
fn both_losses_and_the_shared_embeddings_gradient_match_transformers() {
    matches_transformers(Precision::F32, 1e-5, 1e-4);
}

#[test]
fn int16_stays_close_to_them() {
    matches_transformers(Precision::Int16, 1e-3, 1e-2);
}

fn matches_transformers(precision: Precision, of_losses: f32, of_gradient: f32) {
    let Expected { ids, lengths, places, draws, losses, counts, embedding_gradient } =
        serde_json::from_slice(&fixture("pretraining.json")).unwrap();
    let (model, records, masked) = (model(), lengths.len() as f32, places.len());
    let ours = model.losses(&Masked { ids, lengths, places, draws }, 4, precision, None);
    assert_eq!([ours.restored, ours.replaced, ours.flagged, ours.caught], counts);
    assert!(0 < ours.replaced && ours.replaced < masked, "a sample that equals its original is not replaced");
    let [generator, discriminator] = [ours.generator / records, ours.discriminator / records];
    for (ours, theirs) in [&generator, &discriminator].into_iter().zip(losses) {
        assert!((ours.clone().into_scalar::<f32>() - theirs).abs() < of_losses, "{ours} against {theirs}");
    }

    let mut embeddings = First(None);
    model.visit(&mut embeddings);
    let gradient = embeddings.0.unwrap().grad(&(generator + discriminator * 50.0).backward()).unwrap().into_data();
    let worst =
        gradient.iter::<f32>().zip(&embedding_gradient).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max);
    assert!(gradient.num_elements() == embedding_gradient.len() && worst < of_gradient, "{worst}");
}
