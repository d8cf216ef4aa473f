//! Lints and tests.

use anyhow::Result;
use xshell::cmd;

use crate::Profile;
use crate::tools::{ARM, Tools, WASM};

pub fn lint(tools: &Tools) -> Result<()> {
    let shell = tools.shell()?;
    let deny = ["--locked", "--all-targets", "--", "--deny", "warnings"];
    cmd!(shell, "cargo fmt --all --check").run()?;
    let only_wasm = ["imrad-page", "imrad-engine", "imrad-library", "imrad-worker"];
    let native = only_wasm.iter().flat_map(|package| ["--exclude", package]);
    cmd!(shell, "cargo clippy --workspace {native...} {deny...}").run()?;
    let wasm = tools.wasm()?;
    let web = &Vec::from_iter(only_wasm.iter().chain(&["imrad-kernels"]).flat_map(|package| ["-p", package]));
    for features in ["", "imrad-engine/relaxed-simd,imrad-engine/webgpu"] {
        cmd!(wasm, "cargo clippy --target {WASM} --profile wasm-gpu {web...} --features {features} {deny...}").run()?;
    }

    let deny = tools.cargo_deny()?;
    cmd!(deny, "cargo-deny --locked check bans licenses sources").run()?;

    let node = tools.node()?;
    cmd!(node, "npx eslint --max-warnings 0").run()?;
    for project in ["bench", "web/offline", "web/page", "web/worker"] {
        cmd!(node, "npx tsc --project {project}").run()?;
    }

    let python = tools.python("lint")?;
    cmd!(shell, "{python} -m ruff format --check").run()?;
    cmd!(shell, "{python} -m ruff check").run()?;
    Ok(cmd!(shell, "{python} -m mypy").run()?)
}

pub fn test(tools: &Tools) -> Result<()> {
    let shell = tools.shell()?;
    cmd!(shell, "cargo test --locked").run()?;
    for level in ["portable"].into_iter().chain(cfg!(target_arch = "x86_64").then_some("avx2")) {
        cmd!(shell, "cargo test --locked --test kernels --test ops").env("IMRAD_SIMD", level).run()?;
    }

    tools.chromium()?;
    let wasm = tools.wasm_bindgen()?;
    for features in ["", "relaxed-simd"] {
        cmd!(
            wasm,
            "cargo test --locked --target {WASM} --profile wasm -p imrad-kernels --test kernels --features {features}"
        )
        .run()?;
    }

    let product = crate::with_product(tools, Profile::Dev)?;
    product.set_var("FIREFOX", tools.firefox()?);
    let files =
        product.read_dir("tests/browser")?.into_iter().filter(|file| file.to_string_lossy().ends_with(".test.js"));
    Ok(cmd!(product, "node --test --test-concurrency=1 {files...}").run()?)
}

pub fn slow_tests(tools: &Tools) -> Result<()> {
    let arm = tools.arm()?;
    cmd!(arm, "cargo clippy --locked --target {ARM} -p imrad-kernels --all-targets -- --deny warnings").run()?;
    // With and without the 8-bit dot product.
    for cpu in ["neoverse-n1", "cortex-a72"] {
        cmd!(arm, "cargo test --release --locked --target {ARM} -p imrad-kernels --test kernels")
            .env("QEMU_CPU", cpu)
            .run()?;
    }

    let (shell, python, reference) = (tools.vulkan()?, tools.python("peers")?, tools.cache.join("minilm-reference"));
    cmd!(shell, "{python} tests/parity/reference.py sentence-transformers/all-MiniLM-L6-v2 {reference}").run()?;
    let ignored = cmd!(shell, "cargo test --locked --tests -- --ignored");
    ignored.env("IMRAD_MINILM_REFERENCE", reference).env("IMRAD_PYTHON", python).run()?;

    let shell = tools.mpi()?;
    cmd!(shell, "cargo test --locked --features imrad/mpi --test cli mpi::").run()?;
    // This variable keeps CUDA's build script from downloading LLVM, which checking does not need.
    // Cargo.lock holds llvm-sys at 231.0.0: 231.0.6 hides functions that pliron-llvm imports.
    let features = "imrad/mpi,imrad/cuda,imrad/vulkan";
    let check = cmd!(shell, "cargo clippy --locked --all-targets --features {features} -- --deny warnings");
    Ok(check.env("DOCS_RS", "1").run()?)
}
