# SPDX-License-Identifier: BSD-3-Clause

# The driver is linked in, so that a test can look inside it and make its allocations fail.
driver_rig_deps = [cmocka_dep, frames_dep, verbs_sim_dep, sim_parts_dep,
        declare_dependency(link_args: '-Wl,--wrap=verbs_ud_send_message,--wrap=rte_get_tsc_hz'),
        ] + net_verbs_needs
driver_rig = static_library('driver-rig', 'rig.c', 'rig_clock.c', 'rig_combination.c',
        'rig_flow.c', 'rig_mprq.c', 'rig_pool.c', 'rig_template.c', 'rig_traffic.c', 'rig_trial.c',
        'rig_ud.c',
        include_directories: net_verbs_includes, dependencies: driver_rig_deps)
eal_locks = static_library('eal-locks', 'eal_locks.c', c_args: net_verbs_args,
        dependencies: net_verbs_needs)
if get_option('b_sanitize') == 'thread'
    foreach function : ['eal_alarm_set', 'eal_alarm_cancel', 'intr_callback_register',
                        'intr_callback_unregister_sync', 'intr_callback_unregister_pending']
        driver_rig_deps += declare_dependency(link_args: '-Wl,--wrap=rte_' + function)
    endforeach
    driver_rig_deps += declare_dependency(link_whole: eal_locks)
endif
driver_nics = ['--nic', 'mlx5_0', '--nic', 'mlx5_1']
compressing_nics = ['--nic', 'mlx5_0,compress-errors=1', '--nic', 'mlx5_1']

failing_allocations = []
foreach function : ['malloc', 'calloc', 'realloc', 'tsearch', 'rte_zmalloc', 'rte_zmalloc_socket',
                    'rte_intr_instance_alloc']
    failing_allocations += '-Wl,--wrap=' + function
endforeach

# Beside rings=direct on link=eth, these run the tests of life cycle, flushes and faults.
other_combinations = [['verbs', 'eth'], ['direct', 'ud'], ['verbs', 'ud']]

# The kinds of queue that a test's 'queues' can list; see rig_combination.c.
lone_rx_kinds = ['enhanced', 'mark', 'headers', 'mprq', 'mprq-devx', 'lro', 'hairpin', 'drops']
all_kinds = lone_rx_kinds + ['shared', 'timed']

classifier_sources = []
foreach name : ['coverage', 'describe', 'draw_actions', 'draw_frame', 'draw_pattern',
                'draw_rewrite', 'draw_rule', 'edit', 'items', 'match', 'observe', 'packet',
                'reference', 'verdict']
    classifier_sources += files('classifier/@0@.c'.format(name))
endforeach

