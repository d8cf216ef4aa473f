//! The `imrad` command. Each verb parses its options, calls the libraries and prints.

mod check;
mod eval;
mod label;
mod machine;
mod models;
mod ordered;
mod quantize;
mod sweep;
mod teach;
mod train;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

/// Shows what each sentence of a scientific abstract is for.
#[derive(Parser)]
#[command(version)]
enum Verb {
    Label(label::Options),
    Train(train::Options),
    Sweep(sweep::Options),
    Teach(teach::Options),
    Check(check::Options),
    Eval(eval::Options),
    Quantize(quantize::Options),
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
        Verb::Quantize(options) => options.run(),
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
