//! The `imrad` command. Each verb parses its options, calls the libraries and prints.

mod check;
mod corpus;
mod eval;
mod export;
mod input;
mod label;
mod machine;
mod models;
mod pack;
mod predict;
mod quantize;
mod sweep;
mod teach;
mod train;
mod vocab;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// Shows what each sentence of a scientific abstract is for.
#[derive(Parser)]
#[command(name = "imrad", version)]
enum Verb {
    Label(label::Options),
    Train(train::Options),
    Sweep(sweep::Options),
    Teach(teach::Options),
    Check(check::Options),
    Eval(eval::Options),
    Predict(predict::Options),
    Quantize(quantize::Options),
    Export(export::Options),
    Corpus(corpus::Options),
    Vocab(vocab::Options),
    Pack(pack::Options),
    /// Print the script that completes imrad's commands in a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    imrad_model::keep_freed_memory();
    let result = match Verb::parse() {
        Verb::Label(options) => options.run(),
        Verb::Train(options) => options.run(),
        Verb::Sweep(options) => options.run(),
        Verb::Teach(options) => options.run(),
        Verb::Check(options) => options.run(),
        Verb::Eval(options) => options.run(),
        Verb::Predict(options) => options.run(),
        Verb::Quantize(options) => options.run(),
        Verb::Export(options) => options.run(),
        Verb::Corpus(options) => options.run(),
        Verb::Vocab(options) => options.run(),
        Verb::Pack(options) => options.run(),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Verb::command(), "imrad", &mut script);
            std::io::stdout().write_all(&script).map_err(Into::into)
        }
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // `imrad label … | head` has had all that it wants.
        Err(error)
            if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
