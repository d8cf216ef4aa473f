//! AdamW with a rate for each parameter and a clip on the global norm.
//!
//! burn's own makes a dozen passes over each tensor, and clips each by its own norm.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Tensor, TensorData};
use imrad_kernels::adamw::{Step, sum_of_squares};
use imrad_model::Device;
use imrad_model::ops::{Host, carry, is_cpu};
use imrad_model::tensors::{Snapshot, Tensors};

use crate::cluster::Cluster;

/// Flat gradients, in the order in which a module visits its parameters.
#[derive(Default)]
pub struct Gradient(Vec<Option<Tensor<1>>>);

impl Gradient {
    /// Adds the gradient of `loss`.
    pub fn add(&mut self, module: &impl Module, loss: &Tensor<1>) {
        let weights = visit(module, |weight| is_cpu(&weight.device()).then(|| Host::new(weight.without_autodiff())));
        self.0.resize(weights.len(), None);
        for (weight, sum) in weights.iter().zip(&mut self.0) {
            if let Some(weight) = weight
                && let Some(sum) = sum.take()
            {
                carry::offer(weight, Host::new(sum));
            }
        }
        let mut gradients = loss.backward();
        let new = visit(module, |weight| weight.grad_remove(&mut gradients));
        for ((sum, weight), new) in self.0.iter_mut().zip(weights).zip(new) {
            let declined = weight.and_then(|weight| carry::take(&weight)).map(Host::into_tensor);
            *sum = sum.take().into_iter().chain(declined).chain(new.map(flatten)).reduce(Tensor::add);
        }
    }

    /// Replaces each gradient by its sum over the processes. One that had no examples adds zeros.
    pub fn sum_over(&mut self, cluster: &Cluster, module: &impl Module) {
        let trained = visit(module, |weight| weight.is_require_grad().then(|| flatten(weight.without_autodiff())));
        self.0.resize(trained.len(), None);
        for (gradient, weight) in self.0.iter_mut().zip(trained) {
            *gradient = weight.map(|weight| {
                let mut sum =
                    Host::new(gradient.take().unwrap_or_else(|| weight.zeros_like()).to_device(&Device::flex()));
                cluster.sum(sum.values_mut());
                sum.into_tensor().to_device(&weight.device())
            });
        }
    }

    pub fn norm(&self) -> f64 {
        let (on_cpu, elsewhere): (Vec<_>, Vec<_>) =
            self.0.iter().flatten().cloned().partition(|part| is_cpu(&part.device()));
        let on_cpu: f64 = on_cpu.into_iter().map(|part| sum_of_squares(Host::new(part).values())).sum();
        let elsewhere = elsewhere.into_iter().map(|part| part.square().sum()).reduce(Tensor::add);
        (on_cpu + elsewhere.map_or(0.0, |sum| sum.into_scalar::<f64>())).sqrt()
    }
}

/// For a tensor from [`visit`], whose shape may have more dimensions than its type.
fn flatten(tensor: Tensor<1>) -> Tensor<1> {
    let len = tensor.shape().num_elements();
    tensor.reshape([len])
}

/// The result of `work` on each float parameter, in order.
fn visit<R>(module: &impl Module, work: impl FnMut(Tensor<1>) -> R) -> Vec<R> {
    struct Visitor<F, R>(F, Vec<R>);
    impl<F: FnMut(Tensor<1>) -> R, R> ModuleVisitor for Visitor<F, R> {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            // Only the type's rank changes. A reshape would be a new tensor, with no gradient of its own.
            self.1.push(self.0(Tensor::from_dispatch(param.val().into_dispatch())));
        }
    }
    let mut visitor = Visitor(work, Vec::new());
    module.visit(&mut visitor);
    visitor.1
}

/// The names of the running means of a parameter's gradient and of its square.
const MOMENTS: [&str; 2] = ["adam.mean.", "adam.square."];

#[derive(Default)]
pub struct AdamW {
    moments: BTreeMap<String, [Tensor<1>; 2]>,
}

impl AdamW {
    /// Takes one step. `settings` gets each parameter's name and rank.
    pub fn step<M: Module>(&mut self, module: M, gradient: Gradient, settings: &dyn Fn(&str, usize) -> Step) -> M {
        by_name(module, Updater { optimizer: self, gradients: gradient.0.into_iter(), settings })
    }

    pub fn save(&self, snapshot: &mut Snapshot) {
        for (name, moments) in &self.moments {
            for (prefix, moment) in MOMENTS.iter().zip(moments) {
                snapshot.push(format!("{prefix}{name}"), moment.clone());
            }
        }
    }

