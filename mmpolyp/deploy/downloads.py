"""The download cache. A file is in it whole and with its hash, or not at all."""

import hashlib
import os
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.request import Request, urlopen

from filelock import FileLock

from mmpolyp.console import notify, progress
from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

_TIMEOUT, _CHUNK, _MAX_INDEX_BYTES = 30, 1 << 16, 1 << 22


def is_url(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mmpolyp")
    return Path(os.environ.get("MMPOLYP_CACHE") or default)


def _has_hash(path: Path, sha256: str) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256


def check_file(path: Path, sha256: str, source: str) -> None:
    if not _has_hash(path, sha256):
        fault = "is damaged, or is not the file that its zoo lists: its SHA-256 differs" if path.exists() else "is gone"
        raise UserError(f"{source} {fault}.")


def fetch_index(url: str) -> bytes:
    """The last copy serves while the host is out of reach."""
    copy = cache_folder() / f"{hashlib.sha256(url.encode()).hexdigest()}.yml"
    try:
        with urlopen(url, timeout=_TIMEOUT) as response:
            content = response.read(_MAX_INDEX_BYTES)
            if response.length:
                raise HTTPException("it is cut short, or over 4 MB")
    except (OSError, HTTPException) as error:
        if not copy.is_file():
            raise UserError(f"{url} cannot be fetched ({error}). MMPOLYP_ZOO may name a copy of the zoo.") from None
        notify(f"{url} is out of reach, so its last copy is used.")
        return copy.read_bytes()
    write_whole(copy, content)
    return content


def fetch_file(url: str, sha256: str, size: int) -> Path:
    """An interrupted download goes on from where it stopped."""
    path = cache_folder() / f"{sha256}.safetensors"
    partial = path.with_suffix(".partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if _has_hash(path, sha256):
            return path
        path.unlink(missing_ok=True)
        notify(f"Downloading {url}")
        try:
            _append_rest(url, partial, size)
        except (OSError, HTTPException) as error:
            raise UserError(f"The download of {url} stopped ({error}). Run the command again to go on.") from None
        try:
            check_file(partial, sha256, url)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return path


def _append_rest(url: str, partial: Path, size: int) -> None:
    done = partial.stat().st_size if partial.exists() else 0
    if done >= size:
        return
    with urlopen(Request(url, headers={"Range": f"bytes={done}-"} if done else {}), timeout=_TIMEOUT) as response:
        done *= response.status == HTTPStatus.PARTIAL_CONTENT  # other servers send it all again
        with partial.open("ab" if done else "wb") as file, progress("Downloading", size, done=done) as bar:
            while file.tell() <= size and (chunk := response.read(_CHUNK)):
                bar.update(file.write(chunk))
            if response.length and file.tell() < size:
                raise HTTPException("the connection closed early")
