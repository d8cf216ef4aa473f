use crate::file::FORMAT_VERSION;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this is not an imrad checkpoint: {0}")]
    NotACheckpoint(&'static str),
    #[error("the checkpoint is truncated: it stops after {0} bytes; copy or download it again")]
    Truncated(usize),
    #[error("the checkpoint is damaged: {0}")]
    Damaged(String),
    #[error(
        "the checkpoint is from a newer imrad: it has format version {0}, and this imrad reads up to \
         {FORMAT_VERSION}; update imrad"
    )]
    Newer(u64),
    /// The weights, config or tokenizer do not make a model that we can run.
    #[error("{0}")]
    Unsupported(String),
    #[error(
        "this model cuts Korean into morphemes with the mecab-ko dictionary, which is not carried here; \
         use the imrad command, which fetches it"
    )]
    NeedsDictionary,
    #[error("the tokenizer failed: {0}")]
    Tokenizer(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the device failed: {0}")]
    Device(String),
}
