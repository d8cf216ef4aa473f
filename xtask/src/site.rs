//! Finishes what trunk built: versions for the files, a content security policy, and the service worker.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

/// What the page may load and reach. `SCRIPTS` stands for the hashes of its inline scripts.
const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval' SCRIPTS; connect-src 'self'; \
    worker-src 'self' blob:; style-src 'unsafe-inline'; img-src 'self'; base-uri 'none'; form-action 'none'";
/// Kept for use offline only once a visitor has used them.
const OPTIONAL: [&str; 2] = ["engines/webgpu", "models/entities"];

pub fn finish(site: &Path) -> Result<()> {
    let mut hashes = BTreeMap::new();
    for folder in ["", "engines/", "models/"] {
        for file in fs::read_dir(site.join(folder))?.flatten().filter(|file| file.path().is_file()) {
            hashes.insert(format!("{folder}{}", file.file_name().display()), hash(&fs::read(file.path())?));
        }
    }
    hashes.retain(|path, _| !["index.html", "service-worker.js"].contains(&path.as_str()));
    // The engines' files fit only one another, and trunk has put a hash in the name of each file at the top.
    let group = |path: &str| if path.starts_with("engines/") { "engines/".into() } else { path.to_string() };
    let mut versions = BTreeMap::<String, String>::new();
    for (path, hash) in hashes.iter().filter(|(path, _)| path.contains('/')) {
        let joined = versions.entry(group(path)).or_default();
        *joined = version(format!("{joined}{hash}").as_bytes());
    }

    let page = fill(&fs::read_to_string(site.join("index.html"))?, "{/* versions */}", &json!(versions).to_string())?;
    // A parser turns each line end into a line feed before a script is hashed.
    let page = page.replace("\r\n", "\n");
    let scripts =
        page.split("<script").skip(1).filter_map(|rest| Some(rest.split_once('>')?.1.split_once("</script>")?.0));
    let scripts = Vec::from_iter(scripts.map(|script| format!("'sha256-{}'", hash(script.as_bytes()))));
    let policy = POLICY.replace("SCRIPTS", &scripts.join(" "));
    let page = fill(
        &page,
        "<!-- policy -->",
        &format!(r#"<meta http-equiv="Content-Security-Policy" content="{policy}" />"#),
    )?;
    fs::write(site.join("index.html"), &page)?;

    let mut files = vec![json!([format!("./?v={}", version(page.as_bytes())), hash(page.as_bytes()), true])];
    for (path, hash) in &hashes {
        let address = versions.get(&group(path)).map_or(path.clone(), |version| format!("{path}?v={version}"));
        files.push(json!([address, hash, !OPTIONAL.iter().any(|start| path.starts_with(start))]));
    }
    let worker = fill(include_str!("../../web/offline/service-worker.js"), "[/* files */]", &json!(files).to_string())?;
    Ok(fs::write(site.join("service-worker.js"), worker)?)
}

fn fill(text: &str, place: &str, value: &str) -> Result<String> {
    let (before, after) = text.split_once(place).with_context(|| format!("the site has no `{place}` to fill in"))?;
    Ok([before, value, after].concat())
}

fn hash(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(Sha256::digest(bytes))
}

fn version(bytes: &[u8]) -> String {
    Sha256::digest(bytes)[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}
