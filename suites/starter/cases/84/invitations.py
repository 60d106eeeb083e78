import random
import string

ALPHABET = string.ascii_letters + string.digits


def access_code() -> str:
    source = random.SystemRandom()
    return "".join(source.choice(ALPHABET) for _ in range(24))


def link() -> str:
    return "https://app.example.com/join/" + access_code()
