# The archive, for a user without root, in a new Debian 12 with no network.
[ -n "${GANGWAY_TEST_INSTALL-}" ] || skip "slow; set GANGWAY_TEST_INSTALL=1, as root with debootstrap"
archive=$(cd "$SUPPORT" && cargo xtask package | sed -n 's/^The archive is //p')
. "$SUPPORT/tools.sh"

# On a machine that has other libraries, they are found.
tar -xf "$archive"
echo '#include <zlib.h>
int main(void) { return !zlibVersion(); }' >zlib.c
gangway-*/bin/gwcc zlib.c -lz
./a.out
rm -r gangway-*

debootstrap --variant=minbase bookworm root >debootstrap.log
install -d -o 4242 'root/home/a user'
cp "$archive" 'root/home/a user'
manual install/archive >root/commands
unshare --net --mount --pid --fork --mount-proc="$PWD/root/proc" \
  chroot --userspec=4242:4242 root env -i HOME='/home/a user' PATH=/usr/bin bash -c "
    fail() { exit 1; }
    cd && source /commands
    $four_projects
    gangway doctor" >out
equal "$(grep -c 'is 500000500000' out)" 4
rm -r root
