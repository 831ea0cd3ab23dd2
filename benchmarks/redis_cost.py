"""What a page costs in the coordinator, a worker and Redis: `python -m benchmarks.redis_cost`."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from redis import Redis

from benchmarks.timing import build_interactor_command, time_command
from benchmarks.web import SyntheticWeb, serve_web


def main() -> None:
    web = SyntheticWeb((30,) * 200)
    page_count = sum(web.page_counts)
    with TemporaryDirectory() as directory, serve_web(web):
        seeds, socket = Path(directory, "seeds.txt"), f"{directory}/redis.sock"
        seeds.write_text("\n".join(web.seeds))
        os.environ["ISSUESPIDER_REDIS_URL"] = f"unix://{socket}"
        redis_command = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""]
        worker_command = [sys.executable, "-m", "issuespider", "worker", "--allow-private"]
        with (
            subprocess.Popen(redis_command, stdout=subprocess.DEVNULL) as redis,
            subprocess.Popen(worker_command, stderr=subprocess.DEVNULL) as worker,
        ):
            try:
                time.sleep(2)
                coordinator = time_command(
                    build_interactor_command(
                        seeds, Path(directory, "out"), "--delay=0", "--workers=0"
                    )
                )
                info = Redis(unix_socket_path=socket).info()
            finally:
                worker.terminate()
                _, _, usage = os.wait4(worker.pid, 0)
                redis.terminate()
    seconds = {
        "worker": usage.ru_utime + usage.ru_stime,
        "lead, with analysis and files": coordinator.cpu_seconds,
        "Redis": info["used_cpu_user"] + info["used_cpu_sys"],
    }
    for name, cpu_seconds in seconds.items():
        print(f"{name}: {1000 * cpu_seconds / page_count:.2f} ms a page")
    print(f"into Redis: {info['total_net_input_bytes'] / page_count / 1000:.1f} kB a page")
    print(f"Redis's peak memory: {info['used_memory_peak_human']}")


if __name__ == "__main__":
    main()
