"""Model files, from a folder or from the Hugging Face hub."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path

from huggingface_hub import constants, get_session, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import (
    EntryNotFoundError,
    GatedRepoError,
    HFValidationError,
    LocalEntryNotFoundError,
    RepositoryNotFoundError,
)
from huggingface_hub.utils.tqdm import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars

from steerableplex.core.errors import InputError, ModelError

_SMALL_FILES = (".json", ".bin")

logger = logging.getLogger(__name__)


class MissingFileError(InputError):
    """The folder or repository exists, and lacks the file."""


def fetch(source: str, filename: str) -> Path:
    """The path of one file of a model. A file that is already cached needs no network."""
    if Path(source).is_dir():
        path = Path(source) / filename
        if not path.is_file():
            raise MissingFileError(f"{source}: the folder has no {filename}.")
        return path
    try:
        cached = try_to_load_from_cache(source, filename)
        if isinstance(cached, str):
            return Path(cached)
        if cause := _why_offline(hf_hub_url(source, filename)):
            raise ModelError(
                f"{source} is not in {constants.HF_HUB_CACHE} (it lacks {Path(filename).name}), and {cause}. "
                "To work offline, first run `steerableplex download` online, with these flags and scenarios."
            )
        if not filename.endswith(_SMALL_FILES):  # The progress bar shows only on a terminal.
            logger.info("Downloading %s of %s", Path(filename).name, source)
        with _quietly():
            return Path(hf_hub_download(source, filename))
    except GatedRepoError as error:
        raise ModelError(
            f"{source} is gated. Accept its terms at https://huggingface.co/{source}, then set HF_TOKEN to "
            "a token of that account, or pass a folder that holds its files."
        ) from error
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise InputError(
            f"{source} is neither a folder nor a Hugging Face repository that you can read. "
            "Check the name; a private repository needs HF_TOKEN."
        ) from error
    except OSError as error:
        if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
            raise MissingFileError(f"{source}: the repository has no {filename}.") from error
        raise ModelError(
            f"Cannot download {filename} of {source}: {error.__cause__ or error}. Check the network. If the "
            f"model is gated, accept its terms at https://huggingface.co/{source} and set HF_TOKEN."
        ) from error


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """A library prints nothing. The command line asks for the bars, with HF_HUB_DISABLE_PROGRESS_BARS=0."""
    with contextlib.ExitStack() as stack:
        if constants.HF_HUB_DISABLE_PROGRESS_BARS is None and not are_progress_bars_disabled():
            disable_progress_bars()
            stack.callback(enable_progress_bars)
        yield


def _why_offline(url: str) -> str | None:
    """The hub's own client would try for half a minute, and fill the screen."""
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    try:
        get_session().head(url, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    except Exception as error:  # Which library it comes from depends on the client's version.
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
        return f"the hub cannot be reached ({cause})"
    return None
