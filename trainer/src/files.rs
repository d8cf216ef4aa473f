//! Reading and writing whole files, with errors that name them.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The folder for what is downloaded, or built from that.
pub(crate) fn cache() -> Result<PathBuf> {
    let given = std::env::var_os("IMRAD_CACHE").map(PathBuf::from);
    given.or(dirs::cache_dir().map(|cache| cache.join("imrad"))).context("set IMRAD_CACHE to a folder for downloads")
}

/// Makes a folder whole or not at all, where there is none or an empty one.
pub fn create_folder<R>(path: &Path, fill: impl FnOnce(&Path) -> Result<R>) -> Result<R> {
    let failed = || format!("cannot write {}", path.display());
    let is_free = !path.exists() || path.read_dir().is_ok_and(|mut files| files.next().is_none());
    ensure!(is_free, "{} is not an empty folder; remove it, or choose another", path.display());
    let path = path.canonicalize().or_else(|_| std::path::absolute(path)).with_context(failed)?;
    let parent = path.parent().with_context(failed)?;
    let temporary =
        fs::create_dir_all(parent).and_then(|()| tempfile::Builder::new().suffix(PARTIAL).tempdir_in(parent));
    // Only its owner may read a temporary folder, so the real one is made within it.
    let temporary = temporary.with_context(failed)?;
    let folder = temporary.path().join("folder");
    fs::create_dir(&folder).with_context(failed)?;
    let result = fill(&folder)?;
    fs::rename(folder, &path).with_context(failed)?;
    Ok(result)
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
    let folder = path.parent().filter(|folder| !folder.is_empty()).unwrap_or(Path::new("."));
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
