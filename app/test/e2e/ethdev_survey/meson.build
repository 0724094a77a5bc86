# SPDX-License-Identifier: BSD-3-Clause

# Links neither driver: the EAL loads net_mlx5, and the test preloads net_verbs.
executable('ethdev-survey',
        files('answers.c', 'configuration.c', 'description.c', 'filters.c', 'interface.c',
                'main.c', 'offloads.c', 'physical.c', 'port.c', 'queues.c', 'rss.c', 'rules.c',
                'statistics.c', 'traffic.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: [dpdk_dep, frames_dep, verbs_sim_dep])
