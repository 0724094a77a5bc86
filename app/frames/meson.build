# SPDX-License-Identifier: BSD-3-Clause

# It depends on libc alone. Only the programs that name frames_dep build it.
frames_dep = declare_dependency(include_directories: include_directories('.'),
        link_with: static_library('frames', 'frames.c', pic: true, build_by_default: false))
