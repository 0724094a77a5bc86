# SPDX-License-Identifier: BSD-3-Clause
"""What `devtools/test.sh debian13` checks in its root, beside the simulator's witnesses."""

import re

import pytest

import test_queues_like_net_mlx5 as alike
from e2e_helpers import succeed
from mlx5_session import check_forwarding, check_marks_share_sessions, check_types_share_sessions
from sim_helpers import Prompt, numbered_frames, pcap, wait_until
from verbs_tools.build import ROOT
from verbs_tools.testpmd import eal_options

CARDS = ["0000:7f:00.0", "0000:7f:00.1"]


@pytest.mark.parametrize("package, version", [("dpdk", "24.11."), ("ibverbs-providers", "56.")])
def test_the_witnesses_are_the_newer_ones(package, version):
    installed = succeed("dpkg-query", "--show", "--showformat=${Version}", package)
    assert installed.startswith(version)


def test_apt_can_install_all_that_the_scripts_ask_for():
    packages = succeed(ROOT / "devtools/setup.sh", "--list").split()
    plan = succeed("apt-get", "install", "--simulate", "--no-install-recommends", *packages)
    assert "Inst clang-tidy " in plan


@pytest.mark.parametrize("variable, arguments, drivers", [
    pytest.param([], "", ["mlx5_pci", "mlx5_pci"], id="unclaimed"),
    pytest.param([], ",driver=verbs", ["net_verbs", "mlx5_pci"], id="argument"),
    pytest.param([f"NET_VERBS_DEVICES={CARDS[1]}"], "", ["mlx5_pci", "net_verbs"], id="variable"),
])
def test_a_claimed_card_is_probed_ahead_of_net_mlx5(simulator, variable, arguments, drivers):
    testpmd = Prompt(simulator, [
        simulator.program, "--control=socket", "--strict-exit", f"--nic=a,pci={CARDS[0]}",
        f"--nic=b,pci={CARDS[1]}", "--", "env", *variable, "dpdk-testpmd", *eal_options(),
        f"-a{CARDS[0]}{arguments}", f"-a{CARDS[1]}", "--", "-i", "--no-mlockall",
        "--total-num-mbufs=8192", "--no-flush-rx", "--disable-link-check"])
    testpmd.session.sendline("show port summary all")
    for number, (card, driver) in enumerate(zip(CARDS, drivers)):
        testpmd.session.expect(rf"\n{number} +\S+ {re.escape(card)} +(\w+) ")
        assert testpmd.session.match[1] == driver
    testpmd.start_lossless()
    (simulator.folder / "in.pcap").write_bytes(pcap(numbered_frames(100)))
    simulator.ctl("replay", "a", "in.pcap")
    wait_until(lambda: simulator.counters("b")["tx-sent"] == 100)
    testpmd.quit()


@pytest.mark.parametrize("nic, device, mode", [
    pytest.param("", "", "Vector", id="vector"),
    pytest.param(",session-wrap=1", ",rx_vec_en=0", "Scalar", id="scalar-wrapping"),
    pytest.param("", ",rx_vec_en=0,mprq_en=1,rxqs_min_mprq=1", "Multi-Packet RQ", id="striding"),
])
def test_the_enhanced_layout_forwards(simulator, nic, device, mode):
    check_forwarding(simulator, f",model=cx7{nic}", f",rxq_cqe_comp_en=0x81{device}",
                     ("--rxd=1024",), mode)


def test_the_enhanced_layout_keeps_marks(simulator):
    check_marks_share_sessions(simulator, ",model=cx6dx", ",rxq_cqe_comp_en=0x82")


def test_the_enhanced_layout_keeps_types(simulator):
    # The vector burst takes the tunnel flags from the array, where a mini-CQE lies.
    check_types_share_sessions(simulator, ",model=cx6dx", ",rxq_cqe_comp_en=0x84,rx_vec_en=0")


@pytest.mark.parametrize("burst", ["", ",rx_vec_en=0"], ids=["vector", "scalar"])
def test_both_drivers_read_the_enhanced_layout_alike(simulator, burst):
    frames = alike.traffic()
    (_, theirs, _), (_, ours, _) = (
        alike.forward(simulator, driver, ",model=cx6dx", f",rxq_cqe_comp_en=0x81{burst}",
                      (*alike.RSS, alike.STRIP), frames) for driver in alike.DRIVERS)
    alike.assert_alike(ours, theirs, frames)
