//! The ELECTRA encoder: BERT, with a projection where the embeddings are narrower than the layers.

use burn::module::Module;
use burn::tensor::Tensor;
use imrad_kernels::attention::Attention;
use imrad_kernels::{Dropout, Precision};
use serde::{Deserialize, Serialize};

use crate::document::Window;
use crate::layers::{Embedding, LayerNorm, Linear};
use crate::loader::Loader;
use crate::{Error, ops};

/// The fields are those of transformers' `config.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EncoderConfig {
    pub vocab_size: usize,
    pub embedding_size: usize,
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub intermediate_size: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    pub layer_norm_eps: f32,
}

impl EncoderConfig {
    pub fn check(&self) -> Result<(), Error> {
        let sizes = [self.embedding_size, self.hidden_size, self.intermediate_size, self.type_vocab_size];
        let whole_heads = self.hidden_size.is_multiple_of(self.num_attention_heads);
        if sizes.contains(&0) || !whole_heads || self.num_hidden_layers == 0 || self.max_position_embeddings < 3 {
            return Err(Error::Unsupported(format!("the encoder's sizes are impossible: {self:?}")));
        }
        Ok(())
    }
}

/// Sequences packed end to end, with no padding.
#[derive(Clone, Copy)]
pub struct Sequences<'a> {
    pub ids: &'a [u32],
    /// No sequence may be longer than `max_position_embeddings`.
    pub lengths: &'a [usize],
    /// What a token attends to in the last layer: `lengths`, or a finer cut of them.
    pub last_lengths: &'a [usize],
    /// Which text of a pair each token is from. By default, the first.
    pub types: Option<&'a [u32]>,
}

impl<'a> Sequences<'a> {
    pub fn new(ids: &'a [u32], lengths: &'a [usize]) -> Self {
        Self { ids, lengths, last_lengths: lengths, types: None }
    }
}

/// How one forward pass computes.
#[derive(Clone, Default)]
pub struct Pass {
    pub precision: Precision,
    /// Has a key for each row of the input.
    pub dropout: Option<Dropout>,
}

impl Pass {
    /// The pass for one part of the model, whose dropout is independent of the other parts'.
    fn at(&self, site: usize) -> Self {
        Self { precision: self.precision, dropout: self.dropout.as_ref().map(|dropout| dropout.at(site)) }
    }

    pub(crate) fn drop(&self, site: usize, x: Tensor<2>) -> Tensor<2> {
        match self.at(site).dropout {
            Some(dropout) => ops::dropout(x, dropout),
            None => x,
        }
    }
}

#[derive(Module, Debug)]
pub struct Encoder {
    words: Embedding,
    positions: Embedding,
    types: Embedding,
    embedding_norm: LayerNorm,
    projection: Option<Linear>,
    layers: Vec<Layer>,
    #[module(skip)]
    last_type: u32,
}

impl Encoder {
    pub fn load(loader: Loader, config: &EncoderConfig) -> Result<Self, Error> {
        config.check()?;
        let (width, (projection, layers)) = (config.embedding_size, Layer::load_all(&loader, config)?);
        Ok(Self {
            words: Embedding::load(loader.at("words"), config.vocab_size, width)?,
            positions: Embedding::load(loader.at("positions"), config.max_position_embeddings, width)?,
            types: Embedding::load(loader.at("types"), config.type_vocab_size, width)?,
            embedding_norm: LayerNorm::load(loader.at("embedding_norm"), width, config.layer_norm_eps)?,
            projection,
            layers,
            last_type: config.type_vocab_size as u32 - 1,
        })
    }

    /// The hidden states, `[tokens, hidden]`.
    pub fn forward(&self, sequences: Sequences, pass: &Pass) -> Tensor<2> {
        through_layers(self.embed(sequences, pass), &self.projection, &self.layers, sequences, pass)
    }

    /// [`Self::forward`], where a token attends to all of its window.
    pub(crate) fn over(&self, windows: &[&Window], pass: &Pass) -> Tensor<2> {
        let ids = Vec::from_iter(windows.iter().flat_map(|window| &window.ids).copied());
        let lengths = Vec::from_iter(windows.iter().map(|window| window.ids.len()));
        self.forward(Sequences::new(&ids, &lengths), pass)
    }

