//! The `imrad` binary, as a user runs it.

mod check;
mod entities;
mod exports;
mod formats;
mod label;
#[cfg(feature = "mpi")]
mod mpi;
mod pretraining;
mod recipes;
mod server;
mod shrinking;
mod train;
mod training_loop;

use std::path::{Path, PathBuf};
use std::process::Output;

use assert_cmd::Command;
use serde_json::Value;

fn fixture(name: &str) -> String {
    // Read at run time, since a build cache may serve checkouts in several places.
    format!("{}/../../tests/fixtures/{name}", std::env::var("CARGO_MANIFEST_DIR").unwrap())
}

/// An empty working folder.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// `arguments` are split at spaces.
    fn command(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_imrad"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        // The same bits are expected of each run, which a machine's GPU would not give.
        if ["train", "sweep"].iter().any(|verb| arguments.starts_with(verb)) && !arguments.contains("--device") {
            command.arg("--device=cpu");
        }
        command
    }

    fn run(&self, arguments: &str, input: &str) -> Output {
        Command::from_std(self.command(arguments)).write_stdin(input).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    fn ok(&self, arguments: &str, input: &str) -> String {
        let output = self.run(arguments, input);
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, arguments: &str, message: &str) {
        fails(&mut self.command(arguments), message);
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    fn metrics(&self, run: &str) -> Vec<Value> {
        json_lines(str::from_utf8(&self.read(&format!("{run}/metrics.jsonl"))).unwrap())
    }
}

#[track_caller]
fn succeeds(command: &mut std::process::Command) {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

#[track_caller]
fn fails(command: &mut std::process::Command, message: &str) {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && said.contains(message), "{command:?}: {said}");
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// One field of each sentence of a record.
fn column<'a>(record: &'a Value, key: &str) -> Vec<&'a Value> {
    record["sentences"].as_array().unwrap().iter().map(|sentence| &sentence[key]).collect()
}
