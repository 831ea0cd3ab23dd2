import signal

import pytest
import trustme

from tests.support.redis_server import RedisServer, find_free_port


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGINT])
def test_interrupted_coordinator_resumes_to_the_same_result(cluster, baseline_tables, stop_signal):
    cluster.web.latency = 0.1
    cluster.start_worker()
    coordinator = cluster.start_coordinator()
    cluster.wait_until_busy()
    coordinator.send_signal(stop_signal)
    coordinator.wait()
    keys = cluster.redis.client.keys()
    assert all(cluster.redis.client.ttl(key) != -1 for key in keys)
    assert bool(keys) == (stop_signal == signal.SIGKILL)
    run = cluster.start_coordinator().wait_for_result()
    assert "Resuming" in run.stderr
    assert run.tables == baseline_tables
    assert cluster.redis.client.keys() == []


def test_crawl_completes_after_redis_restarts_empty(cluster, baseline_tables):
    cluster.web.latency = 0.1
    cluster.start_worker()
    coordinator = cluster.start_coordinator()
    cluster.wait_until_busy()
    cluster.redis.stop()
    cluster.redis.start()
    request_count = len(cluster.list_requests("worker"))
    assert coordinator.wait_for_result().tables == baseline_tables
    assert len(cluster.list_requests("worker")) > request_count + 20


def test_redis_tls_and_password_are_verified_and_the_password_is_never_written(
    cluster, baseline_tables, tmp_path
):
    authority, port = trustme.CA(), find_free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem_path = tmp_path / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem_path)
    tls_arguments = "--tls-port", port, "--tls-cert-file", pem_path, "--tls-key-file", pem_path
    tls_url = f"rediss://:s3cret%40x@127.0.0.1:{port}"
    trusted_url = f"{tls_url}?ssl_ca_certs={tmp_path / 'ca.pem'}"
    cluster.web.latency = 0.02
    with RedisServer(
        tmp_path, *tls_arguments, "--tls-auth-clients", "no", "--requirepass", "s3cret@x"
    ):
        worker = cluster.start_worker(settings={"REDIS_URL": trusted_url})
        log_settings = {"LOG_LEVEL": "DEBUG", "LOG_FILE": tmp_path / "log"}
        run = cluster.start_coordinator(
            settings={"REDIS_URL": trusted_url} | log_settings
        ).wait_for_result()
        worker.terminate()
        wrong_password_run = cluster.start_worker(
            settings={"REDIS_URL": trusted_url.replace("40x", "40y")}
        ).wait_for_result()
        untrusted_run = cluster.start_worker(settings={"REDIS_URL": tls_url}).wait_for_result()
    assert run.tables == baseline_tables
    assert cluster.list_requests("worker")
    assert (wrong_password_run.exit_code, untrusted_run.exit_code) == (1, 1)
    assert "refused the login" in wrong_password_run.stderr
    assert "certificate verify failed" in untrusted_run.stderr
    assert (
        "s3cret"
        not in run.stderr
        + wrong_password_run.stderr
        + untrusted_run.stderr
        + worker.wait_for_result().stderr
    )
    assert not [
        path for path in (*run.out.rglob("*.*"), tmp_path / "log") if b"s3cret" in path.read_bytes()
    ]
