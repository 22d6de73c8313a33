from argrepair_server.core.policy.models import Models
from argrepair_server.core.policy.policy import Profile
from argrepair_server.core.policy.posture import Posture
from argrepair_server.service.service import Request, Service
from argrepair_server.workspace.files.settings import Settings
from argrepair_server.workspace.registry import Registry
from tests.support.tools import WRITE

SETTINGS = Settings(models=Models({"strict/*": Profile(Posture.OFF)}))


def status(service, entry=None, **more):
    tools = Registry()
    tools.register({**WRITE, "x-repair": entry})
    return service.repair(Request("write", "{file: 'a'}", **more), tools).result.status


def test_the_switch_wins_over_the_call_and_the_call_over_the_model():
    service = Service(lambda: SETTINGS)
    assert status(service, model="other") == "repaired"
    assert status(service, model="strict/1") == "unrepairable"
    assert status(service, model="strict/1", posture=Posture.STANDARD) == "repaired"
    assert status(Service(lambda: SETTINGS, disabled=True), posture=Posture.STANDARD) == "unrepairable"


def test_each_call_is_recorded_once():
    recorded = []
    service = Service(
        lambda: SETTINGS, lambda request, _, outcome: recorded.append((request.model, outcome.result.status))
    )
    status(service, model="a")
    status(service, model="strict/1")
    assert recorded == [("a", "repaired"), ("strict/1", "unrepairable")]


def test_a_tools_posture_wins_over_the_models_unless_that_is_off():
    service = Service(lambda: SETTINGS)
    assert status(service, {"posture": "off"}) == "unrepairable"
    assert status(service, {"posture": "off"}, posture=Posture.STANDARD) == "repaired"
    assert status(service, {"posture": "standard"}, model="strict/1") == "unrepairable"
