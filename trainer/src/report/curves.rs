//! What runs logged at each step.

use std::collections::{BTreeMap, HashMap};
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::Result;

use crate::files;
use crate::run::METRICS;

/// The most points of a curve that are drawn.
const POINTS: usize = 60;

/// For each key, points of a step and a value. Each is a mean over the runs, and over steps where there are many.
pub fn curves<const N: usize>(folders: &[PathBuf], keys: [&str; N]) -> Result<[Vec<[f64; 2]>; N]> {
    let mut sums = keys.map(|_| BTreeMap::<u64, [f64; 2]>::new());
    for folder in folders {
        let lines = serde_json::Deserializer::from_reader(BufReader::new(files::open(&folder.join(METRICS))?));
        for line in lines.into_iter::<HashMap<String, Option<f64>>>() {
            let line = line?;
            let value = |key: &str| line.get(key).copied().flatten();
            for (sums, (step, value)) in
                sums.iter_mut().zip(keys).filter_map(|(sums, key)| Some((sums, value("step").zip(value(key))?)))
            {
                let [sum, count] = sums.entry(step as u64).or_default();
                (*sum, *count) = (*sum + value, *count + 1.0);
            }
        }
    }
    Ok(sums.map(|sums| {
        let points = Vec::from_iter(sums.into_iter().map(|(step, [sum, count])| [step as f64, sum / count]));
        points.chunks(points.len().div_ceil(POINTS).max(1)).map(mean).collect()
    }))
}

fn mean(points: &[[f64; 2]]) -> [f64; 2] {
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64)
}
