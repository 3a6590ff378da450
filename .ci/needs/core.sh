packages+=(git make procps)
