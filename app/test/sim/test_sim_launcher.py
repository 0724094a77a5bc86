# SPDX-License-Identifier: BSD-3-Clause
"""The verbs-sim command: its exit status, its refusals, and what it leaves behind."""

import os
import shutil
import signal
import struct
import subprocess
import sys
import tempfile

import pexpect
import pytest

OPEN_DEVICE = """
import ctypes, os
verbs = ctypes.CDLL("libibverbs.so.1")
verbs.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
verbs.ibv_open_device.restype = verbs.ibv_alloc_pd.restype = ctypes.c_void_p
context = ctypes.c_void_p(verbs.ibv_open_device(ctypes.c_void_p(verbs.ibv_get_device_list(0)[0])))
pd = ctypes.c_void_p(verbs.ibv_alloc_pd(context))
"""


def capture(link_type=1, length=60):
    return (struct.pack("<IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, 65535, link_type)
            + 2 * (struct.pack("<IIII", 0, 0, length, length) + bytes(length)))


def assert_refused(result, cause):
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) == 1
    assert cause in result.stderr


def test_devinfo_sees_each_model(simulator):
    result = simulator.run("--nic", "old,model=cx4", "--nic", "new,model=cx6dx", "--strict-exit",
                           "--fault", "old:link-down", "--", "ibv_devinfo", "-v")
    assert (result.returncode, result.stderr) == (0, "")
    devices = {text.split()[0]: text for text in result.stdout.split("hca_id:")[1:]}
    assert "4115" in devices["old"] and "PORT_DOWN" in devices["old"]
    assert "4125" in devices["new"] and "PORT_ACTIVE" in devices["new"]


@pytest.mark.parametrize("arguments, cause", [
    (["--nick", "a"], "unknown option '--nick'"),
    (["--nic", "a,model=cx9"], "use one of cx4, cx5, cx6dx"),
    (["--nic", "a,speed=1"], "unknown setting 'speed'"),
    (["--nic", "a,session-max=-1"], "from 1 to 1024"),
    (["--nic", "a,pci=7f:20.0"], "bad PCI address"),
    (["--nic", "../a"], "bad NIC name"),
    (["--nic", "a\nb"], "bad NIC name"),
    (["--nic", "a", "--nic", "a"], "two NICs are named a"),
    (["--nic", "a", "--cable", "a:b"], "unknown NIC 'b'"),
    (["--fault", "mlx5_0:call-error"], "add ,errno=N"),
    (["--nic", "a,tx=first.pcap", "--nic", "b,tx=missing/out.pcap"], "cannot write tx=missing"),
    (["--nic", "a,tx=out.pcap", "--nic", "b,tx=./out.pcap"], "two NICs write to"),
    (["--nic", "a,tx=out.pcap", "--control", "missing/socket"], "cannot listen on"),
    ([f"--nic=n{i}" for i in range(33)], "at most 32"),
])
def test_bad_arguments_get_one_message_and_leave_nothing(simulator, arguments, cause):
    assert_refused(simulator.run(*arguments, "--", "touch", "ran"), cause)
    assert not list(simulator.folder.iterdir())


@pytest.mark.parametrize("content, cause", [
    (None, "No such file"),
    (b"", "not a whole capture"),
    (capture()[:-1], "cut short or damaged after 1 frames"),
    (capture(link_type=113), "not an Ethernet capture"),
    (capture(length=9997), "a ConnectX takes 9996"),
], ids=["missing", "empty", "truncated", "cooked", "oversize"])
def test_a_bad_capture_is_refused_before_any_frame(simulator, content, cause):
    simulator.start("--", "ibv_asyncwatch")
    if content is not None:
        (simulator.folder / "in.pcap").write_bytes(content)
    assert_refused(simulator.run("ctl", "socket", "replay", "mlx5_0", "in.pcap"), cause)
    assert simulator.counters("mlx5_0")["rx-offered"] == 0


def test_ctl_raises_events_and_refuses_bad_requests(simulator):
    session = simulator.start("--", "stdbuf", "-oL", "ibv_asyncwatch")
    session.expect("async event FD")
    for fault, event in [("link-down", "PORT_ERR"), ("link-up", "PORT_ACTIVE"),
                         ("unplug", "DEVICE_FATAL")]:
        simulator.ctl("fault", "mlx5_0", fault)
        session.expect(f"IBV_EVENT_{event}")
    assert_refused(simulator.run("ctl", "socket", "fault", "mlx5_0", "fire"), "unknown fault")
    assert_refused(simulator.run("ctl", "socket", "set", "mlx5_0", "tx=x"), "fixed at launch")
    assert_refused(simulator.run("ctl", "socket", "counters", "mlx5_1"), "use one of mlx5_0")
    assert_refused(simulator.run("--control", "socket", "true"), "cannot listen on")


def test_the_exit_status_is_the_commands(simulator):
    assert simulator.run("--", "sh", "-c", "exit 7").returncode == 7
    assert simulator.run("--nic", "a,tx=out.pcap", "--", "no-such-program").returncode == 127
    assert not list(simulator.folder.iterdir())


def test_a_signal_reaches_the_command(simulator):
    session = simulator.start("--", "sh", "-c", "echo started; exec sleep 100")
    session.expect("started")
    session.kill(signal.SIGTERM)
    session.expect(pexpect.EOF)
    assert session.wait() == 128 + signal.SIGTERM


@pytest.mark.parametrize("ending, left", [
    ("os._exit(0)", "1 context, 1 PD"),
    ("verbs.ibv_close_device(context)", "1 PD"),
])
def test_objects_left_alive_fail_only_a_strict_run(simulator, ending, left):
    for options, status in [([], 0), (["--strict-exit"], 70)]:
        result = simulator.run(*options, "--", sys.executable, "-c", OPEN_DEVICE + ending)
        assert result.stderr == f"verbs-sim: mlx5_0: left alive at exit: {left}\n"
        assert result.returncode == status


def test_a_broken_rule_fails_the_run(simulator):
    misuse = "verbs.ibv_reg_mr(pd, pd, ctypes.c_size_t(8), 0); verbs.ibv_dealloc_pd(pd)"
    result = simulator.run("--", sys.executable, "-c", OPEN_DEVICE + misuse)
    assert "rule destroy-order broken" in result.stderr
    assert result.returncode == 70


def test_an_existing_preload_is_kept(simulator):
    result = simulator.run("--", "printenv", "LD_PRELOAD", LD_PRELOAD="libm.so.6")
    assert result.stdout.endswith("libverbs-sim.so:libm.so.6\n")


def test_pci_needs_no_privilege_and_leaves_the_host_alone(simulator):
    script = 'cat "$SYSFS_PCI_DEVICES"/0000:7f:00.0/net/sim0/dev_port; ip link set sim0 mtu 9000'
    with tempfile.TemporaryDirectory(prefix="a folder ") as folder:
        os.chmod(folder, 0o755)
        for name in "verbs-sim", "libverbs-sim.so":
            shutil.copy(simulator.program.with_name(name), folder)
        result = subprocess.run(
            [f"{folder}/verbs-sim", "--nic", "a,pci=7f:00.0", "--", "sh", "-ec", script],
            user=65534 if os.geteuid() == 0 else None, cwd="/", capture_output=True, text=True,
            env={"PATH": "/usr/bin:/usr/sbin"}, timeout=60, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (0, "0\n", "")
    assert not os.path.exists("/sys/class/net/sim0")
