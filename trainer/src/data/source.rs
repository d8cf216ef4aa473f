//! Where a recipe's data is: in a file, or on the web under a hash.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::files;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a path, or { url = \"…\", git_hash = \"…\" }")]
pub enum Source {
    File(PathBuf),
    /// `git_hash` is what `git hash-object` prints for the file.
    Download {
        url: String,
        git_hash: String,
    },
}

impl Source {
    pub(crate) fn file_mut(&mut self) -> Option<&mut PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The file, after downloading it if it is not in the cache.
    pub fn fetch(&self) -> Result<PathBuf> {
        match self {
            Self::File(path) => Ok(path.clone()),
            Self::Download { url, git_hash } => {
                download(url, &git_hash.to_lowercase()).with_context(|| format!("cannot download {url}"))
            }
        }
    }
}

fn download(url: &str, expected: &str) -> Result<PathBuf> {
    ensure!(
        expected.len() == 40 && expected.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "`git_hash` must be 40 hex digits"
    );
    let folder = files::cache()?.join("data");
    let path = folder.join(expected);
    if is_whole(&path, expected) {
        return Ok(path);
    }
    eprintln!("Downloading {url}");
    let client = reqwest::Client::builder().read_timeout(std::time::Duration::from_secs(60)).build()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let bytes = runtime.block_on(async { client.get(url).send().await?.error_for_status()?.bytes().await })?;
    let found = git_hash(&bytes);
    ensure!(found == expected, "it is not the file that the recipe names: its hash is {found}, not {expected}");
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    files::replace(&path, |out| Ok(out.write_all(&bytes)?))?;
    Ok(path)
}

fn is_whole(path: &Path, expected: &str) -> bool {
    std::fs::read(path).is_ok_and(|bytes| git_hash(&bytes) == expected)
}

fn git_hash(bytes: &[u8]) -> String {
    let mut hasher = sha1_smol::Sha1::from(format!("blob {}\0", bytes.len()));
    hasher.update(bytes);
    hasher.digest().to_string()
}
