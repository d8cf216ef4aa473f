//! Hands a module its parameters by name. Each leaves the file's tensors as it is taken, so that a
//! model is never in memory twice.

use std::cell::RefCell;
use std::rc::Rc;

use burn::module::{Param, ParamId};
use burn::tensor::{Device, Tensor, TensorData};
use imrad_kernels::int8::{Quantized, narrow};
use imrad_kernels::mix;

use crate::Error;
use crate::quantize::{SCALE, WIDE};
use crate::tensors::{Stored, Tensors};

/// How a parameter starts when no checkpoint has it.
#[derive(Clone, Copy)]
pub(crate) enum Start {
    Constant(f32),
    /// Uniform, within one over the root of this many inputs, as in PyTorch.
    Inputs(usize),
}

/// A matrix as it was stored.
pub(crate) enum Loaded {
    Float(Param<Tensor<2>>),
    Int8(Quantized),
}

#[derive(Clone)]
pub struct Loader {
    tensors: Rc<RefCell<Tensors<'static>>>,
    pub(crate) device: Device,
    path: String,
    seed: Option<u64>,
}

impl Loader {
    pub fn new(tensors: Tensors<'static>, device: &Device) -> Self {
        Self { tensors: Rc::new(tensors.into()), device: device.clone(), path: String::new(), seed: None }
    }

    /// Draws any parameter that is missing. Its values depend only on the seed and its name.
    pub fn or_random(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// A loader for the names under `name`.
    pub fn at(&self, name: impl std::fmt::Display) -> Self {
        Self { path: format!("{}{name}.", self.path), ..self.clone() }
    }

    pub(crate) fn on_cpu(&self) -> Self {
        let device = Device::flex();
        #[cfg(feature = "train")]
        let device = if self.device.is_autodiff() { device.autodiff() } else { device };
        Self { device, ..self.clone() }
    }

    pub(crate) fn float<const D: usize>(
        &self,
        name: &str,
        shape: [usize; D],
        start: Start,
    ) -> Result<Param<Tensor<D>>, Error> {
        self.parameter(name, self.take(name, &shape)?, shape, start)
    }

    fn parameter<const D: usize>(
        &self,
        name: &str,
        stored: Option<Stored>,
        shape: [usize; D],
        start: Start,
    ) -> Result<Param<Tensor<D>>, Error> {
        let values = match (stored, self.seed) {
            (Some(stored), _) if stored.is_quantized() => self.quantized(name, stored)?.to_floats(),
            (Some(stored), _) => stored.to_floats()?,
            (None, Some(seed)) => {
                let key = self.path.bytes().chain(name.bytes()).fold(seed, |key, byte| mix(key, byte.into()));
                let mut random = fastrand::Rng::with_seed(key);
                let draw = |_| match start {
                    Start::Constant(value) => value,
                    Start::Inputs(inputs) => (2.0 * random.f32() - 1.0) / (inputs as f32).sqrt(),
                };
                (0..shape.iter().product()).map(draw).collect()
            }
            (None, None) => return Err(self.lacks(name)),
        };
        let tensor = Tensor::from_data(TensorData::new(values, shape), &self.device);
        Ok(Param::initialized(ParamId::new(), if self.device.is_autodiff() { tensor.require_grad() } else { tensor }))
    }

    /// A matrix, left in int8 if it is stored so and is not to be trained.
    pub(crate) fn matrix(&self, name: &str, shape: [usize; 2], start: Start) -> Result<Loaded, Error> {
        match self.take(name, &shape)? {
            Some(stored) if stored.is_quantized() && !self.device.is_autodiff() => {
                self.quantized(name, stored).map(Loaded::Int8)
            }
            stored => self.parameter(name, stored, shape, start).map(Loaded::Float),
        }
    }

    fn quantized(&self, name: &str, stored: Stored) -> Result<Quantized, Error> {
        let scales = self.need(&format!("{name}{SCALE}"), &stored.shape[..1])?;
        let (bits, bytes, scales) = (stored.narrow_bits(), stored.bytes.into_owned(), scales.to_floats()?);
        let Some(bits) = bits else { return Ok(Quantized { values: bytemuck::cast_vec(bytes), scales }) };
        let rows = Vec::from_iter((0..scales.len()).filter(|&row| scales[row] == 0.0));
        let mut matrix = narrow::unpack(bytes, bits, scales);
        if !rows.is_empty() {
            let (name, columns) = (format!("{name}{WIDE}"), matrix.columns());
            let wide = self.quantized(&name, self.need(&name, &[rows.len(), columns])?)?;
            for ((row, values), scale) in rows.into_iter().zip(wide.values.chunks(columns)).zip(wide.scales) {
                matrix.values[row * columns..][..columns].copy_from_slice(values);
                matrix.scales[row] = scale;
            }
        }
        Ok(matrix)
    }

    fn need(&self, name: &str, shape: &[usize]) -> Result<Stored<'static>, Error> {
        self.take(name, shape)?.ok_or_else(|| self.lacks(name))
    }

    fn lacks(&self, name: &str) -> Error {
        Error::Unsupported(format!("the weights lack `{}{name}`", self.path))
    }

    fn take(&self, name: &str, shape: &[usize]) -> Result<Option<Stored<'static>>, Error> {
        let name = format!("{}{name}", self.path);
        match self.tensors.borrow_mut().0.remove(&name) {
            Some(stored) if stored.shape_of_values() != shape => Err(Error::Unsupported(format!(
                "`{name}` has the shape {:?}, and the config needs {shape:?}",
                stored.shape_of_values()
            ))),
            found => Ok(found),
        }
    }
}
