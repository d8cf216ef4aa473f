//! The layers that hold weights. Each computes through [`ops`].

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor, TensorData};
use imrad_kernels::Precision;
use imrad_kernels::attention::Attention;
use imrad_kernels::int8::{Quantized, Weights};

use crate::loader::{Loaded, Loader, Start};
use crate::{Error, ops};

/// One of `weight` and `int8` is there.
#[derive(Module, Debug)]
pub(crate) struct Linear {
    /// `[outputs, inputs]`, as in PyTorch.
    weight: Option<Param<Tensor<2>>>,
    bias: Param<Tensor<1>>,
    #[module(skip)]
    int8: Option<Arc<Weights>>,
}

impl Linear {
    pub fn load(loader: Loader, inputs: usize, outputs: usize) -> Result<Self, Error> {
        let (shape, start) = ([outputs, inputs], Start::Inputs(inputs));
        let weight = if ops::is_cpu(&loader.device) {
            loader.matrix("weight", shape, start)?
        } else {
            Loaded::Float(loader.float("weight", shape, start)?)
        };
        let bias = loader.float("bias", [outputs], start)?;
        Ok(match weight {
            Loaded::Float(weight) => Self { weight: Some(weight), bias, int8: None },
            Loaded::Int8(weight) => Self { weight: None, bias, int8: Some(Arc::new(Weights::new(&weight))) },
        })
    }

    pub fn is_int8(&self) -> bool {
        self.int8.is_some()
    }

    pub fn forward(&self, x: Tensor<2>, precision: Precision) -> Tensor<2> {
        self.apply(x, false, precision)
    }

    pub fn forward_gelu(&self, x: Tensor<2>, precision: Precision) -> Tensor<2> {
        self.apply(x, true, precision)
    }

    /// Self-attention, where this layer makes the queries, keys and values.
    pub fn attend(&self, x: Tensor<2>, lengths: &[usize], settings: Attention) -> Tensor<2> {
        match &self.int8 {
            Some(weights) => ops::attention_int8(x, weights, self.bias.val(), lengths, settings),
            None => ops::attention(self.forward(x, settings.precision), lengths, settings),
        }
    }

    fn apply(&self, x: Tensor<2>, gelu: bool, precision: Precision) -> Tensor<2> {
        match (&self.weight, &self.int8) {
            (Some(weight), _) => ops::linear(x, weight.val(), self.bias.val(), gelu, precision),
            (None, int8) => ops::linear_int8(x, int8.as_ref().expect("some weights"), self.bias.val(), gelu),
        }
    }
}

/// One of `weight` and `int8` is there. An int8 table stays on the CPU, and so do its rows.
#[derive(Module, Debug)]
pub(crate) struct Embedding {
    weight: Option<Param<Tensor<2>>>,
    #[module(skip)]
    int8: Option<Arc<Quantized>>,
}

impl Embedding {
    pub fn load(loader: Loader, rows: usize, width: usize) -> Result<Self, Error> {
        Ok(match loader.matrix("weight", [rows, width], Start::Inputs(width))? {
            Loaded::Float(weight) => Self { weight: Some(weight), int8: None },
            Loaded::Int8(table) => Self { weight: None, int8: Some(Arc::new(table)) },
        })
    }

    pub fn table(&self) -> Tensor<2> {
        self.weight.as_ref().expect("weights in floats").val()
    }

    pub fn forward(&self, ids: &[u32]) -> Tensor<2> {
        match (&self.weight, &self.int8) {
            (Some(weight), _) => ops::lookup(weight.val(), ids),
            (None, table) => {
                let table = table.as_ref().expect("some weights");
                let rows = table.rows(ids.iter().map(|&id| id as usize));
                Tensor::from_data(TensorData::new(rows, [ids.len(), table.columns()]), &Device::flex())
            }
        }
    }
}

#[derive(Module, Debug)]
pub(crate) struct LayerNorm {
    weight: Param<Tensor<1>>,
    bias: Param<Tensor<1>>,
    #[module(skip)]
    epsilon: f32,
}

impl LayerNorm {
    pub fn load(loader: Loader, width: usize, epsilon: f32) -> Result<Self, Error> {
        let weight = loader.float("weight", [width], Start::Constant(1.0))?;
        Ok(Self { weight, bias: loader.float("bias", [width], Start::Constant(0.0))?, epsilon })
    }

    pub fn device(&self) -> Device {
        self.weight.val().device()
    }

    /// The norm of `x + residual`.
    pub fn forward(&self, x: Tensor<2>, residual: Tensor<2>) -> Tensor<2> {
        ops::add_norm(x, residual, self.weight.val(), self.bias.val(), self.epsilon)
    }
}

#[derive(Module, Debug)]
pub(crate) struct BiGru {
    input: Linear,
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<1>>,
}

impl BiGru {
    pub fn load(loader: Loader, inputs: usize, units: usize) -> Result<Self, Error> {
        Ok(Self {
            input: Linear::load(loader.at("input"), inputs, 6 * units)?,
            weight: loader.float("weight", [6 * units, units], Start::Inputs(units))?,
            bias: loader.float("bias", [6 * units], Start::Inputs(units))?,
        })
    }

    /// `[steps, inputs]`, in sequences of the given lengths, to `[steps, 2 * units]`.
    pub fn forward(&self, x: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        ops::bi_gru(self.input.forward(x, Precision::F32), self.weight.val(), self.bias.val(), lengths)
    }
}
