"""python ray_node.py FOLDER [HEAD]: a Ray node on loopback, until its input closes. Prints its head.

`ray start --head` always starts Ray's API server. With the dashboard and usage reporting both off, that still
asks three clouds' metadata services where it runs, and reports that reporting is off. So this leaves it out.
"""

import sys

from ray._private.node import Node
from ray._private.parameter import RayParams


class NodeWithoutApiServer(Node):
    def start_api_server(self, **options):
        pass


folder, head = [*sys.argv[1:], None][:2]
parameters = RayParams(
    node_ip_address="127.0.0.1",
    gcs_address=head,
    temp_dir=folder,
    num_cpus=1,
    num_gpus=0,
    object_store_memory=100 * 2**20,
    min_worker_port=0,
    max_worker_port=0,
    node_manager_port=0,
    dashboard_agent_listen_port=0,
    include_dashboard=False,
    include_log_monitor=False,
    no_monitor=True,
)
node = NodeWithoutApiServer(parameters, head=not head, shutdown_at_exit=True, spawn_reaper=True)
print(node.gcs_address, flush=True)
sys.stdin.read()
