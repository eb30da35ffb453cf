"""Each random step has its own seed, so that adding a step changes no other."""

import hashlib
import json


def derive_seed(seed: int, *step: str | int) -> int:
    digest = hashlib.sha256(json.dumps([seed, *step]).encode()).digest()
    return int.from_bytes(digest[:4], "big")
