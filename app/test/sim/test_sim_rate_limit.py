# SPDX-License-Identifier: BSD-3-Clause
"""perftest vouches for a send queue's rate limit, which net_mlx5 does not set."""

from scapy.utils import RawPcapReader

# perftest asks for 8 * 1024 kb/s for each of its megabytes a second.
KBPS = 8192
FRAMES = 500
# perftest's size includes the FCS, which it does not send.
SIZE = 1004


def send(simulator, nic=""):
    return simulator.run(
        "--nic", f"a,tx=out.pcap{nic}", "--", "raw_ethernet_bw", "--client", "-d", "a", "-B",
        "02:56:53:00:00:01", "-E", "02:56:53:00:00:02", "-F", "-n", str(FRAMES), "-s", str(SIZE),
        "--rate_limit_type=PP", "--rate_units=M", "--rate_limit=1")


def test_a_limited_queue_takes_its_time(simulator):
    result = send(simulator)
    assert result.returncode == 0, result.stdout + result.stderr
    with open(simulator.folder / "out.pcap", "rb") as file:
        capture = RawPcapReader(file)
        fractions = 1e9 if capture.nano else 1e6
        sent = [(len(frame), stamp.sec + stamp.usec / fractions) for frame, stamp in capture]
    lengths, times = zip(*sent)
    assert lengths == (SIZE - 4,) * FRAMES
    frame_s = lengths[0] * 8 / (KBPS * 1000)
    # Only a lower bound, which holds on any machine. The first stamp may be a little late.
    assert times[-1] - times[0] >= 0.75 * FRAMES * frame_s


def test_a_card_without_it_says_so(simulator):
    result = send(simulator, ",without=rate-limit")
    assert result.returncode != 0
    assert "Packet Pacing isn't supported" in result.stdout + result.stderr
