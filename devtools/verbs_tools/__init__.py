# SPDX-License-Identifier: BSD-3-Clause
"""What the scripts in devtools/ and the end-to-end tests share."""


class Failure(Exception):
    """Ends a tool with one message, which names the cause and the remedy."""
