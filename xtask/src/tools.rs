//! Finds each tool, or installs it: into the cache folder where possible, or else through apt.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

pub const WASM: &str = "wasm32-unknown-unknown";
pub const ARM: &str = "aarch64-unknown-linux-gnu";

pub struct Tools {
    /// `IMRAD_CACHE`, or `imrad` in the user's cache folder.
    pub cache: PathBuf,
}

impl Tools {
    pub fn new() -> Result<Self> {
        let user_cache =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or(env::home_dir().map(|home| home.join(".cache")));
        let cache = env::var_os("IMRAD_CACHE").map(PathBuf::from).or(user_cache.map(|cache| cache.join("imrad")));
        Ok(Self { cache: std::path::absolute(cache.context("set IMRAD_CACHE to a folder for tools")?)? })
    }

    /// A shell at the root of the project, which sees the programs installed here.
    pub fn shell(&self) -> Result<Shell> {
        let shell = Shell::new()?;
        shell
            .change_dir(Path::new(&env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?).join(".."));
        add_to_path(&shell, &self.cache.join("bin"))?;
        Ok(shell)
    }

    pub fn wasm(&self) -> Result<Shell> {
        self.with_target(WASM)
    }

    pub fn wasm_bindgen(&self) -> Result<Shell> {
        let shell = self.wasm()?;
        let id = cmd!(shell, "cargo pkgid wasm-bindgen").read()?;
        let version = id.rsplit('@').next().context("wasm-bindgen has no version")?;
        if !cmd!(shell, "wasm-bindgen --version").quiet().read().is_ok_and(|found| found.ends_with(version)) {
            self.cargo_install("wasm-bindgen-cli", version)?;
        }
        Ok(shell)
    }

    pub fn trunk(&self) -> Result<Shell> {
        const VERSION: &str = "0.21.14";
        let shell = self.wasm_bindgen()?;
        if !runs(&shell, "trunk") && self.conda(&shell, "trunk", VERSION).is_err() {
            self.cargo_install("trunk", VERSION)?;
        }
        Ok(shell)
    }

    pub fn cargo_deny(&self) -> Result<Shell> {
        const VERSION: &str = "0.19.0";
        let shell = self.shell()?;
        if !runs(&shell, "cargo-deny") && self.conda(&shell, "cargo-deny", VERSION).is_err() {
            self.cargo_install("cargo-deny", VERSION)?;
        }
        Ok(shell)
    }

