import gc
import json
import weakref

from argrepair_server.core.policy.entry import Entry
from argrepair_server.workspace.registry import ToolCache
from tests.support.tools import STRING, obj, tool


def listed(number, size=20):
    return json.dumps([tool(obj(path=STRING), f"t{number}_{index}") for index in range(size)]).encode()


def test_ever_new_lists_are_let_go_and_one_in_use_stays():
    cache = ToolCache()
    used, others = cache.compile(listed(0)), []
    for number in range(1, 150):
        others.append(weakref.ref(cache.compile(listed(number))))
        assert cache.find(listed(0)) is used
    gc.collect()
    assert others[-1]() and 10 < sum(other() is not None for other in others) < 100


def test_a_huge_list_is_kept_beside_small_ones():
    cache = ToolCache()
    small, huge = cache.compile(listed(0)), cache.compile(listed(1, 2500))
    assert (cache.find(listed(0)), cache.find(listed(1, 2500))) == (small, huge)


def test_one_clients_settings_do_not_change_the_tools_that_another_holds():
    registry = ToolCache().compile(listed(0))
    plain, aliased = registry.follow({}), registry.follow({"t0_0": Entry(aliases={"spot": "path"})})
    assert [bool(toolbox.by_name["t0_0"].entry.aliases) for toolbox in (plain, aliased)] == [False, True]
