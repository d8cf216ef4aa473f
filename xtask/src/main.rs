//! The project's chores. Each installs the tools that it needs.

mod check;
mod tools;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use tools::Tools;

const USAGE: &str = "\
cargo xtask serve [OPTION…]   build the page and serve it; the options go to `trunk serve`
cargo xtask site              build the page into dist/
cargo xtask lint              check formats, lints and types
cargo xtask test [--full]     lint, then test; --full adds the slow tests and those that download models
cargo xtask bench FILE [ROW…] time imrad beside its peers on the abstracts in FILE";

fn main() -> Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let tools = Tools::new()?;
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["serve", ref options @ ..] => Ok(tools.trunk()?.cmd("trunk").arg("serve").args(options).run()?),
        ["site"] => site(&tools),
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
fn with_product(tools: &Tools) -> Result<Shell> {
    site(tools)?;
    let shell = tools.node()?;
    cmd!(shell, "cargo build --release --locked").run()?;
    let target = shell.current_dir().join(shell.var("CARGO_TARGET_DIR").unwrap_or("target".into()));
    shell.set_var("IMRAD", target.join("release/imrad"));
    shell.set_var("CHROMIUM", tools.chromium()?);
    Ok(shell)
}

fn bench(tools: &Tools, file: &str, rows: &[&str]) -> Result<()> {
    let (file, python, work) = (std::path::absolute(file)?, tools.python("peers")?, tools.cache.join("bench"));
    let shell = with_product(tools)?;
    Ok(cmd!(shell, "{python} -m bench {file} {work} {rows...}").run()?)
}
