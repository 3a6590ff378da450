packages+=(chromium fonts-dejavu-core xvfb openbox xterm python3-tk xdotool imagemagick x11-utils x11-xserver-utils)
