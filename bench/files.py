#!/usr/bin/env python3
"""Times whole processes on files in memory: qcrypt, age, GnuPG and cat from the PATH, in turn.

Prints rows for bench/report.py: work, peer, both medians in microseconds, and their ratio.
"""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

SIZES = {"1 GiB": (1 << 30, 7), "1 KiB": (1 << 10, 101)}
GPG = "gpg --homedir gnupg --batch --quiet --trust-model always"

# The work, our command, the peer and its command.
Pair = tuple[str, str, str, str]


@dataclass
class Tool:
    """Commands that take the input's path as one more argument, and write to stdout."""

    name: str
    encrypt: str
    decrypt: str


def output(command: str) -> str:
    return subprocess.run(command.split(), check=True, capture_output=True, text=True).stdout


def seconds(command: str, destination: str = os.devnull) -> float:
    with open(destination, "wb") as sink:
        start = time.perf_counter()
        subprocess.run(command.split(), check=True, stdout=sink)
        return time.perf_counter() - start


def evict(program: str) -> None:
    """Has the program read from the disk again, as after a restart.

    Otherwise its time to start depends on whether a linker, a copy or an archive last wrote it.
    """
    with open(shutil.which(program) or program, "rb") as file:
        os.fsync(file)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def make_keys() -> list[Tool]:
    """Each tool gets a post-quantum key, and qcrypt its default one."""
    output("qcrypt keygen -o q.key")
    output("age-keygen -pq -o age.key")
    Path("age.pub").write_text(output("age-keygen -y age.key"))
    Path("gnupg").mkdir(mode=0o700)
    unprotected = [*GPG.split(), "--pinentry-mode", "loopback", "--passphrase", ""]
    subprocess.run([*unprotected, "--quick-generate-key", "bench", "pqc"], check=True)
    gpg_version = output("gpg --version").split()[2]
    return [
        Tool("qcrypt", "qcrypt encrypt -r q.pub", "qcrypt decrypt -i q.key"),
        Tool("age", "age -R age.pub", "age -d -i age.key"),
        Tool(f"GnuPG {gpg_version}", f"{GPG} --force-ocb -z0 -r bench -o - -e", f"{GPG} -d"),
    ]


def compare(pairs: list[Pair], rounds: int) -> None:
    """All the commands take turns."""
    commands = list(dict.fromkeys(command for pair in pairs for command in pair[1::2]))
    samples = [[seconds(command) for command in commands] for _ in range(rounds)]
    micros = {command: statistics.median(times) * 1e6 for command, *times in zip(commands, *samples)}
    for work, our_command, peer, peer_command in pairs:
        ours, theirs = micros[our_command], micros[peer_command]
        print(f"| {work} | {peer} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


def against(work: str, commands: list[str], tools: list[Tool], armored: str | None) -> list[Pair]:
    """The rows for one direction. `commands` are those of `tools`; `armored` is qcrypt's with armor."""
    ours = commands[0]
    pairs = [(work, ours, tool.name, command) for tool, command in zip(tools[1:], commands[1:])]
    if armored:
        pairs += [
            (work, ours, "`cat`", "cat plain"),
            (f"{work}, one thread", f"{ours} --threads 1", tools[-1].name, commands[-1]),
            (f"{work}, armored", armored, "qcrypt, binary", ours),
        ]
    return pairs


def peak_memory(gibibytes: int, flags: str = "") -> None:
    """The resident size of both ends of a pipeline, as GNU time gives it."""
    script = f"""head -c {gibibytes}G /dev/zero |
        command time -f %M -o encrypt.kib qcrypt encrypt {flags} -r q.pub |
        command time -f %M -o decrypt.kib qcrypt decrypt -i q.key >/dev/null"""
    subprocess.run(["bash", "-o", "pipefail", "-c", script], check=True)
    encrypt, decrypt = (int(Path(f"{end}.kib").read_text()) / 1024 for end in ("encrypt", "decrypt"))
    work = f"{gibibytes} GiB{' with armor' if flags else ''}"
    print(f"At {work}, peak memory is {encrypt:.1f} MiB to encrypt and {decrypt:.1f} to decrypt.")


def measure() -> None:
    for program in ("qcrypt", "age", "gpg"):
        evict(program)
    tools = make_keys()
    qcrypt = tools[0]
    for size, (length, rounds) in SIZES.items():
        seconds(f"head -c {length} /dev/urandom", "plain")
        is_large = length > 1 << 20
        encrypt = [f"{tool.encrypt} plain" for tool in tools]
        armor = f"{qcrypt.encrypt} -a plain"
        compare(against(f"{size}, encrypt", encrypt, tools, armor if is_large else None), rounds)
        for number, command in enumerate([*encrypt, armor]):
            seconds(command, f"sealed{number}")
        decrypt = [f"{tool.decrypt} sealed{number}" for number, tool in enumerate(tools)]
        dearmor = f"{qcrypt.decrypt} sealed{len(tools)}"
        compare(against(f"{size}, decrypt", decrypt, tools, dearmor if is_large else None), rounds)
    peak_memory(1, "--armor")
    peak_memory(10)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        os.chdir(scratch)
        try:
            measure()
        finally:
            subprocess.run(["gpgconf", "--homedir", "gnupg", "--kill", "all"], check=False)
