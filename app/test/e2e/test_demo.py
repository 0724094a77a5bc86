# SPDX-License-Identifier: BSD-3-Clause
"""devtools/demo.sh: the same frames leave, in the same order; bad input gets one message."""

import gzip
import os
import re
import signal
import struct
import subprocess
import time

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import ARP, Dot1AD, Dot1Q, Ether
from scapy.utils import wrpcap

from e2e_helpers import HAS_AVX2, PUBLIC_CAPTURES, padded, pcapng, read_frames, run
from saved_captures import ODD_NAMES, SAVED, assert_warned, follow_advice
from verbs_tools import captures
from verbs_tools.build import ROOT

DLT_LINUX_SLL = 113
ETHER = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
IPV4 = IP(src="198.18.0.1", dst="198.19.0.1")
IPV6 = IPv6(src="2001:db8::1", dst="2001:db8::2")
ASSORTED = [bytes(packet) for packet in (
    Ether(src=ETHER.src, dst="ff:ff:ff:ff:ff:ff") / ARP(hwsrc=ETHER.src, psrc="198.18.0.1"),
    Ether(src=ETHER.src, dst="01:80:c2:00:00:00", type=38) / bytes(38),
    ETHER / IPV4 / TCP(),
    ETHER / IPV4 / UDP(chksum=1) / b"bad checksum",
    ETHER / IP(src=IPV4.src, dst=IPV4.dst, proto=17, frag=8) / bytes(64),
    ETHER / IPV6 / UDP() / bytes(1452),
    ETHER / Dot1Q(vlan=7, prio=5) / IPV4 / UDP() / bytes(1472),
    ETHER / Dot1AD(vlan=1) / Dot1Q(vlan=2) / IPV6 / TCP(),
)]


@pytest.fixture
def demo(tmp_path):
    """Runs the demo in tmp_path, and checks that it leaves no scratch file."""
    scratch = tmp_path / "scratch,folder"
    scratch.mkdir()

    def run_demo(*arguments, **options):
        result = run(ROOT / "devtools/demo.sh", *arguments, cwd=tmp_path,
                     env={"TMPDIR": str(scratch)}, **options)
        assert list(scratch.iterdir()) == []
        return result
    return run_demo


def assert_forwarded(result, count):
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.findall(r"Frames (?:in|out): +(\d+)", result.stdout) == [str(count)] * 2


def assert_refused(result, *words):
    assert result.returncode != 0
    (message,) = result.stderr.splitlines()
    for word in words:
        assert word in message


def test_generated_traffic_takes_the_fast_paths(demo):
    result = demo()
    assert_forwarded(result, 10_000)
    assert re.search(f"Rx burst mode: .*{'AVX2' if HAS_AVX2 else 'Scalar'}", result.stdout)
    assert re.search("Tx burst mode: .*Enhanced MPW", result.stdout)


KINDS = {
    "assorted": ASSORTED,
    "empty": [],
    "short": [ASSORTED[2].ljust(64, b"x")[:length] for length in range(14, 65)],
    "jumbo": list(captures.generate(3000, lengths=(60, 2048, 2049, 9000, 9216))),
    "longest": list(captures.generate(3, lengths=(9992,))),
}


@pytest.mark.parametrize("capture", [*KINDS, *PUBLIC_CAPTURES],
                         ids=lambda capture: getattr(capture, "name", capture))
@pytest.mark.slow
def test_capture_is_forwarded_unchanged(demo, tmp_path, capture):
    if capture in KINDS:
        captures.write(tmp_path / "in", KINDS[capture])
        capture = tmp_path / "in"
    frames = read_frames(capture)
    assert_forwarded(demo(capture, "out"), len(frames))
    assert read_frames(tmp_path / "out") == padded(frames)


