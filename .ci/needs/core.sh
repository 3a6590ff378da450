packages+=(e2fsprogs git make procps xdg-utils)
