#!/busybox sh
# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash

# The guest's first process. It takes the host's files as its root, makes the Soft-RoCE devices
# rxe0 and rxe1 at the ends of a veth pair, and opens a shell on each console.

set -e
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
in_host() { /busybox chroot /host /usr/bin/env "$@"; }
share() { /busybox mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"; }

for module in /modules/*; do
	/busybox insmod "$module"
done
/busybox mkdir -p /host /dev
/busybox mount -t devtmpfs dev /dev
share root /host ro,cache=loose
/busybox mount -t proc proc /host/proc
/busybox mount -t sysfs sys /host/sys
/busybox mount -t devtmpfs dev /host/dev
/busybox mount -t tmpfs run /host/run
/busybox mkdir /host/run/shared
share shared /host/run/shared cache=mmap

in_host ip link set lo up
in_host ip link add v0 mtu 9000 type veth peer name v1 mtu 9000
for end in 0 1; do
	in_host ip address add "192.0.2.$((end + 1))/24" dev "v$end"
	# Each end hears packets from an address of this same host.
	echo 1 >"/host/proc/sys/net/ipv4/conf/v$end/accept_local"
	in_host ip link set "v$end" up
	in_host rdma link add "rxe$end" type rxe netdev "v$end"
done
echo 128 >/host/proc/sys/vm/nr_hugepages

for console in hvc0 hvc1; do
	# shellcheck disable=SC2094 # a terminal is read and written
	TERM=dumb PS1='guest $? ready ' in_host setsid --ctty sh -i \
		<"/dev/$console" >"/dev/$console" 2>&1 &
done
wait
