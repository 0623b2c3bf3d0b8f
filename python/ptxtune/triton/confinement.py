"""Shuts a process in, so that nothing that it does from then on shows outside it."""

from __future__ import annotations

import ctypes
import errno
import mmap
import os
import platform
import struct

_MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# By their numbers on those two machines. They read files, manage memory, or use descriptors that are open already.
_ALLOWED = {
    "read": (0, 63), "write": (1, 64), "close": (3, 57), "pread64": (17, 67), "lseek": (8, 62), "fcntl": (72, 25),
    "stat": (4, None), "fstat": (5, 80), "lstat": (6, None), "newfstatat": (262, 79), "statx": (332, 291),
    "access": (21, None), "readlink": (89, None), "readlinkat": (267, 78), "getdents64": (217, 61), "getcwd": (79, 17),
    "mmap": (9, 222), "mprotect": (10, 226), "munmap": (11, 215), "mremap": (25, 216), "madvise": (28, 233),
    "brk": (12, 214), "futex": (202, 98), "sched_yield": (24, 124), "sched_getaffinity": (204, 123),
    "rt_sigaction": (13, 134), "rt_sigprocmask": (14, 135), "rt_sigreturn": (15, 139), "clock_gettime": (228, 113),
    "getpid": (39, 172), "gettid": (186, 178), "getuid": (102, 174), "uname": (63, 160), "getrandom": (318, 278),
    "exit": (60, 93), "exit_group": (231, 94),
}  # fmt: skip
_OPENAT = (257, 56)
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

# Of seccomp's filters: the instructions, the places in what they read, and their answers.
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER, _MACHINE, _THIRD_ARGUMENT = 0, 4, 32
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_NO_NEW_PRIVILEGES, _SET_SECCOMP, _BY_FILTER = 38, 22, 2


def is_possible() -> bool:
    return platform.machine() in _MACHINES


def _call(name: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*map(ctypes.c_ulong, arguments)) != 0:
        raise OSError(ctypes.get_errno(), name)


def _filter() -> list[tuple[int, int, int, int]]:
    """Each instruction has the numbers of those to skip if its test holds, and if not."""
    column = list(_MACHINES).index(platform.machine())
    allow, refuse = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _REFUSE)
    program = [
        (_LOAD, 0, 0, _MACHINE),
        (_IF_EQUAL, 1, 0, _MACHINES[platform.machine()]),
        refuse,
        (_LOAD, 0, 0, _NUMBER),
    ]
    for numbers in _ALLOWED.values():
        program += [] if (number := numbers[column]) is None else [(_IF_EQUAL, 0, 1, number), allow]
    opening = [(_IF_EQUAL, 0, 3, _OPENAT[column]), (_LOAD, 0, 0, _THIRD_ARGUMENT), (_IF_ANY_BIT, 1, 0, _WRITING)]
    return [*program, *opening, allow, refuse]


def shut_in() -> None:
    """Memory that it shares becomes read-only. It can write no file, signal no process and open no connection."""
    with open("/proc/self/maps", "rb") as lines:
        for addresses, access, *_ in [line.split() for line in lines]:
            start, stop = (int(address, 16) for address in addresses.split(b"-"))
            if b"w" in access and b"s" in access:
                _call("mprotect", start, stop - start, mmap.PROT_READ)
    program = _filter()
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("prctl", _SET_SECCOMP, _BY_FILTER, ctypes.addressof(header), 0, 0)
