//! Progress bars on standard error, which show only in a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that counts `units`, up to `len` if that is known.
pub fn bar(units: &'static str, len: Option<usize>) -> ProgressBar {
    let (bar, template) = match len {
        Some(len) => (ProgressBar::new(len as u64), "{bar:24} {pos}/{len} {prefix}, {eta} left  {msg}"),
        None => (ProgressBar::no_length(), "{spinner} {pos} {prefix} in {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    bar.with_style(style).with_prefix(units).with_finish(ProgressFinish::AndClear)
}
