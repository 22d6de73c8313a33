import functools

import pytest

from tests.authoring.replay.support import replay_in


@pytest.fixture
def replay(root, capsys):
    return functools.partial(replay_in, root, capsys)
