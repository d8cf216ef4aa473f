//! AdamW with a rate for each parameter and a clip on the global norm.
//!
//! burn's own makes a dozen passes over each tensor, and clips each by its own norm.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use burn::tensor::{Tensor, TensorData};
use imrad_kernels::adamw::Step;
use imrad_model::Device;
use imrad_model::ops::{self, Host, carry, is_cpu};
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
        ops::sum_of_squares(self.0.iter().flatten().cloned()).sqrt()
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

    /// Each moment goes to its parameter's device at the next step.
    pub fn take(tensors: &mut Tensors) -> Result<Self> {
        let mut moments = BTreeMap::new();
        for name in Vec::from_iter(tensors.0.keys().filter_map(|key| key.strip_prefix(MOMENTS[0])).map(String::from)) {
            let [mean, square] = MOMENTS.map(|prefix| {
                let stored =
                    tensors.0.remove(&format!("{prefix}{name}")).with_context(|| format!("no {prefix}{name}"))?;
                anyhow::Ok(Tensor::from_data(TensorData::new(stored.to_floats()?, stored.shape), &Device::flex()))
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
        let [mean, square] = moments.map(|moment| moment.to_device(&gradient.device()));
        let [weights, mean, square] =
            ops::adam_w(step, [weights.without_autodiff().reshape([-1]), mean, square], gradient);
        self.optimizer.moments.insert(name, [mean, square]);
        Param::from_mapped_value(id, weights.reshape::<D, _>(shape).autodiff().require_grad(), mapper)
    }
}
