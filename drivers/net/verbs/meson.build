# SPDX-License-Identifier: BSD-3-Clause

sources = files(
        'verbs_args.c',
        'verbs_dump.c',
        'verbs_events.c',
        'verbs_extent.c',
        'verbs_filters.c',
        'verbs_info.c',
        'verbs_interrupts.c',
        'verbs_locate.c',
        'verbs_log.c',
        'verbs_memory.c',
        'verbs_netdev.c',
        'verbs_port.c',
        'verbs_probe.c',
        'verbs_queue.c',
        'verbs_queue_setup.c',
        'verbs_report.c',
        'verbs_rx_review.c',
        'verbs_rxq.c',
        'verbs_secondary.c',
        'verbs_slot.c',
        'verbs_stats.c',
        'verbs_tx_check.c',
        'verbs_tx_post.c',
        'verbs_txq.c',
        'direct/direct_cq.c',
        'direct/direct_open.c',
        'direct/direct_registers.c',
        'direct/direct_rings.c',
        'direct/direct_rx.c',
        'direct/direct_rx_meaning.c',
        'direct/direct_tx.c',
        'direct/direct_tx_any.c',
        'direct/direct_tx_complete.c',
        'eth/eth_filters.c',
        'eth/eth_flow.c',
        'eth/eth_flow_actions.c',
        'eth/eth_flow_items.c',
        'eth/eth_link.c',
        'eth/eth_match.c',
        'eth/eth_rss.c',
        'eth/eth_rule.c',
        'eth/eth_target.c',
        'eth/eth_vlan.c',
        'portable/portable_rings.c',
        'portable/portable_rx.c',
        'portable/portable_tx.c',
        'ud/ud_direct.c',
        'ud/ud_frames.c',
        'ud/ud_group.c',
        'ud/ud_link.c',
        'ud/ud_notices.c',
        'ud/ud_peers.c',
        'ud/ud_portable.c',
        'ud/ud_share.c',
)
net_verbs_includes = include_directories('.', 'direct', 'eth', 'portable', 'ud')
net_verbs_needs = [dpdk_driver_dep, ibverbs_dep, mlx5_dep, dependency('threads'),
        dependency('librdmacm', include_type: 'system')]
# Rings and mbufs are read through several types, as everywhere in DPDK.
net_verbs_args = ['-fno-strict-aliasing']
# The core's number is the EAL's thread-local variable; otherwise each use is a call.
net_verbs_args += '-ftls-model=initial-exec'
# Gathering a descriptor's fields into a vector costs more than storing them one by one.
net_verbs_args += cc.get_supported_arguments('-fno-tree-slp-vectorize')

# Only these files may hold AVX2 instructions; the probe decides whether they run.
vector_parts = []
if host_machine.cpu_family() == 'x86_64' and cc.has_argument('-mavx2')
    net_verbs_args += '-DVERBS_HAVE_AVX2'
    # Tuned for an older CPU, as DPDK's flags ask, gcc splits each 32-byte access in two.
    vector_args = ['-mavx2', '-mmovbe', '-mtune=haswell']
    vector_parts += static_library('net_verbs_avx2',
            'direct/direct_rx_avx2.c', 'direct/direct_tx_avx2.c',
            c_args: net_verbs_args + vector_args, include_directories: net_verbs_includes,
            dependencies: net_verbs_needs, gnu_symbol_visibility: 'hidden', pic: true)
endif

net_verbs_static = static_library('rte_net_verbs', sources,
        c_args: net_verbs_args, include_directories: net_verbs_includes,
        dependencies: net_verbs_needs, link_whole: vector_parts,
        gnu_symbol_visibility: 'hidden', pic: true, install: true)

pmd_info_source = custom_target(input: net_verbs_static.extract_objects('verbs_probe.c'),
        output: 'verbs_pmd_info.c', command: [pmd_info, '@OUTPUT@', '@INPUT@'])

net_verbs_lib = shared_library('rte_net_verbs', pmd_info_source,
        link_whole: net_verbs_static, dependencies: net_verbs_needs,
        soversion: dpdk_abi, install: true)

# Nothing refers to a driver by name, so a linker keeps it only as a whole archive.
net_verbs_dep = declare_dependency(link_whole: net_verbs_static, dependencies: dpdk_dep)
meson.override_dependency('net_verbs', net_verbs_dep)

# As with DPDK's own drivers, a program links the static one and the EAL loads the shared one.
# One word, because pkg-config merges repeated ones.
pkgconfig.generate(name: 'net_verbs', description: 'DPDK poll-mode driver over verbs and mlx5dv',
        requires: 'libdpdk = ' + dpdk_dep.version(),
        requires_private: ['libibverbs', 'libmlx5', 'librdmacm'],
        libraries_private: ['-L${libdir}',
                '-Wl,--whole-archive,-l:librte_net_verbs.a,--no-whole-archive'])

if dpdk_plugin_dir != ''
    plugin = 'librte_net_verbs.so'
    install_symlink(plugin, install_dir: dpdk_plugin_dir,
            pointing_to: get_option('prefix') / get_option('libdir') / plugin + '.' + dpdk_abi)
endif
