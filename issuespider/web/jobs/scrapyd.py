"""Run a crawl on a scrapyd server that has this project and shares the crawls directory."""

from collections.abc import Mapping
from typing import Any

import requests

from analysis.errors import UserError

_PROJECT = "issuespider"


class ScrapydJob:
    def __init__(self, url: str, job_id: str) -> None:
        self._url, self._job_id = url.rstrip("/"), job_id
        self._session = requests.Session()
        self._session.trust_env = False  # bypass the proxy that crawls use

    def schedule_job(self, spider: str, options: Mapping[str, Any]) -> None:
        """Schedule `spider` with `options` as its arguments."""
        data = {"spider": spider, "jobid": self._job_id, **options}
        self._call_api("POST", "schedule", data=data)

    def is_alive(self) -> bool:
        """Return whether the job is pending or running."""
        jobs = self._call_api("GET", "listjobs", params={})
        return any(job["id"] == self._job_id for job in jobs["pending"] + jobs["running"])

    def cancel_job(self) -> None:
        self._call_api("POST", "cancel", data={"job": self._job_id})

    def fetch_log(self, spider: str) -> str:
        """Return the log of this job of `spider`, or an empty string if the request fails."""
        try:
            path = f"logs/{_PROJECT}/{spider}/{self._job_id}.log"
            return self._session.get(f"{self._url}/{path}", timeout=30).content.decode()
        except requests.RequestException:
            return ""

    def _call_api(self, method: str, endpoint: str, **fields: Any) -> Any:
        fields = {name: {"project": _PROJECT, **values} for name, values in fields.items()}
        url = f"{self._url}/{endpoint}.json"
        try:
            payload = self._session.request(method, url, timeout=60, **fields).json()
        except requests.RequestException as error:  # its text may hold the URL's password
            raise UserError("scrapyd does not answer. Tell the operator.") from error
        if payload.get("status") != "ok":
            raise UserError(f"scrapyd rejected {endpoint}: {payload.get('message', '')[-300:]}")
        return payload
