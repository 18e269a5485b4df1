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


ENGLISH = Model(
    "english",
    "sentence-transformers/all-mpnet-base-v2",
    "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    (
        "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
        "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
    ),
    megabytes=438,
)
MULTILINGUAL = Model(
    "multilingual",
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2",
    "4328cf26390c98c5e3c738b4460a05b95f4911f5",
    (
        "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
        "b5722100700c48b74c9c199c5f39ff9493c94d1497f719e791d4bc3861d7714a",
    ),
    megabytes=1121,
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
