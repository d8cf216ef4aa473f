"""Times imrad beside its peers. `cargo xtask bench` runs it; docs/performance.md has the method."""
