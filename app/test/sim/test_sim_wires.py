# SPDX-License-Identifier: BSD-3-Clause
"""Cables between processes and between runs, taps, and captures however they were saved."""

import gzip
import re
import struct
import subprocess

import pytest

from e2e_helpers import pcapng, read_frames, run
from saved_captures import ODD_NAMES, SAVED, assert_warned, follow_advice
from sim_helpers import Prompt, as_root_of_new_namespaces, forwarder, numbered_frames, pcap

# A cable has no flow control, so the receiver's ring has to hold all that is sent.
CABLE_FRAMES = 3000
DEEP_RINGS = ["--rxd=4096", "--txd=4096"]


def await_sent(simulator, socket, nic, count):
    assert simulator.run("ctl", socket, "await", nic, f"tx-sent={count}").stderr == ""


def test_a_cable_joins_two_processes_of_one_run(simulator):
    first = Prompt(simulator, [
        simulator.program, "--control=socket", "--strict-exit", "--nic=in", "--nic=a", "--nic=b",
        "--nic=out,tx=out.pcap", "--cable=a:b", "--", *forwarder("in", "a")])
    second = Prompt(simulator, [simulator.program, "ctl", "socket", "exec", "--",
                                *forwarder("b", "out", options=DEEP_RINGS)])
    first.start_lossless()
    second.start_lossless()
    frames = numbered_frames(CABLE_FRAMES, lambda index: 60 + index % 400)
    (simulator.folder / "in.pcap").write_bytes(pcap(frames))
    simulator.ctl("replay", "in", "in.pcap")
    await_sent(simulator, "socket", "out", len(frames))
    second.quit()
    first.quit()
    assert read_frames(simulator.folder / "out.pcap") == frames


def test_a_cable_joins_two_runs(simulator):
    def start_far_run():
        return Prompt(simulator, [
            simulator.program, "--control=far", "--nic=b", "--nic=out,tx=out.pcap",
            "--cable=b:socket=cable", "--", *forwarder("b", "out", options=DEEP_RINGS)])

    near = Prompt(simulator, [simulator.program, "--control=socket", "--nic=in", "--nic=a",
                              "--cable=a:socket=cable", "--", *forwarder("in", "a")])
    assert "Link status: down" in near.command("show port info 1")
    near.start_lossless()
    frames = numbered_frames(CABLE_FRAMES)
    (simulator.folder / "in.pcap").write_bytes(pcap(frames))
    # The second time, the cable has been pulled and plugged in again.
    for _ in range(2):
        far = start_far_run()
        far.start_lossless()
        near.wait_for_link(1, "up")
        for state in "down", "up":
            simulator.ctl("fault", "a", f"link-{state}")
            far.wait_for_link(0, state)
        simulator.ctl("replay", "in", "in.pcap")
        await_sent(simulator, "far", "out", len(frames))
        far.quit()
        assert read_frames(simulator.folder / "out.pcap") == frames
        near.wait_for_link(1, "down")
    near.quit()
    assert not (simulator.folder / "cable").exists()


def test_ping_and_tcpdump_talk_to_testpmd_through_a_tap(simulator):
    testpmd = Prompt(simulator, [
        simulator.program, "--control=socket", "--strict-exit", "--cable=mlx5_0:tap=simtap",
        "--", *forwarder("mlx5_0", options=["--forward-mode=icmpecho"])])
    testpmd.command("start")
    simulator.ctl("exec", "--", "ip", "address", "add", "192.0.2.1/24", "dev", "simtap")
    with subprocess.Popen(
            [simulator.program, "ctl", "socket", "exec", "--", "timeout", "100", "tcpdump", "-ne",
             "-i", "simtap", "-c", "3", "--immediate-mode", "icmp[icmptype] = icmp-echoreply"],
            cwd=simulator.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True) as tcpdump:
        assert any("listening on" in line for line in tcpdump.stdout)
        simulator.ctl("exec", "--", "ping", "-A", "-c3", "-w100", "-s1472", "192.0.2.2")
        seen = tcpdump.stdout.read()
    assert len(re.findall(r"02:56:53:00:00:01 > .* length 1514: 192.0.2.2 > 192.0.2.1", seen)) == 3
    testpmd.quit()


def test_a_tap_that_exists_is_used_where_it_is(simulator):
    script = """ip tuntap add mine mode tap; ip link set mine up
                "$0" --cable mlx5_0:tap=mine -- ip -o link show; ip -o link show mine
                "$0" --cable mlx5_0:tap=lo -- true"""
    result = subprocess.run(
        [*as_root_of_new_namespaces("--net"), "sh", "-ec", script, simulator.program],
        env=simulator.environment, capture_output=True, text=True, timeout=100, check=False)
    during, after = re.findall("mine: <(.*?)>", result.stdout)
    assert "LOWER_UP" in during and "LOWER_UP" not in after
    assert result.returncode == 2 and "cannot use lo as a tap" in result.stderr


