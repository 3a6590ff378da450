packages+=(git make procps xdg-utils)
