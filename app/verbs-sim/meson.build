# SPDX-License-Identifier: BSD-3-Clause

sim_includes = include_directories('.', 'include')
sim_pcap = dependency('libpcap')
# The layouts come from rdma-core's headers, but the simulator sits below its libraries.
sim_verbs_headers = dependency('libmlx5').partial_dependency(compile_args: true, includes: true)
sim_deps = [sim_pcap, sim_verbs_headers, dependency('zlib'), dependency('libmnl'), dependency('threads'),
        cc.find_library('dl')]

# Everything but main() and the interposed libc calls, so that tests can call a part on its own.
sim_sources = files(
        'cm/channel.c',
        'cm/join.c',
        'common/address.c',
        'common/board.c',
        'common/clock.c',
        'common/fault.c',
        'common/fields.c',
        'common/fifo.c',
        'common/hash.c',
        'common/inbox.c',
        'common/interface.c',
        'common/names.c',
        'common/physical.c',
        'common/ports.c',
        'common/spec.c',
        'common/util.c',
        'device/capture.c',
        'device/channel.c',
        'device/clock.c',
        'device/context.c',
        'device/device.c',
        'device/events.c',
        'device/memory.c',
        'device/object.c',
        'device/subscription.c',
        'device/uar.c',
        'device/violation.c',
        'devx/bits.c',
        'devx/capabilities.c',
        'devx/command.c',
        'devx/counters.c',
        'devx/cq.c',
        'devx/edits.c',
        'devx/flow_capabilities.c',
        'devx/flow_entry.c',
        'devx/flow_table.c',
        'devx/hairpin.c',
        'devx/mailbox.c',
        'devx/match.c',
        'devx/mkey.c',
        'devx/objects.c',
        'devx/queues.c',
        'devx/transport.c',
        'devx/umem.c',
        'devx/vxlan.c',
        'engine/arming.c',
        'engine/blueflame.c',
        'engine/compress.c',
        'engine/cq.c',
        'engine/describe.c',
        'engine/dma.c',
        'engine/doorbell.c',
        'engine/hairpin.c',
        'engine/ring.c',
        'engine/rq.c',
        'engine/scatter.c',
        'engine/sq.c',
        'engine/wqe.c',
        'launcher/options.c',
        'loop/loop.c',
        'packet/checksum.c',
        'packet/datagram.c',
        'packet/lro.c',
        'packet/parse.c',
        'packet/reformat.c',
        'packet/rewrite.c',
        'packet/rss.c',
        'packet/tso.c',
        'queues/qp.c',
        'queues/state.c',
        'queues/ud.c',
        'queues/wq.c',
        'steering/features.c',
        'steering/flow.c',
        'steering/match.c',
        'steering/pool.c',
        'steering/root.c',
        'steering/route.c',
        'steering/rule.c',
        'steering/table.c',
        'steering/traveller.c',
        'uverbs/anchor.c',
        'uverbs/commands.c',
        'uverbs/context.c',
        'uverbs/counters.c',
        'uverbs/cq.c',
        'uverbs/devx.c',
        'uverbs/dispatch.c',
        'uverbs/ethtool.c',
        'uverbs/ethtool_module.c',
        'uverbs/ethtool_stats.c',
        'uverbs/flow.c',
        'uverbs/flow_action.c',
        'uverbs/gid.c',
        'uverbs/matcher.c',
        'uverbs/memlock.c',
        'uverbs/mr.c',
        'uverbs/nldev.c',
        'uverbs/ptp.c',
        'uverbs/qp.c',
        'uverbs/query.c',
        'uverbs/request.c',
        'uverbs/srq.c',
        'uverbs/ud.c',
        'uverbs/wq.c',
        'wire/datagram.c',
        'wire/ptp_master.c',
        'wire/receive.c',
        'wire/send.c',
)
sim_parts = static_library('verbs-sim-parts', sim_sources,
        include_directories: sim_includes,
        dependencies: sim_deps,
        gnu_symbol_visibility: 'hidden',
        pic: true)
sim_parts_dep = declare_dependency(link_with: sim_parts, include_directories: sim_includes,
        dependencies: sim_deps)

sim_library = shared_library('verbs-sim',
        files('preload/api.c', 'preload/ethtool.c', 'preload/host.c', 'preload/interpose.c',
                'preload/netlink.c', 'preload/ptp.c', 'preload/rdma_cm.c', 'preload/sysfs.c'),
        dependencies: sim_parts_dep,
        gnu_symbol_visibility: 'hidden',
        install: true)
verbs_sim_dep = declare_dependency(link_with: sim_library,
        include_directories: include_directories('include'))
install_headers('include/verbs_sim.h')
meson.override_dependency('verbs-sim', verbs_sim_dep)
pkgconfig.generate(name: 'verbs-sim', description: 'Drives simulated ConnectX NICs from a program',
        libraries: ['-L${libdir}', '-lverbs-sim'])

