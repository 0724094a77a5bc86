# SPDX-License-Identifier: BSD-3-Clause

# Without a name this is the interpreter that runs meson, which sees the system's modules.
python = import('python').find_installation(modules: ['elftools'])

# Usage: pmd_info OUTPUT.c OBJECT...
pmd_info = [python, files('pmd_info.py')]

dpdk_dep = dependency('libdpdk', method: 'pkg-config', static: false, include_type: 'system',
        version: '>= 22.11')

driver_headers = run_command(python, files('driver_headers.py'),
        '--dpdk-version', dpdk_dep.version(),
        '--installed', dpdk_dep.get_variable(pkgconfig: 'includedir'),
        '--source', get_option('dpdk_source'),
        '--work', meson.project_build_root(),
        check: false)
if driver_headers.returncode() != 0
    error(driver_headers.stderr().strip())
endif
driver_headers_dir = driver_headers.stdout().strip()
summary('Version', dpdk_dep.version(), section: 'DPDK')
summary('Driver headers', driver_headers_dir, section: 'DPDK')

# The ABI of 22.11 is 23, and that of the releases up to 23.07 too.
dpdk_release = dpdk_dep.version().split('.')
dpdk_abi = (dpdk_release[0].to_int() + (dpdk_release[1] == '11' ? 1 : 0)).to_string()

# The folder whose drivers the EAL loads unasked. A parent project links the driver instead.
dpdk_plugin_dir = ''
if get_option('autoload') and not meson.is_subproject()
    dpdk_plugin_dir = cc.get_define('RTE_EAL_PMD_PATH', prefix: '#include <rte_config.h>',
            dependencies: dpdk_dep).strip('"')
    summary('Driver folder', dpdk_plugin_dir, section: 'DPDK')
endif

# libdpdk.pc lists no bus among its shared libraries.
dpdk_libdir = dpdk_dep.get_variable(pkgconfig: 'libdir')
bus_deps = [cc.find_library('rte_bus_vdev', dirs: dpdk_libdir)]
# A DPDK can be built without these two.
dpdk_card_buses = []
foreach bus : ['pci', 'auxiliary']
    bus_dep = cc.find_library('rte_bus_' + bus, dirs: dpdk_libdir, required: false)
    if bus_dep.found()
        bus_deps += bus_dep
        dpdk_card_buses += bus
    endif
endforeach
summary('Buses', ['vdev'] + dpdk_card_buses, section: 'DPDK', list_sep: ', ')

dpdk_driver_args = [
        '-DALLOW_INTERNAL_API',
        '-DALLOW_EXPERIMENTAL_API',
        '-idirafter' + driver_headers_dir,
]

# What drivers/net/verbs/device/compat.h asks about this DPDK: code that compiles if it is so.
dpdk_probes = {
    'COUNTS_PTYPES': '''const uint32_t *probe(eth_dev_supported_ptypes_get_t get)
                        { return get(NULL, NULL); }''',
    'CONTROL_THREADS': '''int probe(rte_thread_t *id)
                          { return (rte_thread_create_control)(id, "", NULL, NULL); }''',
    'FLOW_ACTIONS_UPDATE': '__typeof__(rte_flow_async_actions_update) probe;',
    'FLOW_FAST_PATH': 'const void *probe(struct rte_eth_dev *dev) { return dev->flow_fp_ops; }',
    'FLOW_TABLE_BY_INDEX': 'int probe = RTE_FLOW_TABLE_INSERTION_TYPE_PATTERN;',
    'GENERIC_DRIVER_LIST': 'const void *probe(struct rte_driver *d) { return d->bus; }',
    'IPV6_ADDRESS_STRUCT': 'struct rte_ipv6_addr probe = RTE_IPV6_MASK_FULL;',
    'QUEUE_STATS_APART': 'int probe(eth_stats_get_t get) { return get(NULL, NULL, NULL); }',
    'STDATOMIC': '#include <rte_stdatomic.h>',
    'TAG_INDEX': '''#include <rte_flow.h>
                    int probe(struct rte_flow_action_modify_field *m) { return m->dst.tag_index; }''',
    'TELEMETRY_UINT': '#include <rte_telemetry.h>\n__typeof__(rte_tel_data_add_dict_uint) probe;',
    'TIMESYNC_FREQUENCY': 'eth_timesync_adjust_freq probe;',
}
foreach name, code : dpdk_probes
    if cc.compiles('#include <ethdev_driver.h>\n#include <rte_flow.h>\n' + code,
            name: 'DPDK probe ' + name,
            args: dpdk_driver_args + '-D_GNU_SOURCE', dependencies: dpdk_dep)
        dpdk_driver_args += '-DVERBS_DPDK_' + name
    endif
endforeach

dpdk_driver_dep = declare_dependency(dependencies: [dpdk_dep, bus_deps],
        compile_args: dpdk_driver_args)
