# SPDX-License-Identifier: BSD-3-Clause
"""Cases in which net_mlx5 vouches for the simulator give the same results with driver=verbs."""

import pytest

import test_sim_net_mlx5_buffers as buffers
import test_sim_net_mlx5_port as port
import test_sim_net_mlx5_tunnels as tunnels
from mlx5_session import Forwarder
from sim_runner import simulator

__all__ = ["simulator"]


@pytest.mark.parametrize("case", [
    port.test_testpmd_and_ethtool_see_one_port,
    port.test_the_port_counts_its_frames,
    port.test_a_virtual_function_sees_only_its_own_share,
    port.test_loopback_mode_turns_back_frames_for_the_port_itself,
    port.test_only_standard_tunnel_ports_are_accepted,
    buffers.test_the_crc_is_kept_behind_the_frame,
    buffers.test_buffers_are_split,
    buffers.test_jumbo_frames_fill_small_mbufs,
    buffers.test_esp_is_hashed_by_its_spi,
    tunnels.test_geneve_and_ip_in_ip,
    tunnels.test_the_software_parser_reaches_into_any_tunnel,
    tunnels.test_the_offsets_count_an_inserted_tag,
], ids=lambda case: case.__name__.removeprefix("test_"))
def test_net_verbs(request, case):
    case(request.getfixturevalue("simulator"), "net_verbs")


def test_a_missing_capability_takes_its_offloads_along(request):
    """net_verbs reaches into Geneve with the software parser, and so differs from net_mlx5."""
    offloads = {"KEEP_CRC", "GENEVE_TNL_TSO", "IP_TNL_TSO", "UDP_TNL_TSO"}
    for nic, expected in [
            (",without=keep-fcs,without=geneve", offloads - {"KEEP_CRC"}),
            (",without=software-parser", {"KEEP_CRC"})]:
        forwarder = Forwarder(request.getfixturevalue("simulator"), nic, driver="net_verbs")
        assert (forwarder.offloads("rx") | forwarder.offloads("tx")) & offloads == expected
        forwarder.finish()
