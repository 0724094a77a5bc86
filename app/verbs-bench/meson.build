# SPDX-License-Identifier: BSD-3-Clause

# Links neither driver: the EAL loads net_mlx5, and devtools/bench.sh preloads net_verbs.
executable('verbs-bench',
        files('cells.c', 'device_core.c', 'floor.c', 'forward.c', 'loop.c', 'main.c', 'port.c',
                'traffic.c'),
        # rte_eth_rx_burst_mode_get() and its like are experimental in 22.11.
        c_args: '-DALLOW_EXPERIMENTAL_API',
        dependencies: [dpdk_dep, frames_dep, verbs_sim_dep])

shared_module('l3fwd-feeder', files('l3fwd_feeder.c', 'port.c', 'traffic.c'), name_prefix: '',
        c_args: '-DALLOW_EXPERIMENTAL_API', gnu_symbol_visibility: 'hidden',
        dependencies: [dpdk_dep, frames_dep, verbs_sim_dep,
                cc.find_library('dl', required: false)])

executable('verbs-bench-combinations',
        files('combinations/bare_end.c', 'combinations/driver_end.c', 'combinations/main.c'),
        dependencies: [dpdk_dep, frames_dep, ibverbs_dep, verbs_sim_dep])

executable('verbs-bench-rules', 'rules.c', dependencies: [dpdk_dep, verbs_sim_dep])

# For devtools/bench.sh --arm: the program comes from the cross build, and the plugin from this one.
executable('verbs-bench-arm', files('arm/main.c', 'cells.c', 'forward.c', 'port.c', 'traffic.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', build_by_default: false,
        dependencies: [net_verbs_dep, frames_dep, verbs_sim_dep])
shared_module('qemu-counter', 'arm/qemu_counter.c', name_prefix: '')
