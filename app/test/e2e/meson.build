# SPDX-License-Identifier: BSD-3-Clause
executable('copying-forwarder', 'copying_forwarder.c', dependencies: dpdk_dep,
        c_args: '-DALLOW_EXPERIMENTAL_API')
executable('flow-survey', 'flow_survey.c', dependencies: dpdk_dep,
        c_args: '-DALLOW_EXPERIMENTAL_API')
executable('dma-mapper', 'dma_mapper.c', dependencies: dpdk_dep,
        c_args: '-DALLOW_EXPERIMENTAL_API')
