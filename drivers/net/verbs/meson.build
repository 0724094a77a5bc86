# SPDX-License-Identifier: BSD-3-Clause

sources = files(
        'bus/claim.c',
        'bus/variable.c',
        'bus/vdev.c',
        'datapath/mlx5/caps.c',
        'datapath/mlx5/cq.c',
        'datapath/mlx5/lro.c',
        'datapath/mlx5/paths.c',
        'datapath/mlx5/ptype_table.c',
        'datapath/mlx5/rx.c',
        'datapath/mlx5/rx_cq.c',
        'datapath/mlx5/rx_monitor.c',
        'datapath/mlx5/rx_shared.c',
        'datapath/mlx5/rx_strided.c',
        'datapath/mlx5/rxq.c',
        'datapath/mlx5/shared_group.c',
        'datapath/mlx5/shared_ring.c',
        'datapath/mlx5/stride_buffer.c',
        'datapath/mlx5/strided_rxq.c',
        'datapath/mlx5/tuning.c',
        'datapath/mlx5/tx.c',
        'datapath/mlx5/tx_complete.c',
        'datapath/mlx5/tx_doorbell.c',
        'datapath/mlx5/tx_time.c',
        'datapath/mlx5/txq.c',
        'datapath/mlx5/wqe.c',
        'datapath/rx_fixup.c',
        'datapath/rx_stamps.c',
        'datapath/select.c',
        'datapath/tx_check.c',
        'datapath/tx_copy.c',
        'datapath/tx_headers.c',
        'datapath/tx_post.c',
        'datapath/verbs/completion.c',
        'datapath/verbs/paths.c',
        'datapath/verbs/rx.c',
        'datapath/verbs/tso_wrap.c',
        'datapath/verbs/tx.c',
        'device/args.c',
        'device/channel.c',
        'device/clock.c',
        'device/destroy.c',
        'device/device.c',
        'device/device_ibv.c',
        'device/device_mlx5.c',
        'device/devx.c',
        'device/ethtool_counters.c',
        'device/events.c',
        'device/link_settings.c',
        'device/link_status.c',
        'device/locate.c',
        'device/log.c',
        'device/mlx5_args.c',
        'device/mp.c',
        'device/mr.c',
        'device/mr_range.c',
        'device/netdev.c',
        'device/nldev.c',
        'device/port.c',
        'device/sysfs.c',
        'device/topology.c',
        'device/uar.c',
        'ethdev/devx_caps.c',
        'ethdev/dump.c',
        'ethdev/eth_caps.c',
        'ethdev/eth_link.c',
        'ethdev/events.c',
        'ethdev/filters.c',
        'ethdev/hairpin.c',
        'ethdev/info.c',
        'ethdev/interrupts.c',
        'ethdev/lifecycle.c',
        'ethdev/mac.c',
        'ethdev/missed.c',
        'ethdev/ops.c',
        'ethdev/physical.c',
        'ethdev/port_counters.c',
        'ethdev/probe.c',
        'ethdev/queues.c',
        'ethdev/registry.c',
        'ethdev/rss.c',
        'ethdev/secondary.c',
        'ethdev/speeds.c',
        'ethdev/stats.c',
        'ethdev/timesync.c',
        'ethdev/tunnel_ports.c',
        'ethdev/vlan.c',
        'flow/age.c',
        'flow/cache.c',
        'flow/choice.c',
        'flow/counter.c',
        'flow/devx/abilities.c',
        'flow/devx/anchor.c',
        'flow/devx/chain.c',
        'flow/devx/counters.c',
        'flow/devx/destination.c',
        'flow/devx/edit_table.c',
        'flow/devx/edits.c',
        'flow/devx/engine.c',
        'flow/devx/entry.c',
        'flow/devx/group.c',
        'flow/devx/installer.c',
        'flow/devx/lift.c',
        'flow/devx/rss_table.c',
        'flow/devx/table.c',
        'flow/devx/tir.c',
        'flow/devx/vxlan_ports.c',
        'flow/filters.c',
        'flow/flow.c',
        'flow/hash_set.c',
        'flow/indirect.c',
        'flow/leftovers.c',
        'flow/match.c',
        'flow/memberships.c',
        'flow/ops.c',
        'flow/parse/actions.c',
        'flow/parse/encap_header.c',
        'flow/parse/header_items.c',
        'flow/parse/parse.c',
        'flow/parse/pattern.c',
        'flow/parse/register_items.c',
        'flow/parse/rewrite_actions.c',
        'flow/parse/tunnel_actions.c',
        'flow/parse/tunnel_items.c',
        'flow/parse/vlan_actions.c',
        'flow/prm/caps.c',
        'flow/prm/encode_match.c',
        'flow/prm/encode_rewrites.c',
        'flow/queue_rules.c',
        'flow/root/kernel_edits.c',
        'flow/root/kernel_flow.c',
        'flow/root/nesting.c',
        'flow/root/ranks.c',
        'flow/root/root.c',
        'flow/rss_expand.c',
        'flow/rule.c',
        'flow/steering.c',
        'flow/template/action_conf.c',
        'flow/template/actions.c',
        'flow/template/configure.c',
        'flow/template/indirect.c',
        'flow/template/pattern.c',
        'flow/template/queue.c',
        'flow/template/rule_map.c',
        'flow/template/rules.c',
        'flow/template/state.c',
        'flow/template/table.c',
        'flow/verbs/abilities.c',
        'flow/verbs/hash_queue.c',
        'flow/verbs/installer.c',
        'flow/verbs/specs.c',
        'obj/devx_rings.c',
        'obj/devx_rq.c',
        'obj/hairpin.c',
        'obj/ibv_obj.c',
        'obj/qp.c',
        'obj/wq.c',
        'queue/counters.c',
        'queue/drops.c',
        'queue/lkeys.c',
        'queue/obj.c',
        'queue/queue.c',
        'queue/queue_set.c',
        'queue/report.c',
        'queue/rx_conflicts.c',
        'queue/rx_padding.c',
        'queue/rx_split.c',
        'queue/rxq.c',
        'queue/txq.c',
        'ud/control.c',
        'ud/group.c',
        'ud/ibv_rx.c',
        'ud/ibv_tx.c',
        'ud/link.c',
        'ud/mlx5_rx.c',
        'ud/mlx5_tx.c',
        'ud/paths.c',
        'ud/peers.c',
        'ud/rx.c',
        'ud/shared_rxq.c',
        'ud/srq.c',
        'ud/thread.c',
        'ud/tx.c',
)
foreach bus : dpdk_card_buses
    sources += files('bus' / bus + '.c')
