# SPDX-License-Identifier: BSD-3-Clause

sources = files(
        'eal_options.c',
        'host.c',
        'host_kind.c',
        'main.c',
        'survey.c',
        'survey_print.c',
        'text.c',
        'selftest/assumptions.c',
        'selftest/bare.c',
        'selftest/check_anchors.c',
        'selftest/check_datagrams.c',
        'selftest/check_edits.c',
        'selftest/check_errors.c',
        'selftest/check_groups.c',
        'selftest/check_metadata.c',
        'selftest/check_offloads.c',
        'selftest/check_port.c',
        'selftest/check_receivers.c',
        'selftest/check_states.c',
        'selftest/check_steering.c',
        'selftest/check_traffic.c',
        'selftest/check_tunnels.c',
        'selftest/report.c',
        'selftest/rig.c',
        'selftest/rig_traffic.c',
        'selftest/round_trip.c',
        'selftest/rules.c',
        'selftest/selftest.c',
        'selftest/tune.c',
        'selftest/tune_print.c',
)

# The driver is linked in: its messages are the diagnosis, and the self-test looks inside it.
verbs_check = executable('verbs-check', sources,
        c_args: net_verbs_args + [
                '-DNET_VERBS_VERSION="@0@"'.format(meson.project_version()),
                '-DIBVERBS_VERSION="@0@"'.format(ibverbs_dep.version()),
        ],
        include_directories: net_verbs_includes, link_whole: net_verbs_static,
        dependencies: net_verbs_needs + [frames_dep,
                dependency('jansson', include_type: 'system'),
                cc.find_library('dl', required: false)],
        install: true)
install_man('verbs-check.1')
