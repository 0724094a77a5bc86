/* SPDX-License-Identifier: BSD-3-Clause */

/* Maps a page of its own for each port's device, twice over, and prints what each call gives. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_ethdev.h>

static const char *
outcome(int ret)
{
	return ret == 0 ? "ok" : strerrorname_np(rte_errno);
}

int
main(int argc, char **argv)
{
	const size_t size = getpagesize();
	struct rte_eth_dev_info info;
	uint16_t port;
	void *page;

	if (rte_eal_init(argc, argv) < 0)
		return EXIT_FAILURE;
	page = aligned_alloc(size, size);
	if (page == NULL || rte_extmem_register(page, size, NULL, 0, size) != 0)
		rte_exit(EXIT_FAILURE, "cannot give the EAL a page\n");
	RTE_ETH_FOREACH_DEV(port) {
		if (rte_eth_dev_info_get(port, &info) != 0)
			rte_exit(EXIT_FAILURE, "cannot ask port %u for its device\n", port);
		printf("%s %s", rte_dev_name(info.device), info.driver_name);
		for (int attempt = 0; attempt < 2; attempt++)
			printf(" %s", outcome(rte_dev_dma_map(info.device, page, 0, size)));
		printf(" %s\n", outcome(rte_dev_dma_unmap(info.device, page, 0, size)));
	}
	rte_extmem_unregister(page, size);
	free(page);
	/* The ports are left open, for the buses to remove. */
	return rte_eal_cleanup();
}
