"""The embedding models, which are fetched into the cache on first use."""

import logging
from functools import partial
from hashlib import file_digest
from pathlib import Path

from msgspec import Struct

from orsim.model import ClientFault
from orsim.words import is_chinese
from sandboxes.cache import built

FILES = TOKENIZER, WEIGHTS = "tokenizer.json", "model.safetensors"


class Model(Struct, frozen=True):
    name: str
    repository: str
    revision: str
    digests: tuple[str, str]  # Of each of FILES.
    megabytes: int

    @property
    def adapter(self) -> Path:
        """What benchmarks/selector/train.py taught it about consultants' questions."""
        return Path(__file__).with_name(f"{self.name}.npz")


ENGLISH = Model(
    "english",
    "sentence-transformers/all-MiniLM-L12-v2",
    "a50ef00143b4d5391434df20ae11632588ac25be",
    (
        "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
        "d2d541e5f101695ae495eacd867a8d025ecfe8f9674fb23aa6cf93cdb60a5542",
    ),
    megabytes=134,
)
MULTILINGUAL = Model(
    "multilingual",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    (
        "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    ),
    megabytes=480,
)


def model_for(*texts: str) -> Model:
    return MULTILINGUAL if any(map(is_chinese, texts)) else ENGLISH


def fetch(model: Model = ENGLISH) -> Path:
    """The model's folder. It blocks while any process downloads the model."""
    return built(f"selector-{model.revision[:12]}", partial(_download, model))


def _download(model: Model, folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    repository = model.repository
    logging.getLogger(__name__).warning("Fetching %s for the offline client (%d MB, once)", repository, model.megabytes)
    for name, digest in zip(FILES, model.digests, strict=True):
        try:
            with disable_progress_bars():
                hf_hub_download(repository, name, revision=model.revision, local_dir=folder, token=False)
        except Exception as error:  # The hub's client raises many kinds, and none of them is the agent's doing.
            raise ClientFault(f"the offline selector's model, {repository}, could not be fetched: {error}") from error
        with (folder / name).open("rb") as file:
            if file_digest(file, "sha256").hexdigest() != digest:
                raise ClientFault(f"{folder / name}: the offline selector's model does not have the expected SHA-256")
