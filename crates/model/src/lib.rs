//! ELECTRA, its heads, the checkpoint, and the [`Labeller`] that the page and the CLI both call.
//!
//! The model is written once, on burn, and knows nothing of files, the terminal or the DOM.
//!
//! ```
//! use imrad_model::{Device, Labeller};
//!
//! # std::env::set_current_dir("../..")?;
//! let checkpoint = std::fs::File::open("models/roles.safetensors")?;
//! let labeller = Labeller::load(checkpoint, &Device::flex())?;
//! let labelling = labeller.label("We randomised 80 adults to yoga or rest. Pain fell by 30% with yoga.")?;
//! for sentence in &labelling.sentences {
//!     println!("{:?}: {}", sentence.role, sentence.text);
//! }
//! # assert_eq!(labelling.sentences[0].role.as_deref(), Some("methods"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod answers;
mod bert_tokenizer;
pub mod checkpoint;
pub mod classes;
pub mod document;
pub mod encoder;
pub mod entities;
mod error;
pub mod file;
mod labeller;
mod layers;
mod loader;
pub mod ops;
pub mod pretrained;
pub mod pretraining;
mod quantize;
pub mod roles;
pub mod tensors;
mod tokenizer;
mod word_piece;

pub use burn::tensor::Device;
pub use entities::EntityFinder;
pub use error::Error;
pub use imrad_kernels::{Precision, instruction_set, keep_freed_memory, on_this_thread, warm_up};
pub use labeller::Labeller;
pub use loader::Loader;
pub use tokenizer::{Token, Tokenizer, Vocabulary};

/// A probability to four places, as every output gives it.
pub fn rounded(probability: f64) -> f64 {
    (1e4 * probability).round() / 1e4
}
