"""A bare Debian in a folder, and commands run inside it."""

import os
import subprocess
import sys

from platforms.host import require, run

# The mounts belong to one command, and vanish with it.
ENTER = """
mount -t proc proc "$0/proc"
mount --rbind /dev "$0/dev"
mkdir -p "$0/etc/ssl/certs"
mount --bind -o ro /etc/ssl/certs "$0/etc/ssl/certs"
exec chroot "$0" "$@"
"""
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class Root:
    def __init__(self, folder, release):
        require(debootstrap="debootstrap")
        if os.geteuid():
            sys.exit("This trial makes a Debian in a folder, which only root may do.")
        self.folder = folder
        self.environment = {"PATH": PATH, "HOME": "/root", "LANG": "C.UTF-8", "DEBIAN_FRONTEND": "noninteractive"}
        if not folder.exists():
            print(f"Making Debian {release} in {folder}", flush=True)
            run("debootstrap", "--variant=minbase", release, folder, stdout=subprocess.DEVNULL)

    def start(self, *command, **options):
        entering = ["unshare", "--mount", "sh", "-ec", ENTER, self.folder]
        return subprocess.Popen([*entering, *command], env=self.environment, stdin=subprocess.DEVNULL, **options)

    def output(self, *command):
        """What the command prints. It must succeed."""
        process = self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
        printed, errors = process.communicate()
        assert process.returncode == 0, f"{command} ended with {process.returncode}:\n{printed}\n{errors}"
        return printed

    def install(self, *packages):
        self.output("apt-get", "update")
        self.output("apt-get", "install", "-y", "--no-install-recommends", *packages)
