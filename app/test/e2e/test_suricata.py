# SPDX-License-Identifier: BSD-3-Clause
"""Suricata raises the same alerts on net_mlx5, on net_verbs and from a file."""

import json
import os
import re
from collections import Counter

import pytest
from scapy.layers.dns import DNS, DNSQR
from scapy.layers.inet import ICMP, TCP, fragment
from scapy.layers.l2 import Dot1Q

from e2e_helpers import padded, public_frames, succeed
from either_driver import DRIVERS, PLUGIN, prefix
from lab import NIC_SPECS, NICS, PCI
from packets import STRANGER, eth, flows, ip4, ip6, tcp, udp, vxlan
from verbs_tools import captures, hugepages, suricata
from verbs_tools.build import VERBS_SIM
from verbs_tools.testpmd import CONTROL_SOCKET, Session

pytestmark = [pytest.mark.slow, pytest.mark.root]

CLIENTS = 20
# Each rule, and the alerts that traffic() must raise by it.
RULES = {
    'http any any -> any any (flow:established; http.uri; content:"/forbidden";': 3 * CLIENTS,
    'http any any -> any any (flow:established; file.data; content:"the last words";': 3 * CLIENTS,
    'dns any any -> any any (dns.query; content:"forbidden.example";': CLIENTS,
    'icmp any any -> any any (itype:8; content:"in a tunnel";': CLIENTS,
    'udp any any -> any 7000 (content:"in fragments";': CLIENTS,
    'udp any any -> any 7001 (udpv4-csum:invalid;': CLIENTS,
    'udp any any -> any 7002 (content:"the end";': CLIENTS,
    # For the public captures.
    'http any any -> any any (http.host; content:"wiki";': 0,
    'dns any any -> any any (dns.query; content:"wiki";': 0,
}
LAST_SID = 7
# Suricata wants a CPU for each worker, and gives each worker a queue.
CPUS = sorted(os.sched_getaffinity(0))[:2]
SETTINGS = {
    "default-log-dir": ".",
    "classification-file": "/dev/null",
    "reference-config-file": "/dev/null",
    "threshold-file": "/dev/null",
    "unix-command": {"enabled": False},
    "stats": {"enabled": True},
    "outputs": [{"eve-log": {"enabled": True, "filename": "eve.json",
                             "types": ["alert", {"stats": {"threads": True}}]}}],
    "app-layer": {"protocols": {"http": {"enabled": True}, "dns": {"enabled": True}}},
    # If the workers have all CPUs, Suricata takes from them those of its other threads.
    "threading": {"set-cpu-affinity": True,
                  "cpu-affinity": [{"management-cpu-set": {"cpu": []}},
                                   {"worker-cpu-set": {"cpu": CPUS, "mode": "exclusive"}}]},
    "dpdk": {
        "eal-params": {"proc-type": "primary", "allow": PCI[0], "d": PLUGIN, "log-level": "info"},
        "interfaces": [{"interface": PCI[0], "threads": len(CPUS), "promisc": True,
                        "multicast": True, "checksum-checks": True,
                        "checksum-checks-offload": True, "mtu": 1500,
                        "rss-hash-functions": "auto", "mempool-size": 8191,
                        "mempool-cache-size": 256, "rx-descriptors": 1024, "tx-descriptors": 1024,
                        "copy-mode": "none", "copy-iface": "none"}]},
}


def download(link, network, client, server):
    """What the rules look for spans segments, so one worker must see all of both directions."""
    request = b"GET /forbidden HTTP/1.1\r\nHost: example\r\n\r\n"
    body = b"." * 1413 + b"the last words"
    response = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    addresses, ports, sequence = (client, server), (40000, 80), [1000, 9000]
    for side, flags, data in [(0, "S", b""), (1, "SA", b""), (0, "A", b""), (0, "A", request[:9]),
                              (0, "PA", request[9:]), (1, "A", response[:1400]),
                              (1, "A", response[1400:-7]), (1, "PA", response[-7:]),
                              (0, "FA", b""), (1, "FA", b""), (0, "A", b"")]:
        headers = (link / network(addresses[side], addresses[1 - side])
                   / tcp(ports[side], ports[1 - side], flags, seq=sequence[side],
                         ack=0 if flags == "S" else sequence[1 - side]))
        if data.startswith(b"GET"):
            # The server would discard this. If Suricata does not, it misreads the request.
            decoy = headers / b"GET /harm"
            decoy[TCP].chksum = 1
            yield decoy
        yield headers / data
        sequence[side] += len(data) + ("S" in flags or "F" in flags)


