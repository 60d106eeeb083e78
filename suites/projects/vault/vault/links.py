"""Share links."""

import random
import string


class Links:
    def __init__(self) -> None:
        self.documents: dict[str, str] = {}

    def create(self, name: str) -> str:
        token = "".join(random.choices(string.ascii_letters, k=24))
        self.documents[token] = name
        return token

    def follow(self, token: str) -> str:
        return self.documents[token]
