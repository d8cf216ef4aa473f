//! Lets a function of ours act as an operation of one of burn's backends, gradients included.

use std::ops::Range;

use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Backend, DispatchDevice, DispatchKindConversion, DispatchTensor, Flex, TensorMetadata};
use burn::tensor::{Device, Shape, Tensor, TensorData};
use imrad_kernels::Matrix;

/// Whether `device` is the CPU, with or without autodiff. Known at compile time if nothing else is built in.
#[inline]
pub fn is_cpu(device: &Device) -> bool {
    !cfg!(feature = "gpu") || matches!(device.clone().without_autodiff().as_dispatch(), DispatchDevice::Flex(_))
}

/// The values of a CPU tensor, in order. Clones share them.
#[derive(Clone)]
pub struct Host(FlexTensor);

impl Host {
    /// Takes a CPU tensor that is outside autodiff.
    pub fn new<const D: usize>(tensor: Tensor<D>) -> Self {
        Self::contiguous(tensor.try_into_primitive::<Flex>().expect("a CPU tensor"))
    }

    fn contiguous(tensor: FlexTensor) -> Self {
        Self(if tensor.as_slice::<f32>().is_some() { tensor } else { FlexTensor::from_data(tensor.into_data()) })
    }

    pub(super) fn from_rows(values: Vec<f32>, columns: usize) -> Self {
        let rows = values.len() / columns;
        Self(FlexTensor::from_data(TensorData::new(values, [rows, columns])))
    }

    pub fn into_tensor<const D: usize>(self) -> Tensor<D> {
        Tensor::from_primitive::<Flex>(self.0)
    }

    pub fn values(&self) -> &[f32] {
        self.0.as_slice().expect("values in order")
    }

    /// Copies the values first if another tensor shares them.
    pub fn values_mut(&mut self) -> &mut [f32] {
        let (start, end) = self.0.layout().contiguous_offsets().expect("values in order");
        &mut self.0.storage_mut()[start..end]
    }

    pub(super) fn rows(&self, rows: &Range<usize>) -> Self {
        Self(self.0.narrow(0, rows.start, rows.len()))
    }

    pub(super) fn matrix(&self) -> Matrix<'_> {
        let shape: Shape = self.0.shape();
        Matrix::new(self.values(), shape[shape.num_dims() - 1])
    }
}

impl AsRef<[f32]> for Host {
    fn as_ref(&self) -> &[f32] {
        self.values()
    }
}

impl From<Vec<f32>> for Host {
    fn from(values: Vec<f32>) -> Self {
        Self::from_rows(values, 1)
    }
}

/// Runs `forward(inputs, is_tracked)`, which returns its output and its backward pass. That turns
/// the output's gradient into each input's, in any shape.
pub(super) fn apply<const N: usize, Backward>(
    inputs: [DispatchTensor; N],
    forward: impl FnOnce([Host; N], bool) -> (Host, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(Matrix) -> [Host; N] + Send + 'static,
{
    apply_on::<Flex, N, _>(inputs, |inputs, tracked| {
        let (out, backward) = forward(inputs.map(Host::contiguous), tracked);
        (out.0, move |gradient| backward(Host::contiguous(gradient).matrix()).map(|gradient| gradient.0))
    })
}

#[cfg(feature = "train")]
type Tracking<B> = burn::backend::Autodiff<B>;
#[cfg(not(feature = "train"))]
type Tracking<B> = B;

/// [`apply`], on the tensors of any backend.
pub(super) fn apply_on<B: Backend, const N: usize, Backward>(
    inputs: [DispatchTensor; N],
    forward: impl FnOnce([FloatTensor<B>; N], bool) -> (FloatTensor<B>, Backward),
) -> Tensor<2>
where
    Backward: FnOnce(FloatTensor<B>) -> [FloatTensor<B>; N] + Send + 'static,
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Tracking<B>>,
{
    // The rank is only a label here: the primitive keeps its shape.
    let inputs = inputs.map(Tensor::<2>::from_dispatch);
    #[cfg(feature = "train")]
    if inputs.iter().any(Tensor::is_autodiff) {
        let inputs = inputs.map(|input| input.autodiff().try_into_primitive::<Tracking<B>>().expect("one device"));
        return Tensor::from_primitive::<Tracking<B>>(tracked::apply::<B, N, _>(inputs, forward));
    }
    let inputs = inputs.map(|input| input.try_into_primitive::<B>().expect("one device"));
    Tensor::from_primitive::<B>(forward(inputs, false).0)
}

#[cfg(feature = "train")]
mod tracked {
    use burn::backend::autodiff::checkpoint::base::Checkpointer;
    use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
    use burn::backend::autodiff::grads::Gradients;
    use burn::backend::autodiff::ops::{Backward, Ops};

    use super::*;

    struct Step<F, const N: usize> {
        backward: F,
        shapes: [Shape; N],
    }

    impl<F, const N: usize> std::fmt::Debug for Step<F, N> {
        fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str(std::any::type_name::<F>())
        }
    }

    impl<B: Backend, F, const N: usize> Backward<B, N> for Step<F, N>
    where
        F: FnOnce(FloatTensor<B>) -> [FloatTensor<B>; N] + Send + 'static,
    {
        type State = ();

        fn backward(self, ops: Ops<(), N>, grads: &mut Gradients, _: &mut Checkpointer) {
            let gradients = (self.backward)(grads.consume::<B>(&ops.node));
            for ((parent, gradient), shape) in ops.parents.into_iter().zip(gradients).zip(self.shapes) {
                if let Some(parent) = parent {
                    grads.register::<B>(parent.id, B::float_reshape(gradient, shape));
                }
            }
        }
    }

    pub fn apply<B: Backend, const N: usize, F>(
        inputs: [FloatTensor<Tracking<B>>; N],
        forward: impl FnOnce([FloatTensor<B>; N], bool) -> (FloatTensor<B>, F),
    ) -> FloatTensor<Tracking<B>>
    where
        F: FnOnce(FloatTensor<B>) -> [FloatTensor<B>; N] + Send + 'static,
    {
        let is_tracked = inputs.iter().any(|input| input.is_tracked());
        let nodes = inputs.each_ref().map(|input| input.node());
        let shapes = inputs.each_ref().map(|input| input.primitive().shape());
        let (output, backward) = forward(inputs.map(|input| input.into_primitive()), is_tracked);
        Backward::<B, N>::prepare::<NoCheckpointing>(Step { backward, shapes }, nodes).compute_bound().stateless(output)
    }
}
