# SPDX-License-Identifier: BSD-3-Clause

if get_option('driver')
    install_man('net_verbs.7')
endif

# The layout of the source tree, so that the pages' links still lead somewhere.
doc_dir = get_option('datadir') / 'doc/net-verbs'
install_data('../README.md', install_dir: doc_dir)
install_subdir('../doc', install_dir: doc_dir, exclude_files: ['meson.build', 'net_verbs.7'])
install_subdir('../examples', install_dir: doc_dir, exclude_files: 'meson.build')
