# SPDX-License-Identifier: BSD-3-Clause
"""Short, seeded libFuzzer runs. FUZZ_EFFORT multiplies their length; FUZZ_SEED picks others."""

import os
import random
import re
import struct
import subprocess

import pytest
from scapy.layers.inet import GRE, ICMP, IP, TCP, UDP, IPOption_LSRR
from scapy.layers.inet6 import IPv6, IPv6ExtHdrFragment, IPv6ExtHdrHopByHop
from scapy.layers.l2 import Dot1Q, Ether
from scapy.layers.vxlan import VXLAN

from flow_seeds import flow_scripts
from verbs_tools.build import BUILD, introspect

FUZZERS = BUILD.with_name(BUILD.name + "-asan") / "app/test/fuzz"
EFFORT = int(os.environ.get("FUZZ_EFFORT", 1))
SEED = int(os.environ.get("FUZZ_SEED", 1))

ETHER = Ether(src="02:00:00:00:00:0a", dst="02:00:00:00:00:0b")
IPV4 = IP(src="192.0.2.1", dst="192.0.2.2")
IPV6 = IPv6(src="2001:db8::1", dst="2001:db8::2")
FRAMES = [bytes(frame) for frame in [
    ETHER / IPV4 / TCP(), ETHER / Dot1Q() / IPV4 / UDP(), ETHER / IPV6 / TCP(),
    ETHER / IPV6 / IPv6ExtHdrHopByHop() / IPv6ExtHdrFragment() / UDP(),
    ETHER / IP(src=IPV4.src, dst=IPV4.dst, options=IPOption_LSRR(routers=[IPV4.src])) / UDP(),
    ETHER / IPV4 / GRE() / IPV4 / TCP(), ETHER / IPV4 / UDP() / VXLAN() / ETHER / IPV6 / TCP(),
]]


