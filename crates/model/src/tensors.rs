//! Named tensors, as a safetensors file holds them, and the way from them to a module's parameters.

use std::borrow::Cow;
use std::collections::BTreeMap;

use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::tensor::{Device, Tensor, TensorData};
use imrad_kernels::int8::Quantized;
use imrad_kernels::{Matrix, mix};
use safetensors::{Dtype, SafeTensors};

use crate::Error;
use crate::ops::Host;

/// An int8 matrix `name` has the scale of each row in `name` + this.
const SCALE: &str = "_scale";

#[derive(Clone)]
pub struct Stored<'a> {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> Stored<'a> {
    pub fn from_floats(values: &'a [f32], shape: Vec<usize>) -> Self {
        Self { dtype: Dtype::F32, shape, bytes: bytemuck::cast_slice(values).into() }
    }

    pub fn to_floats(&self) -> Result<Vec<f32>, Error> {
        let halves = || self.bytes.chunks_exact(2).map(|pair| [pair[0], pair[1]]);
        match self.dtype {
            Dtype::F32 => Ok(bytemuck::pod_collect_to_vec(&self.bytes)),
            Dtype::F16 => Ok(halves().map(|bytes| half::f16::from_le_bytes(bytes).to_f32()).collect()),
            Dtype::BF16 => Ok(halves().map(|bytes| half::bf16::from_le_bytes(bytes).to_f32()).collect()),
            other => Err(Error::Unsupported(format!("weights of type {other:?} are not supported"))),
        }
    }
}

#[derive(Clone, Default)]
pub struct Tensors<'a>(pub BTreeMap<String, Stored<'a>>);

impl<'a> Tensors<'a> {
    /// Borrows the tensors of a safetensors file.
    pub fn read(file: &'a [u8]) -> Result<Self, Error> {
        let file = SafeTensors::deserialize(file).map_err(|error| Error::Damaged(error.to_string()))?;
        let stored = file.iter().map(|(name, view)| {
            (
                name.into(),
                Stored { dtype: view.dtype(), shape: view.shape().to_vec(), bytes: view.data().into() },
            )
        });
        Ok(Self(stored.collect()))
    }

    /// The same tensors, with every float matrix in int8.
    pub fn quantize(self) -> Result<Self, Error> {
        let mut tensors = BTreeMap::new();
        for (name, mut stored) in self.0 {
            if let [rows, columns] = stored.shape[..]
                && stored.dtype != Dtype::I8
            {
                let Quantized { values, scales } = Quantized::new(Matrix::new(&stored.to_floats()?, columns));
                let bytes = bytemuck::pod_collect_to_vec(&scales).into();
                tensors
                    .insert(format!("{name}{SCALE}"), Stored { dtype: Dtype::F32, shape: vec![rows], bytes });
                (stored.dtype, stored.bytes) = (Dtype::I8, bytemuck::cast_vec(values).into());
            }
            tensors.insert(name, stored);
        }
        Ok(Self(tensors))
    }
}

/// Float tensors by name, on the CPU. Those that were there already are shared, not copied.
#[derive(Default)]
pub struct Snapshot(Vec<(String, Vec<usize>, Host)>);

impl Snapshot {
    /// A module's float parameters, each named by its path in the module.
    pub fn of(module: &impl Module) -> Self {
        #[derive(Default)]
        struct Collector {
            path: Vec<String>,
            found: Snapshot,
        }
        impl ModuleVisitor for Collector {
            fn enter_module(&mut self, name: &str, _container: &str) {
                self.path.push(name.into());
            }

            fn exit_module(&mut self, _name: &str, _container: &str) {
                self.path.pop();
            }

            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                self.found.push(self.path.join("."), param.val());
            }
        }
        let mut collector = Collector::default();
        module.visit(&mut collector);
        collector.found
    }

    pub fn push<const D: usize>(&mut self, name: String, tensor: Tensor<D>) {
        self.0.push((
            name,
            tensor.dims().into(),
            Host::new(tensor.without_autodiff().to_device(&Device::flex())),
        ));
    }

    pub fn tensors(&self) -> Tensors<'_> {
        let stored = self
            .0
            .iter()
            .map(|(name, shape, host)| (name.clone(), Stored::from_floats(host.values(), shape.clone())));
        Tensors(stored.collect())
    }
}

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

/// Hands a module its parameters by name.
#[derive(Clone)]
pub struct Loader<'a> {
    tensors: &'a Tensors<'a>,
    pub(crate) device: Device,
    path: String,
    seed: Option<u64>,
}

impl<'a> Loader<'a> {
    pub fn new(tensors: &'a Tensors<'a>, device: &Device) -> Self {
        Self { tensors, device: device.clone(), path: String::new(), seed: None }
    }

    /// Draws any parameter that is missing. Its values depend only on the seed and its name.
    pub fn or_random(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// A loader for the names under `name`.
    pub fn at(&self, name: impl std::fmt::Display) -> Self {
        Self { path: format!("{}{name}.", self.path), ..self.clone() }
    }

    pub(crate) fn on(&self, device: &Device) -> Self {
        Self { device: device.clone(), ..self.clone() }
    }

    pub(crate) fn float<const D: usize>(
        &self,
        name: &str,
        shape: [usize; D],
        start: Start,
    ) -> Result<Param<Tensor<D>>, Error> {
        let values = match (self.find(name, &shape)?, self.seed) {
            (Some(stored), _) if stored.dtype == Dtype::I8 => self.quantized(name, stored)?.to_floats(),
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
            (None, None) => {
                return Err(Error::Unsupported(format!("the weights lack `{}{name}`", self.path)));
            }
        };
        let tensor = Tensor::from_data(TensorData::new(values, shape), &self.device);
        Ok(Param::initialized(
            ParamId::new(),
            if self.device.is_autodiff() { tensor.require_grad() } else { tensor },
        ))
    }

    /// A matrix, left in int8 if it is stored so and is not to be trained.
    pub(crate) fn matrix(&self, name: &str, shape: [usize; 2], start: Start) -> Result<Loaded, Error> {
        match self.find(name, &shape)? {
            Some(stored) if stored.dtype == Dtype::I8 && !self.device.is_autodiff() => {
                self.quantized(name, stored).map(Loaded::Int8)
            }
            _ => self.float(name, shape, start).map(Loaded::Float),
        }
    }

    fn quantized(&self, name: &str, stored: &Stored) -> Result<Quantized, Error> {
        let scales = self.find(&format!("{name}{SCALE}"), &stored.shape[..1])?;
        let scales = scales
            .ok_or_else(|| Error::Unsupported(format!("`{}{name}` is int8 but has no scales", self.path)))?;
        Ok(Quantized { values: bytemuck::cast_slice(&stored.bytes).to_vec(), scales: scales.to_floats()? })
    }

    fn find(&self, name: &str, shape: &[usize]) -> Result<Option<&'a Stored<'a>>, Error> {
        let name = format!("{}{name}", self.path);
        match self.tensors.0.get(&name) {
            Some(stored) if stored.shape != shape => Err(Error::Unsupported(format!(
                "`{name}` has the shape {:?}, and the config needs {shape:?}",
                stored.shape
            ))),
            found => Ok(found),
        }
    }
}
