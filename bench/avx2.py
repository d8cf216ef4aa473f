"""Hides AVX-512 and VNNI from a library that has no setting for that. Linux on x86-64 only."""

import ctypes
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import PROT_EXEC, PROT_READ, PROT_WRITE, mmap

ARCH_PRCTL, ARCH_SET_CPUID, SA_SIGINFO = 158, 0x1012, 4
# Places in a `ucontext_t`, in words.
RBX, RDX, RAX, RCX, RIP = 16, 17, 18, 19, 21
# cpuid(leaf, subleaf, out): runs the instruction and stores eax, ebx, ecx and edx.
CPUID = bytes.fromhex("53 4989d0 89f8 89f1 0fa2 418900 41895804 41894808 4189500c 5b c3")
# The bits to clear in those four, for each subleaf of leaf 7.
HIDDEN = {0: (0, 0xDC230000, 0x5842, 0x03C0010C), 1: (0x30, 0, 0, 0x80030)}


@contextmanager
def only_avx2() -> Iterator[None]:
    """Makes the CPUID instruction fault on this thread, and answers it with those features cleared."""
    libc = ctypes.CDLL(None)
    code = mmap(-1, len(CPUID), prot=PROT_READ | PROT_WRITE | PROT_EXEC)
    code.write(CPUID)
    cpuid = ctypes.CFUNCTYPE(None, ctypes.c_uint32, ctypes.c_uint32, ctypes.c_void_p)(
        ctypes.addressof(ctypes.c_char.from_buffer(code))
    )

    def answer(_signal: int, _info: int, context: int) -> None:
        registers = (ctypes.c_uint64 * (RIP + 1)).from_address(context)
        if ctypes.string_at(registers[RIP], 2) != b"\x0f\xa2":
            libc.abort()
        leaf, subleaf, values = (
            registers[RAX] & 0xFFFFFFFF,
            registers[RCX] & 0xFFFFFFFF,
            (ctypes.c_uint32 * 4)(),
        )
        libc.syscall(ARCH_PRCTL, ARCH_SET_CPUID, 1)
        cpuid(leaf, subleaf, values)
        libc.syscall(ARCH_PRCTL, ARCH_SET_CPUID, 0)
        hidden = HIDDEN.get(subleaf if leaf == 7 else -1, (0, 0, 0, 0))
        for register, value, mask in zip((RAX, RBX, RCX, RDX), values, hidden, strict=True):
            registers[register] = value & ~mask
        registers[RIP] += 2

    handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(answer)
    # A `struct sigaction`: the handler, a mask of 16 words, the flags and the restorer.
    action = (ctypes.c_uint64 * 19)(ctypes.cast(handler, ctypes.c_void_p).value or 0, *[0] * 16, SA_SIGINFO)
    libc.sigaction(signal.SIGSEGV, action, None)
    if libc.syscall(ARCH_PRCTL, ARCH_SET_CPUID, 0) != 0:
        raise OSError("this CPU or kernel cannot hide its features")
    try:
        yield
    finally:
        libc.syscall(ARCH_PRCTL, ARCH_SET_CPUID, 1)
        signal.signal(signal.SIGSEGV, signal.SIG_DFL)


def can_force() -> bool:
    with open("/proc/cpuinfo") as info:
        return {"avx2", "cpuid_fault"} <= set(info.read().split())
