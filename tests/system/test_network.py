"""Runs $PROGRAM, which is fashion_mpi, over TCP between four network namespaces, and cuts a link.

It needs root. The namespaces have addresses only on a bridge of their own, in the first of them.
"""

import os
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

NODES = [f"tfdsl-{os.getpid()}-{number}" for number in range(4)]
NETWORK = "10.77.0"
TIMEOUT = 20
# mpirun starts a node's processes through this, in place of ssh. A host name of its own keeps Open
# MPI from taking two nodes for one.
AGENT = f"""#!/bin/sh
node=tfdsl-{os.getpid()}-$((${{1##*.}} - 1))
shift
exec ip netns exec "$node" unshare --uts sh -c "hostname $node; $*"
"""


def ip(*words):
    subprocess.run(["ip", *words], check=True)


def reboot(node):
    """Ends its processes, and has it forget which of its neighbours did not answer."""
    for process in subprocess.check_output(["ip", "netns", "pids", node]).split():
        subprocess.run(["kill", "-9", process], check=False)
    ip("-n", node, "neighbour", "flush", "all")


class CutLink(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "agent").write_text(AGENT)
        (self.folder / "agent").chmod(0o700)
        for node in NODES:
            ip("netns", "add", node)
            self.addCleanup(ip, "netns", "delete", node)
            self.addCleanup(reboot, node)
            ip("-n", node, "link", "set", "lo", "up")
            # mpirun ends only when TCP gives up on its daemon there, which would take 15 minutes.
            ip("netns", "exec", node, "sysctl", "-q", "net.ipv4.tcp_retries2=6")
        hub = ["-n", NODES[0], "link"]
        ip(*hub, "add", "wire", "type", "bridge")
        for number, node in enumerate(NODES):
            if number > 0:
                ip(*hub, "add", f"to{number}", "type", "veth", "peer", "wire", "netns", node)
                ip(*hub, "set", f"to{number}", "master", "wire", "up")
            ip("-n", node, "address", "add", f"{NETWORK}.{number + 1}/24", "dev", "wire")
            ip("-n", node, "link", "set", "wire", "up")

    def start(self, epochs, *more):
        settings = {
            "plm_rsh_agent": self.folder / "agent",
            "plm_rsh_no_tree_spawn": 1,
            "routed": "direct",
            "pml": "ob1",
            "btl": "self,tcp",
            "btl_tcp_if_include": "wire",
            "oob_tcp_if_include": "wire",
            "mpi_yield_when_idle": 1,
        }
        command = ["ip", "netns", "exec", NODES[0], "mpirun", "--allow-run-as-root"]
        command += ["--bind-to", "none", "-x", "TFDSL_THREADS=1", "--host"]
        command += [",".join(f"{NETWORK}.{number + 1}" for number in range(len(NODES)))]
        command += [str(word) for pair in settings.items() for word in ("--mca", *pair)]
        command += [os.environ["PROGRAM"], "--checkpoint", self.folder / "run"]
        command += ["--epochs", str(epochs), "--timeout", str(TIMEOUT), *more]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def test_the_job_ends_with_an_error_and_resumes_from_its_checkpoint(self):
        job = self.start(100)
        if job.stdout.readline() != "epoch 1/100\n":
            self.fail(job.communicate()[1])
        ip("-n", NODES[0], "link", "set", "to2", "down")
        cut = time.monotonic()
        _, errors = job.communicate(timeout=TIMEOUT + 60)
        print(f"The job ended {time.monotonic() - cut:.1f} s after the cut.")
        self.assertNotEqual(job.returncode, 0)
        self.assertIn(f"not all ranks answered within the timeout of {TIMEOUT} s", errors)

        ip("-n", NODES[0], "link", "set", "to2", "up")
        # The kernel takes up to a second to see a carrier, and the cut node still has its daemon.
        time.sleep(2)
        for node in NODES:
            reboot(node)
        job = self.start(2, "--resume")
        output, errors = job.communicate(timeout=90)
        self.assertEqual(job.returncode, 0, errors)
        epoch, score = output.splitlines()
        self.assertEqual(epoch, "epoch 2/2")
        self.assertGreater(float(score.split()[-1]), 0.83)


if __name__ == "__main__":
    unittest.main()