verbs_sim = executable('verbs-sim',
        files(
                'launcher/control.c',
                'launcher/convert.c',
                'launcher/ctl.c',
                'launcher/environment.c',
                'launcher/gzip.c',
                'launcher/launch.c',
                'launcher/main.c',
                'launcher/network.c',
                'launcher/process.c',
                'launcher/replay.c',
                'launcher/savefile.c',
                'launcher/socket.c',
                'launcher/sysfs.c',
                'launcher/uplink.c',
        ),
        c_args: [
                '-DSIM_VERSION="@0@"'.format(meson.project_version()),
                '-DSIM_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
        ],
        dependencies: sim_parts_dep,
        # Building the launcher builds the library that it preloads.
        link_depends: sim_library,
        install: true)
meson.override_find_program('verbs-sim', verbs_sim)
install_man('verbs-sim.1')

if get_option('tests')
    sim_tests = '../test/sim'
    sim_rig_deps = [cmocka_dep, frames_dep, ibverbs_dep, mlx5_dep, verbs_sim_dep]
    sim_rig_dep = declare_dependency(
            link_with: static_library('sim-rig', sim_tests / 'rig.c', sim_tests / 'rig_frames.c',
                    sim_tests / 'rig_reports.c', dependencies: sim_rig_deps),
            dependencies: sim_rig_deps)
    sim_test_nics = ['--nic', 'mlx5_0', '--nic', 'left', '--nic', 'right', '--cable', 'left:right']

    foreach name, suites : {'chance': [], 'receive': [], 'send': [], 'device': ['threads'],
            'events': ['threads'], 'methods': [], 'rules': [], 'tuning': []}
        program = executable('test-sim-' + name, sim_tests / 'test_@0@.c'.format(name),
                dependencies: sim_rig_dep)
        test('sim-' + name, verbs_sim, args: [sim_test_nics, '--strict-exit', '--', program],
                suite: ['sim'] + suites)
    endforeach

    sim_devx_rig = static_library('sim-devx-rig', sim_tests / 'devx_rig.c',
            sim_tests / 'queue_rig.c', sim_tests / 'steering_rig.c', dependencies: sim_rig_dep)
    foreach name : ['devx', 'tables', 'actions', 'steering_objects', 'formats', 'queues', 'time']
        program = executable('test-sim-' + name, sim_tests / 'test_@0@.c'.format(name),
                link_with: sim_devx_rig, dependencies: sim_rig_dep)
        test('sim-' + name, verbs_sim, suite: 'sim',
                args: ['--nic', 'mlx5_0', '--nic', 'vf,pci=7f:00.2,vf=guest', '--strict-exit', '--',
                        program])
    endforeach

    test('sim-host', verbs_sim,
            args: ['--nic', 'mlx5_0', '--nic', 'pf,pci=7f:00.0', '--nic', 'vf,pci=7f:00.2,vf=1',
                    '--nic', 'guest,pci=70:00.2,vf=guest', '--nic', 'sf,pci=7f:00.0,sf=88',
                    '--nic', 'azure,pci=71:00.2,vf=netvsc',
                    '--nic', 'eswitch,pci=72:00.0,switchdev=2',
                    '--nic', 'lag,pci=73:00.0,bond=73:00.1', '--strict-exit', '--',
                    executable('test-sim-host', sim_tests / 'test_host.c',
                            dependencies: sim_rig_dep)],
            suite: 'sim')

    test('sim-ud', verbs_sim,
            args: ['--nic', 'a', '--nic', 'b', '--nic', 'c', '--switch', 'a:b:c',
                    '--nic', 'ia,link=ib', '--nic', 'ib,link=ib', '--nic', 'ic,link=ib',
                    '--switch', 'ia:ib:ic', '--strict-exit', '--',
                    executable('test-sim-ud', [sim_tests / 'test_ud.c', sim_tests / 'ud_rig.c'],
                            dependencies: sim_rig_dep)],
            suite: 'sim')

    if get_option('driver')
        sim_interrupts = executable('test-sim-net-mlx5-interrupts',
                sim_tests / 'test_net_mlx5_interrupts.c', dependencies: [sim_rig_dep, dpdk_dep])
        foreach name, arguments : {'devx': '', 'verbs': ',dv_flow_en=0'}
            test('sim-net-mlx5-interrupts-' + name, verbs_sim, suite: 'sim',
                    args: ['--nic', 'a,pci=7f:00.0', '--strict-exit', '--', sim_interrupts,
                            '0000:7f:00.0' + arguments])
        endforeach
    endif

    test('sim-cm', verbs_sim,
            args: ['--nic', 'a', '--nic', 'ia,link=ib', '--',
                    executable('test-sim-cm', sim_tests / 'test_cm.c',
                            dependencies: [sim_rig_dep, dependency('librdmacm')])],
            suite: 'sim')

    test('sim-parts',
            executable('test-sim-parts', sim_tests / 'test_parts.c',
                    dependencies: [sim_parts_dep, sim_rig_dep]),
            suite: 'sim')
endif
