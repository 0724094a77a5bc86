# SPDX-License-Identifier: BSD-3-Clause
subdir('driver')
subdir('e2e')
subdir('fuzz')
subdir('e2e/ethdev_survey')
