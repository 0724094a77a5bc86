# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5's device arguments on a card that net_verbs has claimed."""

import contextlib

import pytest

import manual
from by_address import OURS, allow, messages, ports_of, with_variable
from e2e_helpers import HAS_AVX2
from lab import NIC_SPECS, NICS, PCI, open_lab
from packets import eth, flows, raw, sized

TRAFFIC = flows(64, length=200)


@pytest.fixture(name="lab", scope="module")
def lab_with_port_1_free(tmp_path_factory):
    with open_lab(tmp_path_factory.mktemp("e"), ports=[], eal=allow(PCI[0]),
                  prefix=with_variable("all")) as lab:
        yield lab


@contextlib.contextmanager
def attached(lab, arguments):
    """Port 1 with these arguments. Gives what the driver has logged."""
    answer = lab.command(f"port attach {PCI[1]},{arguments}")
    assert ports_of(lab).get(1) == (PCI[1], OURS), answer
    try:
        yield messages(answer)
    finally:
        lab.do("port stop 1", "port detach 1")


def behaviour(lab, arguments):
    """The log, the burst modes, and the bytes of WQEs that a frame of each size takes."""
    with attached(lab, arguments) as logged:
        lab.do("port start 1")
        sizes = []
        for length in 100, 200:
            before = lab.counters(NICS[1])["tx-descriptor-bytes"]
            assert all(lab.passes(flows(1, length=length)))
            sizes.append(lab.counters(NICS[1])["tx-descriptor-bytes"] - before)
        return logged, lab.burst_mode("rx", 1), lab.burst_mode("tx", 1), sizes


@pytest.fixture(name="default", scope="module")
def behaviour_without_arguments(lab):
    return behaviour(lab, "driver=verbs")


@pytest.mark.parametrize("theirs, ours", [
    ("rxq_cqe_comp_en=0", "compress=0"),
    *[("rx_vec_en=0", "vector=0")] * HAS_AVX2,
    ("rxq_cqe_comp_en=2", "mini_cqe=mark"),
    ("rxq_cqe_comp_en=4", "mini_cqe=headers"),
    ("mprq_en=1,rxqs_min_mprq=1", "mprq=1"),
    ("txq_mpw_en=0", "empw=0"),
    ("rxq_pkt_pad_en=1", "end_padding=1"),
    ("sq_db_nc=1", "uncached_doorbell=1"),
    ("tx_db_nc=1", "uncached_doorbell=1"),
    ("txq_inline_min=58", "inline_header=58"),
    ("txq_inline_min=1", "inline_header=18"),
    ("txqs_min_inline=1", "tx_inline=268"),
    ("txqs_min_inline=0,txq_inline_mpw=0x80", "tx_inline=128"),
    ("txqs_min_inline=0,txq_max_inline_len=128", "tx_inline=128"),
    ("txqs_min_inline=0,txq_mpw_en=0,txq_inline_max=128", "tx_inline=128,empw=0"),
    ("txqs_min_inline=0,txq_mpw_en=0,txq_inline=128", "tx_inline=128,empw=0"),
])
def test_an_argument_acts_as_its_equivalent(lab, default, theirs, ours):
    assert behaviour(lab, theirs) == behaviour(lab, ours) != default


@pytest.mark.parametrize("arguments", [
    "class=eth,rxq_cqe_comp_en=1,rx_vec_en=1,txq_mpw_en=1,sq_db_nc=0,rxq_pkt_pad_en=0",
    "txqs_min_inline=2,txq_inline_mpw=128",
    "mprq_en=0,dv_flow_en=1,dv_esw_en=0,dv_xmeta_en=0,tx_pp=0,delay_drop=0,l3_vxlan_en=0",
    "mprq_en=1,mprq_log_stride_num=7,mprq_max_memcpy_len=64",
    "lro_timeout_usec=32,hp_buf_log_sz=15",
    "rxq_cqe_comp_en=0,rxq_cqe_comp_en=1",
    "compress=1,rxq_cqe_comp_en=0",
], ids=["defaults", "too-few-queues", "turned-off", "too-few-for-mprq", "unused-features",
        "the-last-counts", "ours-overrules"])
def test_what_asks_for_the_default_changes_nothing(lab, default, arguments):
    assert behaviour(lab, arguments) == default


