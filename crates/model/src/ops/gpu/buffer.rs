//! A matrix in a GPU's memory, as the shaders take it.

use burn::backend::{Cube, DispatchTensor, TensorMetadata};
use burn::tensor::{DType, Tensor};
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::{empty_device_contiguous_dtype, zeros_client};
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::{BufferArg, Client};

use crate::ops::bridge;

/// Values of 32 bits, row after row. Clones share them.
#[derive(Clone)]
pub struct Buffer(CubeTensor);

impl Buffer {
    /// Takes a GPU tensor that is outside autodiff.
    pub fn new<const D: usize>(tensor: Tensor<D>) -> Self {
        Self(into_contiguous(tensor.try_into_primitive::<Cube>().expect("a GPU tensor")))
    }

    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Cube>(self.0)
    }

    pub fn client(&self) -> &Client {
        &self.0.client
    }

    pub fn arg(&self) -> BufferArg {
        self.0.clone().into_buffer_arg()
    }

    pub fn len(&self) -> usize {
        self.0.shape().num_elements()
    }

    /// Rows and columns. A flat tensor is one row.
    pub fn dims(&self) -> [usize; 2] {
        let shape = self.0.shape();
        let columns = shape[shape.num_dims() - 1];
        [shape.num_elements() / columns, columns]
    }

    /// Room on the same device, for a shader to fill.
    pub fn empty<const D: usize>(&self, shape: [usize; D]) -> Self {
        Self(empty_device_contiguous_dtype(self.client().clone(), self.0.device.clone(), shape.into(), DType::F32))
    }

    pub fn zeros(&self, [rows, columns]: [usize; 2]) -> Self {
        let flat = zeros_client(self.client().clone(), self.0.device.clone(), [rows * columns].into(), DType::F32);
        Self(CubeTensor::new_contiguous(flat.client, flat.device, [rows, columns].into(), flat.handle, DType::F32))
    }

    /// A table of numbers on the same device.
    pub fn upload(&self, numbers: impl IntoIterator<Item = usize>) -> Self {
        let numbers = Vec::from_iter(numbers.into_iter().map(|number| u32::try_from(number).expect("32 bits")));
        let (client, shape) = (self.client().clone(), [numbers.len()].into());
        let handle = client.create_from_slice(bytemuck::cast_slice(&numbers));
        Self(CubeTensor::new_contiguous(client, self.0.device.clone(), shape, handle, DType::U32))
    }
}

/// [`bridge::apply`] on a GPU.
pub fn apply<const N: usize, Backward>(
    inputs: [DispatchTensor; N],
    forward: impl FnOnce([Buffer; N], bool) -> (Buffer, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(Buffer) -> [Buffer; N] + Send + 'static,
{
    let buffer = |tensor| Buffer(into_contiguous(tensor));
    bridge::apply_on::<Cube, N, _>(inputs, |inputs, tracked| {
        let (out, backward) = forward(inputs.map(buffer), tracked);
        (out.0, move |gradient| backward(buffer(gradient)).map(|gradient| gradient.0))
    })
}
