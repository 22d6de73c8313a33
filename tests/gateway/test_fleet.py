"""Two gateways behind real nginx, which sends each request to the other one."""

import contextlib
import grp
import os
import pwd
import shutil
import socket
import subprocess
from collections.abc import Callable
from typing import NamedTuple

import pytest

from tests.support import native_agents, sdk_agents
from tests.support.client import TIMEOUT, eventually
from tests.support.every_api import EVERY_AGENT
from tests.support.gateway import Gateway
from tests.support.native_upstream import NativeUpstream
from tests.support.raw_http import closed_port
from tests.support.upstream import Upstream

# pytest collects these again here, with this module's `rigs`.
from .test_node_sdks import test_a_repair_a_call_as_text_a_retry_and_an_answer_in_words  # noqa: F401
from .test_streams import test_what_the_upstream_stores_stays_valid  # noqa: F401
from .test_table import *  # noqa: F403

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
pytestmark = [pytest.mark.extended, pytest.mark.skipif(not NGINX, reason="nginx is not installed; .ci/run installs it")]
# The `location` has what docs/gateway.md asks for.
CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
    log_format fleet $upstream_addr; access_log access.log fleet;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    upstream gateways {{ server 127.0.0.1:{0}; server 127.0.0.1:{1}; }}
    server {{
        listen 127.0.0.1:{2};
        location / {{
            proxy_pass http://gateways;
            proxy_http_version 1.1;
            proxy_buffering off;
            proxy_read_timeout 600s;
            client_max_body_size 64m;
        }}
    }}
}}
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Fleet(NamedTuple):
    url: str
    said: Callable


@pytest.fixture(scope="module")
def rigs(tmp_path_factory):
    with (
        Upstream() as upstream,
        sdk_agents.Wire() as wire,
        fleet_before(upstream, tmp_path_factory.mktemp("fleet")) as fleet,
        NativeUpstream() as native_upstream,
        native_agents.Wire(verify=False) as native_wire,
        fleet_before(native_upstream, tmp_path_factory.mktemp("native-fleet")) as native_fleet,
    ):
        rig = sdk_agents.Rig(upstream, fleet, wire)
        native = native_agents.Rig(native_upstream, native_fleet, native_wire)
        yield {api: rig if api in sdk_agents.AGENTS else native for api in EVERY_AGENT}


@contextlib.contextmanager
def fleet_before(upstream, folder):
    with contextlib.ExitStack() as stack:
        # nginx gives the name of its group of servers as the Host.
        gateways = [
            stack.enter_context(Gateway(upstream.url, folder / name, "--allow-host", "gateways")) for name in "ab"
        ]
        port = closed_port()
        (folder / "nginx.conf").write_text(CONFIG.format(*(gateway.port for gateway in gateways), port))
        # Under root it looks up its default user, whose group not every system has.
        user = f"user {pwd.getpwuid(os.getuid()).pw_name} {grp.getgrgid(os.getgid()).gr_name};"
        nginx = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "error.log", "-g", user])
        stack.callback(nginx.wait, TIMEOUT)
        stack.callback(nginx.terminate)
        eventually(lambda: nginx.poll() is not None or is_listening(port))
        assert nginx.poll() is None, (folder / "error.log").read_text()

        def said(text):
            return eventually(lambda: [line for gateway in gateways for line in gateway.lines if text in line])

        yield Fleet(gateways[0].url.replace(f":{gateways[0].port}", f":{port}"), said)
    served = (folder / "access.log").read_text().split()
    assert len(served) < 2 or set(served) == {f"127.0.0.1:{gateway.port}" for gateway in gateways}