def wqes(_folder):
    def wqe(opcode, header, segments, checksums=0xc0, mss=0):
        body = struct.pack("!IBxHIH", 0, checksums, mss, 0, len(header)) + header
        body += bytes(-len(body) % 16) + segments
        return b"\0" + struct.pack("!II8x", opcode, len(body) // 16 + 1) + body

    def inline(data):
        return struct.pack("!I", 1 << 31 | len(data)) + data + bytes(-(len(data) + 4) % 16)

    pointer = struct.pack("!IIQ", 3000, 1, 4096)
    roce = [bytes(ETHER / IPV4 / UDP(dport=4791) / (b"\x64\0\xff\xff" + bytes(24))),
            bytes(ETHER)[:12] + b"\x89\x15" + bytes(68),
            bytes(ETHER)[:12] + b"\x88\xb5" + bytes(72)]
    tunnels = [bytes(ETHER / IPV4 / UDP(dport=port) / bytes.fromhex(header) / IPV4 / ICMP())
               for port, header in [(4790, "0c00000100000700"), (6081, "010008000000070000000000"),
                                    (2152, "34ff0000000000070000008501100100"), (6635, "00007140")]]
    yield b"\x20" + struct.pack("!II8xI4xI36x", 0x0a, 5, 1, 1 << 31) + inline(bytes(8))
    for frame in FRAMES + roce + tunnels:
        yield wqe(0x0a, frame, b"", checksums=0)
        yield wqe(0x0a, frame[:18], inline(frame[18:]) + pointer)
        yield wqe(0x0e, frame, pointer, mss=1000)
        yield wqe(0x0e, frame, pointer, checksums=0xf0, mss=1000)
        yield wqe(0x29, b"", inline(frame) + pointer)


def command_lines(_folder):
    for line in [
        "--nic a,model=cx4,pci=0000:7f:00.0,tx=out,vf=1 --nic=b,without=tso --cable a:b -- true",
        "--nic a,memlock=64K,node=missing,out-of-buffer=0x10 --cable a:tap=t0 true hold=rx",
        "--nic a,pci=7f:00.1,driver=vfio-pci,flush=one --cable a:socket=s --control c hold=tx",
        "--fault mlx5_0:call-error,errno=ENOMEM,command=CREATE_QP,after=1 --strict-exit link-down",
        "--nic a,link=ib,station=9 --nic b,link=ib --nic c,link=ib --switch a:b:c true",
        "--fault=mlx5_0:rx-loss,one-in=9,seed=2,count=3 --help --version tx-delay,ms=5",
    ]:
        yield line.replace(" ", "\0").encode()


def recorded_ioctls(folder):
    """What libibverbs sends while the simulator's own C tests run."""
    preload = ["sh", "-c", 'LD_PRELOAD="./recorder:$LD_PRELOAD" exec "$@"', "sh"]
    (folder / "recorder").symlink_to(BUILD / "app/test/fuzz/librecord-ioctls.so")
    for test in introspect("tests"):
        if test["name"].startswith("sim-") and test["cmd"][-2:-1] == ["--"]:
            *launcher, program = test["cmd"]
            subprocess.run([*launcher, *preload, BUILD / program], cwd=folder, check=True,
                           capture_output=True, timeout=300)
    return sorted({path.read_bytes() for path in folder.glob("test-sim-*")})


def device_arguments(_folder):
    return [b"dev=mlx5_0,port=1,rings=direct,link=eth,ptype=exact,drain_us=100",
            b"dev=0000:7f:00.0,vector=0,compress=1,empw=0,tx_inline=128,inline_header=18",
            b"dev=a,driver=verbs,mprq_en=1,txq_inline_min=1,txq_inline_mpw=0x400,sq_db_nc=2",
            b"dev=a,class=eth,txq_inline_max=-1,tx_pp=500,representor=[0,1]",
            b"dev=a,compress=enhanced,mini_cqe=headers,mprq=1,share_rx=1,queue_drops=0",
            b"dev=a,real_time=1,late_us=5,lro_timeout_usec=32,hp_buf_log_sz=16,rxq_cqe_comp_en=2",
            b"dev=a,mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_num=9,mprq_log_stride_size=7",
            b"dev=a,mprq_max_memcpy_len=0x100", b"dev=[a,b],port"]


def frames_to_fix_up(_folder):
    ptp = [bytes(ETHER / IPV4 / UDP(dport=319) / bytes(44)),
           bytes(ETHER / IPV6 / UDP(dport=320) / (b"\x08" + bytes(43))),
           bytes(ETHER / Dot1Q(type=0x88f7) / bytes(44))]
    return ([bytes([flags]) + frame for frame in FRAMES for flags in (0x07, 0x0f, 0x37)] +
            [bytes([flags]) + frame for frame in ptp for flags in (0x40, 0x77)])


def scripts(shape_size, steps):
    """Seeds in which these steps follow each other at random, behind a random shape."""
    def seeds(_folder):
        chance = random.Random(SEED)
        return [chance.randbytes(shape_size) +
                b"".join(chance.choice(steps)(chance) for _ in range(40)) for _ in range(60)]
    return seeds


def rx_packet(chance):
    frame = chance.choice(FRAMES)[:127]
    return b"\0" + chance.randbytes(9) + struct.pack("<BBH", len(frame), 1, len(frame)) + frame


def rx_session(chance):
    count = chance.choice([2, 7, 8, 9, 17])
    return b"\1" + chance.randbytes(9) + bytes([count]) + chance.randbytes(3 * count)


def step(number, size):
    """A step with so many random bytes."""
    return lambda chance: bytes([number]) + chance.randbytes(size)


def counted_step(number, most):
    """A step with a byte for each of its frames. The low bits of its first byte count those."""
    def make(chance):
        first = chance.randrange(256)
        return bytes([number, first]) + chance.randbytes(first % most + 1)
    return make


def strided_frames(chance):
    """A WQE's end cuts the step short. Each size that is left over then reads as a burst."""
    first = chance.randrange(256)
    return bytes([0, first] + chance.choices([46, 47, 116, 182, 231], k=first % 16 + 1))


RX_STEPS = [rx_packet, rx_session, lambda chance: bytes([chance.choice([2, 3]), 16])]
SHARED_STEPS = [counted_step(0, 8), counted_step(1, 8)] * 2 + [step(2, 1), step(3, 1), step(5, 1)]
STRIDES_STEPS = [strided_frames, strided_frames, step(1, 1), step(2, 1)]
TX_STEPS = [step(0, 3), step(1, 1)]

# The seeds, the runs, and a function that the fuzzer must have reached for the run to count.
# fuzz.h explains reached_goal().
TARGETS = {
    "sim_options": (command_lines, 30000, "faults_arm"),
    "sim_uverbs": (recorded_ioctls, 6000, "firmware_modify_flow_entry"),
    "sim_wqe": (wqes, 100000, "tso_segment"),
    "driver_args": (device_arguments, 50000, "reached_goal"),
    "driver_fixup": (frames_to_fix_up, 100000, "reached_goal"),
    "driver_flow": (lambda _folder: flow_scripts(SEED), 20000, "reached_goal"),
    "driver_rx": (scripts(5, RX_STEPS), 8000, "reached_goal"),
    "driver_shared": (scripts(3, SHARED_STEPS), 8000, "reached_goal"),
    "driver_strides": (scripts(4, STRIDES_STEPS), 6000, "reached_goal"),
    "driver_tx": (scripts(5, TX_STEPS), 12000, "reached_goal"),
}

# What a target runs under, if it needs a device.
LAUNCHERS = {
    "driver_flow": [BUILD / "app/verbs-sim/verbs-sim", "--nic", "mlx5_0", "--nic", "mlx5_1", "--"],
}

# Inputs that once failed. Each run of their target starts with them.
FINDINGS = {
    # A key without a value, on which DPDK's own look-up crashes.
    "driver_args": [b"dev=a,rings", b"dev=a,link"],
    "driver_fixup": [
        # An IPv6 next header over 127, which DPDK's pseudo-header sum shifts into a sign bit.
        b"\x07" + bytes(ETHER / IPv6(src=IPV6.src, dst=IPV6.dst, nh=185) / bytes(20)),
    ],
    "driver_flow": [
        # A tunnel's header that is a fragment, which passed validation but not the firmware.
        bytes.fromhex("0000010101650034000078000e000058003200030c01080e4145170111000004"),
    ],
    "driver_rx": [
        # A CQE with a length over 16 bits, which must not make pkt_len and data_len differ.
        bytes.fromhex("f5cf020000e69a63a0df61031063a0d44bffff210ee6d44bffff210ee676d44bff2c000eff"
                      "0ee6a0df61031010700776d44bff0ee62c000eff0ee6a0df61031010700776d44bffe6"),
    ],
    "driver_tx": [
        # An error completion whose counter lies inside a WQE freed mbufs twice.
        bytes.fromhex("ce91250000961b58ec001b4971000020cb00292eaa007f831e0060ce36008804bf00616116"
                      "00ba3af007b645ee199d008b7817011d00a91b30005217c9012900bf6e7300cf01005c65"
                      "53015b01c301dd01164eae009ab02800e6626f"),
    ],
}


@pytest.mark.fuzz
@pytest.mark.parametrize("target", TARGETS)
def test_the_fuzzer_finds_nothing(target, tmp_path):
    make_seeds, runs, depth = TARGETS[target]
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    for index, seed in enumerate([*FINDINGS.get(target, []), *make_seeds(tmp_path)]):
        (corpus / f"{index:04}").write_bytes(seed)
    result = subprocess.run(
        [*LAUNCHERS.get(target, []), FUZZERS / f"fuzz_{target}",
         f"-seed={SEED}", f"-runs={runs * EFFORT}", "-timeout=30",
         "-close_fd_mask=2", "-reload=0", "-print_coverage=1", "-print_funcs=0", corpus],
        cwd=tmp_path, env=os.environ | {"RUNTIME_DIRECTORY": str(tmp_path)}, text=True,
        errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    report = re.sub(r"(?m)^(#\d+\t| *(UN)?COVERED).*\n", "", result.stdout)
    found = [path.read_bytes().hex() for path in tmp_path.glob("*-" + "?" * 40)]
    assert result.returncode == 0, f"{report}\nThe input, in hex: {found}"
    assert depth in re.findall(r"(?m)^COVERED_FUNC: .* edges: \S+ (\w+)", result.stdout)
