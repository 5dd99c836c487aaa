"""The Fisher corpus's files: NIST SPHERE audio, and transcripts with a timed line for each utterance."""

import io
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from steerableplex.core.audio.files import read_audio
from steerableplex.core.audio.frames import Audio
from steerableplex.core.errors import InputError, ModelError
from steerableplex.evaluation.audio.span import Span

LONGEST_RECORDING_S = 3600

_SPHERE_HEADER_BYTES = 1024
_LINE = re.compile(r"(\d+(?:\.\d*)?)\s+(\d+(?:\.\d*)?)\s+([AB])\d?:(.*)")
_NOT_SPOKEN = re.compile(r"\[+[^\]]*\]+|<[^>]*>|\(\(|\)\)|[*~]")


class Transcribed(NamedTuple):
    channel: int
    span: Span
    text: str


def read_stereo(path: Path) -> Audio:
    """`[2, samples]` at 24 kHz."""
    try:
        with path.open("rb") as file:
            header = file.read(_SPHERE_HEADER_BYTES)
    except OSError as error:
        raise InputError(f"{error.strerror}.") from error
    packed = header.startswith(b"NIST_1A") and b"embedded-shorten" in header
    audio = read_audio(_unpacked(path) if packed else path, LONGEST_RECORDING_S).T
    if len(audio) != 2 or (audio[0] == audio[1]).all():
        raise InputError("it needs two different channels, with one speaker on each.")
    return audio.copy()


def _unpacked(path: Path) -> io.BytesIO:
    if not (program := shutil.which("sph2pipe")):
        raise ModelError(
            f"{path} is compressed with Shorten. Put LDC's sph2pipe, which unpacks it, on the PATH."
        )
    run = subprocess.run([program, "-p", "-f", "wav", path.absolute()], capture_output=True)
    if run.returncode:
        raise InputError(f"sph2pipe cannot read it: {run.stderr.decode(errors='replace').strip()}")
    return io.BytesIO(run.stdout)


def read_transcript(path: Path) -> list[Transcribed]:
    """Marks of noise, laughter and doubt are left out."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from error
    utterances = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        if not (parts := _LINE.fullmatch(line)) or float(parts[1]) > float(parts[2]):
            raise InputError(f'{path}:{number}: expected a line such as "3.76 5.54 A: hello there".')
        if text := " ".join(_NOT_SPOKEN.sub(" ", parts[4]).replace("_", " ").split()):
            utterances.append(Transcribed("AB".index(parts[3]), Span(float(parts[1]), float(parts[2])), text))
    return sorted(utterances, key=lambda said: said.span.start_s)
