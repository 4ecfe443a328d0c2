# The archive in a clean Debian 12, and `cargo install`. They build all of Gangway twice more.
[ -n "${GANGWAY_TEST_INSTALL-}" ] || skip "slow; set GANGWAY_TEST_INSTALL=1, as root with debootstrap"
. "$SUPPORT/tools.sh"
projects='for language in c c++ fortran; do
  gangway new "$language" --lang "$language" && (cd "$language" && gangway run) || exit
done'

archive=$(cd "$CHECKOUT" && cargo xtask package | sed -n 's/^The archive is //p')
debootstrap --variant=minbase bookworm root >debootstrap.log
install -d -o 4242 'root/home/a user'
cp "$archive" root/archive.tar.gz
unshare --net --mount --pid --fork --mount-proc="$PWD/root/proc" \
  chroot --userspec=4242:4242 root env -i HOME='/home/a user' bash -c "
    cd && tar -xf /archive.tar.gz && PATH=\$(echo ~/gangway-*/bin):/usr/bin || exit
    $projects
    gangway doctor" >out
equal "$(grep -c 'is 500000500000' out)" 3
rm -r root

git clone --quiet "$CHECKOUT" clone
cargo install --quiet --locked --git "file://$PWD/clone" --root installed --target-dir built gangway
rm -rf clone built
PATH=$PWD/installed/bin:$PATH bash -c "$projects" >out
equal "$(grep -c 'is 500000500000' out)" 3
installed/bin/gwcc -acc "$SUPPORT/sum.c"
equal "$(./a.out)" 4950