@pytest.mark.parametrize("value", ["0x80", "0x81"])
def test_the_top_bit_of_rxq_cqe_comp_en_asks_for_the_enhanced_layout(start_testpmd, value):
    testpmd = start_testpmd(nics=["mlx5_0,model=cx6dx"],
                            ports=[f"dev=mlx5_0,rxq_cqe_comp_en={value}"])
    assert "enhanced compressed" in testpmd.burst_mode("rx", 0)
    testpmd.quit()


@pytest.mark.parametrize("arguments, has_groups", [
    ("dv_flow_en=0", False), ("dv_flow_en=1", True), ("dv_flow_en=2,l3_vxlan_en=1", True),
])
def test_dv_flow_en_chooses_the_flow_engine(lab, arguments, has_groups):
    with attached(lab, arguments) as logged:
        assert ["neither LRO nor hairpin" in line for line in logged] == [True] * (not has_groups)
        lab.do("port start 1")
        answer = lab.command("flow validate 1 ingress pattern eth / end actions jump group 1 / end")
        assert ("Flow rule validated" in answer) == has_groups, answer


def test_what_only_tunes_is_ignored_with_a_notice(lab):
    pairs = [f"{key}=1" for key in manual.names("arguments.md", "Ignored")]
    pairs += ["rxq_cqe_comp_en=3", "sq_db_nc=2"]
    # The EAL limits the length of a hot-plugged device's arguments.
    for first in range(0, len(pairs), 4):
        some = pairs[first:first + 4]
        with attached(lab, ",".join(some)) as logged:
            assert logged == [f"{PCI[1]}: {pair} only tunes net_mlx5, and is ignored"
                              for pair in some]


@pytest.mark.parametrize("pair, feature", [
    ("representor=[0,1]", "switchdev representors"),
    ("tx_pp=500", "scheduled sending through a clock queue"),
    ("tx_pp=-500", "scheduled sending through a clock queue"),
    ("dv_xmeta_en=1", "flow metadata in mbufs"), ("delay_drop=1", "delayed drops"),
    ("class=eth:regex", "a device class other than eth"),
    ("cmd_fd=5", "another process's device context"),
    ("pd_handle=5", "another process's device context"),
])
def test_a_feature_that_we_lack_fails_the_probe(lab, pair, feature):
    answer = lab.command(f"port attach {PCI[1]},driver=verbs,{pair}")
    assert messages(answer) == [f"{PCI[1]}: {pair} asks for {feature}, which net_verbs lacks; "
                                "leave it out, or leave this card to net_mlx5"]
    assert 1 not in ports_of(lab)


@pytest.mark.parametrize("pair", ["mprq_en=yes", "txq_inline_max=", "rx_vec_en"])
def test_a_value_that_is_no_number_fails_the_probe(lab, pair):
    (message,) = messages(lab.command(f"port attach {PCI[1]},{pair}"))
    assert message.endswith(f"is not a value of net_mlx5's {pair.partition('=')[0]}; use a number")
    assert 1 not in ports_of(lab)


def test_what_tunes_the_rings_does_not_stand_in_the_way_of_rings_verbs(lab):
    with attached(lab, "rings=verbs,txq_inline_min=18,sq_db_nc=1,rx_vec_en=1") as logged:
        assert [message.split()[1] for message in logged] == ["txq_inline_min=18", "sq_db_nc=1",
                                                              "rx_vec_en=1"]
        lab.do("port start 1")
        assert all(lab.passes(TRAFFIC))


def test_a_connectx_4_gets_its_header_inlined_whatever_is_asked(start_lab):
    """net_mlx5 raises txq_inline_min to 18 there, and takes the 1s for "if possible"."""
    devices = [f"{address},txq_inline_min=0,txq_mpw_en=1,rxq_pkt_pad_en=1" for address in PCI]
    lab = start_lab(nics=[f"{spec},model=cx4,without=end-padding" for spec in NIC_SPECS], ports=[],
                    eal=allow(*devices), prefix=with_variable("all"))
    assert lab.forward(TRAFFIC) == raw(TRAFFIC)


@pytest.mark.parametrize("by_user", [0, 1])
def test_lacp_by_user_takes_a_bond_s_lacp_from_the_kernel(start_lab, by_user):
    lab = start_lab(nics=[f"{NIC_SPECS[0]},bond=0000:7f:00.2", NIC_SPECS[1]], ports=[],
                    eal=allow(f"{PCI[0]},lacp_by_user={by_user}", PCI[1]),
                    prefix=with_variable("all"))
    lacp = sized(eth("01:80:c2:00:00:02", type=0x8809))
    assert lab.passes([lacp, TRAFFIC[0]]) == [bool(by_user), True]
