/* SPDX-License-Identifier: BSD-3-Clause */

/* The simulator's command line. Input: its words, each ended by a zero byte. */

#include "fuzz.h"
#include "launcher/options.h"

#define WORDS_MAX 80

static void
check_nic(const struct options *options, unsigned int index)
{
	const struct nic_spec *spec = &options->nics[index];
	int peer = options->cables[index];

	/* These become parts of paths. */
	REQUIRE(spec->name[0] != '\0' && spec->name[0] != '.' && strchr(spec->name, '/') == NULL);
	REQUIRE(strspn(spec->pci, "0123456789abcdef:.") == (spec->pci[0] != '\0' ? 12 : 0));
	REQUIRE(spec->settings.session_max >= 1 && spec->settings.session_max <= SESSION_MAX);
	REQUIRE(settings_model(&spec->settings)->clock_khz != 0);
	if (peer == NO_CABLE)
		return;
	REQUIRE(peer >= 0 && (unsigned int)peer < options->nic_count);
	REQUIRE(options->cables[peer] == (int)index);
	REQUIRE(options->uplinks[index].kind == UPLINK_NONE);
}

/* For copies made with memcpy(), whose padding is equal too. */
static bool
same_bytes(const void *copy, const void *original, size_t size)
{
	return memcmp(copy, original, size) == 0;
}

/* `ctl set` and `ctl fault` take the same text, and must change nothing when they refuse it. */
static void
check_changes(const struct options *options, const char *text)
{
	struct settings settings;
	struct faults faults;
	struct message why;

	memcpy(&settings, &options->nics[0].settings, sizeof(settings));
	memcpy(&faults, &options->faults[0], sizeof(faults));
	if (settings_apply(&settings, text, &why) < 0)
		REQUIRE(same_bytes(&settings, &options->nics[0].settings, sizeof(settings)));
	if (faults_arm(&faults, text, &why) < 0)
		REQUIRE(same_bytes(&faults, &options->faults[0], sizeof(faults)));
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct options options;
	char *words[WORDS_MAX + 1] = {strdup("verbs-sim")};
	struct message why = {""};
	int count = 1;

	for (size_t at = 0; at < size && count < WORDS_MAX; at += strlen(words[count++]) + 1)
		words[count] = strndup((const char *)data + at, size - at);
	if (options_parse(count, words, &options, &why) < 0) {
		REQUIRE(why.text[0] != '\0');
	} else {
		REQUIRE(options.nic_count >= 1 && options.nic_count <= CARDS_MAX);
		REQUIRE(options.help || options.version || options.command[0] != NULL);
		for (unsigned int i = 0; i < options.nic_count; i++)
			check_nic(&options, i);
		check_changes(&options, words[count - 1]);
	}
	while (count > 0)
		free(words[--count]);
	return 0;
}
