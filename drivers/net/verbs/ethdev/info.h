/* SPDX-License-Identifier: BSD-3-Clause */

/* ethdev's operations by which a port says what it is and has. Most work in a secondary too. */

#ifndef VERBS_ETHDEV_INFO_H
#define VERBS_ETHDEV_INFO_H

#include "device/compat.h"

int verbs_dev_infos_get(struct rte_eth_dev *dev, struct rte_eth_dev_info *info);
int verbs_fw_version_get(struct rte_eth_dev *dev, char *text, size_t size);
int verbs_is_removed(struct rte_eth_dev *dev);
int verbs_link_update(struct rte_eth_dev *dev, int wait);
void verbs_rxq_info_get(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_rxq_info *info);
void verbs_txq_info_get(struct rte_eth_dev *dev, uint16_t index, struct rte_eth_txq_info *info);
int verbs_rx_burst_mode_get(struct rte_eth_dev *dev, uint16_t index,
			    struct rte_eth_burst_mode *mode);
int verbs_tx_burst_mode_get(struct rte_eth_dev *dev, uint16_t index,
			    struct rte_eth_burst_mode *mode);
int verbs_rx_metadata_negotiate(struct rte_eth_dev *dev, uint64_t *features);
int verbs_ptypes_set(struct rte_eth_dev *dev, uint32_t wanted);

/* One operation, with the signatures that VERBS_PTYPES_GET_OP chooses between. */
const uint32_t *verbs_ptypes_get(struct rte_eth_dev *dev, size_t *count);
const uint32_t *verbs_ptypes_get_list(struct rte_eth_dev *dev);

#endif
