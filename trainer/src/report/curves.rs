//! What runs logged at each step.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use crate::files;
use crate::run::METRICS;

/// The most points of the training loss that are drawn.
const POINTS: usize = 60;

/// Each point is a step and a value.
pub struct Curves {
    pub training: Vec<[f64; 2]>,
    pub dev_loss: Vec<[f64; 2]>,
    pub dev_score: Vec<[f64; 2]>,
}

impl Curves {
    /// The mean over some runs.
    pub fn of(folders: &[PathBuf]) -> Result<Self> {
        let mut metrics = Vec::new();
        for folder in folders {
            for line in serde_json::Deserializer::from_slice(&files::read(&folder.join(METRICS))?).into_iter::<Value>()
            {
                metrics.push(line?);
            }
        }
        let [losses, dev_loss, dev_score] = ["loss", "dev_loss", "dev_score"].map(|key| {
            let mut steps = BTreeMap::<u64, Vec<_>>::new();
            for (step, value) in metrics.iter().filter_map(|line| Some((line["step"].as_u64()?, line[key].as_f64()?))) {
                steps.entry(step).or_default().push([step as f64, value]);
            }
            Vec::from_iter(steps.values().map(|points| mean(points)))
        });
        Ok(Self {
            training: losses.chunks(losses.len().div_ceil(POINTS).max(1)).map(mean).collect(),
            dev_loss,
            dev_score,
        })
    }
}

fn mean(points: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64)
}