endforeach
# No folder is on the path, so each include shows its layer.
net_verbs_includes = include_directories('.')
net_verbs_needs = [dpdk_driver_dep, ibverbs_dep, mlx5_dep, dependency('threads'),
        dependency('librdmacm', include_type: 'system'),
        dependency('libnl-3.0', include_type: 'system')]
# Rings and mbufs are read through several types, as everywhere in DPDK.
net_verbs_args = ['-fno-strict-aliasing']
# The core's number is the EAL's thread-local variable; otherwise each use is a call.
net_verbs_args += '-ftls-model=initial-exec'
# Gathering a descriptor's fields into a vector costs more than storing them one by one.
net_verbs_args += cc.get_supported_arguments('-fno-tree-slp-vectorize')
# Otherwise a prefetch for writing becomes one for reading. Older x86-64 CPUs take it for a NOP.
net_verbs_args += cc.get_supported_arguments('-mprfchw')

# It came with rdma-core 42.
if cc.has_function('mlx5dv_create_steering_anchor', dependencies: mlx5_dep)
    net_verbs_args += '-DVERBS_HAVE_STEERING_ANCHOR'
endif

# Only these files may hold AVX2 instructions; the probe decides whether they run.
vector_parts = []
if host_machine.cpu_family() == 'x86_64' and cc.has_argument('-mavx2')
    net_verbs_args += '-DVERBS_HAVE_AVX2'
    # Tuned for an older CPU, as DPDK's flags ask, gcc splits each 32-byte access in two.
    vector_args = ['-mavx2', '-mmovbe', '-mtune=haswell']
    vector_parts += static_library('net_verbs_avx2',
            'datapath/mlx5/x86/rx_avx2.c', 'datapath/mlx5/x86/tx_avx2.c',
            c_args: net_verbs_args + vector_args + fuzz_counters,
            include_directories: net_verbs_includes,
            dependencies: net_verbs_needs, gnu_symbol_visibility: 'hidden', pic: true)
endif
# Every arm64 CPU that DPDK runs on has NEON, so these need no flags of their own.
if host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
    net_verbs_args += '-DVERBS_HAVE_NEON'
    sources += files('datapath/mlx5/arm/rx_neon.c', 'datapath/mlx5/arm/tx_neon.c')
endif

net_verbs_static = static_library('rte_net_verbs', sources,
        c_args: net_verbs_args + fuzz_counters, include_directories: net_verbs_includes,
        dependencies: net_verbs_needs, link_whole: vector_parts,
        gnu_symbol_visibility: 'hidden', pic: true, install: true)

pmd_info_source = custom_target(input: net_verbs_static.extract_objects('bus/vdev.c'),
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
        requires_private: ['libibverbs', 'libmlx5', 'librdmacm', 'libnl-3.0'],
        libraries_private: ['-L${libdir}',
                '-Wl,--whole-archive,-l:librte_net_verbs.a,--no-whole-archive'])

if dpdk_plugin_dir != ''
    plugin = 'librte_net_verbs.so'
    install_symlink(plugin, install_dir: dpdk_plugin_dir,
            pointing_to: get_option('prefix') / get_option('libdir') / plugin + '.' + dpdk_abi)
endif
