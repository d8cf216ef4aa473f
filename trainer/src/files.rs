//! Reading and writing whole files, with errors that name them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot read {}", path.display()))
}

/// [`replace`] with some text.
pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    replace(path, |out| Ok(out.write_all(text.as_bytes())?))
}

/// How a file's name ends while it is being written.
const PARTIAL: &str = ".imrad-partial";

pub(crate) fn is_partial(path: &Path) -> bool {
    path.to_string_lossy().ends_with(PARTIAL)
}

/// Writes `path` whole or not at all: whatever goes wrong, the old file stays.
pub fn replace<R>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<R>) -> Result<R> {
    let failed = || format!("cannot write {}", path.display());
    // A link's target is replaced, and a device or a pipe cannot be.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return write(&mut File::create(path).with_context(failed)?);
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let temporary = tempfile::Builder::new().suffix(PARTIAL).make_in(folder, |path| File::create_new(path));
    let mut temporary = temporary.with_context(failed)?;
    if let Some(old) = old {
        temporary.as_file().set_permissions(old.permissions()).with_context(failed)?;
    }
    let mut out = BufWriter::new(temporary.as_file_mut());
    let result = write(&mut out).map_err(|error| {
        if error.chain().len() == 1 && error.is::<std::io::Error>() { error.context(failed()) } else { error }
    })?;
    out.flush().and_then(|()| out.get_ref().sync_all()).with_context(failed)?;
    drop(out);
    temporary.persist(path).with_context(failed)?;
    Ok(result)
}
