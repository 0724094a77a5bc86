# SPDX-License-Identifier: BSD-3-Clause

# The driver is linked in, so that these run from the build folder without -d.
foreach name : ['forward', 'marks', 'ping', 'vxlan_gateway']
    executable(name, name + '.c', dependencies: net_verbs_dep)
endforeach

if get_option('simulator')
    executable('fault_test', 'fault_test.c', dependencies: [net_verbs_dep, verbs_sim_dep])
endif
