# SPDX-License-Identifier: BSD-3-Clause
"""The kernel's TCP sends through testpmd, which merges with LRO and cuts again with TSO.

The sender has the tap `near` in the simulator's network namespace, and the receiver has the tap
`far` in one of its own.
"""

import contextlib
import random
import subprocess
import sys

import pytest

from mlx5_session import Forwarder
from sim_helpers import as_root_of_new_namespaces
from sim_runner import simulator
from test_sim_net_mlx5_queues import MPRQ
from verbs_tools.testpmd import PATIENCE_S

__all__ = ["simulator"]

pytestmark = pytest.mark.slow

DATA = random.Random(1).randbytes(2_000_000)
# The sender's and the receiver's, as `ip address add` takes them.
IPV4 = ("198.18.0.1/24", "198.18.0.2/24")
IPV6 = ("2001:2::1/64 nodad", "2001:2::2/64 nodad")
# The checksums of IPv4 and TCP, TSO, and chains.
TX_OFFLOADS = 0x2 | 0x8 | 0x20 | 0x8000

RECEIVER = """
import socket
with socket.create_server(("", 5001), family=socket.AF_INET6, dualstack_ipv6=True) as server:
    print("listening", flush=True)
    with server.accept()[0].makefile("rb") as stream, open("received", "wb") as file:
        file.write(stream.read())
names, values = [line.split() for line in open("/proc/net/snmp") if line.startswith("Tcp:")]
print(values[names.index("InErrs")])
"""
SENDER = """
import socket, sys
with socket.create_connection((sys.argv[1], 5001)) as connection, open("sent", "rb") as file:
    connection.sendfile(file)
"""
# All that doc/queues.md asks of a program. The lengths and tso_segsz stay as the driver set them.
ASK_FOR_TSO = """
    const unsigned long lro = 1 << 16, tso = 1ul << 50, ipv4 = 3ul << 54, ipv6 = 1ul << 56;
    if (m->ol_flags & lro)
        m->ol_flags |= tso | (m->packet_type & 0x10 ? ipv4 : ipv6)"""


@contextlib.contextmanager
def receiver(sim, address):
    script = f"""echo $$; read moved; ip address add {address} dev far; ip link set far up
                 exec "$@" """
    command = [sim.program, "ctl", "socket", "exec", "--", *as_root_of_new_namespaces("--net"),
               "sh", "-ec", script, "sh", sys.executable, "-c", RECEIVER]
    with subprocess.Popen(command, cwd=sim.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            sim.ctl("exec", "--", "ip", "link", "set", "far", "netns",
                    process.stdout.readline().strip())
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "listening\n"
            yield
            assert process.wait(PATIENCE_S) == 0
            assert process.stdout.read() == "0\n", "segments had wrong checksums"
        finally:
            process.terminate()


def use_the_csum_engine(forwarder):
    """It parses each frame anew, and cuts at a size that it is told."""
    forwarder.commands("port stop all", "tso set 1400 1", "csum mac-swap off 0",
                       "csum mac-swap off 1", "port start all", "set fwd csum")


def use_the_drivers_sizes(forwarder):
    forwarder.edit_mbufs("rx", 0, ASK_FOR_TSO)


@pytest.mark.parametrize("addresses, device, prepare", [
    pytest.param(IPV4, "", use_the_csum_engine, id="ipv4-csum"),
    pytest.param(IPV6, "", use_the_drivers_sizes, id="ipv6"),
    pytest.param(IPV4, MPRQ, use_the_drivers_sizes, id="ipv4-mprq"),
])
def test_a_transfer_arrives_intact(request, addresses, device, prepare):
    sim = request.getfixturevalue("simulator")
    forwarder = Forwarder(
        sim, "", f"{device},lro_timeout_usec=65000", driver="net_verbs",
        cables=["a:tap=near", "b:tap=far"],
        options=["--enable-lro", "--max-lro-pkt-size=16384", "--enable-scatter", "--rxd=2048",
                 "--txd=1024", f"--tx-offloads={TX_OFFLOADS:#x}"])
    prepare(forwarder)
    forwarder.command("start")
    (sim.folder / "sent").write_bytes(DATA)
    sim.ctl("exec", "--", "ip", "address", "add", *addresses[0].split(), "dev", "near")
    with receiver(sim, addresses[1]):
        sim.ctl("exec", "--", sys.executable, "-c", SENDER, addresses[1].partition("/")[0])
    assert (sim.folder / "received").read_bytes() == DATA

    forwarder.command("stop")
    received, sent = sim.counters("a"), sim.counters("b")
    packets = forwarder.xstats(1)
    assert received["rx-lro-packets"] > 0
    assert sent["tx-sent"] > packets["tx_good_packets"]
    # TCP would hide these by sending again, perhaps in segments that are not merged.
    assert packets["tx_errors"] == sent["tx-dropped"] == 0
    forwarder.finish()