driver_tests = {
    'probe': {},
    'rx': {'long': true},
    'stop': {'combinations': true, 'queues': all_kinds, 'compressed_errors': true,
             'link_args': '-Wl,--wrap=rte_delay_us_sleep'},
    'tx': {'long': true},
    'tuning': {},
    'tx_any_packet': {'combinations': true, 'long': true},
    'tx_tunnels': {'combinations': true},
    'vector': {'long': true},
    'error_sessions': {},
    'tx_freeing': {},
    'failed_device': {},
    'rx_any_frame': {},
    'many_regions': {'combinations': true, 'link_args': '-Wl,--wrap=ibv_reg_mr_iova2'},
    'errors': {'combinations': true, 'queues': all_kinds, 'compressed_errors': true},
    'memory': {'combinations': true},
    'failing_calls': {'both_engines': true, 'combinations': true, 'link_args': failing_allocations,
                      'queues': all_kinds, 'sources': 'failing_allocations.c'},
    'failing_control': {'both_engines': true, 'combinations': true, 'queues': all_kinds},
    'walk': {'combinations': true, 'queues': all_kinds, 'compressed_errors': true, 'long': true},
    # The slowest starts first, so that it does not run alone at the end.
    'wrap': {'long': true, 'queues': all_kinds, 'priority': 1},
    'threads': {'combinations': true, 'suites': ['threads']},
    'odd_library': {'both_engines': true,
                    'link_args': '-Wl,--wrap=mlx5dv_create_cq,--wrap=mlx5dv_create_flow'},
    'shared_device': {'combinations': true},
    'rx_refill': {'combinations': true},
    'tx_bursts': {'combinations': true},
    'tx_completion': {'combinations': true},
    'tx_limits': {'combinations': true, 'links': ['eth']},
    'recovery': {'both_engines': true, 'combinations': true, 'queues': all_kinds},
    'regions': {'combinations': true, 'link_args': [
        '-Wl,--wrap=rte_mem_event_callback_register,--wrap=rte_mem_event_callback_unregister']},
    'rx_headers': {'combinations': true, 'links': ['eth']},
    'odd_answers': {'combinations': true,
                    'link_args': '-Wl,--wrap=mlx5dv_init_obj,--wrap=ibv_alloc_pd'},
    'rx_buffers': {'combinations': true, 'links': ['eth']},
    'rx_monitor': {},
    'rate_limit': {'combinations': true, 'links': ['eth']},
    'loopback': {'both_engines': true, 'combinations': true, 'links': ['eth']},
    'physical': {'nics': ['--nic', 'mlx5_0,pci=0000:7f:00.0',
                          '--nic', 'mlx5_1,pci=0000:7f:00.1,vf=1',
                          '--nic', 'lag,pci=72:00.0,bond=72:00.1', '--nic', 'bare'],
                 'link_args': '-Wl,--wrap=ioctl'},
    'rss': {'both_engines': true, 'queues': ['enhanced']},
    'filters': {'both_engines': true, 'queues': ['enhanced']},
    'flow': {'both_engines': true},
    'flow_order': {'both_engines': true, 'queues': ['enhanced'], 'long': true},
    'flow_refusals': {'nics': driver_nics + ['--nic', 'eswitch,pci=71:00.0,switchdev=2']},
    'flow_groups': {'nics': driver_nics + ['--nic', 'guest,pci=70:00.2,vf=guest']},
    'flow_lift': {'link_args': '-Wl,--wrap=mlx5dv_create_flow'},
    'flow_shared': {'both_engines': true, 'suites': ['threads']},
    'flow_failures': {'long': true, 'link_args': failing_allocations,
                      'sources': 'failing_allocations.c'},
    'flow_scale': {'long': true},
    'classifier': {'queues': ['enhanced'], 'long': true, 'sources': classifier_sources},
    'counter_sets': {},
    'drops': {},
    'time': {'nics': driver_nics + ['--nic', 'pci,pci=0000:7f:00.0']},
    'hairpin': {'nics': driver_nics + ['--nic', 'other,pci=0000:70:00.0']},
    'shared_rx': {'suites': ['threads']},
    'compression': {},
    'devx_events': {'suites': ['threads']},
    'rx_conflicts': {},
    'lro': {'long': true},
    'lro_limits': {'link_args': '-Wl,--wrap=mlx5dv_devx_obj_create'},
    'mprq': {'long': true},
    'mprq_loans': {'suites': ['threads']},
    'flow_template': {'link_args': '-Wl,--wrap=calloc,--wrap=free'},
    'flow_template_actions': {},
    'portable': {},
    'portable_ud': {'ud': true},
    'interrupts': {'combinations': true, 'queues': lone_rx_kinds, 'long': true},
    'interface': {'nics': ['--nic', 'mlx5_0,pci=0000:7f:00.0',
                           '--nic', 'mlx5_1,pci=0000:7f:00.1,vf=1']},
    'hosts': {'nics': ['--nic', 'mlx5_0,pci=7f:00.0', '--nic', 'guest,pci=70:00.2,vf=guest',
                       '--nic', 'sf,pci=7f:00.0,sf=88', '--nic', 'eswitch,pci=71:00.0,switchdev=2',
                       '--nic', 'lag,pci=72:00.0,bond=72:00.1',
                       '--nic', 'mlx5_bond_0,pci=73:00.0,bond=73:00.1,switchdev=2',
                       '--nic', 'azure,pci=74:00.2,vf=netvsc'],
              'link_args': '-Wl,--wrap=setsockopt,--wrap=ioctl,--wrap=nl_connect,'
                           + '--wrap=rte_hypervisor_get'},
}