@pytest.mark.parametrize("cable, cause", [
    ("a:tun=x", "write NIC, tap=NAME or socket=PATH"),
    ("a:tap=", "1 to 15 bytes"),
    ("a:tap=x%d", "bad tap name"),
    ("a:socket=" + "x" * 108, "1 to 107 bytes"),
    ("a:socket=missing/cable", "give a free path"),
    ("a:socket=precious", "give a free path"),
    ("b:tap=x", "b has two cables"),
])
def test_a_bad_cable_is_refused(simulator, cable, cause):
    (simulator.folder / "precious").write_text("kept")
    result = simulator.run("--nic=a", "--nic=b", "--cable=b:socket=good", "--cable", cable, "true")
    assert result.returncode == 2 and cause in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert [path.read_text() for path in simulator.folder.iterdir()] == ["kept"]


def classic(frames, order, magic=0xa1b2c3d4, snap=65535):
    return struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, snap, 1) + b"".join(
        struct.pack(order + "IIII", 1, 999, len(frame[:snap]), len(frame)) + frame[:snap]
        for frame in frames)


def test_a_capture_is_the_same_however_it_was_saved(simulator):
    frames = numbered_frames(200)
    saved = [classic(frames, order, magic) for order in "<>" for magic in (0xa1b2c3d4, 0xa1b23c4d)]
    saved += [pcapng(frames, order, plain=False) for order in "<>"]
    saved += [gzip.compress(content) for content in saved]
    saved.append(gzip.compress(saved[0][:1000]) + gzip.compress(saved[0][1000:]))
    testpmd = Prompt(simulator, [simulator.program, "--control=socket", "--nic=a,tx=out.pcap",
                                 "--", *forwarder("a")])
    testpmd.start_lossless()

    def replay(content):
        (simulator.folder / "in").write_bytes(content)
        return simulator.run("ctl", "socket", "replay", "a", "in")

    for content in saved:
        result = replay(content)
        assert (result.stdout, result.stderr) == ("a: 200 frames, 200 delivered, 0 dropped\n", "")
    packed = gzip.compress(saved[0])
    for damaged in packed[:-1], packed[:len(packed) // 2], packed[:-8] + bytes(8):
        result = replay(damaged)
        assert result.returncode == 2 and len(result.stderr.splitlines()) == 1
    cut = sum(len(frame) > 96 for frame in frames)
    assert f"warning: {cut} frames of in were cut" in replay(classic(frames, "<", snap=96)).stderr
    expected = frames * len(saved) + [frame[:96] for frame in frames]
    await_sent(simulator, "socket", "a", len(expected))
    testpmd.quit()
    assert read_frames(simulator.folder / "out.pcap") == expected


def test_a_capture_is_replayed_as_it_was_saved_or_as_advised(simulator):
    testpmd = Prompt(simulator, [
        simulator.program, "--control=socket", "--nic=a,tx=out.pcap", "--",
        *forwarder("a", options=["--max-pkt-len=9996", "--mbuf-size=10240",
                                 "--total-num-mbufs=2048"])])
    testpmd.start_lossless()
    folder = simulator.folder / "captures"
    long_path = "/".join(["x" * 250] * 5)
    (folder / long_path).parent.mkdir(parents=True)

    def replay(name):
        return run(simulator.program, "ctl", "../socket", "replay", "a", name, cwd=folder)

    cases = [(ODD_NAMES[0], saved) for saved in SAVED.values()]
    cases += [(name, SAVED["snap lengths"]) for name in [*ODD_NAMES[1:], long_path]]
    expected = []
    for name, saved in cases:
        (folder / name).write_bytes(saved.content)
        result = replay(name)
        if saved.obstacle:
            result = replay(follow_advice(result, saved.obstacle, folder))
        count = len(saved.frames)
        assert result.stdout == f"a: {count} frames, {count} delivered, 0 dropped\n"
        assert_warned(result, saved)
        expected += saved.frames
    await_sent(simulator, "socket", "a", len(expected))
    testpmd.quit()
    assert read_frames(simulator.folder / "out.pcap") == expected


def test_a_seed_loses_the_same_frames_from_the_command_line_and_from_ctl(simulator):
    frames = numbered_frames(2000)
    fault = "rx-loss,one-in=20,seed=5"
    (simulator.folder / "in.pcap").write_bytes(pcap(frames))
    testpmd = Prompt(simulator, [simulator.program, "--control=socket", "--nic=a,tx=out.pcap",
                                 f"--fault=a:{fault}", "--", *forwarder("a")])
    testpmd.start_lossless()
    simulator.ctl("replay", "a", "in.pcap")
    simulator.ctl("fault", "a", fault)
    simulator.ctl("replay", "a", "in.pcap")
    lost = simulator.counters("a")["rx-dropped-loss"]
    await_sent(simulator, "socket", "a", 2 * len(frames) - lost)
    testpmd.quit()
    left = read_frames(simulator.folder / "out.pcap")
    assert 140 < lost < 260
    assert left[:len(left) // 2] == left[len(left) // 2:]
