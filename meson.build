# SPDX-License-Identifier: BSD-3-Clause
project('net_verbs', 'c', version: '0.1.0', license: 'BSD-3-Clause', meson_version: '>= 0.61',
        default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=3', 'debug=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', language: 'c')

if get_option('simulator')
    subdir('app/verbs-sim')
endif