    /// Builds for Arm, and runs what it builds under QEMU.
    pub fn arm(&self) -> Result<Shell> {
        let shell = self.with_target(ARM)?;
        if !runs(&shell, "qemu-aarch64") || !runs(&shell, "aarch64-linux-gnu-gcc") {
            apt(&shell, &["qemu-user", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"])?;
        }
        shell.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
        shell.set_var("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu");
        Ok(shell)
    }

    /// Has a Vulkan device: Mesa's software one, if there is no other.
    pub fn vulkan(&self) -> Result<Shell> {
        let shell = self.shell()?;
        if cfg!(target_os = "linux") && !shell.path_exists("/usr/share/vulkan/icd.d") {
            apt(&shell, &["mesa-vulkan-drivers", "libvulkan1"])?;
        }
        Ok(shell)
    }

    /// Has Open MPI, and what its Rust bindings need.
    pub fn mpi(&self) -> Result<Shell> {
        let shell = self.shell()?;
        if !runs(&shell, "mpicc") || !runs(&shell, "mpirun") {
            apt(&shell, &["openmpi-bin", "libopenmpi-dev", "libclang-dev", "procps"])?;
        }
        Ok(shell)
    }

    /// Has Node.js and the packages of package.json.
    pub fn node(&self) -> Result<Shell> {
        let shell = self.shell()?;
        if !runs(&shell, "npm") {
            self.conda(&shell, "nodejs", "26").context("install Node.js 26 or later")?;
        }
        let modified = |file| shell.current_dir().join(file).metadata().and_then(|file| file.modified()).ok();
        if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
            cmd!(shell, "npm ci --no-audit --no-fund").run()?;
        }
        Ok(shell)
    }

    /// A Python with the packages of one dependency group in pyproject.toml.
    pub fn python(&self, group: &str) -> Result<PathBuf> {
        let (shell, folder) = (self.shell()?, self.cache.join("venv"));
        let python = folder.join("bin/python");
        if !python.exists() {
            cmd!(shell, "python3 -m venv {folder}").run().context("install Python 3.11 or later, with venv")?;
        }
        cmd!(shell, "{python} -m pip install --quiet pip>=25.1").quiet().run()?;
        cmd!(shell, "{python} -m pip install --quiet --group {group}").run()?;
        Ok(python)
    }

    pub fn python_with_kss(&self) -> Result<PathBuf> {
        let (shell, python) = (self.shell()?, self.python("peers").and_then(|_| self.python("build-kss"))?);
        cmd!(shell, "{python} -m pip install --quiet --no-build-isolation --no-cache-dir --group korean-peers")
            .run()?;
        Ok(python)
    }

    /// The path of a Chromium that has a driver: `CHROMIUM`, or the one on the path.
    pub fn chromium(&self) -> Result<PathBuf> {
        let shell = self.shell()?;
        let find = || {
            env::var_os("CHROMIUM")
                .map(PathBuf::from)
                .or_else(|| on_path("chromium"))
                .or_else(|| on_path("google-chrome"))
        };
        if find().is_none() || !runs(&shell, "chromedriver") {
            apt(&shell, &["chromium", "chromium-driver"])?;
        }
        find().context("set CHROMIUM to the browser's path")
    }

    /// `FIREFOX`, or the one on the path.
    pub fn firefox(&self) -> Result<PathBuf> {
        let find = || {
            env::var_os("FIREFOX").map(PathBuf::from).or_else(|| on_path("firefox-esr")).or_else(|| on_path("firefox"))
        };
        if find().is_none() {
            apt(&self.shell()?, &["firefox-esr"])?;
        }
        find().context("set FIREFOX to the browser's path")
    }

    /// A shell whose Rust builds for `target`.
    fn with_target(&self, target: &str) -> Result<Shell> {
        let shell = self.shell()?;
        if !shell.path_exists(cmd!(shell, "rustc --print target-libdir --target {target}").quiet().read()?) {
            cmd!(shell, "rustup target add {target}").run().with_context(|| format!("install Rust's {target}"))?;
        }
        Ok(shell)
    }

    /// Puts conda-forge's package on the shell's path.
    fn conda(&self, shell: &Shell, name: &str, version: &str) -> Result<()> {
        let folder = self.cache.join(name);
        if !folder.join("bin").exists() {
            cmd!(shell, "micromamba create --quiet --yes --prefix {folder} --override-channels --channel conda-forge {name}={version}").run()?;
        }
        add_to_path(shell, &folder.join("bin"))
    }

    fn cargo_install(&self, name: &str, version: &str) -> Result<()> {
        let (shell, root) = (self.shell()?, &self.cache);
        Ok(cmd!(shell, "cargo install --locked --force --root {root} {name}@{version}").run()?)
    }
}

fn add_to_path(shell: &Shell, folder: &Path) -> Result<()> {
    let path = shell.var_os("PATH").unwrap_or_default();
    shell.set_var("PATH", env::join_paths([folder.into()].into_iter().chain(env::split_paths(&path)))?);
    Ok(())
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

fn runs(shell: &Shell, program: &str) -> bool {
    cmd!(shell, "{program} --version").quiet().ignore_stdout().ignore_stderr().run().is_ok()
}

fn apt(shell: &Shell, packages: &[&str]) -> Result<()> {
    ensure!(runs(shell, "apt-get"), "install what Debian calls {}, then try again", packages.join(" and "));
    let sudo = if cmd!(shell, "id -u").read()? == "0" { "env" } else { "sudo" };
    cmd!(shell, "{sudo} apt-get update --quiet").run()?;
    Ok(cmd!(
        shell,
        "{sudo} DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends {packages...}"
    )
    .run()?)
}
