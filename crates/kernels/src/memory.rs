/// Has the allocator keep the memory that is freed, for a program whose work is this crate's.
///
/// glibc would hand each large activation back to the system, and then fault its pages in again.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 32 << 20), (libc::M_TRIM_THRESHOLD, 256 << 20)] {
        // SAFETY: the call only sets a threshold, under the allocator's own lock.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

#[cfg(not(target_family = "wasm"))]
pub use memmap2::Mmap;

/// The bytes of a file that is only ever replaced whole, and never written in place.
#[cfg(not(target_family = "wasm"))]
pub fn map_file(file: &std::fs::File) -> std::io::Result<Mmap> {
    // SAFETY: a file that is replaced leaves the mapped one as it was.
    unsafe { Mmap::map(file) }
}
