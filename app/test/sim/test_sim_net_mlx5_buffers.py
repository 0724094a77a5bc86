# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 vouches for which queue a frame reaches, and for how it lies in the buffers there."""

import ipaddress
import math
import random
import zlib

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.ipsec import ESP
from scapy.layers.l2 import Dot1Q

from mlx5_session import ETHER, IPV4, Forwarder, numbered

pytestmark = pytest.mark.slow

KEY = random.Random(6).randbytes(40)
CHAINS = ("--enable-scatter", "--tx-offloads=0x8000")
QUEUES = ("--rxq=4", "--txq=4", "--rxd=256")


def sized(length, headers=ETHER / IPV4 / UDP()):
    return bytes(headers / random.Random(length).randbytes(length - len(headers)))


def watching(simulator, driver, *options, device=""):
    forwarder = Forwarder(simulator, device=device, options=options, driver=driver)
    forwarder.commands("set verbose 1", "start")
    return forwarder


def toeplitz(data):
    key, bits = int.from_bytes(KEY, "big"), f"{int.from_bytes(data, 'big'):0{len(data) * 8}b}"
    result = 0
    for position, bit in enumerate(bits):
        result ^= int(bit) * (key >> len(KEY) * 8 - 32 - position) % 2**32
    return result


def addresses(network):
    return b"".join(ipaddress.ip_address(each).packed for each in (network.src, network.dst))


def check_crc(simulator, driver, device):
    frames = numbered([sized(length) for length in (42, 60, 61, 62, 63, 300, 300, 300, 1510)]
                      + [sized(200, ETHER / Dot1Q(vlan=5) / IPV4 / UDP())])
    forwarder = Forwarder(simulator, device=device, driver=driver,
                          options=["--disable-crc-strip", "--enable-hw-vlan-strip"])
    # A driver leaves the CRC out of an mbuf's length.
    forwarder.edit_mbufs("rx", 0, "m->pkt_len += 4; m->data_len += 4")
    forwarder.command("start")
    forwarder.replay(frames)
    stripped = frames[:-1] + [frames[-1][:12] + frames[-1][16:]]
    assert forwarder.finish(len(frames)) == [
        kept + zlib.crc32(frame).to_bytes(4, "little") for kept, frame in zip(stripped, frames)]


def test_the_crc_is_kept_behind_the_frame(simulator, driver):
    check_crc(simulator, driver, "")


def test_the_crc_is_kept_on_verbs_queues(simulator):
    check_crc(simulator, "net_mlx5", ",dv_flow_en=0")


def check_chains(forwarder, segments_by_length):
    frames = [sized(length) for length in segments_by_length] * 20
    received = forwarder.watch(frames)
    assert [(mbuf.length, mbuf.segments) for mbuf in received] == list(
        segments_by_length.items()) * 20
    assert forwarder.finish(len(frames)) == numbered(frames)


def test_buffers_are_split(simulator, driver):
    forwarder = watching(simulator, driver, "--mbuf-size=256,512,2176", "--rxpkts=64,200,1400",
                         "--rxoffs=2,10,0", "--rx-offloads=0x100000", *CHAINS)
    check_chains(forwarder, {60: 1, 64: 1, 65: 2, 264: 2, 265: 3, 1514: 3})


def test_jumbo_frames_fill_small_mbufs(simulator, driver):
    """A frame's first mbuf has headroom and takes 384 bytes. In net_mlx5 the others have none."""
    later = 512 if driver == "net_mlx5" else 384
    forwarder = watching(simulator, driver, "--mbuf-size=512", "--max-pkt-len=9216", "--rxd=2048",
                         "--txd=2048", *CHAINS)
    check_chains(forwarder, {384: 1, 385: 2, 384 + later: 2, 385 + later: 3, 384 + 16 * later: 17,
                             9212: 1 + math.ceil((9212 - 384) / later)})


def test_esp_is_hashed_by_its_spi(simulator, driver):
    chance = random.Random(7)
    flows = [network / ESP(spi=chance.getrandbits(32), seq=index, data=bytes(30))
             for index in range(20)
             for network in (IP(src=f"192.0.2.{index % 2}", dst=IPV4.dst),
                             IPv6(src=f"2001:db8::{index % 2}", dst="2001:db8::9"))]
    forwarder = watching(simulator, driver, *QUEUES)
    for version in "ipv4", "ipv6":
        forwarder.rule(f"eth / {version}",
                       f"rss types {version} esp end queues 0 1 2 3 end key {KEY.hex()}")
    hashes = [toeplitz(addresses(flow) + flow.spi.to_bytes(4, "big")) for flow in flows]
    *received, plain = forwarder.watch([ETHER / flow for flow in [*flows, IPV4 / UDP()]])
    assert [(mbuf.hash, mbuf.queue) for mbuf in received] == [(each, each % 4) for each in hashes]
    assert plain.hash == toeplitz(addresses(IPV4))
    forwarder.finish()


@pytest.mark.parametrize("device", ["", ",dv_flow_en=0"], ids=["default", "verbs-queues"])
def test_a_small_redirection_table_is_followed(simulator, device):
    """For four queues net_mlx5 makes a table of four entries."""
    table = [3, 0, 3, 1]
    flows = [IP(src=f"192.0.2.{index}", dst=IPV4.dst) for index in range(40)]
    forwarder = Forwarder(simulator, device=device, options=QUEUES)
    entries = ",".join(f"({index},{queue})" for index, queue in enumerate(table))
    forwarder.command(f"port config 0 rss-hash-key ipv4 {KEY.hex()}")
    assert "reta size of port 0 is 4" in forwarder.command(f"port config 0 rss reta {entries}")
    forwarder.commands("set verbose 1", "start")
    received = forwarder.watch([ETHER / flow for flow in flows])
    assert [mbuf.queue for mbuf in received] == [
        table[toeplitz(addresses(flow)) % 4] for flow in flows]
    forwarder.finish()
