# SPDX-License-Identifier: BSD-3-Clause
"""The driver at the prompt of stock testpmd."""

import re

import pexpect
import pytest

from e2e_helpers import HAS_AVX2, TIMEOUT_S, read_frames
from verbs_tools import captures
from verbs_tools.build import ROOT

FASTEST_RX = "AVX2" if HAS_AVX2 else "Scalar"


@pytest.mark.parametrize("arguments, rx_mode, tx_mode", [
    ("compress=0", FASTEST_RX, "Enhanced MPW"),
    ("vector=0", "Scalar", "Enhanced MPW"),
    ("vector=0,compress=0,empw=0", "Scalar", "Send"),
    ("tx_inline=128", FASTEST_RX, "Enhanced MPW"),
    ("tx_inline=128,empw=0", FASTEST_RX, "Send"),
])
def test_each_burst_mode_forwards(start_testpmd, tmp_path, arguments, rx_mode, tx_mode):
    frames = list(captures.generate(5000))
    captures.write(tmp_path / "in", frames)
    testpmd = start_testpmd(nics=["mlx5_0", "mlx5_1,tx=out"],
                            ports=[f"dev=mlx5_0,{arguments}", f"dev=mlx5_1,{arguments}"])
    assert rx_mode in testpmd.burst_mode("rx", 0)
    assert tx_mode in testpmd.burst_mode("tx", 1)
    testpmd.start_lossless()
    testpmd.control("replay", "mlx5_0", "in")
    testpmd.wait_until_forwarded("mlx5_0", "mlx5_1")

    received, sent = testpmd.xstats(0), testpmd.xstats(1)
    assert received["rx_good_packets"] == sent["tx_good_packets"] == len(frames)
    assert received["rx_good_bytes"] == sent["tx_good_bytes"] == sum(map(len, frames))
    testpmd.quit()
    assert read_frames(tmp_path / "out") == frames


def test_rss_spreads_flows_over_queues(start_testpmd, tmp_path):
    frames = list(captures.generate(4000))
    captures.write(tmp_path / "in", frames)
    testpmd = start_testpmd(nics=["mlx5_0", "mlx5_1,tx=out"],
                            options=["--rxq=4", "--txq=4", "--rss-udp"])
    testpmd.start_lossless()
    testpmd.control("replay", "mlx5_0", "in")
    testpmd.wait_until_forwarded("mlx5_0", "mlx5_1")

    counters = testpmd.xstats(0)
    assert all(800 < counters[f"rx_q{queue}_packets"] < 1200 for queue in range(4))
    testpmd.quit()
    assert sorted(read_frames(tmp_path / "out")) == sorted(frames)


def test_stopping_a_port_flushes_every_posted_buffer(start_testpmd):
    testpmd = start_testpmd(options=["--rxd=512"])
    testpmd.command("port stop 0")
    assert testpmd.xstats(0)["rx_flushed"] == 512
    assert testpmd.xstats(1)["rx_flushed"] == 0
    testpmd.quit()


def driver_messages(text):
    return re.findall(r"^net_verbs\w*: .*", text, re.M)


@pytest.mark.parametrize("arguments, words", [
    ("", ["dev="]),
    ("dev=mlx5_9", ["mlx5_9", "mlx5_0"]),
    ("dev=mlx5_0,colour=red", ["colour", "tx_inline"]),
    ("dev=mlx5_0,vector=maybe", ["vector", "maybe"]),
    ("dev=mlx5_0,rings=round", ["round", "direct"]),
    ("dev=mlx5_0,tx_inline=-1", ["tx_inline", "-1"]),
    ("dev=mlx5_0,port=9", ["port", "9"]),
])
def test_bad_device_argument_gets_one_message(start_testpmd, arguments, words):
    testpmd = start_testpmd(ports=[arguments])
    (message,) = driver_messages(testpmd.banner)
    for word in words:
        assert word in message
    assert "Number of available ports: 0" in testpmd.command("show port summary all")
    testpmd.quit()


def test_prompt_script_joins_two_ports_by_a_cable(tmp_path):
    arguments = ["--txpkts=200", "--burst=8"]
    with pexpect.spawn(str(ROOT / "devtools/testpmd.sh"), arguments, cwd=tmp_path,
                       encoding="utf-8", timeout=TIMEOUT_S) as prompt:
        def command(line):
            prompt.expect_exact("testpmd> ")
            prompt.sendline(line)

        command("set fwd rxonly")
        command("start tx_first")
        for _attempt in range(TIMEOUT_S * 10):
            command("show port stats 1")
            prompt.expect(r"RX-packets: (\d+) .*? RX-bytes: +(\d+)\s")
            if prompt.match.groups() == ("8", "1600"):
                break
        assert prompt.match.groups() == ("8", "1600")
        command("quit")
        prompt.expect(pexpect.EOF)
        assert prompt.wait() == 0
