import json
import random
import time

import pytest

from trivet.policies.redaction import CONCEALED, Secrets, concealed

PIECES = ["sk-", "://", "@", ":", "=", "?", "key", "token", "Bearer ", "eyJ", ".", "-", "'", "a", "1", "FAKE1234", " "]


@pytest.mark.parametrize(
    "name", ["api_key", "apiKey", "OPENAI_API_KEY", "key", "token", "hf_token", "auth", "db-password", "client_secret"]
)
def test_a_secret_is_known_by_its_name(name):
    assert CONCEALED.fullmatch(concealed({name: "words"})[name])


@pytest.mark.parametrize(
    "arguments",
    [
        {"unnorm_key": "bridge_orig", "image_key": "observation.images.top", "state_key": "observation1"},
        {"max_tokens": 256, "tokenizer": "gpt2", "pad_token": "<pad>", "use_auth_token": True, "author": "someone"},
        {"checkpoint": "runs/task-specific-policy/step_100", "repo": "ssh://git@example.org/model", "api_key": ""},
    ],
)
def test_a_setting_that_only_sounds_like_one_is_recorded(arguments):
    assert concealed(arguments) == arguments


def test_the_rest_of_a_url_is_kept():
    url = concealed("https://me:hunter2@example.org/model?revision=3&access_token=abc123")
    assert CONCEALED.sub("*", url) == "https://me:*@example.org/model?revision=3&access_token=*"


def test_any_secret_is_gone_however_a_traceback_spells_it():
    generator = random.Random(0)
    for _ in range(200):
        secret = "".join(generator.choices("abcXYZ019 '\"\\/%+é\n", k=12))
        text = Secrets({"password": secret}).removed_from(f"[{secret}] [{repr(secret)[1:-1]}] {json.dumps([secret])}")
        assert text == '[<secret>] [<secret>] ["<secret>"]'


def test_concealing_twice_changes_nothing_more(monkeypatch):
    monkeypatch.setattr("hashlib.scrypt", lambda secret, **_: secret[:4].ljust(4))  # The real one is slow on purpose.
    generator = random.Random(1)
    for _ in range(2000):
        once = concealed({"url": "".join(generator.choices(PIECES, k=12))})
        assert concealed(once) == once


@pytest.mark.parametrize("piece", [*PIECES, "eyJaaaaaaaaa", "://a", "?key"])
def test_a_long_text_takes_linear_time(piece):
    start = time.process_time()
    Secrets().occur_in(piece.encode() * (200_000 // len(piece)))
    assert time.process_time() - start < 2
