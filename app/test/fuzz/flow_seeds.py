# SPDX-License-Identifier: BSD-3-Clause
"""The rules from which the driver_flow fuzzer starts, in the form that flow_request.c reads."""

import random

INGRESS, EGRESS = 0, 1
CREATE_RULE, CREATE_INDIRECT, QUERY_RULE, DESTROY_RULE, DESTROY_INDIRECT, RESTART = range(6)
# Of enum rte_flow_field_id
MAC_DST, IPV4_TTL, IPV4_SRC, IPV6_DST, TAG, META, POINTER, VALUE = 1, 7, 8, 13, 24, 26, 27, 28

PATTERNS = ["e", "eq4t", "eqq6u", "e4i", "e6I", "e6f", "e4s", "e4uve4t", "e6uV6u", "e4uGeq4",
            "e4gk4u", "e4ne6t", "e4up4", "e4ul4", "e4gl6", "e46t", "el", "mMTe4u"]
# The offset and the length of a field that each item can match
FIELDS = {"e": (0, 6), "q": (1, 1), "4": (12, 4), "6": (8, 16), "t": (2, 2), "u": (0, 2),
          "i": (0, 2), "I": (0, 2), "f": (0, 1), "s": (0, 4), "v": (4, 3), "V": (4, 3),
          "G": (4, 3), "k": (0, 4), "n": (4, 3), "p": (4, 4), "l": (0, 2), "M": (0, 4)}


def runs(*spans):
    """A structure, from the offset, length and byte of each part that is not zero."""
    return bytes([len(spans), *(number for span in spans for number in span)])


def action(letter, conf=runs()):
    return letter.encode() + b"\0" + conf


def item(letter, chance):
    if letter not in FIELDS or chance.random() < 0.6:
        return letter.encode() + b"\0"
    return letter.encode() + b"\3" + runs((*FIELDS[letter], 6)) + runs((*FIELDS[letter], 0xff))


def definition(letters):
    return b"\0" + b"".join(letter.encode() + b"\1" + runs() for letter in letters) + b"\0"


def raw(size, *spans):
    return bytes([size, 0]) + runs(*spans)


def modify(operation, width, destination, source):
    return action("F", bytes([operation, width, *destination, *source]))


ONE = runs((0, 1, 1))
RSS = action("r", bytes([0, 0, 3, 0, 40, 0, 0, 2, 0]) + runs((2, 1, 1)))
IPV4_UDP = [(12, 1, 8), (14, 1, 0x45), (23, 1, 17)]
FATES = {INGRESS: [action("q"), action("d"), action("k"), action("j", runs((0, 1, 2))), RSS],
         EGRESS: [b"", action("d"), action("j", runs((0, 1, 2)))]}
EXTRAS = [action("c"), action("a", ONE), action("m", ONE), action("f"), action("i", b"\0")]
# A direction, a pattern, and edits that suit them
EDITS = [
    (INGRESS, "e4uve4t", action("v") + action("3") + action("9") + action("-")),
    (INGRESS, "e4ne6u", action("n") + action("6") + action("7") + action("t", ONE)),
    (INGRESS, "e4up4", action("x", raw(50)) + action("X", raw(14, (12, 1, 8)) + b"\0")),
    (INGRESS, "eqq4", action("p") + action("I", runs((1, 1, 5))) + action("0") + action("2")),
    (INGRESS, "e", action("T", runs((0, 8, 0xff))) + action("M", runs((0, 8, 0x0f)))),
    (INGRESS, "e4", modify(1, 8, (IPV4_TTL, 0, 0), (VALUE, *ONE))),
    (INGRESS, "e4", modify(0, 16, (TAG, 1, 8), (IPV4_SRC, 0, 4))),
    (INGRESS, "e6", modify(0, 100, (IPV6_DST, 0, 20), (POINTER, 0, *ONE))),
    (EGRESS, "e", modify(0, 24, (MAC_DST, 0, 8), (META, 0, 0))),
    (EGRESS, "e", action("P", runs((0, 1, 0x81))) + action("I") + action("C", ONE)),
    (EGRESS, "e4t", action("4") + action("8") + action("V", definition("eq4uv"))),
    (EGRESS, "e", action("1") + action("N", definition("e6n"))),
    (EGRESS, "e4", action("x", raw(14)) + action("X", raw(50, *IPV4_UDP) + b"\0")),
]


def rule(chance, group, direction, pattern, edits=b""):
    return (bytes([CREATE_RULE, direction, group, chance.randrange(3)])
            + b"".join(item(letter, chance) for letter in pattern) + b"\0"
            + chance.choice(EXTRAS if direction == INGRESS else EXTRAS[:2]) + edits
            + chance.choice(FATES[direction]) + b"\0")


def script(chance, engine, *last_rule):
    def group():
        return chance.randrange(2) if engine == 0 else 0

    shared = chance.choice([action("c"), action("a", ONE), RSS])
    endings = [bytes([QUERY_RULE]) + chance.choice(EXTRAS[:2]) + b"\0", bytes([DESTROY_RULE]),
               bytes([DESTROY_INDIRECT]), bytes([RESTART])]
    return (bytes([engine, CREATE_INDIRECT, INGRESS, 0, 0]) + shared + b"\0"
            + rule(chance, group(), INGRESS, chance.choice(PATTERNS))
            + rule(chance, group(), *last_rule) + chance.choice(endings))


def flow_scripts(seed):
    chance = random.Random(seed)
    rules = EDITS + [(INGRESS, pattern) for pattern in PATTERNS]
    return [script(chance, engine, *last_rule) for engine in (0, 0, 1) for last_rule in rules]