    pub fn take(tensors: &mut Tensors, device: &Device) -> Result<Self> {
        let mut moments = BTreeMap::new();
        for name in Vec::from_iter(tensors.0.keys().filter_map(|key| key.strip_prefix(MOMENTS[0])).map(String::from)) {
            let [mean, square] = MOMENTS.map(|prefix| {
                let stored =
                    tensors.0.remove(&format!("{prefix}{name}")).with_context(|| format!("no {prefix}{name}"))?;
                anyhow::Ok(Tensor::from_data(TensorData::new(stored.to_floats()?, stored.shape), device))
            });
            moments.insert(name, [mean?, square?]);
        }
        Ok(Self { moments })
    }
}

/// A change to each float parameter that depends on its name.
trait Change {
    fn apply<const D: usize>(&mut self, name: String, param: Param<Tensor<D>>) -> Param<Tensor<D>>;
}

fn by_name<M: Module>(module: M, change: impl Change) -> M {
    struct Mapper<C>(C, Vec<String>);
    impl<C: Change> ModuleMapper for Mapper<C> {
        fn enter_module(&mut self, name: &str, _container: &str) {
            self.1.push(name.into());
        }

        fn exit_module(&mut self, _name: &str, _container: &str) {
            self.1.pop();
        }

        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            self.0.apply(self.1.join("."), param)
        }
    }
    module.map(&mut Mapper(change, Vec::new()))
}

/// Takes the named parameters out of autodiff, so that they get no gradient and no step.
pub fn freeze<M: Module>(module: M, is_frozen: &dyn Fn(&str) -> bool) -> M {
    struct Freezer<'a>(&'a dyn Fn(&str) -> bool);
    impl Change for Freezer<'_> {
        fn apply<const D: usize>(&mut self, name: String, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            if self.0(&name) { param.set_require_grad(false) } else { param }
        }
    }
    by_name(module, Freezer(is_frozen))
}

struct Updater<'a> {
    optimizer: &'a mut AdamW,
    gradients: std::vec::IntoIter<Option<Tensor<1>>>,
    settings: &'a dyn Fn(&str, usize) -> Step,
}

impl Change for Updater<'_> {
    fn apply<const D: usize>(&mut self, name: String, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(gradient) = self.gradients.next().flatten() else { return param };
        let step = (self.settings)(&name, D);
        let moments = self.optimizer.moments.remove(&name).unwrap_or_else(|| [(); 2].map(|()| gradient.zeros_like()));
        let (id, weights, mapper) = param.consume();
        let shape = weights.shape();
        let update = if is_cpu(&gradient.device()) { fused } else { plain };
        let (weights, moments) = update(step, weights.without_autodiff().reshape([-1]), moments, gradient);
        self.optimizer.moments.insert(name, moments);
        Param::from_mapped_value(id, weights.reshape::<D, _>(shape).autodiff().require_grad(), mapper)
    }
}

type Updated = (Tensor<1>, [Tensor<1>; 2]);

fn fused(step: Step, weights: Tensor<1>, moments: [Tensor<1>; 2], gradient: Tensor<1>) -> Updated {
    let (mut weights, [mut mean, mut square]) = (Host::new(weights), moments.map(Host::new));
    step.apply(weights.values_mut(), mean.values_mut(), square.values_mut(), Host::new(gradient).values());
    (weights.into_tensor(), [mean, square].map(Host::into_tensor))
}

fn plain(step: Step, weights: Tensor<1>, [mean, square]: [Tensor<1>; 2], gradient: Tensor<1>) -> Updated {
    let ([beta1, beta2], [mean_correction, square_correction]) = (step.betas, step.corrections());
    let gradient = gradient * step.gradient_scale;
    let mean = mean * beta1 + gradient.clone() * (1.0 - beta1);
    let square = square * beta2 + gradient.square() * (1.0 - beta2);
    let direction = mean.clone() / ((square.clone() * square_correction).sqrt() + step.epsilon);
    (weights * (1.0 - step.rate * step.decay) - direction * (step.rate * mean_correction), [mean, square])
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Distribution, Tolerance};

    use super::*;

    #[test]
    fn the_fused_step_and_norm_match_the_plain_ones() {
        let device = Device::flex();
        device.seed(1);
        let random = || Tensor::<1>::random([70_001], Distribution::Normal(0.0, 1.0), &device);
        let start = (random(), [random().zeros_like(), random().zeros_like()]);
        let (mut ours, mut theirs) = (start.clone(), start);
        for number in 1..=3 {
            let step = Step { rate: 0.01, decay: 0.1, betas: [0.9, 0.999], epsilon: 1e-8, gradient_scale: 0.5, number };
            let gradient = random();
            let norm = gradient.clone().square().sum().sqrt().into_scalar::<f64>();
            assert!((Gradient(vec![Some(gradient.clone()), None]).norm() / norm - 1.0).abs() < 1e-5);
            ours = fused(step, ours.0, ours.1, gradient.clone());
            theirs = plain(step, theirs.0, theirs.1, gradient);
        }
        ours.0.into_data().assert_approx_eq::<f32>(&theirs.0.into_data(), Tolerance::absolute(1e-5));
    }
}
