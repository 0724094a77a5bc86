# SPDX-License-Identifier: BSD-3-Clause
"""verbs-sim as a tool: what it needs of a machine, and what it leaves there."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pexpect
import pytest

from e2e_helpers import read_frames
from sim_helpers import (PCAP_HEADER, Prompt, descendants, forwarder, is_running, numbered_frames,
                         pcap, wait_until)
from verbs_tools.build import DRIVER, ROOT
from verbs_tools.testpmd import PATIENCE_S, eal_options

EVERY_WIRE = ["--nic=a,pci=7f:00.0", "--nic=b", "--cable=a:tap=simtap", "--cable=b:socket=cable"]


def host_state():
    return [os.listdir("/sys/class/net"), os.path.exists("/dev/infiniband"),
            Path("/proc/self/mounts").read_text()]


@pytest.mark.parametrize("target, number", [
    ("launcher", signal.SIGTERM), ("launcher", signal.SIGHUP), ("launcher", signal.SIGKILL),
    ("job", signal.SIGINT), ("job", signal.SIGKILL), ("command", signal.SIGKILL),
])
def test_nothing_is_left_after_a_signal(simulator, target, number):
    before = host_state()
    # The grandchild is in a session of its own, which a signal for the job does not reach.
    session = simulator.start(*EVERY_WIRE, "sh", "-c", "setsid stdbuf -oL ibv_asyncwatch & wait")
    session.expect("async event FD")
    processes = descendants(session.pid)
    assert len(processes) == 3 and len(list(simulator.folder.iterdir())) == 2
    assert host_state() == before
    os.kill({"launcher": session.pid, "job": -session.pid, "command": processes[1]}[target], number)
    wait_until(lambda: not any(map(is_running, [session.pid, *processes])))
    assert not list(simulator.folder.iterdir())
    assert not os.listdir(simulator.environment["TMPDIR"])


def test_the_launcher_cleans_up_for_its_keeper(simulator):
    session = simulator.start(*EVERY_WIRE, "sh", "-c", "echo started; exec sleep 1000")
    session.expect("started")
    keeper, command = descendants(session.pid)
    os.kill(keeper, signal.SIGKILL)
    session.expect(pexpect.EOF)
    assert session.wait() == 128 + signal.SIGKILL
    wait_until(lambda: not is_running(command))
    assert not list(simulator.folder.iterdir())


def test_an_orphan_that_ignores_its_notice_is_killed(simulator):
    session = simulator.start("sh", "-c", "(trap '' TERM HUP; echo started; exec sleep 999) & wait")
    session.expect("started")
    processes = descendants(session.pid)
    session.kill(signal.SIGTERM)
    session.expect(pexpect.EOF)
    assert session.wait() == 128 + signal.SIGTERM
    assert not any(map(is_running, processes))


def test_two_runs_with_the_same_names_do_not_meet(simulator):
    runs = {name: Prompt(simulator, [simulator.program, f"--control={name}", "--strict-exit",
                                     "--nic=a,pci=7f:00.0", "--", *forwarder("a")])
            for name in ("one", "two")}
    (simulator.folder / "in.pcap").write_bytes(pcap(numbered_frames(10)))
    runs["one"].command("port stop 0")
    runs["one"].command("port config mtu 0 1000")
    assert simulator.run("ctl", "one", "fault", "a", "link-down").returncode == 0
    assert "mtu 1500" in simulator.run("ctl", "two", "exec", "--", "ip", "l", "sh", "sim0").stdout
    assert "mtu 1000" in simulator.run("ctl", "one", "exec", "--", "ip", "l", "sh", "sim0").stdout
    assert "10 delivered" in simulator.run("ctl", "two", "replay", "a", "in.pcap").stdout
    assert "rx-offered 0\n" in simulator.run("ctl", "one", "counters", "a").stdout
    for run in runs.values():
        run.quit()


def test_every_thread_sleeps_while_nothing_happens(simulator):
    session = simulator.start(*EVERY_WIRE, "stdbuf", "-oL", "ibv_asyncwatch")
    session.expect("async event FD")
    threads = [path for pid in [session.pid, *descendants(session.pid)]
               for path in Path(f"/proc/{pid}/task").iterdir()]
    assert "verbs-sim\n" == (threads[-1] / "comm").read_text()

    def seconds_on_a_cpu():
        fields = [(thread / "stat").read_text().rpartition(")")[2].split() for thread in threads]
        return sum(int(row[11]) + int(row[12]) for row in fields) / os.sysconf("SC_CLK_TCK")

    before, start = seconds_on_a_cpu(), time.monotonic()
    time.sleep(1)
    assert seconds_on_a_cpu() - before < 0.1 * (time.monotonic() - start)


def peak_kib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_memory_stays_flat_over_a_replay_ten_times_the_size(simulator):
    testpmd = Prompt(simulator, [simulator.program, "--control=socket", "--nic=a,tx=/dev/null",
                                 "--", *forwarder("a")])
    testpmd.start_lossless()
    records = pcap(numbered_frames(10000))[len(PCAP_HEADER):]

    def peaks_after(copies):
        (simulator.folder / "in.pcap").write_bytes(PCAP_HEADER + records * copies)
        result = subprocess.run(
            ["time", "-f%M", simulator.program, "ctl", "socket", "replay", "a", "in.pcap"],
            cwd=simulator.folder, capture_output=True, text=True, timeout=PATIENCE_S, check=True)
        assert f" {10000 * copies} delivered" in result.stdout
        return [int(result.stderr), *map(peak_kib, descendants(testpmd.session.pid))]

    small, large = peaks_after(1), peaks_after(10)
    (simulator.folder / "in.pcap").unlink()
    # The second replay has 67,000 KiB and 90,000 frames more.
    assert all(after - before < 1024 for before, after in zip(small, large)), (small, large)
    testpmd.quit()


def test_an_unprivileged_user_pings_a_dpdk_program(simulator):
    script = """
        ./verbs-sim --control socket --nic a,pci=7f:00.0 --cable a:tap=simtap -- "$@" >log 2>&1 &
        trap 'kill $!; wait' EXIT
        ./verbs-sim ctl socket exec -- ip address add 192.0.2.1/24 dev simtap
        ./verbs-sim ctl socket exec -- ping -c1 -i0.2 -w100 192.0.2.2
        """
    command = forwarder("a", options=["--forward-mode=icmpecho", "--stats-period=1"])
    command.remove("-i")
    user = 65534 if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        for path in simulator.program, simulator.program.with_name("libverbs-sim.so"), DRIVER:
            shutil.copy(path, folder)
        if user is not None:
            os.chown(folder, user, user)
        result = subprocess.run(
            ["sh", "-ec", script, "sh", *command], user=user, group=user, cwd=folder,
            capture_output=True, text=True, timeout=PATIENCE_S, check=False,
            env={"PATH": "/usr/bin:/usr/sbin", "TMPDIR": folder, "RUNTIME_DIRECTORY": folder,
                 "LD_PRELOAD": f"{folder}/{DRIVER.name}"})
        log = result.stderr + Path(folder, "log").read_text()
    assert "bytes from 192.0.2.2" in result.stdout, log


def test_the_manuals_ci_job_passes_with_testpmd(simulator):
    job = re.search(r"```sh\n(.*?)```", (ROOT / "doc/simulator.md").read_text(), re.S)[1]
    testpmd = ["dpdk-testpmd", *eal_options(), "--", "--no-flush-rx", "--no-mlockall", "--txd=4096",
               "--total-num-mbufs=16384", "--disable-link-check", "--stats-period=1"]
    for name, text in ("job", job), ("forwarder", f"#!/bin/sh\nexec {shlex.join(testpmd)}\n"):
        (simulator.folder / name).write_text(text)
        (simulator.folder / name).chmod(0o755)
    frames = numbered_frames(1000)
    (simulator.folder / "in.pcap").write_bytes(pcap(frames))
    variables = {"PATH": f"{simulator.program.parent}:{os.environ['PATH']}",
                 "RUNTIME_DIRECTORY": str(simulator.folder)}
    result = subprocess.run(["./job"], cwd=simulator.folder, env=simulator.environment | variables,
                            capture_output=True, text=True, timeout=PATIENCE_S, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    sent = read_frames(simulator.folder / "out.pcap")
    assert sent[:1000] == frames and len(sent) == 1950


def test_await_fails_when_the_run_ends_first(simulator):
    session = simulator.start("sleep", "1000")
    assert "unknown counter" in simulator.run("ctl", "socket", "await", "mlx5_0", "sent=1").stderr
    with subprocess.Popen([simulator.program, "ctl", "socket", "await", "mlx5_0", "tx-sent=1"],
                          cwd=simulator.folder, stderr=subprocess.PIPE, text=True) as waiting:
        wait_until(lambda: "/board" in Path(f"/proc/{waiting.pid}/maps").read_text())
        session.kill(signal.SIGTERM)
        assert "tx-sent of mlx5_0 stopped at 0, short of 1" in waiting.stderr.read()
    assert waiting.returncode == 2