SAVED_AS = {
    "pcapng": lambda path: path.write_bytes(pcapng(ASSORTED)),
    "big-endian pcapng": lambda path: path.write_bytes(pcapng(ASSORTED, ">")),
    "big-endian nanosecond pcap":
        lambda path: wrpcap(str(path), ASSORTED, linktype=1, endianness=">", nano=True),
    "gzip": lambda path: path.write_bytes(gzip.compress(pcapng(ASSORTED))),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_file_format_makes_no_difference(demo, tmp_path, saved_as):
    SAVED_AS[saved_as](tmp_path / "in")
    assert_forwarded(demo("in", "out"), len(ASSORTED))
    assert read_frames(tmp_path / "out") == padded(ASSORTED)


@pytest.mark.parametrize("kind", SAVED)
@pytest.mark.slow
def test_capture_is_forwarded_as_it_was_saved_or_as_advised(demo, tmp_path, kind):
    saved = SAVED[kind]
    (tmp_path / ODD_NAMES[0]).write_bytes(saved.content)
    result = demo(ODD_NAMES[0], "out")
    if saved.obstacle:
        result = demo(follow_advice(result, saved.obstacle, tmp_path), "out")
    assert_forwarded(result, len(saved.frames))
    assert_warned(result, saved)
    assert read_frames(tmp_path / "out") == saved.frames


@pytest.mark.parametrize("name", ODD_NAMES, ids=ascii)
def test_advice_takes_any_name_and_overwrites_nothing(demo, tmp_path, name):
    saved = SAVED["snap lengths"]
    (tmp_path / name).write_bytes(saved.content)
    (tmp_path / "converted.pcap").write_text("precious")
    converted = follow_advice(demo(name), saved.obstacle, tmp_path)
    assert read_frames(tmp_path / converted) == saved.frames


def test_advice_for_a_pipe_reads_a_pipe(demo, tmp_path):
    saved = SAVED["snap lengths"]
    result = demo("/dev/stdin", input=saved.content.decode(errors="surrogateescape"))
    converted = follow_advice(result, saved.obstacle, tmp_path, input=saved.content)
    assert read_frames(tmp_path / converted) == saved.frames


def test_capture_from_a_pipe(demo):
    piped = pcapng(ASSORTED).decode(errors="surrogateescape")
    assert_forwarded(demo("/dev/stdin", input=piped), len(ASSORTED))


def test_frames_cut_by_a_snap_length_are_sent_as_saved_with_a_warning(demo, tmp_path):
    saved = ASSORTED[5][:96]
    captures.write(tmp_path / "in", [])
    with (tmp_path / "in").open("ab") as file:
        file.write(struct.pack("<4I", 0, 0, len(saved), len(ASSORTED[5])) + saved)
    result = demo("in", "out")
    assert_forwarded(result, 1)
    assert "snap length" in result.stderr
    assert read_frames(tmp_path / "out") == [saved]


@pytest.mark.slow
def test_a_million_frames(demo, tmp_path):
    flows = list(captures.generate(1000, lengths=(60, 60, 128)))

    def frames():
        return (flows[index % 1000][:-4] + index.to_bytes(4, "big") for index in range(10**6))

    captures.write(tmp_path / "in", frames())
    assert_forwarded(demo("in", "out"), 10**6)
    assert read_frames(tmp_path / "out") == list(frames())
    for name in ("in", "out"):
        (tmp_path / name).unlink()


@pytest.mark.parametrize("name", ["a b,tx=c:d", "-", "--$(touch x);'\"*\n\\", "é\udcff"], ids=ascii)
def test_odd_file_names(demo, tmp_path, name):
    captures.write(tmp_path / name, ASSORTED)
    assert_forwarded(demo(name, name + ".out"), len(ASSORTED))
    assert read_frames(tmp_path / (name + ".out")) == padded(ASSORTED)
    assert len(list(tmp_path.iterdir())) == 3


def test_demo_that_is_terminated_leaves_nothing_behind(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    captures.write(tmp_path / "in", ASSORTED[:1] * 300_000)
    os.mkfifo(tmp_path / "out")  # nobody reads it, so the demo cannot finish first
    with subprocess.Popen([ROOT / "devtools/demo.sh", "in", "out"], cwd=tmp_path,
                          env=os.environ | {"TMPDIR": str(scratch)}) as process:
        while process.poll() is None and not any(
                sent.stat().st_size > 1000 for sent in scratch.glob("*/sent.pcap")):
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert list(scratch.iterdir()) == []


def cut_short(path):
    captures.write(path, ASSORTED)
    path.write_bytes(path.read_bytes()[:-5])


BAD_CAPTURES = {
    "missing": (lambda path: None, "No such file"),
    "folder": (lambda path: path.mkdir(), "Is a directory"),
    "no bytes": (lambda path: path.touch(), "pcap or pcapng"),
    "text": (lambda path: path.write_text("not a capture\n" * 9), "pcap or pcapng"),
    "cut short": (cut_short, "cut short"),
    "cut pcapng": (lambda path: path.write_bytes(pcapng(ASSORTED)[:-9]), "cut short"),
    "cut gzip": (lambda path: path.write_bytes(gzip.compress(pcapng(ASSORTED))[:-20]), "ended"),
    "cooked": (lambda path: wrpcap(str(path), ASSORTED, linktype=DLT_LINUX_SLL), "not Ethernet"),
    "merged": (lambda path: captures.write(path, captures.generate(1, (9993,))), "9993 bytes"),
    "merged and tagged":
        (lambda path: captures.write(path, [ASSORTED[6].ljust(9997, b"x")]), "9997 bytes"),
}


@pytest.mark.parametrize("fault", BAD_CAPTURES)
def test_bad_capture_gets_one_message_and_leaves_no_output(demo, tmp_path, fault):
    make, cause = BAD_CAPTURES[fault]
    make(tmp_path / "bad.pcap")
    assert_refused(demo("bad.pcap", "out"), "bad.pcap", cause)
    assert not (tmp_path / "out").exists()


def test_bad_capture_leaves_an_earlier_output_alone(demo, tmp_path):
    cut_short(tmp_path / "in")
    (tmp_path / "out").write_text("earlier")
    assert_refused(demo("in", "out"), "cut short")
    assert (tmp_path / "out").read_text() == "earlier"


@pytest.mark.parametrize("output, cause", [
    ("in", "is the input too"),
    ("link", "is the input too"),
    ("absent/out", "no folder absent"),
    (".", "is a folder"),
    ("/dev/full", "No space left"),
])
def test_unusable_output_is_refused(demo, tmp_path, output, cause):
    captures.write(tmp_path / "in", ASSORTED)
    (tmp_path / "link").symlink_to("in")
    assert_refused(demo("in", output), cause)
    assert read_frames(tmp_path / "in") == ASSORTED