    /// `[tokens, embedding]`
    pub(crate) fn embed(&self, sequences: Sequences, pass: &Pass) -> Tensor<2> {
        let device = self.embedding_norm.device();
        let positions: Vec<u32> = sequences.lengths.iter().flat_map(|&len| 0..len as u32).collect();
        let types = Vec::from_iter(sequences.types.unwrap_or(&[0]).iter().map(|&kind| kind.min(self.last_type)));
        let places = ops::add_rows(self.positions.forward(&positions), self.types.forward(&types)).to_device(&device);
        let words = self.words.forward(sequences.ids).to_device(&device);
        pass.drop(0, self.embedding_norm.forward(words, places))
    }

    /// The token embeddings, of an encoder that is not quantised.
    pub(crate) fn words(&self) -> Tensor<2> {
        self.words.table()
    }
}

/// From embeddings to hidden states.
pub(crate) fn through_layers(
    mut x: Tensor<2>,
    projection: &Option<Linear>,
    layers: &[Layer],
    sequences: Sequences,
    pass: &Pass,
) -> Tensor<2> {
    if let Some(projection) = projection {
        x = projection.forward(x, pass.precision);
    }
    for (number, layer) in (1..).zip(layers) {
        let lengths = if number == layers.len() { sequences.last_lengths } else { sequences.lengths };
        x = layer.forward(x, lengths, &pass.at(number));
    }
    x
}

#[derive(Module, Debug)]
pub(crate) struct Layer {
    /// Queries, keys and values in one product.
    qkv: Linear,
    attention_output: Linear,
    attention_norm: LayerNorm,
    intermediate: Linear,
    output: Linear,
    output_norm: LayerNorm,
    #[module(skip)]
    heads: usize,
}

impl Layer {
    /// The projection from the embeddings, if one is needed, and the layers.
    pub fn load_all(loader: &Loader, config: &EncoderConfig) -> Result<(Option<Linear>, Vec<Self>), Error> {
        let (width, hidden) = (config.embedding_size, config.hidden_size);
        let layers = (0..config.num_hidden_layers).map(|index| Self::load(loader.at("layers").at(index), config));
        let projection = (width != hidden).then(|| Linear::load(loader.at("projection"), width, hidden)).transpose()?;
        Ok((projection, layers.collect::<Result<_, _>>()?))
    }

    fn load(loader: Loader, config: &EncoderConfig) -> Result<Self, Error> {
        let (hidden, inner, epsilon) = (config.hidden_size, config.intermediate_size, config.layer_norm_eps);
        Ok(Self {
            qkv: Linear::load(loader.at("qkv"), hidden, 3 * hidden)?,
            attention_output: Linear::load(loader.at("attention_output"), hidden, hidden)?,
            attention_norm: LayerNorm::load(loader.at("attention_norm"), hidden, epsilon)?,
            intermediate: Linear::load(loader.at("intermediate"), hidden, inner)?,
            output: Linear::load(loader.at("output"), inner, hidden)?,
            output_norm: LayerNorm::load(loader.at("output_norm"), hidden, epsilon)?,
            heads: config.num_attention_heads,
        })
    }

    fn forward(&self, x: Tensor<2>, lengths: &[usize], pass: &Pass) -> Tensor<2> {
        let precision = pass.precision;
        let settings = Attention { heads: self.heads, precision, dropout: pass.at(0).dropout };
        let inputs = [self.qkv.attend(x.clone(), lengths, settings), x];
        let rest = |[context, x]: [Tensor<2>; 2]| {
            let x = self.attention_norm.forward(pass.drop(1, self.attention_output.forward(context, precision)), x);
            let inner = self.intermediate.forward_gelu(x.clone(), precision);
            self.output_norm.forward(pass.drop(2, self.output.forward(inner, precision)), x)
        };
        if self.qkv.is_int8() { ops::in_blocks_of_rows(inputs, rest) } else { rest(inputs) }
    }
}