foreach name, options : driver_tests
    program = executable('test-' + name, 'test_@0@.c'.format(name), options.get('sources', []),
            c_args: net_verbs_args, include_directories: net_verbs_includes,
            dependencies: driver_rig_deps, link_whole: [driver_rig, net_verbs_static],
            link_args: options.get('link_args', []))
    strict = options.get('ud', false) ? [] : '--strict-exit'
    command = [options.get('nics', driver_nics), strict, '--', program]
    test('driver-' + name, verbs_sim, args: command, timeout: 120,
            priority: options.get('priority', 0),
            suite: ['driver'] + options.get('suites', []))
    if options.get('long', false)
        test('driver-@0@-exhaustive'.format(name), verbs_sim, args: command + '--exhaustive',
                suite: 'long', timeout: 3600)
    endif
    if options.get('both_engines', false)
        test('driver-@0@-verbs-steering'.format(name), verbs_sim, timeout: 120, suite: 'driver',
                args: command + '--verbs-steering')
    endif
    if options.get('compressed_errors', false)
        test('driver-@0@-compressed-errors'.format(name), verbs_sim, timeout: 120, suite: 'driver',
                args: [compressing_nics, strict, '--', program])
    endif
    foreach kind : options.get('queues', [])
        title = 'driver-@0@-@1@'.format(name, kind)
        test(title, verbs_sim, args: command + ['--queues', kind], timeout: 120, suite: 'driver')
        if name not in ['filters', 'recovery', 'rss', 'stop']
            test(title + '-exhaustive', verbs_sim, suite: 'long', timeout: 3600,
                    args: command + ['--queues', kind, '--exhaustive'])
        endif
        if options.get('compressed_errors', false) and kind in ['enhanced', 'mprq', 'mprq-devx']
            test(title + '-compressed-errors', verbs_sim, timeout: 120, suite: 'driver',
                    args: [compressing_nics, strict, '--', program, '--queues', kind])
        endif
    endforeach
    foreach pair : options.get('combinations', false) ? other_combinations : []
        if pair[1] not in options.get('links', ['eth', 'ud'])
            continue
        endif
        title = 'driver-@0@-@1@-@2@'.format(name, pair[0], pair[1])
        # librdmacm never closes its contexts, so on link=ud the rig counts the objects itself.
        arguments = [driver_nics, pair[1] == 'ud' ? [] : '--strict-exit', '--', program,
                     '--rings', pair[0], '--link', pair[1]]
        test(title, verbs_sim, args: arguments, timeout: 120,
                suite: ['driver'] + options.get('suites', []))
        if name in ['errors', 'failing_calls', 'failing_control', 'walk']
            test(title + '-exhaustive', verbs_sim, args: arguments + '--exhaustive',
                    suite: 'long', timeout: 3600)
        endif
    endforeach
endforeach

ud_nics = driver_nics + ['--nic', 'ib,link=ib', '--nic', 'pci,pci=0000:7f:00.0']
foreach name : ['ud', 'ud_bursts', 'ud_share']
    program = executable('test-' + name, 'test_@0@.c'.format(name),
            c_args: net_verbs_args, include_directories: net_verbs_includes,
            dependencies: driver_rig_deps, link_whole: [driver_rig, net_verbs_static])
    foreach rings : ['direct', 'verbs']
        test('driver-@0@-@1@'.format(name, rings), verbs_sim, timeout: 120, suite: 'driver',
                args: [ud_nics, '--', program, '--rings', rings, '--link', 'ud'])
    endforeach
endforeach
