//! Gives an encoder ELECTRA's narrow embeddings, from the principal components of its own.

use anyhow::{Context, Result};
use burn::tensor::{Tensor, TensorData};
use imrad_model::Device;
use imrad_model::tensors::{Stored, Tensors};

/// `width` is less than the layers' width, which the embeddings have now.
pub fn narrow_embeddings(tensors: &mut Tensors, width: usize) -> Result<()> {
    let device = Device::flex();
    let mut take = |name: &str| {
        let stored =
            tensors.0.remove(&format!("encoder.{name}")).with_context(|| format!("the weights lack `{name}`"))?;
        let (values, columns) = (stored.to_floats()?, stored.shape[stored.shape.len() - 1]);
        let shape = [values.len() / columns, columns];
        anyhow::Ok(Tensor::<2>::from_data(TensorData::new(values, shape), &device))
    };
    let (scale, shift) = (take("embedding_norm.weight")?, take("embedding_norm.bias")?);
    let centred = |table: Tensor<2>| table.clone() - table.mean_dim(1);
    let [words, positions, types] =
        [take("words.weight")?, take("positions.weight")?, take("types.weight")?].map(centred);

    // What the layer norm sees: each word at some position, at the length that the norm gives it.
    let [count, hidden] = words.dims();
    let places = positions.clone().repeat_dim(0, count.div_ceil(positions.dims()[0])).narrow(0, 0, count);
    let inputs = words.clone() + places + types.clone().narrow(0, 0, 1);
    let inputs = inputs.clone() / inputs.square().sum_dim(1).sqrt().clamp_min(1e-12);
    let (directions, energies, _) = burn_linalg::svd::<2, 1>(inputs.clone().transpose().matmul(inputs), 100);
    let kept = energies.narrow(0, 0, width - 1).sum().into_scalar::<f32>() / count as f32;
    // The narrow norm takes away each row's mean, so the components go where that is zero: in a cosine basis.
    let cosine = |(wave, at): (usize, usize)| {
        (std::f32::consts::PI * wave as f32 * (at as f32 + 0.5) / width as f32).cos() * (2.0 / width as f32).sqrt()
    };
    let waves = (1..width).flat_map(|wave| (0..width).map(move |at| (wave, at))).map(cosine).collect();
    let basis = directions
        .narrow(1, 0, width - 1)
        .matmul(Tensor::from_data(TensorData::new(waves, [width - 1, width]), &device));

    let projection = basis.clone() * scale.transpose() * (kept * hidden as f32 / width as f32).sqrt();
    let tables = [("words", words), ("positions", positions), ("types", types)];
    let matrices =
        tables.map(|(name, table)| (name, table.matmul(basis.clone()))).into_iter().chain([("projection", projection)]);
    let mut put = |name: &str, values: Vec<f32>, shape| {
        tensors.0.insert(format!("encoder.{name}"), Stored::owning(&values, shape))
    };
    for (name, matrix) in matrices {
        put(&format!("{name}.weight"), matrix.to_data().iter().collect(), matrix.dims().into());
    }
    put("projection.bias", shift.to_data().iter().collect(), vec![hidden]);
    put("embedding_norm.weight", vec![1.0; width], vec![width]);
    put("embedding_norm.bias", vec![0.0; width], vec![width]);
    Ok(())
}