def traffic():
    link = eth(STRANGER)
    yield from flows(200)
    for index in range(1, CLIENTS + 1):
        client = f"198.18.0.{index}"
        yield from download(link, ip4, client, "198.19.0.1")
        yield from download(link / Dot1Q(vlan=3), ip4, client, "198.19.0.2")
        yield from download(link, ip6, f"2001:2::{index}", "2001:2:0:1::1")
        yield link / ip4(client) / udp(dport=53) / DNS(qd=DNSQR(qname="forbidden.example"))
        yield vxlan() / ip4(client) / ICMP() / b"in a tunnel"
        for piece in fragment(ip4(client) / udp(dport=7000) / (bytes(2945) + b"in fragments")):
            yield link / piece
        yield link / ip4(client) / udp(dport=7001, chksum=1) / b"wrong"
        yield link / ip4(client) / udp(dport=7001) / b"right"


@pytest.fixture(name="frames", scope="module")
def frames_of_the_capture():
    """The last ones reach every worker, and their alerts show that it has read all before."""
    ends = [eth(STRANGER) / ip4(f"198.18.1.{index}") / udp(dport=7002) / b"the end"
            for index in range(CLIENTS)]
    return padded([*traffic(), *public_frames(1514), *ends])


def prepare(folder, frames):
    """Returns Suricata's command line, but for the source of its packets."""
    (folder / "suricata.yaml").write_text("%YAML 1.1\n---\n" + json.dumps(SETTINGS, indent=1))
    (folder / "rules").write_text("".join(f"alert {rule} sid:{sid};)\n"
                                          for sid, rule in enumerate(RULES, 1)))
    captures.write(folder / "capture", frames)
    return [str(suricata.unpacked() / suricata.PROGRAM), "-c", "suricata.yaml", "-S", "rules",
            "--init-errors-fatal"]


def events(folder, kind):
    whole_lines = (folder / "eve.json").read_text().split("\n")[:-1]
    return [event for event in map(json.loads, whole_lines) if event["event_type"] == kind]


def alerts(folder):
    fields = "proto", "src_ip", "src_port", "dest_ip", "dest_port", "vlan"
    return Counter((event["alert"]["signature_id"], *(str(event.get(field)) for field in fields))
                   for event in events(folder, "alert"))


def alerts_by_rule(folder):
    return Counter(event["alert"]["signature_id"] for event in events(folder, "alert"))


def decoded(folder):
    """How many frames each worker has seen."""
    threads = events(folder, "stats")[-1]["stats"]["threads"]
    return [threads[name]["decoder"]["pkts"] for name in threads if name.startswith("W#")]


@pytest.fixture(name="libraries", scope="module")
def library_folders():
    return suricata.library_folders(suricata.unpacked())


@pytest.fixture(name="from_file", scope="module")
def alerts_from_the_file(tmp_path_factory, libraries, frames):
    folder = tmp_path_factory.mktemp("file")
    succeed(*prepare(folder, frames), "--runmode=single", "-r", "capture", cwd=folder,
            env={"LD_LIBRARY_PATH": ":".join(map(str, libraries))})
    by_rule = alerts_by_rule(folder)
    for sid, count in enumerate(RULES.values(), 1):
        assert count in (0, by_rule[sid]), by_rule
    return alerts(folder)


@pytest.mark.parametrize("driver", DRIVERS)
def test_the_alerts_are_those_from_the_file(folder, libraries, frames, from_file, driver):
    with hugepages.reserved(48, folder / "huge") as with_hugepages:
        command = [*with_hugepages, *prefix(driver, PCI[:1], libraries), str(VERBS_SIM),
                   "--strict-exit", f"--control={CONTROL_SOCKET}", f"--nic={NIC_SPECS[0]}", "--",
                   *prepare(folder, frames), "--dpdk",
                   f"--set=dpdk.eal-params.huge-dir={folder}/huge"]
        with Session(command, folder, "Engine started") as session:
            assert " 0 dropped" in session.control("replay", NICS[0], "capture")
            session.wait_until(lambda: alerts_by_rule(folder)[LAST_SID] == CLIENTS, "the end")
            session.interrupt()
            session.finish()
    # The bus tries drivers until one takes the card.
    assert re.findall(r"Probe PCI driver: (\w+)", session.banner)[-1] == driver
    shares = decoded(folder)
    assert (len(shares), sum(shares)) == (len(CPUS), len(frames)) and all(shares)
    assert alerts(folder) == from_file
