"""Gives the VMs that the stand-in cloud creates real nodes to run on."""

import threading

# Slurm accepts only a node that booted after it asked, and counts in whole seconds.
PROVISIONING_SECONDS = 2


class Hardware:
    def __init__(self, lab):
        self.lab = lab
        self.nodes = {}  # by the VM's name
        self.created = []  # names, in order
        self.furnish = lambda node: None  # sees each node before it boots
        self.is_broken = False  # VMs are created, and never boot
        self._pending = {}
        self._lock = threading.Lock()

    def power_on(self, name, attributes):
        with self._lock:
            self.created.append(name)
            if not self.is_broken:
                timer = threading.Timer(PROVISIONING_SECONDS, self._boot, (name, attributes))
                self._pending[name] = timer
                timer.start()

    def _boot(self, name, attributes):
        with self._lock:
            if self._pending.pop(name, None):
                node = self.nodes[name] = self.lab.container(name, **attributes)
                self.furnish(node)
                node.boot(wait=False)

    def power_off(self, name):
        with self._lock:
            self._pending.pop(name, None)
            if name in self.nodes:
                self.lab.destroy(self.nodes.pop(name))

    def close(self):
        with self._lock:
            self.is_broken = True
            self._pending.clear()
            self.nodes.clear()
