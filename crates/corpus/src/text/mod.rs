//! Raw files to a corpus: a sentence on each line, and a blank line between fields.

mod clean;
mod field;
pub mod korean;
mod parts;
mod patent;
mod report;
mod sheet;
mod sources;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::Result;

use crate::ordered;
pub use report::Report;
pub use sheet::HeldOut;
use sheet::Sheet;

/// What a corpus is made from.
pub struct Inputs<'a> {
    /// Files and folders.
    pub paths: &'a [PathBuf],
    /// The corpus's own file, which a folder may hold from an earlier run.
    pub output: Option<&'a Path>,
    pub held_out: &'a HeldOut,
}

/// Works on all of rayon's threads. `observe` hears of each step forward, with anything that was skipped in it.
pub fn build(inputs: Inputs, out: &mut dyn Write, mut observe: impl FnMut(&Report, &[String])) -> Result<Report> {
    let threads = rayon::current_num_threads();
    let (queue, parts) = mpsc::sync_channel(threads);
    let work = |(name, part): sources::Named| {
        let mut sheet = Sheet::new(inputs.held_out);
        let failures = Vec::from_iter(part.write(&mut sheet).iter().map(|error| format!("{name}: {error:#}")));
        (sheet, failures)
    };
    let (mut report, mut parted) = (Report::default(), false);
    std::thread::scope(|scope| {
        scope.spawn(|| sources::send_all(inputs.paths, inputs.output, queue).is_ok());
        ordered::map(parts.into_iter(), threads, work, |(sheet, failures)| {
            let sentences = sheet.text.trim_matches('\n');
            parted |= sheet.text.starts_with('\n');
            if !sentences.is_empty() {
                let gap = if parted && report.bytes > 0 { "\n" } else { "" };
                writeln!(out, "{gap}{sentences}")?;
                report.bytes += gap.len() + sentences.len() + 1;
                parted = sheet.text.ends_with("\n\n");
            }
            report.add(&sheet.report);
            report.skipped += failures.len();
            observe(&report, &failures);
            std::io::Result::Ok(())
        })
    })?;
    Ok(report)
}
