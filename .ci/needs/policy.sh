# bsdutils has `script`. The assemblers check the launcher's bytes, and qemu runs its arm64 form.
packages+=(bubblewrap bsdutils perl-base binutils binutils-aarch64-linux-gnu qemu-user)
# Ordinary tools, for trying them in the sandbox and through its proxy.
packages+=(curl iproute2 openssh-client maven)
