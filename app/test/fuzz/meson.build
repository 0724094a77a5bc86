# SPDX-License-Identifier: BSD-3-Clause

# Makes the seeds of the uverbs target from real programs.
shared_module('record-ioctls', 'record_ioctls.c', dependencies: cc.find_library('dl'),
        override_options: ['b_sanitize=none'], build_by_default: not get_option('fuzz'))

fuzz_driver_dep = declare_dependency(link_with: net_verbs_static, compile_args: net_verbs_args,
        include_directories: net_verbs_includes, dependencies: net_verbs_needs)
fuzz_rig_dep = declare_dependency(dependencies: fuzz_driver_dep,
        link_whole: static_library('fuzz-rig', 'driver_rig.c', c_args: fuzz_counters,
                dependencies: fuzz_driver_dep),
        link_args: '-Wl,--wrap=verbs_queue_try_recovery')
# Nothing but its constructors leads to the driver here, so all of it is linked.
fuzz_flow_dep = declare_dependency(link_whole: net_verbs_static, compile_args: net_verbs_args,
        sources: 'flow_request.c', dependencies: [net_verbs_needs, cc.find_library('dl')])
fuzz_sim_dep = sim_parts_dep
if get_option('fuzz')
    fuzz_sim_dep = declare_dependency(include_directories: sim_includes, dependencies: sim_deps,
            link_with: static_library('fuzz-sim', sim_sources, c_args: fuzz_counters,
                    include_directories: sim_includes, dependencies: sim_deps))
endif
fuzz_uverbs_dep = declare_dependency(dependencies: [frames_dep, fuzz_sim_dep],
        link_args: '-Wl,--wrap=msync,--wrap=fopen64')

fuzzers = []
foreach name, dep : {
        'sim_options': fuzz_sim_dep,
        'sim_uverbs': fuzz_uverbs_dep,
        'sim_wqe': fuzz_sim_dep,
        'driver_args': fuzz_driver_dep,
        'driver_fixup': fuzz_rig_dep,
        'driver_flow': fuzz_flow_dep,
        'driver_rx': fuzz_rig_dep,
        'driver_shared': fuzz_rig_dep,
        'driver_strides': fuzz_rig_dep,
        'driver_tx': fuzz_rig_dep,
}
    # Without libFuzzer they are only compiled, which keeps them in step with what they test.
    fuzzers += build_target('fuzz_' + name, 'fuzz_@0@.c'.format(name), dependencies: dep,
            c_args: fuzz_counters,
            target_type: get_option('fuzz') ? 'executable' : 'static_library',
            # libFuzzer needs the libraries that come with the sanitizers' static runtime.
            link_args: ['-fsanitize=fuzzer', '-static-libsan'])
endforeach
alias_target('fuzzers', fuzzers)
