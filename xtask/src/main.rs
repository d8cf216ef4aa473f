//! The project's chores. Each installs the tools that it needs.

mod archive;
mod check;
mod site;
mod tools;

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use tools::Tools;

const USAGE: &str = "\
cargo xtask serve [OPTION…]   build the page and serve it; the options go to `trunk serve`
cargo xtask site              build the page into dist/
cargo xtask archive           build the command, and pack it into release/
cargo xtask lint              check formats, lints and types
cargo xtask test [--full]     lint, then test; --full adds the slow tests and those that download models
cargo xtask bench FILE [ROW…] time imrad beside its peers on the abstracts in FILE
cargo xtask bench-korean DATA the same for the steps of pre-training, on the Korean files in DATA
cargo xtask korean DATA OUT   pre-train and fine-tune on those files, and print the table of scores";

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let tools = Tools::new()?;
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["serve", ref options @ ..] => Ok(tools.trunk()?.cmd("trunk").arg("serve").args(options).run()?),
        ["site"] => site(&tools),
        // Trunk calls this.
        ["finish-site"] => {
            site::finish(std::env::var("TRUNK_STAGING_DIR").context("only trunk can finish a site")?.as_ref())
        }
        ["archive"] => archive::archive(&tools),
        ["korean", data, out] => {
            study(&tools, tools.python("experiments")?, "experiments.korean", [data.into(), out.into()])
        }
        ["bench-korean", data] => {
            study(&tools, tools.python_with_kss()?, "bench.korean", [data.into(), tools.cache.join("bench")])
        }
        ["lint"] => check::lint(&tools),
        ["test"] => check::lint(&tools).and_then(|()| check::test(&tools)),
        ["test", "--full"] => {
            check::lint(&tools).and_then(|()| check::test(&tools)).and_then(|()| check::slow_tests(&tools))
        }
        ["bench", file, ref rows @ ..] => bench(&tools, file, rows),
        _ => bail!("usage:\n{USAGE}"),
    }
}

fn site(tools: &Tools) -> Result<()> {
    let shell = tools.trunk()?;
    Ok(cmd!(shell, "trunk build --locked").run()?)
}

/// A shell in which the site and the binary are built, and a browser can drive them.
fn with_product(tools: &Tools, profile: Profile) -> Result<Shell> {
    site(tools)?;
    let shell = tools.node()?;
    shell.set_var("IMRAD", build_imrad(&shell, profile)?);
    shell.set_var("CHROMIUM", tools.chromium()?);
    Ok(shell)
}

enum Profile {
    Dev,
    Release,
}

fn build_imrad(shell: &Shell, profile: Profile) -> Result<PathBuf> {
    let (name, folder) = match profile {
        Profile::Dev => ("dev", "debug"),
        Profile::Release => ("release", "release"),
    };
    cmd!(shell, "cargo build --profile {name} --locked").run()?;
    let target = shell.current_dir().join(shell.var("CARGO_TARGET_DIR").unwrap_or("target".into()));
    Ok(target.join(folder).join("imrad").with_extension(std::env::consts::EXE_EXTENSION))
}

/// Runs a Python module that drives the command, on a folder of data and one for its work.
fn study(tools: &Tools, python: PathBuf, module: &str, [data, work]: [PathBuf; 2]) -> Result<()> {
    let (shell, data, work) = (tools.shell()?, std::path::absolute(data)?, std::path::absolute(work)?);
    Ok(cmd!(shell, "{python} -m {module} {data} {work}").env("IMRAD", build_imrad(&shell, Profile::Release)?).run()?)
}

fn bench(tools: &Tools, file: &str, rows: &[&str]) -> Result<()> {
    let (file, python, work) = (std::path::absolute(file)?, tools.python("peers")?, tools.cache.join("bench"));
    let shell = with_product(tools, Profile::Release)?;
    if rows.contains(&"gpu") {
        // Its bf16 rows need SPIR-V. This replaces the binary that `IMRAD` names.
        cmd!(shell, "cargo build --release --locked --features imrad/vulkan").run()?;
    }
    Ok(cmd!(shell, "{python} -m bench {file} {work} {rows...}").run()?)
}
