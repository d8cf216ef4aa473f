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
