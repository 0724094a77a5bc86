# SPDX-License-Identifier: BSD-3-Clause
"""net_mlx5 asks for end padding and uncached doorbells, and the simulator understands it."""

import pytest

from e2e_helpers import padded
from mlx5_session import ETHER, IPV4, Forwarder

pytestmark = pytest.mark.slow

FRAMES = [bytes(ETHER / IPV4 / bytes(length - len(ETHER / IPV4))) for length in range(65, 193)]


@pytest.mark.parametrize("device, pads, uncached", [
    pytest.param("", False, False, id="devx-default"),
    pytest.param(",rxq_pkt_pad_en=1,sq_db_nc=1", True, True, id="devx-on"),
    pytest.param(",dv_flow_en=0,rxq_pkt_pad_en=1,sq_db_nc=1", True, True, id="verbs-on"),
    pytest.param(",dv_flow_en=0,rxq_pkt_pad_en=0,sq_db_nc=0", False, False, id="verbs-off")])
def test_padding_and_doorbells_follow_the_arguments(simulator, device, pads, uncached):
    forwarder = Forwarder(simulator, device=device)
    forwarder.command("start")
    forwarder.replay(FRAMES)
    forwarder.wait_until_sent(len(FRAMES))
    # Two of the frames end with a cache line.
    assert simulator.counters("a")["rx-end-padded"] == (len(FRAMES) - 2 if pads else 0)
    sent = simulator.counters("b")
    assert sent["tx-uncached-doorbells"] == (sent["tx-doorbells"] if uncached else 0)
    assert forwarder.finish() == padded(FRAMES)
