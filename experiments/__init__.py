"""Studies that run many imrad commands. Each is one `cargo xtask` command."""
