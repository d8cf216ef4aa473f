//! AdamW with a rate for each parameter and a clip on the global norm.
//!
//! burn's own makes a dozen passes over each tensor, and clips each by its own norm.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Gradients, Tensor, TensorData};
use imrad_kernels::adamw::{Step, sum_of_squares};
use imrad_model::Device;
use imrad_model::ops::{Host, is_cpu};
use imrad_model::tensors::{Snapshot, Tensors};

/// Flat gradients, in the order in which a module visits its parameters.
#[derive(Default)]
pub struct Gradient(Vec<Option<Tensor<1>>>);

impl Gradient {
    /// Adds the gradients of one backward pass.
    pub fn add(&mut self, module: &impl Module, gradients: Gradients) {
        struct Collector(Gradients, Vec<Option<Tensor<1>>>);
        impl ModuleVisitor for Collector {
            fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
                self.1.push(param.val().grad_remove(&mut self.0).map(|gradient| gradient.reshape([-1])));
            }
        }
        let mut collector = Collector(gradients, Vec::new());
        module.visit(&mut collector);
        self.0.resize(collector.1.len(), None);
        for (sum, gradient) in self.0.iter_mut().zip(collector.1) {
            *sum = sum.take().into_iter().chain(gradient).reduce(Tensor::add);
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

/// The names of the running means of a parameter's gradient and of its square.
const MOMENTS: [&str; 2] = ["adam.mean.", "adam.square."];

#[derive(Default)]
pub struct AdamW {
    moments: BTreeMap<String, [Tensor<1>; 2]>,
}

impl AdamW {
    /// Takes one step. `settings` gets each parameter's name and rank.
    pub fn step<M: Module>(
        &mut self,
        module: M,
        gradient: Gradient,
        settings: &dyn Fn(&str, usize) -> Step,
    ) -> M {
        module.map(&mut Updater {
            optimizer: self,
            gradients: gradient.0.into_iter(),
            settings,
            path: Vec::new(),
        })
    }

    pub fn save(&self, snapshot: &mut Snapshot) {
        for (name, moments) in &self.moments {
            for (prefix, moment) in MOMENTS.iter().zip(moments) {
                snapshot.push(format!("{prefix}{name}"), moment.clone());
            }
        }
    }

    pub fn load(tensors: &Tensors, device: &Device) -> Result<Self> {
        let mut moments = BTreeMap::new();
        for name in tensors.0.keys().filter_map(|key| key.strip_prefix(MOMENTS[0])) {
            let [mean, square] = MOMENTS.map(|prefix| {
                let stored = tensors
                    .0
                    .get(&format!("{prefix}{name}"))
                    .with_context(|| format!("no {prefix}{name}"))?;
                anyhow::Ok(Tensor::from_data(
                    TensorData::new(stored.to_floats()?, stored.shape.clone()),
                    device,
                ))
            });
            moments.insert(name.into(), [mean?, square?]);
        }
        Ok(Self { moments })
    }
}

struct Updater<'a> {
    optimizer: &'a mut AdamW,
    gradients: std::vec::IntoIter<Option<Tensor<1>>>,
    settings: &'a dyn Fn(&str, usize) -> Step,
    path: Vec<String>,
}

impl ModuleMapper for Updater<'_> {
    fn enter_module(&mut self, name: &str, _container: &str) {
        self.path.push(name.into());
    }

    fn exit_module(&mut self, _name: &str, _container: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(gradient) = self.gradients.next().flatten() else { return param };
        let name = self.path.join(".");
        let step = (self.settings)(&name, D);
        let moments =
            self.optimizer.moments.remove(&name).unwrap_or_else(|| [(); 2].map(|()| gradient.zeros_like()));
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
            let step = Step {
                rate: 0.01,
                decay: 0.1,
                betas: [0.9, 0.999],
                epsilon: 1e-8,
                gradient_scale: 0.5,
                number,
            };
            let gradient = random();
            let norm = gradient.clone().square().sum().sqrt().into_scalar::<f64>();
            assert!((Gradient(vec![Some(gradient.clone()), None]).norm() / norm - 1.0).abs() < 1e-5);
            ours = fused(step, ours.0, ours.1, gradient.clone());
            theirs = plain(step, theirs.0, theirs.1, gradient);
        }
        ours.0.into_data().assert_approx_eq::<f32>(&theirs.0.into_data(), Tolerance::absolute(1e-5));
    }
}
