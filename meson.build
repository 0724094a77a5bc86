# SPDX-License-Identifier: BSD-3-Clause
project('net_verbs', 'c', version: '0.1.0', license: 'BSD-3-Clause', meson_version: '>= 0.61',
        default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=3', 'debug=true'])

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')
add_project_arguments('-D_GNU_SOURCE', language: 'c')
# devtools/setup.sh makes these errors with --werror; packagers and parent projects choose.
add_project_arguments(cc.get_supported_arguments(
        '-Wformat=2', '-Wno-format-nonliteral', '-Wmissing-prototypes', '-Wstrict-prototypes',
        '-Wold-style-definition', '-Wundef', '-Wwrite-strings',
), language: 'c')
# Only what is fuzzed gets libFuzzer's counters, which slow the C tests of the same build.
fuzz_counters = []
if get_option('fuzz')
    fuzz_counters += '-fsanitize=fuzzer-no-link'
    add_project_arguments('-fno-sanitize-recover=all', '-Wno-missing-field-initializers',
            language: 'c')
endif

ibverbs_dep = dependency('libibverbs', include_type: 'system')
# That of rdma-core 36, the first to take a raw WQE.
mlx5_dep = dependency('libmlx5', version: '>=1.20', include_type: 'system')
if get_option('tests')
    cmocka_dep = dependency('cmocka', include_type: 'system')
endif

if not get_option('driver') and not get_option('simulator')
    error('there is nothing to build: set -Ddriver=true or -Dsimulator=true')
endif

subdir('app/frames')
if get_option('driver')
    subdir('buildtools')
    subdir('drivers/net/verbs')
    subdir('app/verbs-check')
endif
if get_option('simulator')
    subdir('app/verbs-sim')
endif
if get_option('driver') and get_option('examples')
    subdir('examples')
endif
subdir('doc')

if get_option('driver') and get_option('simulator')
    # All that it takes to run a program on the simulator.
    alias_target('runtime', net_verbs_lib, verbs_sim)
    # The driver's tests and the benchmark run on the simulator.
    if get_option('tests')
        subdir('app/verbs-bench')
        subdir('app/test')
    endif
endif
