//! Named tensors, as a safetensors file holds them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{Device, Tensor};
use imrad_kernels::int8::narrow::GROUP;
use safetensors::Dtype;

use crate::Error;
use crate::ops::Host;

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

    pub fn owning(values: &[f32], shape: Vec<usize>) -> Self {
        Self { dtype: Dtype::F32, shape, bytes: bytemuck::pod_collect_to_vec(values).into() }
    }

    pub fn is_quantized(&self) -> bool {
        self.dtype == Dtype::I8 || self.narrow_bits().is_some()
    }

    /// The bits of each value, if there are fewer than 8. Such a matrix is `[rows, groups, bits]` bytes.
    pub(crate) fn narrow_bits(&self) -> Option<usize> {
        if let (Dtype::U8, &[_, _, bits @ 2..8]) = (self.dtype, &self.shape[..]) { Some(bits) } else { None }
    }

    pub fn shape_of_values(&self) -> Vec<usize> {
        self.narrow_bits()
            .map_or_else(|| self.shape.clone(), |_| vec![self.shape[0], self.shape[1].saturating_mul(GROUP)])
    }

    /// These of its rows, in this order.
    pub fn rows(&self, rows: impl IntoIterator<Item = usize>) -> Stored<'static> {
        let (len, mut shape) = (self.bytes.len() / self.shape[0], self.shape.clone());
        let rows = Vec::from_iter(rows.into_iter().map(|row| &self.bytes[row * len..][..len]));
        shape[0] = rows.len();
        Stored { dtype: self.dtype, shape, bytes: rows.concat().into() }
    }

    pub fn to_floats(&self) -> Result<Vec<f32>, Error> {
        let halves = || self.bytes.as_chunks::<2>().0.iter().copied();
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
        self.0.push((name, tensor.dims().into(), Host::new(tensor.without_autodiff().to_device(&Device::flex()))));
    }

    pub fn tensors(&self) -> Tensors<'_> {
        let stored =
            self.0.iter().map(|(name, shape, host)| (name.clone(), Stored::from_floats(host.values(), shape.clone())));
        Tensors(stored.collect())
    }
}
